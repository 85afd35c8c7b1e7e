"""Finds the names that are spelt most like a phrase, and scores them by TF-IDF."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from medmatch.files.arrays import Arrays
from medmatch.retrieval import ngrams
from medmatch.retrieval.neighbours import best

COMMON_NGRAM = 0.01  # of the names: such n-grams count in a score, but do not fetch candidates
PHRASES_PER_CHUNK = 256


class NgramTable:
    """
    Args:
        counts: `[names, FEATURES]`.
        arrays: What `tabulate` made of the counts.
    """

    def __init__(self, counts: sparse.csr_matrix, arrays: Arrays) -> None:
        self.counts = counts
        self.arrays = {name: arrays[name] for name in arrays if name.startswith("table.")}
        self.norms = arrays["table.norms"]
        features = arrays["table.features"]
        frequencies = np.zeros(ngrams.FEATURES, np.int64)
        frequencies[features] = arrays["table.frequencies"]
        self.idf = ngrams.inverse_frequencies(frequencies, len(self.norms))
        lengths = np.zeros(ngrams.FEATURES + 1, np.int64)
        lengths[features + 1] = arrays["table.lengths"]
        names = arrays["table.names"]
        postings = (arrays["table.weights"], names, lengths.cumsum(dtype=names.dtype))
        self.postings = sparse.csr_matrix(postings, (ngrams.FEATURES, len(self.norms)))

    def __call__(self, phrases: Sequence[str]) -> Iterator[Spelling]:
        """Yield each phrase's comparison with the names. It is good until the next one is asked for."""
        weights = np.zeros(ngrams.FEATURES, np.float32)
        for start in range(0, len(phrases), PHRASES_PER_CHUNK):
            queries, _ = ngrams.weigh(
                ngrams.count_ngrams(phrases[start : start + PHRASES_PER_CHUNK]), self.idf
            )
            overlaps = queries @ self.postings  # [phrases, names]
            for number in range(queries.shape[0]):
                cells = slice(*queries.indptr[number : number + 2])
                features = queries.indices[cells]
                weights[features] = queries.data[cells] * self.idf[features]
                near = slice(*overlaps.indptr[number : number + 2])
                yield Spelling(self, weights, overlaps.indices[near], overlaps.data[near])
                weights[features] = 0


@dataclass(frozen=True)
class Spelling:
    """One phrase's weight for each n-gram, and the `rows` of the names that share its rarer n-grams."""

    table: NgramTable
    weights: np.ndarray
    rows: np.ndarray
    overlaps: np.ndarray

    def closest(self, count: int) -> np.ndarray:
        return self.rows[best(self.overlaps, count)]

    def cosines(self, rows: np.ndarray) -> np.ndarray:
        """Return the similarity to these names, without the cost of making a matrix for a few rows."""
        counts = self.table.counts
        starts = counts.indptr[rows]
        lengths = counts.indptr[rows + 1] - starts
        cells = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
        products = counts.data[cells] * self.weights[counts.indices[cells]]
        sums = np.bincount(np.repeat(np.arange(len(rows)), lengths), products, len(rows))
        return sums / np.maximum(self.table.norms[rows], 1e-12)


def tabulate(counts: sparse.csr_matrix) -> dict[str, np.ndarray]:
    """Return how many names have each n-gram, and for each of the rarer n-grams which names do."""
    frequencies = np.bincount(counts.indices, minlength=ngrams.FEATURES)
    weights, norms = ngrams.weigh(counts, ngrams.inverse_frequencies(frequencies, counts.shape[0]))
    is_common = frequencies > max(500, COMMON_NGRAM * counts.shape[0])
    weights.data[is_common[weights.indices]] = 0
    weights.eliminate_zeros()
    postings = weights.T.tocsr()
    features = np.flatnonzero(frequencies)
    return {
        "table.norms": norms,
        "table.features": features,
        "table.frequencies": frequencies[features],
        "table.lengths": np.diff(postings.indptr)[features],
        "table.names": postings.indices,
        "table.weights": postings.data,
    }
