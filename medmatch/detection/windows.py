"""The short stretches of a text that might each name a term."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from medmatch.detection.lexicon import GLUE, ONLY_OPEN
from medmatch.languages import HAN

MOST_WORDS, MOST_CHARACTERS = 4, 7
CLAUSE = re.compile(r"(?:[^,.;:!?()\[\]\n，。；：！？、（）]|(?<=\d)[.,](?=\d))+")
WORD = re.compile(rf"([{HAN}])|[^\W_{HAN}]+(?:['’][a-zA-Z]+)?")


@dataclass(frozen=True)
class Span:
    turn: int
    start: int
    end: int
    text: str
    words: float

    def overlaps(self, other: Span) -> bool:
        return self.turn == other.turn and self.start < other.end and other.start < self.end


def _weight(word: re.Match[str]) -> float:
    return MOST_WORDS / MOST_CHARACTERS if word[1] else 1


def length_of(phrase: str) -> float:
    """In words, of which a Chinese character is a part."""
    return sum(map(_weight, WORD.finditer(phrase)))


def spans_of(content: str, turn: int = 0) -> Iterator[Span]:
    """Up to four words, or seven Chinese characters, within one clause.

    >>> [span.text for span in spans_of("My head hurts, 头痛")]
    ['head', 'head hurts', 'hurts', '头痛']
    """
    for clause in CLAUSE.finditer(content):
        words = list(WORD.finditer(content, *clause.span()))
        spelt = [word[0].lower().replace("’", "'") for word in words]
        for first, opening in enumerate(words):
            size = 0.0
            for last in range(first, len(words) if spelt[first] not in GLUE else first):
                size += _weight(words[last])
                if size > MOST_WORDS + 1e-6:
                    break
                text = content[opening.start() : words[last].end()]
                if (
                    spelt[last] not in GLUE
                    and spelt[last] not in ONLY_OPEN
                    and len(text) > 1
                    and not text.isdigit()
                ):
                    yield Span(turn, opening.start(), words[last].end(), text, size)
