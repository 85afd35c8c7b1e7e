"""Finds the names whose embeddings are closest to a phrase's: exactly, or among very many with Faiss."""

from __future__ import annotations

from math import isqrt
from typing import Any

import numpy as np

from medmatch.errors import require
from medmatch.files.arrays import Arrays

MOST_SEARCHED_EXACTLY = 300_000  # names, whose vectors in single precision take up to 460 MB
SCORES_PER_CHUNK = 2**23  # 32 MB
VECTORS_PER_CHUNK = 2**15  # 50 MB in single precision, at MiniLM's size
SAMPLES_PER_CLUSTER = 40  # Faiss's k-means asks for at least 39
CLUSTERS_PER_ROOT = 2  # of the number of names; more would make the index slower to build
CLUSTERS_SEARCHED = 48  # at a million names, 96 linked no more phrases rightly
MOST_PASSES = 16  # of `argmax` over a row of scores, which then cost more than `best` does


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the highest scores, best first; of equals, the earlier."""
    # If so many groups reach a score then so many scores do, and only those need be sorted.
    size = max(1, isqrt(len(scores) // count))
    maxima = scores[len(scores) % size :].reshape(size, -1).max(0)
    floor = np.partition(maxima, -count)[-count] if len(maxima) > count else -np.inf
    places = np.flatnonzero(scores >= floor)
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def best_of_each(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of each row's highest scores, best first. It may overwrite those scores."""
    if count > MOST_PASSES:
        return np.stack([np.resize(best(row, count), count) for row in scores])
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

    def cosines(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.vectors.take(rows, 0) @ query

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        """Return `[queries, count]`: the rows of the closest, best first. Too few rows are repeated."""
        step = max(1, SCORES_PER_CHUNK // len(self.vectors))
        chunks = (queries[start : start + step] for start in range(0, len(queries) or 1, step))
        return np.concatenate([best_of_each(chunk @ self.vectors.T, count) for chunk in chunks])


class ClusteredNeighbours:
    """Compares a phrase with the names of the closest clusters, as `_clustered` serialised them."""

    def __init__(self, vectors: np.ndarray, clusters: np.ndarray) -> None:
        import faiss

        self.vectors = vectors.astype(np.float16, copy=False)
        self._halves = faiss.ScalarQuantizer(vectors.shape[1], faiss.ScalarQuantizer.QT_fp16)
        self._clusters = clusters
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(clusters), clusters.size)  # type: ignore[attr-defined]
        self._index: Any = faiss.read_index(reader)
        faiss.extract_index_ivf(self._index).nprobe = CLUSTERS_SEARCHED

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"vectors": self.vectors, "clusters": self._clusters}

    def cosines(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Faiss widens half precision several times as fast as NumPy."""
        return self._halves.decode(self.vectors.take(rows, 0).view(np.uint8)) @ query

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        return self._index.search(queries, count)[1].clip(min=0)


Neighbours = ExactNeighbours | ClusteredNeighbours


def _clustered(vectors: np.ndarray) -> np.ndarray:
    """Return a serialised index with a four-bit code for each pair of dimensions, for Faiss's fast scan."""
    import faiss

    count = max(1, min(CLUSTERS_PER_ROOT * isqrt(len(vectors)), len(vectors) // SAMPLES_PER_CLUSTER))
    size = vectors.shape[1]
    codes = size if size % 2 else size // 2
    index = faiss.index_factory(size, f"IVF{count},PQ{codes}x4fsr", faiss.METRIC_INNER_PRODUCT)
    sample = np.random.default_rng(0).permutation(len(vectors))[: count * SAMPLES_PER_CLUSTER]
    index.train(vectors[sample].astype(np.float32))
    for start in range(0, len(vectors), VECTORS_PER_CHUNK):
        index.add(vectors[start : start + VECTORS_PER_CHUNK].astype(np.float32))
    return faiss.serialize_index(index)


def require_faiss_for(names: int) -> None:
    """Refuse, before any is embedded, more names than can be searched with what is installed."""
    if names > MOST_SEARCHED_EXACTLY:
        require("faiss", "faiss", to=f"search more than {MOST_SEARCHED_EXACTLY:,} names")


def neighbours_of(vectors: np.ndarray, stored: Arrays) -> Neighbours:
    if "clusters" not in stored and len(vectors) <= MOST_SEARCHED_EXACTLY:
        return ExactNeighbours(vectors)
    require_faiss_for(len(vectors))
    return ClusteredNeighbours(vectors, stored["clusters"] if "clusters" in stored else _clustered(vectors))
