"""Corrects a misspelt word to one of a vocabulary's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from medmatch.languages import Language

# Letters. A word of four must sound the same, one of five may be an edit away, and one of nine, two.
SHORTEST, LONG_ENOUGH_FOR_TWO_EDITS, LONGEST = 4, 9, 40
MOST_EDITS = 3  # between words that sound the same, such as "flem" and "phlegm"
COMMONEST_MISSPELLING = 2.5  # a Zipf frequency. Above it, most spellings are words in their own right
LEAST_LEAD = 0.7  # in Zipf frequency: a correction is five times as common as a misspelling that is in use
VOWELS = re.compile("[aeiou]")


class Speller:
    def __init__(self, words: Iterable[str], language: Language) -> None:
        self.language, self._sound = language, language.forms.sound
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for word in words:
            if len(word) >= SHORTEST and word.isalpha() and word.islower():
                self._by_initial[self._sound(word[:3])[:1]].append(word)

    def corrections(self, word: str) -> list[str]:
        """Return the nearest words. A word that is common in its own right has none."""
        commonness = self.language.forms.commonness
        if not SHORTEST <= len(word) <= LONGEST or commonness(word) > COMMONEST_MISSPELLING:
            return []
        choices = self._by_initial.get(self._sound(word[:3])[:1], [])
        near = process.extract(word, choices, scorer=OSA.distance, score_cutoff=MOST_EDITS, limit=None)
        allowed = (len(word) > SHORTEST) + (len(word) >= LONG_ENOUGH_FOR_TWO_EDITS)
        least = commonness(word) and commonness(word) + LEAST_LEAD
        edits = {
            other: distance
            for other, distance, _ in near
            if commonness(other) >= least
            and (distance <= allowed or self._sounds_like(word, other))
            and not self.language.are_opposed(word, other)
        }
        fewest = min(edits.values(), default=0)
        return [
            one
            for one, distance in edits.items()
            if distance == fewest or self._sound(one) == self._sound(word)
        ]

    def _sounds_like(self, word: str, other: str) -> bool:
        """In a long word, people get the consonants right and guess at the vowels."""
        sounds = self._sound(word), self._sound(other)
        if len(word) < LONG_ENOUGH_FOR_TWO_EDITS or word[:2] != other[:2] or word[-1] != other[-1]:
            return sounds[0] == sounds[1]
        return VOWELS.sub("", sounds[0]) == VOWELS.sub("", sounds[1])
