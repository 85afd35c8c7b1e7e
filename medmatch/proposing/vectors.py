"""Proposes the terms that each clause is nearest to, each with the run of words that tells it best."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medmatch.proposing.clauses import CUE, MOST_WORDS, NEGATION, TELLING, Clauses
from medmatch.proposing.targets import Targets
from medmatch.retrieval.neighbours import best_of_each
from medmatch.vectors.known import KnownConcepts
from medmatch.vectors.table import unit

NEAREST = 3
# About 1% of the mentions that the verifier would accept lie outside each of these limits.
LEAST_FOR_A_CLAUSE, LEAST_FOR_A_SPAN = 0.25, 0.38  # cosines
LEAST_COVERING = 0.3  # between a concept and the term that it stands for
LEAST_FOR_THE_TERM = 0.2  # between a clause and a term that it proposes by way of a concept
WIDEST_GAP = 0.25  # below the cosine of a clause's best term
LEAST_GAIN = -0.05  # a negation that takes a span farther from its term than this is no part of it
FULLNESS = 0.25  # how far a span is preferred for holding more of its clause


class Spans(NamedTuple):
    """Candidates as arrays: the words from `starts` to `stops` may express `terms`.

    `targets` has the vector by which each was found: its term's, a part's, or a known concept's.
    `negation_gains` has how much nearer that is to the clause's best span with a negation than without.
    """

    clauses: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    terms: np.ndarray
    targets: np.ndarray
    negation_gains: np.ndarray

    def where(self, wanted: np.ndarray) -> Spans:
        return Spans(*(array[wanted] for array in self))


class Nearest(NamedTuple):
    """The few nearest of some vectors to each query, best first."""

    numbers: np.ndarray
    cosines: np.ndarray

    @classmethod
    def of(cls, queries: np.ndarray, vectors: np.ndarray, count: int) -> Nearest:
        numbers = best_of_each(queries @ vectors.T, count)
        return cls(numbers, np.einsum("qd,qnd->qn", queries, vectors[numbers]))


@dataclass(frozen=True)
class Meanings:
    """What each clause is near, and after those each sentence.

    Args:
        sentences: The place here of each clause's sentence, which is the clause's own if it is all of that.
        rows: The nearest rows of the targets, for the clauses alone.
        concepts: The nearest known concepts.
        nothing: The cosine of the nearest kind of clause that states no problem.
    """

    vectors: np.ndarray
    sentences: np.ndarray
    rows: Nearest
    concepts: Nearest
    nothing: np.ndarray

    @classmethod
    def of(cls, clauses: Clauses, targets: Targets, known: KnownConcepts) -> Meanings:
        is_longer = np.bincount(clauses.passages) > 1
        starts = np.concatenate([clauses.starts[:-1], clauses.sentences[:-1][is_longer]])
        stops = np.concatenate([clauses.starts[1:], clauses.sentences[1:][is_longer]])
        own = len(clauses) + is_longer.cumsum() - 1
        vectors = unit(clauses.sum(starts, stops))
        rows = targets.rows.nearest(vectors[: len(clauses)], NEAREST)
        cosines = np.einsum("qd,qnd->qn", vectors[: len(clauses)], targets.rows[rows])
        cosines[:, len(targets.terms) :] = 0  # a very short list has no more rows
        return cls(
            vectors=vectors,
            sentences=np.where(is_longer[clauses.passages], own[clauses.passages], np.arange(len(clauses))),
            rows=Nearest(rows, cosines),
            concepts=Nearest.of(vectors, known.vectors, NEAREST),
            nothing=(vectors @ known.nothing.T).max(1),
        )


def proposed(clauses: Clauses, meanings: Meanings, targets: Targets, known: KnownConcepts) -> Spans:
    """A clause proposes its nearest terms, and those that cover its nearest concepts or its sentence's."""
    count = len(clauses)
    rows, nearest = meanings.rows.numbers, meanings.concepts.numbers
    concepts = np.concatenate([nearest[:count], nearest[meanings.sentences, :1]], 1)
    terms = np.concatenate([targets.terms[rows], targets.holders[concepts]], 1)  # [clauses, ways]
    vectors = np.concatenate([targets.rows[rows], known.vectors[concepts]], 1)  # [clauses, ways, size]
    cosines = np.einsum("cd,cwd->cw", meanings.vectors[:count], vectors)
    covering = np.einsum("cwd,cwd->cw", vectors, targets.rows[terms])
    direct = np.einsum("cd,cwd->cw", meanings.vectors[:count], targets.rows[terms])
    cosines[(covering < LEAST_COVERING) | (direct < LEAST_FOR_THE_TERM)] = 0
    least = np.maximum(LEAST_FOR_A_CLAUSE, cosines.max(1, keepdims=True) - WIDEST_GAP)
    numbers, ways = np.nonzero(cosines >= least)
    best_first = np.argsort(-cosines[numbers, ways], kind="stable")
    keys = (numbers * len(targets.terms) + terms[numbers, ways])[best_first]
    once = best_first[np.unique(keys, return_index=True)[1]]
    numbers, ways = numbers[once], ways[once]
    return best_spans(clauses, numbers, terms[numbers, ways], vectors[numbers, ways])


