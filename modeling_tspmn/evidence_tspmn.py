"""Finds the characters of a text that support a term."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .texts_tspmn import SPACED_LETTERS, Place, Text, turns_of


def supporting_place(support: np.ndarray, places: Sequence[Place | None]) -> Place:
    """The best-supported token, with the neighbours in its turn that stand out half as much."""
    words = [index for index, place in enumerate(places) if place is not None]
    first = last = words[int(support[words].argmax())]
    floor = (support[first] + np.median(support[words])) / 2
    while first > 0 and places[first - 1] and support[first - 1] >= floor:
        first -= 1
    while last + 1 < len(places) and places[last + 1] and support[last + 1] >= floor:
        last += 1
    opening, closing = places[first], places[last]
    assert opening and closing
    return opening[0], opening[1], closing[2]


def evidence_of(text: Text, place: Place) -> dict[str, Any]:
    """`{"start", "end", "text"}` in whole words of the caller's string, and a dialogue's `turn`."""
    turn, start, end = place
    content = turns_of(text)[turn][1]
    while 0 < start < len(content) and SPACED_LETTERS.fullmatch(content, start - 1, start + 1):
        start -= 1
    while 0 < end < len(content) and SPACED_LETTERS.fullmatch(content, end - 1, end + 1):
        end += 1
    while start < end - 1 and content[start].isspace():
        start += 1
    evidence = {"start": start, "end": end, "text": content[start:end]}
    return evidence if isinstance(text, str) else {**evidence, "turn": turn}
