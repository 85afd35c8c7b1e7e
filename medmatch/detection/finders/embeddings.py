"""Has a sentence encoder of the user's choice read the stretches that the default finder left unexplained."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from medmatch.alignment import knowledge
from medmatch.alignment.aligner import Aligner
from medmatch.alignment.knowledge import NEGATIONS
from medmatch.alignment.reading import name_words
from medmatch.detection.finders.meaning import MeaningFinder
from medmatch.detection.finders.stretches import Stretch, stretches_of
from medmatch.detection.mentions import Proposal
from medmatch.retrieval.index import Hit
from medmatch.retrieval.retriever import Retriever
from medmatch.text.document import Document, Span

NGRAM_WEIGHT = 0.1
LEAST_SIMILARITY = 0.55


class Features(NamedTuple):
    similarity: float
    lead: float  # over the next term
    lead_over_overlapping: float
    words: int
    name_words: int
    shared_words: int
    name_findings_missing: int  # words of the name that are no body part or the like
    name_sites_missing: int
    other_findings: int  # the same, of the stretch's words
    other_sites: int
    rarest_word: float
    is_negated: bool
    name_is_negated: bool


class Candidate(NamedTuple):
    document: int
    proposal: Proposal
    features: Features


def candidates_of(
    aligner: Aligner,
    retriever: Retriever,
    documents: Sequence[Document],
    aligned: Sequence[Sequence[Proposal]],
) -> list[Candidate]:
    """Return the nearest term of each stretch that none of the `aligned` mentions has a word of."""
    stretches = []
    for number, (document, proposals) in enumerate(zip(documents, aligned, strict=True)):
        explained: dict[int, set[int]] = defaultdict(set)
        for proposal in proposals:
            explained[proposal.span.turn].update(start for start, _ in proposal.span.pieces)
        for passage in aligner.passages(document):
            stretches += [(number, stretch) for stretch in stretches_of(passage, explained[passage.turn])]
    found = retriever([stretch.phrase for _, stretch in stretches], 2, NGRAM_WEIGHT)
    near = [
        (*pair, hits)
        for pair, hits in zip(stretches, found, strict=True)
        if hits[0].similarity >= LEAST_SIMILARITY
    ]
    best_at: dict[tuple[int, int], float] = defaultdict(float)
    for _, stretch, hits in near:
        for place in stretch.places:
            best_at[id(stretch.passage), place] = max(best_at[id(stretch.passage), place], hits[0].similarity)
    candidates = []
    for number, stretch, hits in near:
        name = [word.unit for word in name_words(hits[0].name)]
        if _agree(stretch.units, name):
            best = max(best_at[id(stretch.passage), place] for place in stretch.places)
            candidates.append(
                Candidate(number, _proposal(stretch, hits[0]), _features(stretch, hits, name, best))
            )
    return candidates


def _agree(units: list[str], name: list[str]) -> bool:
    """An encoder sees no case, no number, and little difference between opposites."""
    if not name or any(unit.isupper() or knowledge.is_label(unit) for unit in name):
        return False
    return not any(knowledge.are_opposed(unit, other) for unit in units for other in name)


def _proposal(stretch: Stretch, hit: Hit) -> Proposal:
    passage = stretch.passage
    tokens = [passage.tokens[place] for place in stretch.places]
    pieces = tuple(dict.fromkeys((token.start, token.end) for token in tokens))
    return Proposal(hit.term, hit.name, Span(passage.turn, pieces), 0.0, is_paraphrase=True)


def _features(stretch: Stretch, hits: list[Hit], name: list[str], best: float) -> Features:
    words = [stretch.passage.words[place] for place in stretch.places]
    senses = set().union(*(word.senses for word in words))
    missing = set(name) - senses
    others = {word.unit for word in words if word.senses.keys().isdisjoint(name)}.intersection(stretch.units)
    sites = knowledge.units("body_parts.txt")
    return Features(
        similarity=hits[0].similarity,
        lead=hits[0].similarity - (hits[1].similarity if len(hits) > 1 else 0.0),
        lead_over_overlapping=hits[0].similarity - best,
        words=len(stretch.units),
        name_words=len(name),
        shared_words=len(senses.intersection(name)),
        name_findings_missing=len(missing - knowledge.neutral()),
        name_sites_missing=len(missing & sites),
        other_findings=len(others - knowledge.neutral()),
        other_sites=len(others & sites),
        rarest_word=min(word.commonness for word in words),
        is_negated=not NEGATIONS.isdisjoint(stretch.units),
        name_is_negated=not NEGATIONS.isdisjoint(name),
    )


@dataclass(frozen=True)
class EmbeddingFinder:
    """Returns the mentions of `words`, and its own."""

    words: MeaningFinder
    retriever: Retriever

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        verifier = self.words.verifier
        usual = verifier.calibrations["detection"].threshold
        aligned = self.words(documents, min(threshold, usual))
        sure = [[proposal for proposal in proposals if proposal.score >= usual] for proposals in aligned]
        found = [[proposal for proposal in proposals if proposal.score >= threshold] for proposals in aligned]
        candidates = candidates_of(self.words.aligner, self.retriever, documents, sure)
        scores = verifier.trees["embedding"]([candidate.features for candidate in candidates]).round(4)
        for candidate, score in zip(candidates, scores.tolist(), strict=True):
            if score >= threshold:
                found[candidate.document].append(replace(candidate.proposal, score=score))
        return found
