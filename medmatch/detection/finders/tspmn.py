"""Finds terms with a trained TSPMN."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from medmatch.detection.mentions import Finder, Proposal, without_overlaps
from medmatch.errors import InputError
from medmatch.terminology import Terminology
from medmatch.text.document import Document, Span
from medmatch.text.inputs import with_two_roles
from medmatch.text.tokens import tokenize
from modeling_tspmn.processing_tspmn import TermTooLongError

TOKENS_PER_SHORTLIST = 40
LEAST_SHORTLISTED = 0.001
SURE = 0.6


@dataclass(frozen=True)
class TSPMNFinder:
    """The model decides which terms a text expresses. The names' words show where else it mentions them.

    Args:
        pipeline: A `SlotFillingPipeline`.
        words: The finder that needs no labels.
        usual_threshold: The score from which `words` is believed.
        shortlist: How many of the terms that `words` proposes the model reads; 0 for every term.
        defers_from: For a model that no labels have checked: the score from which a term that is
            spelt out keeps its words from the model's other terms.
        keeps_sure: For a model that was taught with no labels: what `words` is sure of stays as it is.
    """

    pipeline: Any
    terminology: Terminology
    words: Finder
    usual_threshold: float
    shortlist: int = 0
    defers_from: float | None = None
    keeps_sure: bool = False

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        proposed = self.words(documents, LEAST_SHORTLISTED if self.shortlist else self.usual_threshold)
        terms: list[Any]
        if self.shortlist:
            terms = list(map(self._shortlist, documents, proposed))
        else:
            terms = [term.to_dict() for term in self.terminology]
        texts = [with_two_roles(document.text) for document in documents]
        try:
            results = self.pipeline(texts, terms=terms, threshold=min(threshold, self.defers_from or 1.0))
        except TermTooLongError as error:
            raise InputError(f"The vocabulary: {error}") from error
        found = []
        for document, entries, proposals in zip(documents, results, proposed, strict=True):
            decided = [self._proposal(document, entry) for entry in entries]
            if self.shortlist:  # which is full of near-duplicates
                decided = without_overlaps(decided, usual_threshold=0.0)
            aligned = without_overlaps(proposals, self.usual_threshold)
            spelt = [proposal for proposal in aligned if proposal.score >= self.usual_threshold]
            if self.defers_from is not None:
                decided = _without_echoes(decided, spelt, self.defers_from)
            mentions = _with_mentions([one for one in decided if one.score >= threshold], spelt)
            sure = {one.term for one in spelt if self.keeps_sure and one.score >= max(SURE, threshold)}
            found.append(
                [one for one in mentions if one.term not in sure] + [one for one in spelt if one.term in sure]
            )
        return found

    def _shortlist(self, document: Document, proposals: list[Proposal]) -> list[dict[str, Any]]:
        ranked = dict.fromkeys(proposal.term for proposal in sorted(proposals, key=lambda one: -one.score))
        tokens = sum(len(sentence.tokens) for sentence in document.sentences)
        size = self.shortlist * math.ceil(tokens / TOKENS_PER_SHORTLIST)
        return [self.terminology[term].to_dict() for term in list(ranked)[:size]]

    def _proposal(self, document: Document, entry: dict[str, Any]) -> Proposal:
        evidence = entry["evidence"]
        turn = evidence.get("turn", 0)
        tokens = tokenize(document.contents[turn], evidence["start"], evidence["end"])
        pieces = tuple((token.start, token.end) for token in tokens) or (
            (evidence["start"], evidence["end"]),
        )
        term = self.terminology.find(entry["id"])
        assert term is not None
        status = entry["status"] if self.pipeline.model.config.uses_status_head else None
        return Proposal(
            term, entry["term"], Span(turn, pieces), entry["score"], is_paraphrase=True, status=status
        )


def _without_echoes(decided: list[Proposal], spelt: list[Proposal], least_score: float) -> list[Proposal]:
    """Drop the terms that rest only on words that spell another: "loss of appetite" for "more appetite"."""
    believed = {proposal.term for proposal in decided if proposal.score >= least_score}
    taken = [proposal.span for proposal in spelt if proposal.term in believed]
    named = {proposal.term for proposal in spelt}
    return [one for one in decided if one.term in named or not any(map(one.span.overlaps, taken))]


def _with_mentions(decided: list[Proposal], spelt: list[Proposal]) -> list[Proposal]:
    """Return each term where its words are, and the model's own evidence if that lies elsewhere."""
    places: dict[int, list[Proposal]] = {proposal.term: [] for proposal in decided}
    for proposal in spelt:
        if proposal.term in places:
            places[proposal.term].append(proposal)
    mentions = []
    for proposal in decided:
        found = places[proposal.term]
        if not any(other.span.overlaps(proposal.span) for other in found):
            mentions.append(proposal)
        mentions += [replace(other, score=proposal.score, status=proposal.status) for other in found]
    return mentions
