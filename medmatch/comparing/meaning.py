"""Compares each candidate's span, clause and sentence with its term by their vectors, a block at a time.

In "the seizure of his van", the span is very near Seizure, and the rest of its sentence is far from it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from medmatch.proposing.clauses import NEGATION, NORMAL, Clauses
from medmatch.proposing.targets import Cover, Targets
from medmatch.proposing.vectors import Meanings, Nearest, Spans
from medmatch.vectors.known import KnownConcepts
from medmatch.vectors.table import unit

LEAST_RIVAL = 0.35  # the cosine of "none of these" in training. A term gains no margin by having no rivals
SHARPNESS = 14.0  # of the vote among a clause's nearest concepts, as in training


class Similarities(NamedTuple):
    """A column for each. All that is not a count or a flag is a cosine, or a difference of two."""

    # What the names' words say
    word_score: np.ndarray  # 0 for a span that only the vectors propose
    origin: np.ndarray
    commonness: np.ndarray  # of its rarest word, in general use
    is_spaced: np.ndarray
    named_share: np.ndarray  # of the span's words, by a likely mention of another term
    named_nearby: np.ndarray  # the best score of any mention in the surroundings
    # How near the term is, or the target by which it was found
    span: np.ndarray
    span_to_target: np.ndarray
    clause: np.ndarray
    clause_to_target: np.ndarray
    surroundings: np.ndarray
    rest_of_clause: np.ndarray
    rest_of_sentence: np.ndarray
    strength: np.ndarray  # the length of the span's sum along the target
    # How near the list's other terms are
    span_margin: np.ndarray
    clause_margin: np.ndarray
    sentence_margin: np.ndarray
    surroundings_margin: np.ndarray
    crowding: np.ndarray  # the clause's cosine with its third term
    # Which known concept it is nearest to, whether or not the list has that
    span_concept: np.ndarray
    span_concept_to_term: np.ndarray
    span_cover: np.ndarray
    clause_concepts_to_term: np.ndarray
    clause_concepts_covered: np.ndarray
    sentence_concepts_to_term: np.ndarray
    sentence_concepts_covered: np.ndarray
    # How near it is to saying nothing
    clause_over_nothing: np.ndarray
    sentence_over_nothing: np.ndarray
    # The words
    words: np.ndarray
    surrounding_words: np.ndarray
    holds_negation: np.ndarray
    negation_gain: np.ndarray
    negation_fits: np.ndarray  # how far the target is described by what is missing, as insomnia is
    clause_is_normal: np.ndarray
    # The term
    is_concept: np.ndarray
    is_described: np.ndarray
    concepts_listed: np.ndarray  # how finely the list divides everyday medicine


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...d,...d->...", a, b)


def similarities(
    spans: Spans,
    by_words: np.ndarray,
    clauses: Clauses,
    meanings: Meanings,
    targets: Targets,
    known: KnownConcepts,
    negation: np.ndarray,
) -> Similarities:
    """
    Args:
        by_words: The first four columns.
        negation: The vector of words such as "no".
    """
    own, passages, edges = spans.clauses, clauses.passages[spans.clauses], clauses.sentences
    opening, closing, sentences = clauses.starts[own], clauses.starts[own + 1], meanings.sentences[own]
    before, after = clauses.surroundings[passages].T
    sums = clauses.sum(spans.starts, spans.stops)
    terms = targets.rows[spans.terms]
    rivals = meanings.rows.numbers[own]
    vectors, rest = unit(sums), unit(clauses.sum(edges[passages], edges[passages + 1]) - sums)
    span, clause = _dots(vectors, terms), _dots(meanings.vectors[own], terms)
    sentence = _dots(meanings.vectors[sentences], terms)
    surroundings = _dots(unit(clauses.sum(edges[before], edges[after])), terms)
    nearest = Nearest.of(vectors, known.vectors, 1)

    def margin(cosines: np.ndarray, others: np.ndarray) -> np.ndarray:
        is_rival = targets.terms[rivals] != spans.terms[:, None]
        return cosines - (others * is_rival).max(1).clip(min=LEAST_RIVAL)

    def votes(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return how near to the term the nearest concepts are, and what share of them it covers."""
        concepts = meanings.concepts.numbers[numbers]
        weights = np.exp(SHARPNESS * meanings.concepts.cosines[numbers])
        weights /= weights.sum(1, keepdims=True)
        is_covered = targets.cover(spans.terms[:, None], concepts) >= Cover.NARROWER
        return _dots(weights, _dots(known.vectors[concepts], terms[:, None])), _dots(weights, is_covered)

    def best(values: np.ndarray, *where: np.ndarray) -> np.ndarray:
        """Return the highest value of any candidate in these passages."""
        highest = np.zeros(len(edges))
        np.maximum.at(highest, passages, values)
        return np.maximum.reduce([highest[one] for one in where])

    word_score, origin, commonness, is_spaced = by_words.T
    to_term, of_sentence, nearby = votes(own), votes(sentences), (before, passages, after - 1)
    return Similarities(
        word_score=word_score,
        origin=origin,
        commonness=commonness,
        is_spaced=is_spaced,
        named_share=_named_shares(spans, word_score, len(clauses.places)),
        named_nearby=best(word_score, *nearby),
        span=span,
        span_to_target=_dots(vectors, spans.targets),
        clause=clause,
        clause_to_target=_dots(meanings.vectors[own], spans.targets),
        surroundings=surroundings,
        rest_of_clause=_dots(clauses.sum(opening, closing) - sums, terms),
        rest_of_sentence=_dots(rest, terms),
        strength=_dots(sums, spans.targets),
        span_margin=margin(span, _dots(targets.rows[rivals], vectors[:, None])),
        clause_margin=margin(clause, meanings.rows.cosines[own]),
        sentence_margin=sentence - best(sentence, passages).clip(min=LEAST_RIVAL),
        surroundings_margin=surroundings - best(surroundings, *nearby),
        crowding=meanings.rows.cosines[own, -1].clip(min=LEAST_RIVAL),
        span_concept=nearest.cosines[:, 0],
        span_concept_to_term=_dots(known.vectors[nearest.numbers[:, 0]], terms),
        span_cover=targets.cover(spans.terms, nearest.numbers[:, 0]),
        clause_concepts_to_term=to_term[0],
        clause_concepts_covered=to_term[1],
        sentence_concepts_to_term=of_sentence[0],
        sentence_concepts_covered=of_sentence[1],
        clause_over_nothing=clause - meanings.nothing[own],
        sentence_over_nothing=sentence - meanings.nothing[sentences],
        words=spans.stops - spans.starts,
        surrounding_words=edges[after] - edges[before],
        holds_negation=clauses.count(NEGATION, spans.starts, spans.stops) > 0,
        negation_gain=spans.negation_gains,
        negation_fits=spans.targets @ negation,
        clause_is_normal=clauses.count(NORMAL, opening, closing) > 0,
        is_concept=targets.is_concept[spans.terms],
        is_described=targets.is_described[spans.terms],
        concepts_listed=np.full(len(span), targets.concepts_listed),
    )


def _named_shares(spans: Spans, scores: np.ndarray, words: int) -> np.ndarray:
    """Return how surely each span's words, on average, name another term."""
    best, terms = np.zeros(words), np.full(words, -1)
    for number in np.flatnonzero(scores)[np.argsort(scores[scores > 0], kind="stable")]:
        place = slice(spans.starts[number], spans.stops[number])
        best[place], terms[place] = scores[number], spans.terms[number]
    sizes = spans.stops - spans.starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    places = np.arange(len(owners)) + (spans.stops - sizes.cumsum())[owners]
    return np.bincount(owners, best[places] * (terms[places] != spans.terms[owners]), len(sizes)) / sizes
