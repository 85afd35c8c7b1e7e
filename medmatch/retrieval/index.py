"""An index of every name in a terminology, and the search over it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from medmatch.files.arrays import Arrays
from medmatch.retrieval import ngrams
from medmatch.retrieval.encoder import Encoder
from medmatch.retrieval.name_vectors import Earlier, chunks, compounds_among, embed_names
from medmatch.retrieval.neighbours import ClusteredNeighbours, ExactNeighbours, neighbours_of
from medmatch.retrieval.ngram_table import NgramTable, tabulate
from medmatch.terminology import Term, Terminology
from medmatch.terminology.model import SEMANTIC_TAG
from medmatch.vectors.table import TermVectors

NAMES_PER_TERM_WANTED = 8
SAME_NAME = 0.98  # the similarity of two spellings of one name
NAME_BONUS, MENTION_BONUS = 0.001, 0.004

# How often each phrase was labelled with each term, by the term's position.
Mentions = Mapping[tuple[str, int], int]
# A name and its bonus, by its spelling and its term's position.
Entries = dict[tuple[str, int], tuple[str, float]]


@dataclass(frozen=True)
class Hit:
    """A term by position, the one of its names that is closest, and their similarity, up to 1."""

    term: int
    name: str
    similarity: float


@dataclass(frozen=True)
class Index:
    """For each name: its term, a small bonus that settles ties, its embedding and its n-grams.

    Args:
        keys: What each embedding was made from, so that another index can take it over.
        tables: The search tables of a stored index. Without them, the first search makes them.
    """

    terminology: Terminology
    names: Sequence[str]
    owners: np.ndarray
    bonuses: np.ndarray
    vectors: np.ndarray
    counts: sparse.csr_matrix
    keys: np.ndarray
    tables: Arrays = field(default_factory=dict)

    @classmethod
    def build(cls, terminology: Terminology, encoder: Encoder, earlier: Earlier | None = None) -> Index:
        return cls._of(terminology, _entries(terminology), encoder, earlier, terminology.whole)

    @classmethod
    def _of(
        cls,
        terminology: Terminology,
        entries: Entries,
        encoder: Encoder,
        earlier: Earlier | None,
        whole: Terminology | None = None,
    ) -> Index:
        """The names of a branch are embedded as they are in the `whole` terminology."""
        names = [name for name, _ in entries.values()]
        if isinstance(encoder, TermVectors):  # which are quicker to sum again than to look up
            vectors = np.concatenate([encoder(chunk).astype(np.float16) for chunk in chunks(names)])
            keys = np.zeros(len(names), np.uint64)
        else:
            compounds = compounds_among([name for name, _ in _entries(whole).values()] if whole else names)
            vectors, keys = embed_names(names, compounds, encoder, earlier)
        return cls(
            terminology=terminology,
            names=names,
            owners=np.array([owner for _, owner in entries], np.int32),
            bonuses=np.array([bonus for _, bonus in entries.values()], np.float32),
            vectors=vectors,
            counts=sparse.vstack([ngrams.count_ngrams(chunk) for chunk in chunks(names)], "csr"),
            keys=keys,
        )

    def with_mentions(self, mentions: Mentions, encoder: Encoder) -> Index:
        """With labelled phrases as further names. Of a phrase's terms, its commonest wins."""
        if not mentions:
            return self
        uses: Counter[tuple[str, int]] = Counter()
        entries = {}
        for (phrase, owner), count in mentions.items():
            key = ngrams.spelling(phrase), owner
            uses[key] += count
            entries[key] = phrase, MENTION_BONUS * np.log1p(uses[key])
        return self.joined(self._of(self.terminology, entries, encoder, None))

    def joined(self, other: Index) -> Index:
        """The names of both, over one terminology or over the two in turn."""
        terminology, shift = self.terminology, 0
        if other.terminology is not terminology:
            terminology, shift = Terminology.of_distinct([*terminology, *other.terminology]), len(terminology)
        return Index(
            terminology=terminology,
            names=[*self.names, *other.names],
            owners=np.concatenate([self.owners, other.owners + shift]),
            bonuses=np.concatenate([self.bonuses, other.bonuses]),
            vectors=np.concatenate([self.vectors, other.vectors]),
            counts=sparse.vstack([self.counts, other.counts], "csr"),
            keys=np.concatenate([self.keys, other.keys]),
        )

    def select(self, keeps: Callable[[str, Term], bool]) -> Index:
        """A copy with only some names."""
        named = enumerate(zip(self.names, self.owners.tolist(), strict=True))
        rows = [row for row, (name, owner) in named if keeps(name, self.terminology[owner])]
        return Index(
            terminology=self.terminology,
            names=[self.names[row] for row in rows],
            owners=self.owners[rows],
            bonuses=self.bonuses[rows],
            vectors=self.vectors[rows],
            counts=self.counts[rows],
            keys=self.keys[rows],
        )

    @cached_property
    def neighbours(self) -> ExactNeighbours | ClusteredNeighbours:
        return neighbours_of(self.vectors, self.tables)

    @cached_property
    def ngram_table(self) -> NgramTable:
        return NgramTable(self.counts, self.tables or tabulate(self.counts))

    def search(
        self, phrases: Sequence[str], vectors: np.ndarray, top_k: int, ngram_weight: float
    ) -> list[list[Hit]]:
        """The best terms for each phrase, best first; of equals, the earlier in the terminology.

        The names that are closest in meaning and those closest in spelling are scored on both.
        """
        results = []
        queries = zip(vectors, self.neighbours(vectors), self.ngram_table(phrases), strict=True)
        for vector, closest, spelling in queries:
            count = max(32, top_k * NAMES_PER_TERM_WANTED)
            while True:
                rows = np.union1d(closest(count), spelling.closest(count))
                meanings = self.vectors[rows].astype(np.float32, copy=False) @ vector
                scores = (1 - ngram_weight) * meanings + ngram_weight * spelling.cosines(rows)
                hits = self._hits(rows, scores, top_k)
                if len(hits) == top_k or count >= len(self.names):
                    break
                count *= 4  # a few terms had all the best names
            results.append(hits)
        return results

    def _hits(self, rows: np.ndarray, scores: np.ndarray, top_k: int) -> list[Hit]:
        hits: dict[int, Hit] = {}
        similarity = 1.0
        for place in np.argsort(-np.round(scores + self.bonuses[rows], 4), kind="stable"):
            term = int(self.owners[rows[place]])
            if term not in hits:
                similarity = min(similarity, max(float(scores[place]), 0.0))
                hits[term] = Hit(term, self.names[rows[place]], similarity)
            if len(hits) == top_k:
                break
        return list(hits.values())


def _entries(terminology: Terminology) -> Entries:
    entries: Entries = {}
    for owner, term in enumerate(terminology):
        for name in dict.fromkeys([*term.names, *(SEMANTIC_TAG.sub("", name) for name in term.names)]):
            bonus = NAME_BONUS if name == term.term else 0.0
            entries.setdefault((ngrams.spelling(name), owner), (name, bonus))
    return entries
