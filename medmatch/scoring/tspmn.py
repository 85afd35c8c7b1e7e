"""Has a trained TSPMN score a text's terms in place of the verifier."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from medmatch.comparing.conflicts import OUTRIGHT, conflict_in
from medmatch.errors import InputError
from medmatch.languages.tokens import tokenize, tokens_between
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.names import Origin
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.proposal import Proposal, Scorer
from medmatch.proposing.words import Aligner
from medmatch.resolving import without_overlaps
from medmatch.terminology import Terminology
from medmatch.text.document import Document, Span
from medmatch.text.inputs import with_two_roles
from modeling_tspmn.processing_tspmn import TermTooLongError

TOKENS_PER_SHORTLIST = 40  # a longer text gets a longer shortlist: this is about one message
LEAST_SHORTLISTED = 0.001
SURE = 0.6  # from which four in five of the default's findings are right


@dataclass(frozen=True)
class TSPMNScorer:
    """The model decides which terms a text expresses. The names' words show where else it mentions them.

    Args:
        pipeline: A `SlotFillingPipeline`.
        default: The scorer that needs no labels.
        usual_threshold: The score from which `default` is believed.
        shortlist: How many of the terms that `default` proposes the model reads; 0 for every term.
        defers_from: For a model that no labels have checked: the score from which a term that is
            spelt out keeps its words from the model's other terms.
        keeps_sure: For a model that was taught with no labels: what `default` is sure of stays as it is.
    """

    pipeline: Any
    terminology: Terminology
    aligner: Aligner
    default: Scorer
    usual_threshold: float
    shortlist: int = 0
    defers_from: float | None = None
    keeps_sure: bool = False

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        proposed = self.default(documents, LEAST_SHORTLISTED if self.shortlist else self.usual_threshold)
        terms: list[Any]
        if self.shortlist:
            terms = list(map(self._shortlist, documents, proposed))
        else:
            terms = [term.to_dict() for term in self.terminology]
        texts = [with_two_roles(document.cleaned_text) for document in documents]
        try:
            results = self.pipeline(texts, terms=terms, threshold=min(threshold, self.defers_from or 1.0))
        except TermTooLongError as error:
            raise InputError(f"The vocabulary: {error}") from error
        return [self._mentions(*found, threshold) for found in zip(documents, results, proposed, strict=True)]

    def _mentions(
        self, document: Document, entries: list[dict[str, Any]], proposed: list[Proposal], threshold: float
    ) -> list[Proposal]:
        resolved = without_overlaps(proposed, self.usual_threshold)
        spelt = [proposal for proposal in resolved if proposal.score >= self.usual_threshold]
        named = {proposal.term for proposal in spelt}
        decided = [self._proposal(document, entry) for entry in entries]
        decided = [one for one in decided if one.term in named or not self._is_contradicted(document, one)]
        if self.shortlist:  # which is full of near-duplicates
            decided = without_overlaps(decided, usual_threshold=0.0)
        if self.defers_from is not None:  # "loss of appetite" is no evidence for "more appetite"
            believed = {proposal.term for proposal in decided if proposal.score >= self.defers_from}
            taken = [proposal.span for proposal in spelt if proposal.term in believed]
            decided = [one for one in decided if one.term in named or not any(map(one.span.overlaps, taken))]
        mentions = _with_mentions([one for one in decided if one.score >= threshold], spelt)
        scores = {one.term: one.score for one in mentions}
        kept = {one.term for one in spelt if self.keeps_sure and one.score >= max(SURE, threshold)}
        higher = (one for one in spelt if one.score >= scores.get(one.term, threshold))
        kept |= {one.term for one in higher if is_short_form(document, one)}
        return [one for one in mentions if one.term not in kept] + [one for one in spelt if one.term in kept]

    def _is_contradicted(self, document: Document, proposal: Proposal) -> bool:
        """Check the clause of the model's evidence. A denial there is for the context rules to read."""
        passage = self.aligner.passage_at(document, proposal.span)
        if not (evidence := passage.places_of(proposal.span)):
            return False
        name = self.aligner.lexicon.name_of(Entry(proposal.term, proposal.name, Origin.TERM))
        conflict = conflict_in(Candidate.within(name, passage, passage.clause_around(evidence)))
        return conflict in OUTRIGHT

    def _shortlist(self, document: Document, proposals: list[Proposal]) -> list[dict[str, Any]]:
        ranked = dict.fromkeys(proposal.term for proposal in sorted(proposals, key=lambda one: -one.score))
        tokens = sum(len(sentence.tokens) for sentence in document.sentences)
        size = self.shortlist * math.ceil(tokens / TOKENS_PER_SHORTLIST)
        return [self.terminology[term].to_dict() for term in list(ranked)[:size]]

    def _proposal(self, document: Document, entry: dict[str, Any]) -> Proposal:
        evidence = entry["evidence"]
        turn, place = evidence.get("turn", 0), (evidence["start"], evidence["end"])
        pieces = tuple((token.start, token.end) for token in tokenize(document.contents[turn], *place))
        span = Span(turn, pieces or (place,))
        term = self.terminology.find(entry["id"])
        assert term is not None
        status = entry["status"] if self.pipeline.model.config.uses_status_head else None
        return Proposal(term, entry["term"], span, entry["score"], is_paraphrase=True, status=status)


def is_short_form(document: Document, proposal: Proposal) -> bool:
    """Return whether a mention is a short form that was spelt out, which the model saw only as letters."""
    sentence, place = document.sentence_at(proposal.span), (proposal.span.start, proposal.span.end)
    assert sentence is not None
    return tokens_between(sentence.words, *place) != tokens_between(sentence.tokens, *place)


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
