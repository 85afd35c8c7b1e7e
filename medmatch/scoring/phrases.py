"""Scores whole phrases with no trained model: phrases go in, and each one's terms come out, best first.

Each reading of a phrase proposes names, by retrieval and by shared words. A name that survives the check
for contradictions is compared with it, and the verifier's `linking` trees score the comparison.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from medmatch.comparing import comparison
from medmatch.comparing.phrase_meaning import Cosines, cosines_of
from medmatch.lexicon.names import Origin
from medmatch.proposing.phrases import PhraseReader, Phrasing, Reading, literal_of
from medmatch.retrieval.index import Hit
from medmatch.retrieval.retriever import Retriever
from medmatch.scoring.pairings import RETRIEVED, Pairer, Pairing, Route
from medmatch.scoring.verifier import shipped_verifier
from medmatch.vectors.table import TermVectors, shipped_vectors

SCORED = 12  # pairings of a phrase, beyond which the right term is hardly ever
LEAST_SCORE_IF_QUOTED = 0.9
CLOSE = 0.05  # in fit


class Scored(NamedTuple):
    """A term with its best name. Readings are chosen by `similarity`, and users are told the `score`."""

    term: int
    name: str
    similarity: float
    score: float


# A pairing's margin in each is over the best pairing to any other term.
CONTESTED = ("fit", "coverage", "span_coverage", "similarity", *Cosines._fields[:4])
MARGINS = tuple(f"{name}_margin" for name in CONTESTED)
COLUMNS = (
    *comparison.COLUMNS,
    *Route._fields,
    *Cosines._fields,
    "fit",
    *MARGINS,
    "close_rivals",
    "names_proposed",
)


class PhraseScorer:
    """
    Args:
        searchable: The terms that may be answers, if not all.
    """

    certain = LEAST_SCORE_IF_QUOTED  # the similarity from which a phrase is never split into parts
    splits_at_commas = True  # it can tell the list "HTN, T2DM" from the inverted name "diabetes, type 2"

    def __init__(
        self, reader: PhraseReader, retriever: Retriever, searchable: Container[int] | None = None
    ) -> None:
        self.reader, self.retriever, self.terminology = reader, retriever, retriever.terminology
        self.pairings = Pairer(reader.lexicon, searchable)
        self.vectors = retriever.encoder if isinstance(retriever.encoder, TermVectors) else shipped_vectors()

    def __call__(self, phrases: Sequence[str], top_k: int) -> list[list[Scored]]:
        """The nearest of the terms that were refused follow the others, with a score of 0."""
        readings = self.reader(phrases)
        retrieved = self.retrieved(readings, max(top_k, RETRIEVED))
        found = [likeliest(self.pairings(own, retrieved)) for own in readings]
        rows = self.rows(readings, found)
        scores = iter(shipped_verifier().trees["linking"](np.concatenate(rows)).tolist() if rows else ())
        results = []
        for own, pairings in zip(readings, found, strict=True):
            terms = ranked([(pairing, next(scores)) for pairing in pairings])
            refused = (hit for hit in retrieved[own[0].text] if all(hit.term != one.term for one in terms))
            nearest = islice(refused, max(0, top_k - len(terms)))
            results.append(terms + [Scored(hit.term, hit.name, 0.0, 0.0) for hit in nearest])
        return results

    def retrieved(self, readings: Sequence[list[Reading]], top_k: int = RETRIEVED) -> dict[str, list[Hit]]:
        by_weight = defaultdict(list)
        for reading in chain.from_iterable(readings):
            by_weight[reading.passage.language.ngram_weight].append(reading.text)
        found: dict[str, list[Hit]] = {}
        for weight, texts in by_weight.items():
            found.update(zip(texts, self.retriever(texts, top_k, weight), strict=True))
        return found

    def rows(
        self, readings: Sequence[Sequence[Reading]], pairings: Sequence[Sequence[Pairing]]
    ) -> list[np.ndarray]:
        """Return `[pairings, COLUMNS]` for each phrase."""
        phrases = [literal_of(own).text for own in readings]
        proposed = [[(self.terminology[one.code.term], one.entry.text) for one in own] for own in pairings]
        return list(map(_rows, pairings, cosines_of(self.vectors, phrases, proposed)))


def _rows(pairings: Sequence[Pairing], cosines: np.ndarray) -> np.ndarray:
    if not pairings:
        return np.zeros((0, len(COLUMNS)))
    compared = [comparison.compare(pairing.candidate) for pairing in pairings]
    covered = np.array([(one.agreement.coverage, one.left.span_coverage) for one in compared])
    similarities = [pairing.route.similarity for pairing in pairings]
    contested = np.column_stack([covered.prod(1), covered, similarities, cosines[:, :4]])
    terms = np.array([pairing.code.term for pairing in pairings])
    is_rival = terms[:, None] != terms  # [pairings, pairings]
    margins = contested - np.where(is_rival[..., None], contested, 0).max(1)
    close = (is_rival & (contested[:, :1] - contested[:, 0] < CLOSE)).sum(1)
    own = [one.row + pairing.route for pairing, one in zip(pairings, compared, strict=True)]
    return np.column_stack([own, cosines, contested[:, 0], margins, close, (~is_rival).sum(1)])


def likeliest(pairings: list[Pairing]) -> list[Pairing]:
    """Return those whose words and similarity promise most."""
    pairings.sort(
        key=lambda one: -one.candidate.coverage * one.candidate.span_coverage - one.route.similarity
    )
    return pairings[:SCORED]


def ranked(scored: list[tuple[Pairing, float]]) -> list[Scored]:
    """Return terms best first, each billable code followed by the heading under which it was found.

    If the phrase quotes names, the best of those is an answer, however unlike the verifier's data it is.
    """
    scored = sorted(scored, key=lambda pair: (-pair[1], pair[0].code.term))
    quotes = [pairing for pairing, _ in scored if _is_quoted(pairing)]
    if quotes:
        best, score = scored[0]
        if score < LEAST_SCORE_IF_QUOTED or any(one.code.term == best.code.term for one in quotes):
            scored.insert(0, (min(quotes, key=_distrust), max(score, LEAST_SCORE_IF_QUOTED)))
    terms: dict[int, Scored] = {}
    for pairing, score in scored:
        for term in (pairing.code.term, pairing.code.heading):
            terms.setdefault(term, Scored(term, pairing.entry.text, score, score))
    return list(terms.values())


def _is_quoted(pairing: Pairing) -> bool:
    is_literal = pairing.entry.origin < Origin.NARROWER and pairing.route.phrasing < Phrasing.REWORDED
    return pairing.route.is_quoted and is_literal and not pairing.code.claims


def _distrust(pairing: Pairing) -> tuple[int, ...]:
    """A given name comes before a built-in one, and the phrase before its long form.

    Of equals, retrieval has put first the term that the phrase was most often labelled with.
    """
    route, origin = pairing.route, pairing.entry.origin
    is_wording, is_built_in = origin >= Origin.WORDING, origin > Origin.SYNONYM
    return route.is_heading, route.assumptions > 0, is_wording, route.phrasing, is_built_in, route.rank
