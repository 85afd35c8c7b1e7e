"""A sentence or a phrase with its words looked up in a lexicon: what names are laid over."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, repeat
from typing import NamedTuple

from medmatch.languages import Language, Role
from medmatch.languages.tokens import HAN, Token, is_label
from medmatch.lexicon.dictionary import HALF, JOINED, Dictionary, Relation
from medmatch.lexicon.names import spellings
from medmatch.lexicon.places import Places, between, each, first_of, last_of
from medmatch.text.document import Document, Span

DISTANCES = (1.0, 0.2, 0.5, 1.0, 1.0, 3.0)  # how far each `Role` holds two words apart, in words
FEWEST_WORDS_SHOUTED = 4  # fewer in capitals may all be acronyms
LONGEST_HEADING = 5  # tokens, as in "Ears, nose and throat:"
CHARACTERS = re.compile(f"[{HAN}]+")


class Occurrence(NamedTuple):
    """Tokens `first` to `last`, which are these `places`, stand for a unit with a weight up to 1."""

    first: int
    last: int
    places: Places
    weight: float
    relation: Relation


class Passage:
    """
    Args:
        heading: How many of the tokens are a label such as "EYES:", which every part of the line may use.
        is_borrowed: Whether that label stands before an earlier sentence.

    Attributes:
        occurrences: Where each unit stands.
        by_role: The tokens of each `Role`.
        characters, inside_words: The Chinese characters, and those of them that do not begin a word.
    """

    def __init__(
        self,
        tokens: Sequence[Token],
        dictionary: Dictionary,
        language: Language,
        turn: int = 0,
        heading: int = 0,
        is_borrowed: bool = False,
    ) -> None:
        self.tokens, self.language, self.turn = tokens, language, turn
        self.heading, self.is_borrowed = heading, is_borrowed
        texts = spellings(tokens, language, ignore_case=_is_shouted(tokens[heading:], language))
        self.words = list(map(dictionary.look_up, texts, repeat(language)))
        self.roles = [word.role for word in self.words]
        self.occurrences: dict[str, list[Occurrence]] = defaultdict(list)
        self.characters = self.inside_words = self._pauses = 0
        if not self._read_words(dictionary):
            self._read_characters(dictionary)
        self.by_role = [0] * len(Role)
        for place, role in enumerate(self.roles):
            self.by_role[role] |= 1 << place
        self.content, self.stop_words = self.by_role[:2]
        self.offsets = [0.0, *accumulate(map(DISTANCES.__getitem__, self.roles))]
        self._listed: dict[tuple[str, ...], Places] = {}

    def _read_words(self, dictionary: Dictionary) -> bool:
        """Note each word's senses, and each compound that two words make. Return whether that was all."""
        occurrences, strings, content = self.occurrences, dictionary.lexicon.positions, Role.CONTENT
        before, opening = 0, ""  # the word that this one may form a compound with
        for place, (form, own, role, _, _, _, senses, halves, _) in enumerate(self.words):
            for unit, sense in senses.items():
                occurrences[unit].append(Occurrence(place, place, 1 << place, *sense))
            for unit in halves:
                occurrences[unit].append(Occurrence(place, place, 1 << place, HALF, Relation.DERIVED))
            if role is content and senses:
                if opening and (
                    (joined := opening + form) in strings or (joined := opening + own) in strings
                ):
                    both = before, place, between(before, place + 1)
                    for unit, (weight, _) in dictionary.look_up(joined, self.language).senses.items():
                        occurrences[unit].append(Occurrence(*both, JOINED * weight, Relation.DERIVED))
                before, opening = place, form
            elif form != "-":
                opening = ""
        return all(word.senses for word in self.words)

    def _read_characters(self, dictionary: Dictionary) -> None:
        characters, tokens = self.language.characters, self.tokens
        assert characters is not None
        for run in CHARACTERS.finditer(self.line):
            start = offset = run.start()
            self.characters |= between(*run.span())
            for word in characters.words_in(run[0]):
                self.roles[start : start + len(word)] = [_role_of(word, self.language)] * len(word)
                self.inside_words |= between(start + 1, start + len(word))
                start += len(word)
            for place in range(offset + 1, run.end()):  # People type a space for a comma.
                self._pauses |= (tokens[place - 1].end < tokens[place].start) << place
            for unit, first, end, is_same in characters.units_in(
                run[0], dictionary.lexicon.rarity.keys(), dictionary.openings
            ):
                sense = (1.0, Relation.SAME) if is_same else (JOINED, Relation.SYNONYM)
                first, end = offset + first, offset + end
                self.occurrences[unit].append(Occurrence(first, end - 1, between(first, end), *sense))

    @cached_property
    def line(self) -> str:
        """A character for each token, which is a space for a longer one."""
        return "".join([token.form if len(token.form) == 1 else " " for token in self.tokens])

    @cached_property
    def clauses(self) -> list[range]:
        """The runs of words between marks and conjunctions, but for a borrowed heading's."""
        words = (self.content | self.stop_words) & ~between(0, self.heading * self.is_borrowed)
        starts = words & (~(words << 1) | self._pauses)
        ends = (words << 1) & (~words | self._pauses)
        return list(map(range, each(starts), each(ends)))

    def clause_around(self, places: Places) -> Places:
        """Return these places and all others of their clauses."""
        first, last = first_of(places), last_of(places)
        own = [clause for clause in self.clauses if clause.stop > first and clause.start <= last]
        return places | (between(own[0].start, own[-1].stop) if own else 0)

    @cached_property
    def idioms(self) -> list[Places]:
        """What follows "anti-" names a remedy or an antibody, and counts as one."""
        units = [word.unit for word in self.words]
        found = [between(places.start, places.stop) for places, _ in self.language.idioms.among(units)]
        for place in each(self.listed("remedy_words")):
            found.append(between(place, min(len(units), place + 2 + (units[place + 1 : place + 2] == ["-"]))))
        return found

    def listed(self, *names: str) -> Places:
        """Return the places of the words of some of the language's lists."""
        if names not in self._listed:
            units = self.language.units(*names).intersection(self.occurrences)
            self._listed[names] = 0
            for one in (one for unit in units for one in self._plain(unit)):
                self._listed[names] |= one.places
        return self._listed[names]

    def opposing(self, unit: str) -> list[Occurrence]:
        """Return the occurrences of what excludes this unit: a listed opposite, or another number."""
        if is_label(unit):
            units = {other for other in self.occurrences if other.isdigit() and other != unit}
        elif unit in self.language.opposites:
            units = self.language.opposites[unit].intersection(self.occurrences)
        else:
            return []
        return [one for other in units for one in self._plain(other)]

    def _plain(self, unit: str) -> list[Occurrence]:
        return [one for one in self.occurrences[unit] if not one.relation or one.places & self.characters]

    def distance(self, a: Occurrence, b: Occurrence) -> float:
        """Return how much stands between two occurrences: 0 for neighbours, about 1 for each word."""
        return max(
            0.0,
            self.offsets[b.first] - self.offsets[a.last + 1],
            self.offsets[a.first] - self.offsets[b.last + 1],
        )

    def span_of(self, places: Places) -> Span:
        return Span(self.turn, tuple(dict.fromkeys([self.tokens[place][:2] for place in each(places)])))

    def places_of(self, span: Span) -> Places:
        return sum(
            1 << n for n, token in enumerate(self.tokens) if token.start < span.end and span.start < token.end
        )


