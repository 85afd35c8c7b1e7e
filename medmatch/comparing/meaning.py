"""Compares each candidate's span, clause and sentence with its term, as features for the verifier."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from medmatch.proposing.clauses import INABILITY, NEGATION, NORMAL, TELLING, Clauses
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
    named_share: np.ndarray  # of the span's words, by a likely mention of another term
    named_nearby: np.ndarray  # the best score of such a mention in the surroundings
    named_nearby_to_term: np.ndarray  # how like the term the other terms are that are named there
    # How near the term is
    span: np.ndarray
    span_to_target: np.ndarray
    target: np.ndarray
    clause: np.ndarray
    clause_to_target: np.ndarray
    sentence: np.ndarray
    surroundings: np.ndarray
    rest_of_clause: np.ndarray
    strength: np.ndarray  # the length of the span's sum along the target
    # How near the list's other terms are
    span_margin: np.ndarray
    clause_margin: np.ndarray
    sentence_margin: np.ndarray
    surroundings_margin: np.ndarray
    rival_to_term: np.ndarray  # a rival that means the same is no reason to doubt
    crowding: np.ndarray  # the clause's cosine with its third term
    # Which known concept it is nearest to, whether or not the list has that
    span_concept: np.ndarray
    span_concept_margin: np.ndarray
    span_concept_to_term: np.ndarray
    span_cover: np.ndarray
    clause_concept_margin: np.ndarray
    clause_concepts_to_term: np.ndarray
    clause_concepts_covered: np.ndarray
    sentence_concepts_to_term: np.ndarray
    sentence_concepts_covered: np.ndarray
    # How near it is to saying nothing
    span_over_nothing: np.ndarray
    clause_nothing: np.ndarray
    clause_over_nothing: np.ndarray
    sentence_over_nothing: np.ndarray
    # The words
    words: np.ndarray
    telling_words: np.ndarray
    clause_words: np.ndarray
    surrounding_words: np.ndarray
    share_of_clause: np.ndarray
    holds_negation: np.ndarray
    follows_negation: np.ndarray
    negation_gain: np.ndarray
    clause_has_cannot: np.ndarray
    negation_fits: np.ndarray  # how far the target is described by what is missing, as insomnia is
    clause_is_normal: np.ndarray
    is_spaced: np.ndarray
    # The term
    is_concept: np.ndarray
    is_described: np.ndarray
    concepts_listed: np.ndarray  # how finely the list divides everyday medicine


class ByWords(NamedTuple):
    """What the names' words say of each candidate."""

    scores: np.ndarray
    origins: np.ndarray
    is_spaced: np.ndarray


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...d,...d->...", a, b)


