"""Finds the few rows nearest to each clause without comparing it with them all."""

from __future__ import annotations

from dataclasses import dataclass
from math import isqrt

import numpy as np

from medmatch.retrieval.neighbours import ExactNeighbours, best_of_each
from medmatch.vectors.table import unit

MOST_IN_ONE = 2000  # rows, which are quicker to compare than to choose among
SEARCHED = 16  # clusters. With HPO, they hold the nearest term for 96% of the clauses with a cosine over 0.6
ROUNDS, ROWS_SAMPLED = 8, 50_000  # by k-means, which then takes about a second


@dataclass(frozen=True)
class Clusters:
    """
    Args:
        vectors: The rows, one cluster after another. `starts` has where each cluster begins.
        rows, places: The number of the row at each place there, and the place of each row.
    """

    centres: np.ndarray
    vectors: np.ndarray
    starts: np.ndarray
    rows: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray) -> Clusters:
        """Among many rows, the empty ones of verbatim terms lie after the last cluster, where none looks."""
        is_left_out = ~vectors.any(1)
        is_left_out &= len(vectors) - is_left_out.sum() > MOST_IN_ONE
        order = np.random.default_rng(0).permutation(len(vectors))
        sample = vectors[order[~is_left_out[order]][:ROWS_SAMPLED]]
        centres = sample[: 1 if len(vectors) <= MOST_IN_ONE else isqrt(len(vectors))]
        for _ in range(ROUNDS):
            sums = np.zeros_like(centres)
            np.add.at(sums, ExactNeighbours(centres).nearest(sample, 1)[:, 0], sample)
            centres = unit(sums)
        owners = ExactNeighbours(centres).nearest(vectors, 1)[:, 0]
        owners = np.where(is_left_out, len(centres), owners)
        rows = owners.argsort(kind="stable")
        return cls(
            centres, vectors[rows], owners[rows].searchsorted(range(len(centres) + 1)), rows, rows.argsort()
        )

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self.vectors[self.places[rows]]

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        """Return `[queries, count]`: the rows of the closest, best first. Too few rows are repeated."""
        searched = best_of_each(
            queries @ self.centres.T, min(SEARCHED, len(self.centres))
        )  # [queries, clusters]
        width = int(np.diff(self.starts)[searched].max(initial=1))
        cosines = np.full((searched.size, width), -np.inf, np.float32)
        order = searched.argsort(None)
        clusters, firsts = np.unique(searched.flat[order], return_index=True)
        for cluster, pairs in zip(clusters.tolist(), np.split(order, firsts[1:]), strict=False):
            members = self.vectors[self.starts[cluster] : self.starts[cluster + 1]]
            cosines[pairs, : len(members)] = queries[pairs // searched.shape[1]] @ members.T
        slots, offsets = np.divmod(
            best_of_each(cosines.reshape(len(queries), searched.shape[1] * width), count), width
        )
        return self.rows.take(self.starts[np.take_along_axis(searched, slots, 1)] + offsets, mode="clip")
