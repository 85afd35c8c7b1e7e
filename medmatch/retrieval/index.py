"""An index of every name in a terminology, and the search over it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from medmatch.files.arrays import Arrays
from medmatch.retrieval.encoder import Encoder
from medmatch.retrieval.name_vectors import Earlier, chunks, compounds_among, embed_names
from medmatch.retrieval.neighbours import Neighbours, neighbours_of, require_faiss_for
from medmatch.retrieval.ngrams import NgramTable, count_ngrams, spelling, tabulate
from medmatch.terminology import Term, Terminology
from medmatch.terminology.model import SEMANTIC_TAG
from medmatch.vectors.table import TermVectors

NAMES_PER_TERM_WANTED = 8  # at a million names, 4 linked two points fewer phrases rightly
FEWEST_NAMES, GROWTH = 32, 4  # fetched at first, and the factor if they hold too few terms
NAMES_PER_BLOCK = 2**14  # fetched for all the phrases that are scored together, which bounds the memory
SAME_NAME = 0.98  # the similarity of two spellings of one name
DECIMALS = 4  # of a similarity; half-precision embeddings make further ones noise
NAME_BONUS, MENTION_BONUS = 0.001, 0.004  # just enough to settle ties, and one mention outweighs a name
ARRAYS = ("owners", "bonuses", "vectors", "keys")  # the fields of an index that are dense, with a row a name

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
    counts: sparse.csr_matrix
    owners: np.ndarray
    bonuses: np.ndarray
    vectors: np.ndarray
    keys: np.ndarray
    tables: Arrays = field(default_factory=dict)

    @classmethod
    def build(
        cls,
        terminology: Terminology,
        encoder: Encoder,
        earlier: Earlier | None = None,
        entries: Entries | None = None,
    ) -> Index:
        """Index the terminology's own names, or else these `entries`."""
        whole = None if entries else terminology.whole  # a branch's names are embedded as they are there
        entries = entries or _entries(terminology)
        names = [name for name, _ in entries.values()]
        require_faiss_for(len(names))
        if isinstance(encoder, TermVectors):  # which are quicker to sum again than to look up
            vectors = np.concatenate([encoder(chunk).astype(np.float16) for chunk in chunks(names)])
            keys = np.zeros(len(names), np.uint64)
        else:
            compounds = compounds_among([name for name, _ in _entries(whole).values()] if whole else names)
            vectors, keys = embed_names(names, compounds, encoder, earlier)
        counts = sparse.vstack([count_ngrams(chunk) for chunk in chunks(names)], "csr")
        owners = np.array([owner for _, owner in entries], np.int32)
        bonuses = np.array([bonus for _, bonus in entries.values()], np.float32)
        return cls(terminology, names, counts, owners, bonuses, vectors, keys)

    def with_mentions(self, mentions: Mentions, encoder: Encoder) -> Index:
        """With labelled phrases as further names. Of a phrase's terms, its commonest wins."""
        if not mentions:
            return self
        uses: Counter[tuple[str, int]] = Counter()
        entries = {}
        for (phrase, owner), count in mentions.items():
            key = spelling(phrase), owner
            uses[key] += count
            entries[key] = phrase, MENTION_BONUS * np.log1p(uses[key])
        other = self.build(self.terminology, encoder, entries=entries)
        arrays = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in ARRAYS}
        counts = sparse.vstack([self.counts, other.counts], "csr")
        return Index(self.terminology, [*self.names, *other.names], counts, **arrays, tables={})

    def select(self, keeps: Callable[[str, Term], bool]) -> Index:
        """A copy with only some names."""
        named = enumerate(zip(self.names, self.owners.tolist(), strict=True))
        rows = [row for row, (name, owner) in named if keeps(name, self.terminology[owner])]
        arrays = {name: getattr(self, name)[rows] for name in ARRAYS}
        return Index(self.terminology, [self.names[row] for row in rows], self.counts[rows], **arrays)

    @cached_property
    def neighbours(self) -> Neighbours:
        return neighbours_of(self.vectors, self.tables)

    @cached_property
    def ngram_table(self) -> NgramTable:
        return NgramTable(self.counts, self.tables or tabulate(self.counts))

    def search(
        self, phrases: Sequence[str], vectors: np.ndarray, top_k: int, ngram_weight: float, count: int = 0
    ) -> list[list[Hit]]:
        """The best terms for each phrase, best first; of equals, the earlier in the terminology.

        The `count` names that are closest in meaning and those closest in spelling are scored on both.
        """
        if not len(self.names):
            return [[] for _ in phrases]
        count = min(count or max(FEWEST_NAMES, top_k * NAMES_PER_TERM_WANTED), len(self.names))
        step = max(1, NAMES_PER_BLOCK // count)
        results = []
        for block, embedded in zip(chunks(phrases, step), chunks(vectors, step), strict=True):
            queries = self.ngram_table.queries(block)
            nearest = self.neighbours.nearest(embedded, count), self.ngram_table.nearest(queries, count)
            candidates = [np.sort(np.concatenate(both)) for both in zip(*nearest, strict=True)]
            likenesses = self.ngram_table.cosines(queries, candidates)
            for vector, rows, likeness in zip(embedded, candidates, likenesses, strict=True):
                scores = (1 - ngram_weight) * self.neighbours.cosines(vector, rows) + ngram_weight * likeness
                results.append(self._hits(rows, scores, top_k))
        short = [number for number, hits in enumerate(results) if len(hits) < top_k]
        if short and count < len(self.names):  # a few terms had all the best names
            again = self.search(
                [phrases[n] for n in short], vectors[short], top_k, ngram_weight, GROWTH * count
            )
            for number, hits in zip(short, again, strict=True):
                results[number] = hits
        return results

    def _hits(self, rows: np.ndarray, scores: np.ndarray, top_k: int) -> list[Hit]:
        order = np.argsort(-np.round(scores + self.bonuses[rows], DECIMALS), kind="stable")
        rows, scores = rows[order], scores[order]
        hits: dict[int, Hit] = {}
        similarity = 1.0
        for term, row, score in zip(self.owners[rows].data, rows.data, scores.data, strict=True):
            if term not in hits:
                similarity = min(similarity, max(score, 0.0))
                hits[term] = Hit(term, self.names[row], similarity)
            if len(hits) == top_k:
                break
        return list(hits.values())


def _entries(terminology: Terminology) -> Entries:
    entries: Entries = {}
    for owner, term in enumerate(terminology):
        for name in dict.fromkeys([*term.names, *(SEMANTIC_TAG.sub("", name) for name in term.names)]):
            bonus = NAME_BONUS if name == term.term else 0.0
            entries.setdefault((spelling(name), owner), (name, bonus))
    return entries
