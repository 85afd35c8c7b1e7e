"""The short stretches of a sentence that no name's words explain, for the encoder to read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from medmatch.alignment import knowledge
from medmatch.alignment.knowledge import NEGATIONS
from medmatch.alignment.passage import Passage
from medmatch.alignment.senses import Role

MOST_WORDS = 4
MOST_TOKENS = 7  # which bounds Chinese, whose tokens are characters


@dataclass(frozen=True)
class Stretch:
    passage: Passage
    places: range

    @property
    def units(self) -> list[str]:
        """Those of its words of substance."""
        passage = self.passage
        return [passage.words[place].unit for place in self.places if passage.roles[place] is Role.CONTENT]

    @property
    def phrase(self) -> str:
        tokens = self.passage.tokens[self.places.start : self.places.stop]
        spaces = [" " * (a.end != b.start) for a, b in pairwise(tokens)]
        return "".join(space + token.form for space, token in zip(["", *spaces], tokens, strict=True))


def stretches_of(passage: Passage, explained: set[int]) -> Iterator[Stretch]:
    """Yield runs of whole words within a clause that begin and end with a word of substance.

    Args:
        explained: Where the tokens start that a stretch may not hold.
    """
    roles, count = passage.roles, len(passage.tokens)
    barred = {place for place, token in enumerate(passage.tokens) if token.start in explained}.union(
        *passage.idioms
    )
    for first in range(passage.heading if passage.is_borrowed else 0, count):
        if roles[first] is not Role.CONTENT or first in passage.inside_words:
            continue
        words = 0
        for last in range(first, min(count, first + MOST_TOKENS)):
            words += last not in passage.inside_words and passage.tokens[last].form.isalnum()
            if words > MOST_WORDS or roles[last] > Role.STOP or last in barred:
                break
            if roles[last] is Role.CONTENT and last + 1 not in passage.inside_words:
                stretch = Stretch(passage, range(first, last + 1))
                if _might_name_a_finding(stretch.units):
                    yield stretch


def _might_name_a_finding(units: list[str]) -> bool:
    if units[-1] in NEGATIONS or any(map(knowledge.is_label, units)):
        return False
    if not knowledge.units("normal.txt").isdisjoint(units) and NEGATIONS.isdisjoint(units):
        return False
    return len(units) > 1 or units[0] not in knowledge.neutral()
