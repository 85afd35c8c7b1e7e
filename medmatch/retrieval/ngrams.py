"""TF-IDF vectors of character n-grams: trigrams, and for Chinese single characters and bigrams too.

They are hashed in NumPy, which is several times faster than scikit-learn's vectorizers and spares
their import, the larger part of opening an index.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from scipy import sparse

FEATURES = 2**19
FIRST_UNSPACED = 0x2E80
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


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
    columns = np.concatenate([(hashes[wanted] >> np.uint64(40)) % FEATURES for hashes, wanted in kinds])
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (len(spelt), FEATURES))


def inverse_frequencies(frequencies: np.ndarray, documents: int) -> np.ndarray:
    return (np.log((1 + documents) / (1 + frequencies)) + 1).astype(np.float32)


def weigh(counts: sparse.csr_matrix, idf: np.ndarray) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Return TF-IDF rows of unit length, and the length that each had."""
    weights = counts.astype(np.float32)
    weights.data *= idf[weights.indices]
    norms = np.sqrt(weights.power(2) @ np.ones(FEATURES, np.float32))
    weights.data /= np.repeat(norms, np.diff(weights.indptr))
    return weights, norms