def passages_of(document: Document, dictionary: Dictionary, overlap: int) -> Iterator[Passage]:
    """Yield each sentence with its line's heading. A long one comes in windows, so that time stays linear."""
    heading: list[Token] = []
    previous = None
    for sentence in document.sentences:
        if previous and (previous.turn != sentence.turn or "\n" in previous.gap_before(sentence)):
            heading = []
        forms = [word.form for word in sentence.words[: LONGEST_HEADING + 1]]
        own = sentence.words[: forms.index(":") + 1] if ":" in forms else []
        heading, body, previous = own or heading, sentence.words[len(own) :], sentence
        for start in range(0, max(1, len(body) - overlap), overlap):
            tokens = heading + body[start : start + 2 * overlap]
            yield Passage(
                tokens, dictionary, document.language, sentence.turn, len(heading), start > 0 or not own
            )


@lru_cache(2**16)
def _role_of(word: str, language: Language) -> Role:
    is_stop = all(language.role(character) is Role.STOP for character in word)
    return Role.STOP if is_stop and language.role(word) is Role.CONTENT else language.role(word)


def _is_shouted(tokens: Sequence[Token], language: Language) -> bool:
    """Return whether a sentence is all in capitals, which then mark no acronym."""
    if any(token.text != token.text.upper() for token in tokens):
        return False
    capitals = [token.form for token in tokens if token.text.isupper()]
    return len(capitals) >= FEWEST_WORDS_SHOUTED and not language.units("stop_words").isdisjoint(capitals)
