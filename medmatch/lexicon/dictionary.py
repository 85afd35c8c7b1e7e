"""Looks a text's word up once, giving the terminology's units that it may stand for.

Against HPO, "kidnys" stands for "kidney", as misspelt, and through that for "renal".
"""

from __future__ import annotations

from collections import defaultdict
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from medmatch.languages import UNKNOWN, Language, Role
from medmatch.languages.tokens import HAN_CHARACTER, acronym_of, folded
from medmatch.lexicon.lexicon import RARITY_IF_UNKNOWN, Lexicon
from medmatch.lexicon.spelling import Speller
from medmatch.lexicon.swaps import are_akin

SHORTEST_HALVES = 2, 3  # letters, as in "upset"
RARITY_OF_A_CHARACTER = 0.4  # since most Chinese words have two


class Relation(IntEnum):
    """How a text's word is related to a unit."""

    SAME = 0
    DERIVED = 1  # the same stem or root, or a compound
    SYNONYM = 2  # by the built-in list
    SWAP = 3  # by the terminology's own names
    MISSPELT = 4
    RELATED = 5  # by the built-in list of looser equivalents


# How far a word counts towards a name's coverage. Only the order matters much: these rank and prune
# candidates, and the verifier learns what each relation is worth.
JOINED, STEM, SYNONYM, ROOT, MISSPELT, HALF, RELATED = 0.97, 0.96, 0.95, 0.93, 0.92, 0.9, 0.82
UNRELIABLE_SWAP = 0.5

Senses = dict[str, tuple[float, Relation]]


class Word(NamedTuple):
    """A token of a text.

    Args:
        form: Its singular.
        commonness, rarity, is_known: In general use, in the terminology, and whether that has it at all.
        senses: The units that it may stand for. A Chinese character has none of its own.
        halves: The units that it is a compound of.
        correction: The likeliest word that it misspells, if any.
    """

    form: str
    unit: str
    role: Role
    commonness: float
    rarity: float
    is_known: bool
    senses: Senses
    halves: tuple[str, ...] = ()
    correction: str | None = None


class Dictionary:
    """The words of texts, as one lexicon sees them. Call `look_up(text, language)`."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self.language, self.forms = lexicon, lexicon.language, lexicon.language.forms
        self.look_up = lru_cache(2**18)(self._look_up)

    def is_native(self, language: Language) -> bool:
        """Return whether a text in this language may be in that of the names."""
        return language.forms is self.forms or (language is UNKNOWN and self.lexicon.is_foreign)

    @cached_property
    def openings(self) -> set[str]:
        """Every beginning of a Chinese unit."""
        morphemes = self.language.characters.morphemes if self.language.characters else ()
        units = filter(HAN_CHARACTER.match, [*self.lexicon.rarity, *morphemes])
        return {unit[:end] for unit in units for end in range(1, len(unit) + 1)}

    @cached_property
    def _families(self) -> dict[str, list[tuple[str, str]]]:
        """The units of each stem and root, each with its stem."""
        families = defaultdict(list)
        for unit in filter(str.islower, self.lexicon.rarity):
            stem = self.forms.stem(unit)
            for key in {stem, self.forms.root(unit)}:
                families[key].append((unit, stem))
        return dict(families)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.lexicon.strings, self.language)

    def _look_up(self, text: str, language: Language) -> Word:
        """A word of another language stands only for itself: the French "diarrhée" is no misspelling."""
        form, known = folded(text), self.lexicon.rarity
        role = language.role(form)
        if language.characters and HAN_CHARACTER.match(form):  # which are read a run at a time
            return Word(form, form, role, 0.0, RARITY_OF_A_CHARACTER, form in known, {})
        unit, singular = self.forms.lemma(form), self.forms.singular(form)
        senses: Senses = dict.fromkeys((unit, language.forms.lemma(form)), (1.0, Relation.SAME))
        if acronym := acronym_of(text):
            senses[acronym] = 1.0, Relation.SAME
        elif self.is_native(language) and not self.language.is_ordinary(form):
            senses[form.upper()] = senses[singular.upper()] = SYNONYM, Relation.DERIVED
        halves: tuple[str, ...] = ()
        corrections: list[str] = []
        if role is Role.CONTENT and self.is_native(language):
            senses = self._related(unit) | senses
            if not acronym and form.isalpha() and unit not in known:
                halves = self._halves(singular) if known.keys().isdisjoint(senses) else ()
                for spelling in dict.fromkeys((singular, form)):  # a last s may be no plural
                    found = self._speller.corrections(spelling)
                    senses = self._corrected(found) | senses
                    corrections += found
        usable = {one: sense for one, sense in senses.items() if one in known or sense[1] is Relation.SAME}
        correction = max(corrections, key=self.forms.commonness) if corrections else None
        weights = self.forms.commonness(form), known.get(unit, RARITY_IF_UNKNOWN), unit in known
        return Word(singular, unit, role, *weights, usable, halves, correction)

    def _related(self, unit: str) -> Senses:
        """Two sources that agree count for more than either."""
        groups, stem = self.language.groups, self.forms.stem(unit)
        senses: Senses = dict.fromkeys(groups("related").get(unit, ()), (RELATED, Relation.RELATED))
        for other, reliability in self.lexicon.swaps.get(unit, {}).items():
            least = (UNRELIABLE_SWAP + 1) / 2 if other in senses else UNRELIABLE_SWAP
            senses[other] = least + (SYNONYM - least) * reliability, Relation.SWAP
        senses = {
            other: sense for other, sense in senses.items() if other not in self.language.units("claims")
        }
        for key in {self.forms.root(unit), stem}:
            for other, own_stem in self._families.get(key, ()):
                if other != unit and are_akin(unit, other):
                    senses[other] = STEM if own_stem == stem else ROOT, Relation.DERIVED
        for other in groups("synonyms").get(unit, ()):
            senses[other] = JOINED if other in senses else SYNONYM, Relation.SYNONYM
        return {other: sense for other, sense in senses.items() if not self.language.are_opposed(unit, other)}

    def _corrected(self, spellings: list[str]) -> Senses:
        return {
            other: (MISSPELT * weight, Relation.MISSPELT)
            for unit in map(self.forms.lemma, spellings)
            for other, (weight, _) in (self._related(unit) | {unit: (1.0, Relation.SAME)}).items()
        }

    def _halves(self, word: str) -> tuple[str, ...]:
        """Return the two units of a compound such as "stomachache"."""
        for cut in range(SHORTEST_HALVES[0], len(word) - SHORTEST_HALVES[1] + 1):
            if word[:cut] in self.lexicon.rarity:
                halves = word[:cut], self.forms.lemma(word[cut:])
                if all(
                    half in self.lexicon.rarity and self.language.role(half) is Role.CONTENT
                    for half in halves
                ):
                    return halves
        return ()
