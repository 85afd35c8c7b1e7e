"""The short stretches of a text that might each name a term."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from medmatch.languages import HAN

MOST_WORDS, MOST_CHARACTERS = 4, 7
CLAUSE = re.compile(r"(?:[^,.;:!?()\[\]\n，。；：！？、（）]|(?<=\d)[.,](?=\d))+")
WORD = re.compile(rf"([{HAN}])|[^\W_{HAN}]+(?:['’][a-zA-Z]+)?")
# Words that can stand inside a name, but neither open nor close one.
GLUE = frozenset(
    """a an the and or but nor so if as than then that this these those it its it's there i i'm i've
    i'd i'll me my we our you your he she his her him they them their am is are was were be been
    being have has had having do does did will would could should may might of to for with without
    at by from about in on into since because when while after before also just very really quite
    some any keep keeps kept get gets got getting denies denied deny negative patient don't doesn't
    didn't haven't hasn't
    的 了 是 我 你 他 她 和 也 还 就 都 又 在 吗 呢 啊 吧 很 有 点 但 且""".split()
)
ONLY_OPEN = frozenset({"no", "not", "can't", "cannot", "never", "没", "不"})


@dataclass(frozen=True)
class Span:
    turn: int
    start: int
    end: int
    text: str
    words: float

    def overlaps(self, other: Span) -> bool:
        return self.turn == other.turn and self.start < other.end and other.start < self.end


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
                size += MOST_WORDS / MOST_CHARACTERS if words[last][1] else 1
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
