"""Links with no training: retrieval and words propose, contrasts check, and the verifier scores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from medmatch.alignment.aligner import Aligner
from medmatch.alignment.classifications import as_said, is_classification
from medmatch.alignment.coding import Coder
from medmatch.alignment.reading import shared_form
from medmatch.alignment.wordings import Origin, concept_forms
from medmatch.languages import HAN_CHARACTER
from medmatch.linking.comparison import Comparison, Reading, compare
from medmatch.linking.meaning import Meaning, meanings_of
from medmatch.linking.proposals import REWORDED, Proposal, by_words, readings_of
from medmatch.retrieval.index import Hit
from medmatch.retrieval.retriever import Retriever
from medmatch.vectors.table import TermVectors, shipped_vectors
from medmatch.verifier import Trees

RETRIEVED = 16
ALWAYS_CHECKED = 6
WIDEST_SIMILARITY_GAP = 0.15  # below the best, of any other that is checked
KEPT = 12
NGRAM_WEIGHTS = {False: 0.3, True: 0.7}  # by whether the phrase is Chinese
LEAST_SCORE_IF_QUOTED = 0.9


class Provenance(NamedTuple):
    similarity: float
    rank: int  # among the retrieved
    origin: int
    reading: int  # 0 for the phrase as written, 1 if spelt out, 2 if reworded
    is_quoted: bool
    is_chinese: bool
    is_classification: bool
    is_heading: bool
    claims: int  # of the billable code, beyond the phrase and the heading that was found
    assumptions: int  # what the billable code rules out, although the phrase does not
    synonyms: int
    is_concept: bool  # whether the name is a built-in concept's, as those in common use are


class Rivalry(NamedTuple):
    merit: float
    merit_lead: float
    similarity_lead: float
    phrase_coverage_lead: float
    name_lead: float
    preferred_name_lead: float
    term_lead: float
    concept_lead: float
    close_rivals: int
    names_proposed: int


FEATURES = Comparison._fields + Provenance._fields + Meaning._fields + Rivalry._fields
NO_MEANING = Meaning._make([0.0] * len(Meaning._fields))
CLOSE = 0.05


@dataclass(frozen=True)
class Pairing:
    """A term with the name of it that fits the phrase best. `heading` is where a billable code was found."""

    term: int
    heading: int
    name: str
    comparison: Comparison
    provenance: Provenance
    meaning: Meaning = NO_MEANING

    @cached_property
    def merit(self) -> float:
        """A rough measure of fit, for choosing among a term's names and for comparing rivals."""
        words = self.comparison.name_coverage * self.comparison.phrase_coverage
        known = self.provenance
        costs = 0.1 * known.claims + 0.01 * known.assumptions + 0.02 * known.reading
        costs += 0.1 * (known.origin == Origin.NARROWER) + 0.04 * known.is_heading
        return 0.7 * words + 0.3 * known.similarity + 0.05 * known.is_quoted - 0.001 * known.rank - costs


