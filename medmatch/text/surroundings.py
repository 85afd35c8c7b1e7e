"""The words around a mention: what a reviewer is shown, and where a verdict on it holds."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from medmatch.languages.tokens import tokenize
from medmatch.text.cleaning import cleaned, user_offsets
from medmatch.text.sentences import sentence_spans

REACH = 120  # characters of a long sentence on either side of a mention


class Surroundings:
    """
    Args:
        contents: The content of each turn of a dialogue. A string is one turn.
    """

    def __init__(self, contents: Sequence[str]) -> None:
        self.contents = contents

    @cached_property
    def _ends(self) -> list[list[int]]:
        return list(map(_sentence_ends, self.contents))

    def __call__(self, turn: int, start: int, end: int, reach: int = REACH) -> tuple[str, str, str]:
        """Return the sentence before these characters, they themselves, and the rest, with any answer.

        >>> Surroundings(["Hello. Any fever? No. Thanks."])(0, 11, 16)
        ('Any ', 'fever', '? No.')
        """
        content, ends = self.contents[turn], self._ends[turn]
        first = ends[bisect_right(ends, start) - 1]
        last = bisect_left(ends, end)
        before = content[max(first, start - reach - 1) : start]
        after = content[end : min(ends[last], end + reach + 1)]
        if after.rstrip().endswith(("?", "？")):
            after += self._following(turn, last)[:reach]
        if len(before) > reach:  # cut between words
            before = before[next((token.start for token in tokenize(before)[1:]), len(before)) :]
        if len(after) > reach:
            after = after[: next((token.end for token in tokenize(after[:reach])[-2::-1]), 0)]
        return before.lstrip(), content[start:end], after.rstrip()

    def _following(self, turn: int, sentence: int) -> str:
        """Return the next sentence that has words, of this turn or the next."""
        content, ends = self.contents[turn], self._ends[turn]
        for end in ends[sentence + 1 : sentence + 3]:  # a line break may be a sentence of its own
            if content[ends[sentence] : end].strip():
                return content[ends[sentence] : end]
        if turn + 1 < len(self.contents) and self.contents[turn + 1]:
            return f"\n{self.contents[turn + 1][: self._ends[turn + 1][1]]}"
        return ""


def _sentence_ends(content: str) -> list[int]:
    """Sentences are found in the cleaned text, and quoted as they were written."""
    clean = cleaned(str(content))
    return [0, *[user_offsets(clean, *span)[1] for span in sentence_spans(clean)][:-1], len(content)]