def best_spans(clauses: Clauses, numbers: np.ndarray, terms: np.ndarray, targets: np.ndarray) -> Spans:
    """Return each target's best span of its clause, both with and without any negation there.

    "No energy" describes fatigue, and "no temperature" denies a fever. The verifier tells which it is.
    """
    used, owners = np.unique(numbers, return_inverse=True)
    edges = np.minimum(clauses.starts[used, None] + np.arange(MOST_WORDS + 1), clauses.starts[used + 1, None])
    sums = clauses.sum(edges[:, :1], edges)  # [clauses, edges, size]
    products = sums @ sums.transpose(0, 2, 1)
    first, last = np.triu_indices(MOST_WORDS + 1, 1)
    squares = products[:, first, first] + products[:, last, last] - 2 * products[:, first, last]
    lengths = np.sqrt(squares.clip(min=1e-4))[owners]  # [targets, spans]
    along = (sums[owners] @ targets[:, :, None])[:, :, 0]
    cosines = (along[:, last] - along[:, first]) / lengths
    starts, stops = edges[:, first][owners], edges[:, last][owners]
    is_enough = (stops - starts > 1) | (clauses.count(TELLING, starts, stops) > 0)  # "chest" is not
    cosines *= is_enough & (clauses.count(CUE, starts, stops) == 0)
    scores = cosines * lengths**FULLNESS
    is_negated = clauses.count(NEGATION, starts, stops) > 0
    plain = np.arange(len(terms)), (scores * ~is_negated).argmax(1)
    negated = np.arange(len(terms)), (scores * is_negated).argmax(1)
    gains = np.where(is_negated[negated], cosines[negated] - cosines[plain] * ~is_negated[plain], 0)
    found = []
    negation_helps = is_negated[negated] & (gains > LEAST_GAIN)
    for best, is_wanted in ((plain, ~is_negated[plain]), (negated, negation_helps)):
        spans = Spans(numbers, starts[best], stops[best], terms, targets, gains)
        found.append(spans.where(is_wanted & (cosines[best] >= LEAST_FOR_A_SPAN)))
    return joined(*found)


def beside(named: Spans, described: Spans, words: int) -> Spans:
    """Return the described spans that hold no word of a named mention of their own term."""
    starts, stops = (np.sort(named.terms * words + edges) for edges in (named.starts, named.stops))
    offsets = described.terms.astype(np.int64) * words
    begun = starts.searchsorted(offsets + described.stops)
    ended = stops.searchsorted(offsets + described.starts, "right")
    return described.where(begun == ended)


def joined(first: Spans, second: Spans) -> Spans:
    return Spans(*map(np.concatenate, zip(first, second, strict=True)))
