"""Finds and scores names by TF-IDF of character trigrams, and for Chinese of characters and bigrams too.

The n-grams are hashed in NumPy, which is several times faster than scikit-learn's vectorizers and
spares their import, the larger part of opening an index.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from medmatch.files.arrays import Arrays
from medmatch.retrieval.neighbours import best

FEATURES = 2**19  # hash buckets; stored indexes depend on this and on the hash
FIRST_UNSPACED = 0x2E80  # where Unicode's CJK blocks begin
MULTIPLIER, SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(40)  # Fibonacci hashing keeps the high bits
# An n-gram in more than this share and this number of names counts in a score, but fetches no candidates.
COMMON_SHARE, COMMON_COUNT = 0.01, 500


def spelling(phrase: str) -> str:
    """
    >>> spelling("Type-Ⅱ  Diabetes,")
    'type ii diabetes'
    """
    return " ".join(re.findall(r"[^\W_]+|[+<>]", unicodedata.normalize("NFKC", phrase).casefold()))


def count_ngrams(phrases: Sequence[str]) -> sparse.csr_matrix:
    spelt = [f" {spelling(phrase)} \0" for phrase in phrases]
    codes = np.frombuffer(("".join(spelt) + "\0\0").encode("utf-32-le"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(spelt)), [len(phrase) for phrase in spelt])
    first, second, third = codes[:-2], codes[1:-1], codes[2:]
    one = first * MULTIPLIER
    two = (one + second) * MULTIPLIER
    unspaced = first >= FIRST_UNSPACED
    kinds = [
        (one, unspaced),
        (two, unspaced & (second >= FIRST_UNSPACED)),
        ((two + third) * MULTIPLIER, (first > 0) & (second > 0) & (third > 0)),
    ]
    rows = np.concatenate([owners[wanted] for _, wanted in kinds])
    columns = np.concatenate([(hashes[wanted] >> SHIFT) % FEATURES for hashes, wanted in kinds])
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (len(spelt), FEATURES))


class NgramTable:
    """`counts` is `[names, FEATURES]`, and `arrays` is what `tabulate` made of it."""

    def __init__(self, counts: sparse.csr_matrix, arrays: Arrays) -> None:
        self.counts = counts
        self.arrays = {name: arrays[name] for name in arrays if name.startswith("table.")}
        features, names = arrays["table.features"], arrays["table.names"]
        frequencies, lengths = np.zeros(FEATURES, np.int64), np.zeros(FEATURES + 1, np.int64)
        frequencies[features], lengths[features + 1] = arrays["table.frequencies"], arrays["table.lengths"]
        self.idf = _inverse_frequencies(frequencies, counts.shape[0])
        starts = lengths.cumsum(dtype=names.dtype)
        self.postings = sparse.csr_matrix((arrays["table.weights"], names, starts), counts.shape[::-1])

    def queries(self, phrases: Sequence[str]) -> sparse.csr_matrix:
        return _weigh(count_ngrams(phrases), self.idf)[0]

    def nearest(self, queries: sparse.csr_matrix, count: int) -> Iterator[np.ndarray]:
        """Yield for each query the rows of at most so many names that share most of its rarer n-grams."""
        names, weights, starts = self.postings.indices, self.postings.data, self.postings.indptr
        spans = list(map(slice, starts[queries.indices].tolist(), starts[queries.indices + 1].tolist()))
        # Among a million names, dense sums are three times as fast as a product of sparse matrices.
        sums = np.zeros(self.counts.shape[0], np.float32)
        for first, last in pairwise(queries.indptr):
            cells = [cell for cell in range(first, last) if spans[cell].stop > spans[cell].start]
            postings = [names[spans[cell]].astype(np.intp) for cell in cells]
            for cell, rows in zip(cells, postings, strict=True):
                np.add.at(sums, rows, queries.data[cell] * weights[spans[cell]])
            overlaps = []
            for rows in postings:  # a name's sum is read once, and its repeats read 0
                overlaps.append(sums.take(rows))
                sums[rows] = 0
            yield np.concatenate(postings)[best(np.concatenate(overlaps), count)] if cells else names[:0]

    def cosines(self, queries: sparse.csr_matrix, candidates: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return each query's similarity to its own candidates, by one product for all of them."""
        features = np.unique(queries.indices)
        columns = np.full(FEATURES, len(features), np.int32)  # the last is for all other n-grams
        columns[features] = np.arange(len(features))
        weights = np.pad(queries[:, features].toarray() * self.idf[features], [(0, 0), (0, 1)])
        rows, starts = np.concatenate(candidates), np.cumsum([0, *map(len, candidates)])
        counts = self.counts[rows]
        # A candidate's n-grams become places in its query's row of the weights.
        offsets = np.arange(0, weights.size, weights.shape[1], dtype=np.int32)
        places = columns.take(counts.indices) + offsets.repeat(np.diff(counts.indptr[starts]))
        wide = sparse.csr_matrix((counts.data, places, counts.indptr), (len(rows), weights.size))
        # A name with no n-gram has norm 0, and every other at least 1.
        return np.split(wide @ weights.ravel() / self.arrays["table.norms"][rows].clip(min=1), starts[1:-1])


def tabulate(counts: sparse.csr_matrix) -> dict[str, np.ndarray]:
    """Return how many names have each n-gram, and for each of the rarer n-grams which names do."""
    frequencies = np.bincount(counts.indices, minlength=FEATURES)
    weights, norms = _weigh(counts, _inverse_frequencies(frequencies, counts.shape[0]))
    is_common = frequencies > max(COMMON_COUNT, COMMON_SHARE * counts.shape[0])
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


def _inverse_frequencies(frequencies: np.ndarray, documents: int) -> np.ndarray:
    return (np.log((1 + documents) / (1 + frequencies)) + 1).astype(np.float32)


def _weigh(counts: sparse.csr_matrix, idf: np.ndarray) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Return TF-IDF rows of unit length, and the length that each had."""
    weights = counts.astype(np.float32)
    weights.data *= idf[weights.indices]
    norms = np.sqrt(weights.power(2) @ np.ones(FEATURES, np.float32))
    weights.data /= np.repeat(norms, np.diff(weights.indptr))
    return weights, norms