def similarities(
    spans: Spans,
    named: ByWords,
    clauses: Clauses,
    meanings: Meanings,
    targets: Targets,
    known: KnownConcepts,
    negation: np.ndarray,
) -> Similarities:
    """
    Args:
        negation: The vector of words such as "no".
    """
    own, sentences = spans.clauses, meanings.sentences[spans.clauses]
    opening, closing = clauses.starts[own], clauses.starts[own + 1]
    sums = clauses.sum(spans.starts, spans.stops)
    vectors, terms = unit(sums), targets.rows[spans.terms]
    span, clause, sentence = (
        _dots(one, terms) for one in (vectors, meanings.vectors[own], meanings.vectors[sentences])
    )
    span_to_target, clause_to_target = (
        _dots(vectors, spans.targets),
        _dots(meanings.vectors[own], spans.targets),
    )
    nearest = Nearest.of(vectors, known.vectors, 1)
    concept, span_concept = nearest.numbers[:, 0], nearest.cosines[:, 0]
    span_nothing = (vectors @ known.nothing.T).max(1, initial=-1)

    def margin(cosines: np.ndarray, rivals: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return cosines - np.where(targets.terms[rows] == spans.terms[:, None], 0, rivals).max(1).clip(
            min=LEAST_RIVAL
        )

    def votes(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return how near to the term the nearest concepts are, and what share of them it covers."""
        concepts, weights = (
            meanings.concepts.numbers[numbers],
            np.exp(SHARPNESS * meanings.concepts.cosines[numbers]),
        )
        weights /= weights.sum(1, keepdims=True)
        is_covered = targets.cover(spans.terms[:, None], concepts) >= Cover.NARROWER
        return _dots(weights, _dots(known.vectors[concepts], terms[:, None])), _dots(weights, is_covered)

    rows, to_term, of_sentence = meanings.rows, votes(own), votes(sentences)
    rival = rows.numbers[own, (targets.terms[rows.numbers[own]] != spans.terms[:, None]).argmax(1)]
    passages = clauses.passages[own]
    before, after = clauses.surroundings[passages].T
    edges = clauses.sentences
    surroundings = _dots(unit(clauses.sum(edges[before], edges[after])), terms)

    def best_in_sentence(values: np.ndarray) -> np.ndarray:
        best = np.zeros(len(edges))
        np.maximum.at(best, passages, values)
        return best

    def best_nearby(values: np.ndarray) -> np.ndarray:
        best = best_in_sentence(values)
        return np.maximum.reduce([best[before], best[passages], best[after - 1]])

    return Similarities(
        word_score=named.scores,
        origin=named.origins,
        named_share=_named_shares(spans, named.scores, len(clauses.places)),
        named_nearby=best_nearby(named.scores),
        named_nearby_to_term=_likest_named(spans, named.scores, terms, passages, before, after),
        span=span,
        span_to_target=span_to_target,
        target=_dots(spans.targets, terms),
        clause=clause,
        clause_to_target=clause_to_target,
        sentence=sentence,
        surroundings=surroundings,
        rest_of_clause=_dots(clauses.sum(opening, closing) - sums, terms),
        strength=_dots(sums, spans.targets),
        span_margin=margin(span, _dots(targets.rows[rows.numbers[own]], vectors[:, None]), rows.numbers[own]),
        clause_margin=margin(clause, rows.cosines[own], rows.numbers[own]),
        sentence_margin=sentence - best_in_sentence(sentence)[passages].clip(min=LEAST_RIVAL),
        surroundings_margin=surroundings - best_nearby(surroundings),
        rival_to_term=_dots(targets.rows[rival], terms) * (targets.terms[rival] != spans.terms),
        crowding=rows.cosines[own, -1].clip(min=LEAST_RIVAL),
        span_concept=span_concept,
        span_concept_margin=np.maximum(span, span_to_target) - span_concept,
        span_concept_to_term=_dots(known.vectors[concept], terms),
        span_cover=targets.cover(spans.terms, concept),
        clause_concept_margin=clause - meanings.concepts.cosines[own, 0],
        clause_concepts_to_term=to_term[0],
        clause_concepts_covered=to_term[1],
        sentence_concepts_to_term=of_sentence[0],
        sentence_concepts_covered=of_sentence[1],
        span_over_nothing=span - span_nothing,
        clause_nothing=meanings.nothing[own],
        clause_over_nothing=clause - meanings.nothing[own],
        sentence_over_nothing=sentence - meanings.nothing[sentences],
        words=spans.stops - spans.starts,
        telling_words=clauses.count(TELLING, spans.starts, spans.stops),
        clause_words=closing - opening,
        surrounding_words=edges[after] - edges[before],
        share_of_clause=np.linalg.norm(sums, axis=1) / meanings.lengths[own].clip(min=1e-6),
        holds_negation=clauses.count(NEGATION, spans.starts, spans.stops) > 0,
        follows_negation=clauses.count(NEGATION, opening, spans.starts) > 0,
        negation_gain=spans.negation_gains,
        clause_has_cannot=clauses.count(INABILITY, opening, closing) > 0,
        negation_fits=spans.targets @ negation,
        clause_is_normal=clauses.count(NORMAL, opening, closing) > 0,
        is_spaced=named.is_spaced,
        is_concept=targets.is_concept[spans.terms],
        is_described=targets.is_described[spans.terms],
        concepts_listed=np.full(len(span), targets.concepts_listed),
    )


def _likest_named(
    spans: Spans,
    scores: np.ndarray,
    terms: np.ndarray,
    passages: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
) -> np.ndarray:
    """Return each term's greatest cosine with another that is named nearby, weighted by that one's score."""
    named = np.flatnonzero(scores)
    is_near = (before[:, None] <= passages[named]) & (passages[named] < after[:, None])  # [candidates, named]
    is_other = spans.terms[:, None] != spans.terms[named]
    return (terms @ terms[named].T * scores[named] * (is_near & is_other)).max(1, initial=0)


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
