"""Finds a dictionary's terms in text, for pre-training."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

import ahocorasick

from .texts_tspmn import SPACED_LETTERS

SHORTEST_NAME = 2  # characters, as in the authors' code

Match = tuple[int, int, int]  # start, end, name


def fold(text: str) -> str:
    """Lower case, with every character where it was."""
    lowered = text.lower()
    return lowered if len(lowered) == len(text) else "".join(c.lower()[0] for c in text)


class EmptyDictionaryError(ValueError):
    """No name is long enough to look for."""


class TermDictionary:
    """Names, numbered, and which of them are synonyms.

    Args:
        concepts: The names of each concept. Those under two characters match too much to be kept.
    """

    def __init__(self, concepts: Iterable[Sequence[str]]) -> None:
        numbers: dict[str, int] = {}
        self._synonyms: dict[int, set[int]] = defaultdict(set)
        for concept in concepts:
            names = (fold(name.strip()) for name in concept if len(name.strip()) >= SHORTEST_NAME)
            group = {numbers.setdefault(name, len(numbers)) for name in names}
            for number in group if len(group) > 1 else ():
                self._synonyms[number] |= group - {number}
        if not numbers:
            raise EmptyDictionaryError(f"The dictionary has no term of {SHORTEST_NAME} or more characters.")
        self.names = list(numbers)
        self._automaton = ahocorasick.Automaton()
        for name, number in numbers.items():
            edges = bool(SPACED_LETTERS.match(name[0])), bool(SPACED_LETTERS.match(name[-1]))
            self._automaton.add_word(name, (number, len(name), *edges))
        self._automaton.make_automaton()

    def synonyms(self, name: int) -> list[int]:
        return sorted(self._synonyms.get(name, ()))

    def find(self, text: str) -> list[Match]:
        """Every occurrence, nested ones too. In spaced scripts only whole words count.

        >>> TermDictionary([["ear"], ["头痛"]]).find("My Ear, my heart, 偏头痛")
        [(3, 6, 0), (19, 21, 1)]
        """
        text, in_word = fold(text), SPACED_LETTERS.match
        return [
            (last + 1 - length, last + 1, number)
            for last, (number, length, opens, closes) in self._automaton.iter(text)
            if not (opens and last >= length and in_word(text, last - length))
            and not (closes and in_word(text, last + 1))
        ]


def leftmost_longest(matches: Iterable[Match]) -> list[Match]:
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: (match[0], -match[1])):
        if not kept or match[0] >= kept[-1][1]:
            kept.append(match)
    return kept
