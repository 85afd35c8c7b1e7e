"""Finds a lexicon's words and morphemes among a sentence's Chinese characters."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from medmatch.alignment.lexicon import Lexicon
from medmatch.alignment.senses import Relation, Role, role_of
from medmatch.languages import HAN
from medmatch.text import chinese

RUN = re.compile(f"[{HAN}]+")
LONGEST_UNIT = 12


@dataclass
class ChineseReading:
    """
    Args:
        units: Each unit with its first and last token. They may overlap.
        roles: The role of the word that each character is in.
        inside_words: The characters that do not begin a word.
    """

    units: list[tuple[str, int, int, Relation]] = field(default_factory=list)
    roles: dict[int, Role] = field(default_factory=dict)
    inside_words: set[int] = field(default_factory=set)


def read_chinese(forms: list[str], lexicon: Lexicon) -> ChineseReading:
    reading = ChineseReading()
    line = "".join(form if len(form) == 1 else " " for form in forms)  # a character for each token
    for run in RUN.finditer(line):
        start = run.start()
        for word in chinese.words_in(run[0]):
            reading.roles |= dict.fromkeys(range(start, start + len(word)), _role(word))
            reading.inside_words.update(range(start + 1, start + len(word)))
            start += len(word)
        for unit, first, end, relation in _units(chinese.standard(run[0]), lexicon):
            reading.units.append((unit, run.start() + first, run.start() + end - 1, relation))
    return reading


@cache
def _role(word: str) -> Role:
    if role_of(word) is Role.CONTENT and all(role_of(character) is Role.STOP for character in word):
        return Role.STOP
    return role_of(word)


def _units(characters: str, lexicon: Lexicon) -> Iterator[tuple[str, int, int, Relation]]:
    morphemes, neutral = chinese.morphemes(), chinese.neutral_words()
    part = range(0)  # the last neutral word, whose later characters name no other
    ends: dict[str, int] = {}  # of each unit's last occurrence, so that 疼痛 is one pain and not three
    for first in range(len(characters)):
        for end in range(min(len(characters), first + LONGEST_UNIT), first, -1):
            word = characters[first:end]
            if word not in morphemes and word not in lexicon.rarity:
                continue
            if word in neutral and first not in part:
                part = range(first, end)
            elif word in neutral and end <= part.stop and first > part.start:
                continue
            for unit in dict.fromkeys([morphemes.get(word, word), word]):
                if end > ends.get(unit, 0):
                    ends[unit] = end
                    yield unit, first, end, Relation.SAME if unit == word else Relation.SYNONYM
