"""Finds the names whose embeddings are closest to a phrase's: exactly, or among very many with Faiss."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from medmatch.files.arrays import Arrays

MOST_SEARCHED_EXACTLY = 300_000  # names
SCORES_PER_CHUNK = 2**24
VECTORS_PER_CHUNK = 2**15
SAMPLES_PER_CLUSTER = 40
CLUSTERS_SEARCHED = 48

# Given a count, returns the rows of so many of the closest names, in any order.
Closest = Callable[[int], np.ndarray]


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the highest scores, in any order."""
    return np.argpartition(scores, -count)[-count:] if len(scores) > count else np.arange(len(scores))


def best_of_each(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of each row's few highest scores, best first. It overwrites those scores."""
    rows, places = np.arange(len(scores)), []
    for _ in range(count):
        places.append(scores.argmax(1))
        scores[rows, places[-1]] = -np.inf
    return np.stack(places, 1)


class ExactNeighbours:
    """Compares a phrase with every name."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.vectors = vectors.astype(np.float32, copy=False)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """In single precision, which is multiplied straight from the mapped file."""
        return {"vectors": self.vectors}

    def __call__(self, queries: np.ndarray) -> Iterator[Closest]:
        step = max(1, SCORES_PER_CHUNK // max(1, len(self.vectors)))
        for start in range(0, len(queries), step):
            for cosines in queries[start : start + step] @ self.vectors.T:
                yield partial(best, cosines)

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        """Return `[queries, count]`: the rows of the few closest, best first. Too few rows are repeated."""
        step = max(1, SCORES_PER_CHUNK // 2 // len(self.vectors))
        chunks = (queries[start : start + step] for start in range(0, len(queries) or 1, step))
        return np.concatenate([best_of_each(chunk @ self.vectors.T, count) for chunk in chunks])


class ClusteredNeighbours:
    """Compares a phrase with the names of the closest clusters, at four bits for each dimension.

    Args:
        clusters: A serialised Faiss index. Faiss searches these bytes where they lie.
    """

    def __init__(self, vectors: np.ndarray, clusters: np.ndarray) -> None:
        import faiss

        self.vectors = vectors
        self._clusters = clusters
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(clusters), clusters.size)  # type: ignore[attr-defined]
        self._index: Any = faiss.read_index(reader)
        faiss.extract_index_ivf(self._index).nprobe = CLUSTERS_SEARCHED

    @classmethod
    def build(cls, vectors: np.ndarray) -> ClusteredNeighbours:
        import faiss

        count = max(1, min(2 * int(len(vectors) ** 0.5), len(vectors) // SAMPLES_PER_CLUSTER))
        index = faiss.index_factory(vectors.shape[1], f"IVF{count},SQ4", faiss.METRIC_INNER_PRODUCT)
        sample = np.random.default_rng(0).permutation(len(vectors))[: count * SAMPLES_PER_CLUSTER]
        index.train(vectors[sample].astype(np.float32))
        for start in range(0, len(vectors), VECTORS_PER_CHUNK):
            index.add(vectors[start : start + VECTORS_PER_CHUNK].astype(np.float32))
        return cls(vectors, faiss.serialize_index(index))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"vectors": self.vectors.astype(np.float16, copy=False), "clusters": self._clusters}

    def __call__(self, queries: np.ndarray) -> Iterator[Closest]:
        for query in queries:
            yield partial(self._closest, query)

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        return self._index.search(queries, count)[1].clip(min=0)

    def _closest(self, query: np.ndarray, count: int) -> np.ndarray:
        _, rows = self._index.search(query[None], count)
        return rows[rows >= 0]


def neighbours_of(vectors: np.ndarray, stored: Arrays) -> ExactNeighbours | ClusteredNeighbours:
    if "clusters" in stored:
        return ClusteredNeighbours(vectors, stored["clusters"])
    if len(vectors) > MOST_SEARCHED_EXACTLY:
        return ClusteredNeighbours.build(vectors)
    return ExactNeighbours(vectors)
