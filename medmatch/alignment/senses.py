"""Looks a text's word up once, giving the terminology's units that it may stand for."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from medmatch import resources
from medmatch.alignment import knowledge
from medmatch.alignment.lexicon import Lexicon
from medmatch.alignment.reading import acronym_of
from medmatch.alignment.spelling import Speller
from medmatch.text.tokens import folded
from medmatch.text.words import commonness, lemma, root, singular, stem

MOST_WORDS_KEPT = 200_000
COMMONEST_LOWER_CASE_ACRONYM = 3.3  # "copd" is one, and "all" is not
SHORTEST_HALF = 2


class Relation(IntEnum):
    """How a text's word is related to a unit."""

    SAME = 0
    DERIVED = 1  # the same stem or root
    SYNONYM = 2  # by the built-in list
    SWAP = 3  # by the terminology's own names
    MISSPELT = 4
    RELATED = 5  # by the built-in list of looser equivalents


class Role(IntEnum):
    """What a token is to a name that has to reach over it."""

    CONTENT = 0
    STOP = 1
    CONJUNCTION = 2
    COMMA = 3
    BRACKET = 4
    BREAK = 5


Senses = dict[str, tuple[float, Relation]]
MARKS = {",": Role.COMMA, **dict.fromkeys("()[]:", Role.BRACKET)}


def role_of(form: str) -> Role:
    if form in resources.words("clause_openers.txt"):
        return Role.BREAK
    if form in resources.words("conjunctions.txt"):
        return Role.CONJUNCTION
    if not form[0].isalnum():
        return MARKS.get(form, Role.STOP)
    return Role.STOP if knowledge.unit_of(form) in knowledge.units("stop_words.txt") else Role.CONTENT


def is_acronym_in_any_case(form: str) -> bool:
    return len(form) > 2 and commonness(form) <= COMMONEST_LOWER_CASE_ACRONYM


@dataclass(frozen=True, slots=True)
class Word:
    """A token of a text. `form` is its singular, and `halves` the units that it is a compound of.

    `correction` is the likeliest word that it misspells, if any.
    """

    form: str
    unit: str
    role: Role
    commonness: float
    senses: Senses
    halves: tuple[str, ...] = ()
    correction: str | None = None


class Dictionary:
    """The words of texts, as one lexicon sees them."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._words: dict[str, Word] = {}
        self.long_forms: dict[str, str] = {}  # by each way to write a built-in short form
        for short, long in lexicon.long_forms.items():
            self.long_forms[short] = self.long_forms[f"{short}s"] = long
            if is_acronym_in_any_case(short.lower()):
                self.long_forms |= dict.fromkeys([short.lower(), short.upper(), short.capitalize()], long)

    def __call__(self, text: str) -> Word:
        word = self._words.get(text)
        if word is None:
            if len(self._words) > MOST_WORDS_KEPT:
                self._words = {}
            word = self._words[text] = self._look_up(text)
        return word

    @cached_property
    def _families(self) -> dict[str, set[str]]:
        """The units of each stem and root."""
        families = defaultdict(set)
        for unit in self.lexicon.rarity:
            if unit.isascii() and unit.islower():
                families[stem(unit)].add(unit)
                families[root(unit)].add(unit)
        return dict(families)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.lexicon.strings)

    def _look_up(self, text: str) -> Word:
        form = folded(text)
        unit, role = lemma(form), role_of(form)
        if not form.isascii() and len(form) == 1:  # Chinese is read a run at a time
            return Word(form, unit, role, 0.0, {})
        senses: Senses = {unit: (1.0, Relation.SAME)}
        if acronym := acronym_of(text):
            senses[acronym] = 1.0, Relation.SAME
        elif is_acronym_in_any_case(form):
            senses[form.upper()] = senses[singular(form).upper()] = 0.95, Relation.DERIVED
        halves: tuple[str, ...] = ()
        corrections: list[str] = []
        if role is Role.CONTENT:
            senses = self._related(unit) | senses
            if not acronym and form.isalpha() and unit not in self.lexicon.rarity:
                halves = self._halves(singular(form)) if self.lexicon.rarity.keys().isdisjoint(senses) else ()
                for spelling in dict.fromkeys((singular(form), form)):  # a last s may be no plural
                    spellings = list(self._speller.corrections(spelling))
                    senses = self._corrected(spellings) | senses
                    corrections += spellings
        correction = max(corrections, key=commonness, default=None)
        return Word(singular(form), unit, role, commonness(form), self._usable(senses), halves, correction)

    def _usable(self, senses: Senses) -> Senses:
        """Return the senses that a name has, and the word's own, which contrasts look at."""
        known = self.lexicon.rarity
        return {unit: sense for unit, sense in senses.items() if unit in known or sense[1] is Relation.SAME}

    def _related(self, unit: str) -> Senses:
        senses: Senses = dict.fromkeys(
            knowledge.groups("related.txt").get(unit, ()), (0.82, Relation.RELATED)
        )
        for other, reliability in self.lexicon.swaps.get(unit, {}).items():
            senses[other] = (
                0.75 + 0.2 * reliability if other in senses else 0.5 + 0.45 * reliability,
                Relation.SWAP,
            )
        for other in self._families.get(root(unit), set()) | self._families.get(stem(unit), set()):
            senses[other] = 0.96 if stem(other) == stem(unit) else 0.93, Relation.DERIVED
        for other in knowledge.groups("synonyms.txt").get(unit, ()):
            senses[other] = 0.97 if other in senses else 0.95, Relation.SYNONYM
        return {other: sense for other, sense in senses.items() if not knowledge.are_opposed(unit, other)}

    def _corrected(self, spellings: list[str]) -> Senses:
        senses: Senses = {}
        for unit in map(lemma, spellings):
            for other, (weight, _) in (self._related(unit) | {unit: (1.0, Relation.SAME)}).items():
                senses[other] = 0.92 * weight, Relation.MISSPELT
        return senses

    def _halves(self, word: str) -> tuple[str, ...]:
        """Return the two units of a compound such as "stomachache"."""
        for cut in range(SHORTEST_HALF, len(word) - 2):
            halves = word[:cut], lemma(word[cut:])
            if all(half in self.lexicon.rarity and role_of(half) is Role.CONTENT for half in halves):
                return halves
        return ()
