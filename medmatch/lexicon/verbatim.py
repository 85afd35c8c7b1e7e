"""The names of verbatim terms, such as medicines, which no stem, synonym or vector may stand for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from medmatch import resources
from medmatch.languages import Language
from medmatch.languages.tokens import acronym_of, tokenize
from medmatch.terminology import Term, Terminology, clinical

JOINERS = frozenset("-/.#")  # marks that a writer may put between a name's words, or leave out
# Letters. A shorter name is too like others to correct, and a shorter compound too like other words to join.
SHORTEST_CORRECTED, LONG_ENOUGH_FOR_TWO_EDITS, SHORTEST_JOINED = 6, 9, 6
MOST_EDITS = 3  # between words that sound the same, such as "siprofloksasin" and "ciprofloxacin"
COMMONEST_MISSPELLING = 2.0  # a Zipf frequency. Above it, a spelling is a word or somebody's name
RIVAL = -1  # in place of a term's position
LOOKALIKES = clinical.FILE.with_name("lookalikes.tsv")


class VerbatimName(NamedTuple):
    """
    Args:
        words: Its tokens in the singular, without `JOINERS`, and parted by spaces.
        is_homonym: Whether it has other senses, so that it needs a cue.
    """

    words: str
    term: int
    text: str
    slot: str | None
    is_homonym: bool


def verbatim_names(terminology: Terminology, language: Language) -> list[VerbatimName]:
    return [
        VerbatimName(words, position, name, term.slot, _is_a_homonym(name, term))
        for position, term in enumerate(terminology)
        if term.verbatim
        for name in _names_of(term)
        for words in _spellings(name, language)
    ]


def _is_a_homonym(name: str, term: Term) -> bool:
    """A term's own name has a capital that its homonym lacks: "Oxygen"."""
    return name.lower() in map(str.lower, term.homonyms) and name not in term.synonyms


def _names_of(term: Term) -> Iterable[str]:
    return dict.fromkeys(term.names + term.homonyms)


def _spellings(name: str, language: Language) -> Iterator[str]:
    """Yield a name's words; those of a compound run together, as in "coamoxiclav"; an acronym's plural."""
    singular = language.forms.singular
    tokens = [token for token in tokenize(name) if token.form not in JOINERS]
    forms = [token.form for token in tokens]
    if not forms:
        return
    yield " ".join(map(singular, forms))
    joined = "".join(forms)
    is_compound = (
        len(forms) == 2 and all(map(language.script.match, forms)) and len(joined) >= SHORTEST_JOINED
    )
    if is_compound and not language.is_ordinary(joined):
        yield singular(joined)
    plural = f"{forms[-1]}s"
    if acronym_of(tokens[-1].text) and singular(plural) == plural and not language.is_ordinary(plural):
        yield " ".join(map(singular, [*forms[:-1], plural]))


@cache
def lookalikes() -> frozenset[str]:
    """Return the words that are spelt nearly as a medicine is, and name another substance or thing."""
    return frozenset(resources.lines_of(LOOKALIKES))


class NameSpeller:
    """Corrects a misspelt word to a verbatim name, unless it is as near to that of another term.

    Args:
        rivals: The words of other terms' names. A word that is as near to one of them is not corrected.
        lookalikes: The words that are known to mean something else.
    """

    def __init__(
        self,
        names: Iterable[VerbatimName],
        language: Language,
        rivals: Iterable[str],
        lookalikes: Container[str],
    ) -> None:
        self._forms, self._lookalikes = language.forms, lookalikes
        self._terms = dict.fromkeys(rivals, RIVAL) | {name.words: name.term for name in reversed(list(names))}
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for word in self._terms:
            if len(word) >= SHORTEST_CORRECTED and word.isalpha():
                self._by_initial[self._initial(word)].append(word)

    def _initial(self, word: str) -> str:
        return self._forms.sound(word[:2] + "-")[:1]

    def correction(self, word: str) -> str | None:
        if len(word) < SHORTEST_CORRECTED or word in self._terms or not word.isalpha():
            return None
        if self._forms.commonness(word) > COMMONEST_MISSPELLING or word in self._lookalikes:
            return None
        choices = self._by_initial.get(self._initial(word), [])
        near = process.extract(word, choices, scorer=OSA.distance, score_cutoff=MOST_EDITS, limit=None)
        slips = [other for other, distance, _ in near if self._is_a_slip(word, other, distance)]
        terms = {self._terms[other] for other in slips}
        return slips[0] if len(terms) == 1 and RIVAL not in terms else None

    def _is_a_slip(self, word: str, other: str, distance: int) -> bool:
        """One wrong letter is. In a name that is in use, so are any that sound the same, and one besides."""
        if distance == 1:
            return len(word) > SHORTEST_CORRECTED or word[-1] == other[-1]
        if not self._forms.commonness(other):
            return False
        allowed = distance < MOST_EDITS and len(word) >= LONG_ENOUGH_FOR_TWO_EDITS
        return OSA.distance(self._forms.sound(word), self._forms.sound(other)) <= allowed
