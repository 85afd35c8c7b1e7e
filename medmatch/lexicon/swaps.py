"""What a terminology shows of its own words: which are interchangeable, and which contrast."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from medmatch.vectors.table import shipped_vectors

LEAST_KINSHIP = 0.3  # a cosine. Lookalikes such as organ and organic stay below it

Frame = tuple[str, ...]  # a name's units, sorted, less one


class Substitutions:
    """Names that differ in one word. Within a term the two words are interchangeable, as "renal" and
    "kidney" are. Between terms they contrast, as "left" and "right" do.

    Args:
        names: Each name's term and units.
    """

    def __init__(self, names: Iterable[tuple[int, Sequence[str]]]) -> None:
        self._terms: dict[str, dict[Frame, set[int]]] = defaultdict(dict)
        self._units: dict[tuple[Frame, int], set[str]] = defaultdict(set)
        for term, units in names:
            ordered = tuple(sorted(units))
            for place, unit in enumerate(ordered if len(ordered) > 1 else ()):
                frame = ordered[:place] + ordered[place + 1 :]
                self._terms[unit].setdefault(frame, set()).add(term)
                self._units[frame, term].add(unit)

    def counts(self, a: str, b: str) -> tuple[int, int]:
        """Return in how many terms one unit replaces the other, and how often that gives another term."""
        of_a, of_b = self._terms.get(a, {}), self._terms.get(b, {})
        shared = [of_a[frame] & of_b[frame] for frame in of_a.keys() & of_b.keys()]
        return len(set().union(*shared)), sum(not terms for terms in shared)

    def swaps(self) -> Iterator[tuple[str, str, float]]:
        """Yield each pair that is interchangeable somewhere, with how reliably, from 0 to 1."""
        pairs = {pair for units in self._units.values() for pair in combinations(sorted(units), 2)}
        for a, b in sorted(pairs):
            same, apart = self.counts(a, b)
            yield a, b, same / (same + apart + 1)


def are_akin(a: str, b: str) -> bool:
    """Return whether the term vectors allow that two words mean the same, or cannot tell.

    >>> are_akin("cyanosis", "cyanotic"), are_akin("radiation", "radius")
    (True, False)
    """
    vectors = shipped_vectors()
    first, second = vectors.row_of(a.lower()), vectors.row_of(b.lower())
    if first is None or second is None:
        return True
    one, other = vectors.rows[[first, second]].astype(float)
    return bool(one @ other >= LEAST_KINSHIP * (one @ one * (other @ other)) ** 0.5)
