"""Corrects a misspelt word to one of a vocabulary's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from medmatch.alignment.knowledge import are_opposed
from medmatch.text.words import commonness

SHORTEST, LONG_ENOUGH_FOR_TWO_EDITS, LONGEST = 4, 9, 40
COMMONEST_MISSPELLING = 2.5  # Zipf frequencies
LEAST_LEAD = 0.7
SOUNDS = (
    (re.compile(r"^p(?=[ns])|(?<=s)th|(?<=[^p])h|e$"), ""),
    (re.compile(r"ph"), "f"),
    (re.compile(r"eu|oo|ew"), "u"),
    (re.compile(r"(?<=[oe])a|(?<=a)i"), ""),
    (re.compile(r"c(?=[eiy])|z"), "s"),
    (re.compile(r"c|q"), "k"),
    (re.compile(r"y|ee|ie|ei"), "i"),
    (re.compile(r"(.)\1"), r"\1"),
)


@lru_cache(2**16)
def sound(word: str) -> str:
    """Return a spelling that words which sound alike tend to share.

    >>> sound("pneumonia") == sound("numonia"), sound("phlegm") == sound("flegm")
    (True, True)
    """
    for letters, replacement in SOUNDS:
        word = letters.sub(replacement, word)
    return word


class Speller:
    def __init__(self, words: Iterable[str]) -> None:
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for word in words:
            if len(word) >= SHORTEST and word.isascii() and word.isalpha() and word.islower():
                self._by_initial[sound(word[:3])[:1]].append(word)

    def corrections(self, word: str) -> list[str]:
        """Return the nearest words. A word that is common in its own right has none."""
        if not SHORTEST <= len(word) <= LONGEST or commonness(word) > COMMONEST_MISSPELLING:
            return []
        choices = self._by_initial.get(sound(word[:3])[:1], [])
        near = process.extract(word, choices, scorer=OSA.distance, score_cutoff=3, limit=None)
        allowed = (len(word) > SHORTEST) + (len(word) >= LONG_ENOUGH_FOR_TWO_EDITS)
        spoken = sound(word)
        edits = {
            other: distance
            for other, distance, _ in near
            if (distance <= allowed or sound(other) == spoken) and _could_be_meant(other, word)
        }
        fewest = min(edits.values(), default=0)
        return [other for other, distance in edits.items() if distance == fewest or sound(other) == spoken]


def _could_be_meant(other: str, word: str) -> bool:
    is_likelier = not commonness(word) or commonness(other) >= commonness(word) + LEAST_LEAD
    return is_likelier and not are_opposed(word, other)
