"""Which terms are kinds of which, by their positions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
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
