"""Which terms are kinds of which, by their positions."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Hierarchy:
    """`upward` has a row of children over a row of parents, and `downward` the reverse. Both are sorted."""

    upward: np.ndarray
    downward: np.ndarray

    @classmethod
    def of(cls, pairs: Sequence[tuple[int, int]]) -> Hierarchy:
        """From pairs of a child and its parent."""
        edges = np.array(pairs, np.int64).reshape(-1, 2)
        return cls(np.unique(edges, axis=0).T.copy(), np.unique(edges[:, ::-1], axis=0).T.copy())

    def parents(self, position: int) -> list[int]:
        return _neighbours(self.upward, position)

    def children(self, position: int) -> list[int]:
        return _neighbours(self.downward, position)

    def with_ancestors(self, positions: Iterable[int]) -> set[int]:
        return _reached(positions, self.parents)

    def with_descendants(self, positions: Iterable[int]) -> set[int]:
        return _reached(positions, self.children)


def _neighbours(edges: np.ndarray, position: int) -> list[int]:
    start, end = edges[0].searchsorted((position, position + 1))
    return edges[1, start:end].tolist()


def _reached(positions: Iterable[int], step: Callable[[int], list[int]]) -> set[int]:
    reached = set(positions)
    waiting = list(reached)
    while waiting:
        new = set(step(waiting.pop())) - reached
        reached |= new
        waiting += new
    return reached


def nearest_kept(id: str, parents: Mapping[str, Sequence[str]], kept: Container[str]) -> tuple[str, ...]:
    """Return a term's parents, with each that is not kept replaced by its nearest ancestors that are.

    >>> nearest_kept("c", {"c": ["b"], "b": ["a"]}, {"a", "c"})
    ('a',)
    """
    reached = [id]
    seen = {id}
    for current in reached:
        if current == id or current not in kept:
            above = [parent for parent in dict.fromkeys(parents.get(current, ())) if parent not in seen]
            reached += above
            seen.update(above)
    return tuple(ancestor for ancestor in reached[1:] if ancestor in kept)
