"""Sets of a passage's tokens, each as the bits of an integer, so that `&` and `|` compare them.

>>> chest_pain = between(2, 4)
>>> each(chest_pain), first_of(chest_pain), last_of(chest_pain), chest_pain.bit_count()
([2, 3], 2, 3, 2)
"""

from __future__ import annotations

Places = int


def between(start: int, end: int) -> Places:
    return (1 << end) - (1 << start) if start < end else 0


def first_of(places: Places) -> int:
    return (places & -places).bit_length() - 1


def last_of(places: Places) -> int:
    return places.bit_length() - 1


def filled(places: Places) -> Places:
    """Return all from the first to the last."""
    return (1 << places.bit_length()) - (places & -places)


def each(places: Places) -> list[int]:
    found = []
    while places:
        lowest = places & -places
        found.append(lowest.bit_length() - 1)
        places ^= lowest
    return found
