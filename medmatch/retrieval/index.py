"""An index of every name in a terminology, and the search over it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from tqdm import tqdm

from medmatch.retrieval import ngrams
from medmatch.retrieval.encoder import SentenceEncoder, unit
from medmatch.terminology import Term, Terminology
from medmatch.terminology.model import SEMANTIC_TAG

NAMES_PER_CHUNK = 8192
SCORES_PER_CHUNK = 2**24
NAMES_PER_TERM_WANTED = 8
COMMON_NGRAM = 0.01  # of the names: such n-grams count in a score, but do not fetch candidates
REPEATED_ENDING = 20_000  # characters in all its repeats
SAME_NAME = 0.98  # the similarity of two spellings of one name
NAME_BONUS, MENTION_BONUS = 0.001, 0.004

# How often each phrase was labelled with each term, by the term's position.
Mentions = Mapping[tuple[str, int], int]


@dataclass(frozen=True)
class Hit:
    """A term by position, the one of its names that is closest, and their similarity, up to 1."""

    term: int
    name: str
    similarity: float


@dataclass(frozen=True)
class Index:
    """For each name: its term, its embedding, its n-grams, and a small bonus that settles ties."""

    terminology: Terminology
    names: list[str]
    owners: np.ndarray
    bonuses: np.ndarray
    vectors: np.ndarray
    counts: sparse.csr_matrix

    @classmethod
    def build(cls, terminology: Terminology, encoder: SentenceEncoder) -> Index:
        entries: dict[tuple[str, int], tuple[str, float]] = {}
        for owner, term in enumerate(terminology):
            for name in [*term.names, *(SEMANTIC_TAG.sub("", name) for name in term.names)]:
                bonus = NAME_BONUS if name == term.term else 0.0
                entries.setdefault((ngrams.spelling(name), owner), (name, bonus))
        return cls._of(terminology, entries, encoder)

    @classmethod
    def _of(
        cls,
        terminology: Terminology,
        entries: dict[tuple[str, int], tuple[str, float]],
        encoder: SentenceEncoder,
    ) -> Index:
        names = [name for name, _ in entries.values()]
        return cls(
            terminology,
            names,
            np.array([owner for _, owner in entries], np.int32),
            np.array([bonus for _, bonus in entries.values()], np.float32),
            _embed_names(names, encoder),
            sparse.vstack([ngrams.count_ngrams(chunk) for chunk in _chunks(names)], "csr"),
        )

    def with_mentions(self, mentions: Mentions, encoder: SentenceEncoder) -> Index:
        """With labelled phrases as further names. Of a phrase's terms, its commonest wins."""
        uses: Counter[tuple[str, int]] = Counter()
        entries = {}
        for (phrase, owner), count in mentions.items():
            key = ngrams.spelling(phrase), owner
            uses[key] += count
            entries[key] = phrase, MENTION_BONUS * np.log1p(uses[key])
        return self.joined(self._of(self.terminology, entries, encoder))

    def joined(self, other: Index) -> Index:
        """The names of both, over one terminology or over the two in turn."""
        terminology, shift = self.terminology, 0
        if other.terminology is not terminology:
            terminology, shift = Terminology.of_distinct([*terminology, *other.terminology]), len(terminology)
        return Index(
            terminology,
            self.names + other.names,
            np.concatenate([self.owners, other.owners + shift]),
            np.concatenate([self.bonuses, other.bonuses]),
            np.concatenate([self.vectors, other.vectors]),
            sparse.vstack([self.counts, other.counts], "csr"),
        )

    def select(self, keeps: Callable[[str, Term], bool]) -> Index:
        """A copy with only some names."""
        named = enumerate(zip(self.names, self.owners.tolist(), strict=True))
        rows = [row for row, (name, owner) in named if keeps(name, self.terminology[owner])]
        arrays = (array[rows] for array in (self.owners, self.bonuses, self.vectors, self.counts))
        return Index(self.terminology, [self.names[row] for row in rows], *arrays)

    @cached_property
    def _dense(self) -> np.ndarray:
        return self.vectors.astype(np.float32)

    @cached_property
    def _sparse(self) -> tuple[np.ndarray, sparse.csr_matrix, sparse.csr_matrix]:
        """The IDF, each name's weights, and the names that hold each of the rarer n-grams."""
        frequencies = np.bincount(self.counts.indices, minlength=ngrams.FEATURES)
        idf = ngrams.inverse_frequencies(frequencies, len(self.names))
        weights = ngrams.weigh(self.counts, idf)
        rare = weights.copy()
        rare.data[frequencies[rare.indices] > max(500, COMMON_NGRAM * len(self.names))] = 0
        rare.eliminate_zeros()
        return idf, weights, rare.T.tocsr()

    def search(
        self, phrases: Sequence[str], vectors: np.ndarray, top_k: int, ngram_weight: float
    ) -> list[list[Hit]]:
        """The best terms for each phrase, best first; of equals, the earlier in the terminology."""
        results: list[list[Hit]] = []
        step = max(1, SCORES_PER_CHUNK // len(self.names))
        for start in range(0, len(phrases), step):
            cosines = vectors[start : start + step] @ self._dense.T
            results += self._search(phrases[start : start + step], cosines, top_k, ngram_weight)
        return results

    def _search(
        self, phrases: Sequence[str], cosines: np.ndarray, top_k: int, weight: float
    ) -> list[list[Hit]]:
        idf, weights, postings = self._sparse
        queries = ngrams.weigh(ngrams.count_ngrams(phrases), idf)
        overlaps = queries @ postings
        spread, results = np.zeros(ngrams.FEATURES, np.float32), []
        for number, dense in enumerate(cosines):
            own = slice(*queries.indptr[number : number + 2])
            near = slice(*overlaps.indptr[number : number + 2])
            spread[queries.indices[own]] = queries.data[own]
            count = max(32, top_k * NAMES_PER_TERM_WANTED)
            while True:
                rows = np.union1d(
                    _best(dense, count), overlaps.indices[near][_best(overlaps.data[near], count)]
                )
                scores = (1 - weight) * dense[rows] + weight * _row_products(weights, rows, spread)
                hits = self._hits(rows, scores, top_k)
                if len(hits) == top_k or count >= len(self.names):
                    break
                count *= 4  # a few terms had all the best names
            spread[queries.indices[own]] = 0
            results.append(hits)
        return results

    def _hits(self, rows: np.ndarray, scores: np.ndarray, top_k: int) -> list[Hit]:
        hits: dict[int, Hit] = {}
        for place in np.argsort(-np.round(scores + self.bonuses[rows], 4), kind="stable"):
            term = int(self.owners[rows[place]])
            if term not in hits:
                ceiling = min([1.0, *(hit.similarity for hit in hits.values())])
                hits[term] = Hit(term, self.names[rows[place]], min(ceiling, max(float(scores[place]), 0.0)))
            if len(hits) == top_k:
                break
        return list(hits.values())


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(scores, -count)[-count:] if len(scores) > count else np.arange(len(scores))


def _row_products(matrix: sparse.csr_matrix, rows: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """`matrix[rows] @ vector`, without the cost of making a matrix for a few rows."""
    starts, lengths = matrix.indptr[rows], matrix.indptr[rows + 1] - matrix.indptr[rows]
    cells = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    products = matrix.data[cells] * vector[matrix.indices[cells]]
    return np.bincount(np.repeat(np.arange(len(rows)), lengths), products, len(rows))


def _chunks(names: list[str]) -> list[list[str]]:
    return [names[start : start + NAMES_PER_CHUNK] for start in range(0, len(names), NAMES_PER_CHUNK)]


def _stem_and_ending(name: str, known: set[str]) -> tuple[str, str] | None:
    """The name cut at the last comma that follows another known name."""
    cut = name.rfind(", ")
    while cut > 0 and name[:cut] not in known:
        cut = name.rfind(", ", 0, cut)
    return (name[:cut], name[cut + 2 :]) if cut > 0 else None


def _embed_names(names: list[str], encoder: SentenceEncoder) -> np.ndarray:
    """Half-precision embeddings.

    Half of ICD-10-CM's names are another name with an ending such as ", initial encounter". Such a
    name gets the length-weighted mean of its two parts' embeddings, which saves most of the work.
    """
    known = set(names)
    splits = {name: split for name in names if (split := _stem_and_ending(name, known))}
    endings = Counter(ending for _, ending in splits.values())
    repeated = {ending for ending, count in endings.items() if count * len(ending) >= REPEATED_ENDING}
    composed = {name: split for name, split in splits.items() if split[1] in repeated}
    parts = {part for name in names for part in composed.get(name, (name,))}
    phrases = sorted(parts, key=lambda phrase: (len(phrase), phrase))
    quiet = len(phrases) < 2000
    with tqdm(desc="Indexing", total=len(phrases), unit=" names", disable=quiet, mininterval=1) as bar:
        table = np.concatenate([encoder(chunk, bar).astype(np.float16) for chunk in _chunks(phrases)])
    row = {phrase: number for number, phrase in enumerate(phrases)}
    vectors = table[[row.get(name, 0) for name in names]]
    for number, name in enumerate(names):
        if name in composed:
            vectors[number] = unit(
                np.array([len(p) for p in composed[name]], np.float32)
                @ table[[row[p] for p in composed[name]]]
            )
    return vectors