class Checker:
    """
    Args:
        searchable: The terms that may be answers, if not all.
    """

    def __init__(
        self, aligner: Aligner, retriever: Retriever, searchable: Container[int] | None = None
    ) -> None:
        self.aligner, self.retriever, self.searchable = aligner, retriever, searchable
        self.terminology = retriever.terminology
        self.vectors = retriever.encoder if isinstance(retriever.encoder, TermVectors) else shipped_vectors()
        self.coder = Coder(self.terminology) if is_classification(self.terminology) else None

    def __call__(self, phrases: Sequence[str], trees: Trees) -> list[list[Hit]]:
        """Return each phrase's terms, best first, with a probability as their similarity."""
        found = list(map(features_of, self.pairings(phrases)))
        scores = iter(trees([row for rows in found for _, row in rows]).tolist())
        return [hits_of([(pairing, next(scores)) for pairing, _ in rows]) for rows in found]

    def pairings(self, phrases: Sequence[str]) -> list[list[Pairing]]:
        readings = readings_of(phrases, self.aligner)
        texts = [reading.text for ways in readings for _, reading in ways]
        retrieved: dict[str, list[Hit]] = {}
        for is_chinese, weight in NGRAM_WEIGHTS.items():
            some = [text for text in texts if bool(HAN_CHARACTER.search(text)) == is_chinese]
            retrieved |= zip(some, self.retriever(some, RETRIEVED, weight), strict=True)
        results = []
        for ways in readings:
            pairings: list[Pairing] = []
            for kind, reading in ways:
                for proposal in self._proposals(reading, retrieved[reading.text]):
                    pairings += filter(None, [self._pairing(kind, reading, proposal)])
            results.append(pairings)
        spelt_out = [[reading.text for kind, reading in ways if kind < REWORDED][-1] for ways in readings]
        proposed = [[(self.terminology[one.term], one.name) for one in own] for own in results]
        meanings = meanings_of(self.vectors, spelt_out, proposed)
        return [
            [replace(one, meaning=meaning) for one, meaning in zip(*pair, strict=True)]
            for pair in zip(results, meanings, strict=True)
        ]

    def _proposals(self, reading: Reading, hits: list[Hit]) -> list[Proposal]:
        """A term that only its words proposed has the similarity of the last one retrieved, at most."""
        ranks = {hit.term: rank for rank, hit in enumerate(hits)}
        proposals = {
            (hit.term, hit.name): Proposal(hit.term, hit.name, Origin.SYNONYM, hit.similarity, rank)
            for rank, hit in enumerate(hits)
            if rank < ALWAYS_CHECKED or hit.similarity > hits[0].similarity - WIDEST_SIMILARITY_GAP
        }
        for term, name, origin in by_words(reading, self.aligner.lexicon):
            if self.searchable is None or term in self.searchable:
                rank = ranks.get(term, RETRIEVED)
                similarity = hits[min(rank, len(hits) - 1)].similarity
                proposals.setdefault((term, name), Proposal(term, name, origin, similarity, rank))
        return list(proposals.values())

    def _pairing(self, kind: int, reading: Reading, proposal: Proposal) -> Pairing | None:
        term = heading = proposal.term
        name, implied = proposal.name, frozenset[str]()
        claims = assumptions = 0
        if self.coder:
            heading = self.coder.sided(self.coder.stem(term), reading.said)
            term = self.coder.billable(heading, reading.said)
            title = self.coder.title(term)
            if not title.denied.isdisjoint(reading.said.affirmed - title.claimed - reading.said.denied):
                return None
            name, implied = (
                as_said(name),
                title.claimed | title.optional | (title.denied & reading.said.denied),
            )
            implied |= {"without", "not"} if title.denied else set()
            claims = len(self.coder.claims(term, heading, reading.said))
            assumptions = len(title.denied - reading.said.denied) * (name != proposal.name)
        comparison = compare(reading, name, self.aligner.lexicon.rarity, implied)
        if comparison is None:
            return None
        found = self.terminology[proposal.term]
        provenance = Provenance(
            similarity=proposal.similarity,
            rank=proposal.rank,
            origin=Origin.TERM if proposal.name == found.term else proposal.origin,
            reading=kind,
            is_quoted=shared_form(reading.text) in (shared_form(name), shared_form(proposal.name)),
            is_chinese=bool(HAN_CHARACTER.search(reading.text)),
            is_classification=self.coder is not None,
            is_heading=self.coder is not None and self.coder.stem(term) != self.coder.stem(proposal.term),
            claims=claims,
            assumptions=assumptions,
            synonyms=len(found.synonyms),
            is_concept=shared_form(name) in concept_forms(),
        )
        return Pairing(term, heading, proposal.name, comparison, provenance)


def hits_of(scored: list[tuple[Pairing, float]]) -> list[Hit]:
    """Return terms best first, each billable code followed by the heading under which it was found.

    If the phrase quotes names, the best of those is an answer, however unlike the verifier's data it is.
    """
    scored = sorted(scored, key=lambda pair: (-pair[1], pair[0].term))
    quotes = [number for number, (pairing, _) in enumerate(scored) if _is_quoted(pairing)]
    quoted = min(quotes, key=lambda number: _distrust(scored[number][0].provenance), default=None)
    if quoted is not None and (0 in quotes or scored[0][1] < LEAST_SCORE_IF_QUOTED):
        score = max(scored[0][1], LEAST_SCORE_IF_QUOTED)
        scored.insert(0, (scored.pop(quoted)[0], score))
    hits: dict[int, Hit] = {}
    for pairing, score in scored:
        for term in (pairing.term, pairing.heading):
            hits.setdefault(term, Hit(term, pairing.name, score))
    return list(hits.values())


def _distrust(known: Provenance) -> tuple[int, ...]:
    """The terminology's own name comes before a built-in wording, and the phrase before its long form."""
    return known.is_heading, known.assumptions > 0, known.origin >= Origin.WORDING, known.reading


def _is_quoted(pairing: Pairing) -> bool:
    known = pairing.provenance
    return (
        known.is_quoted and not known.claims and known.origin < Origin.NARROWER and known.reading < REWORDED
    )


def features_of(pairings: list[Pairing]) -> list[tuple[Pairing, tuple[float, ...]]]:
    """Return the best pairing of each of the best terms, with its row of `FEATURES`."""
    best: dict[int, Pairing] = {}
    for pairing in sorted(pairings, key=lambda pairing: -pairing.merit):
        best.setdefault(pairing.term, pairing)
    kept = list(best.values())[:KEPT]
    counts = Counter(pairing.term for pairing in pairings)
    figures = np.array(
        [(p.merit, p.provenance.similarity, p.comparison.phrase_coverage, *p.meaning[:4]) for p in kept]
        + [(0.0,) * 7]
    )
    leads = figures[:, None] - figures  # [pairings, rivals, figures]
    leads[np.diag_indices(len(figures))] = np.inf
    rows = []
    for pairing, least, close in zip(
        kept, leads.min(1).tolist(), (leads[..., 0] < CLOSE).sum(1), strict=False
    ):
        rivalry = (pairing.merit, *least, int(close), counts[pairing.term])
        rows.append((pairing, pairing.comparison + pairing.provenance + pairing.meaning + rivalry))
    return rows
