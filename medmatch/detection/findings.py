"""Reads the context of a document's mentions, and groups them by term."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from medmatch.alignment.knowledge import NEGATIONS
from medmatch.alignment.reading import name_words
from medmatch.context import Context, Qualifier, representative
from medmatch.detection.mentions import Proposal
from medmatch.results import Evidence, Finding, Mention, Thresholds
from medmatch.terminology import RollUp, Terminology
from medmatch.text.document import Document


@dataclass(frozen=True)
class Grouper:
    """
    Args:
        usual_threshold: A mention with a lower score does not speak for a term that has a better one.
    """

    terminology: Terminology
    qualifier: Qualifier
    usual_threshold: float
    roll_up: RollUp | None = None

    def __call__(
        self, document: Document, proposals: Sequence[Proposal], thresholds: Thresholds
    ) -> list[Finding]:
        """Return an entry for each term, best first."""
        by_term = defaultdict(list)
        for proposal, context in in_context(document, proposals, self.qualifier):
            by_term[proposal.term].append((proposal, context))
        findings = [self._finding(document, pairs, thresholds) for pairs in by_term.values()]
        return sorted(findings, key=lambda finding: (-finding.score, finding.id))

    def _finding(
        self, document: Document, pairs: list[tuple[Proposal, Context]], thresholds: Thresholds
    ) -> Finding:
        term = self.terminology[pairs[0][0].term]
        mentions = [_mention(document, *pair) for pair in pairs]
        score = max(mention.score for mention in mentions)
        believed = [
            n for n, mention in enumerate(mentions) if mention.score >= min(score, self.usual_threshold)
        ]
        main = mentions[believed[representative([pairs[number][1] for number in believed])]]
        return Finding(
            id=term.id,
            term=term.term,
            slot=term.slot,
            score=score,
            status=main.status,
            evidence=Evidence(main.start, main.end, main.text, main.turn),
            review=thresholds.review(score),
            subject=main.subject,
            time=main.time,
            mentions=tuple(mentions),
            roll_up=self.roll_up(term.id) if self.roll_up else None,
            ended=main.ended,
            reviewed=main.reviewed,
            source_codes=term.source_codes or None,
        )


def in_context(
    document: Document, proposals: Sequence[Proposal], qualifier: Qualifier
) -> list[tuple[Proposal, Context]]:
    """Return each mention with its context, in the order of the text."""
    proposals = sorted(proposals, key=lambda proposal: (proposal.span.turn, proposal.span.start))
    rough = {proposal.span for proposal in proposals if _may_hold_a_cue(proposal)}
    contexts = qualifier(document, [proposal.span for proposal in proposals], rough)
    return [(one, _decided(context, one.status)) for one, context in zip(proposals, contexts, strict=True)]


def _may_hold_a_cue(proposal: Proposal) -> bool:
    """A model's evidence may take in a denial, as "no fever" does, unless its term is one itself."""
    is_rough = proposal.is_paraphrase and not proposal.is_exact
    return is_rough and NEGATIONS.isdisjoint(word.unit for word in name_words(proposal.name))


def _decided(context: Context, status: str | None) -> Context:
    """Return the context with a trained head's or a reviewer's status, if any, in place of the rules'."""
    if status is None or status == context.status:
        return context
    time = "current" if context.time == "hypothetical" else context.time
    return replace(context, status=status, time=time, cue=None, has_ended=False)


def _mention(document: Document, proposal: Proposal, context: Context) -> Mention:
    span = proposal.span
    return Mention(
        start=span.start,
        end=span.end,
        text=document.contents[span.turn][span.start : span.end],
        turn=None if isinstance(document.text, str) else span.turn,
        score=proposal.score,
        status=context.status,
        subject=context.subject,
        time=context.time,
        section=context.section,
        cue=context.cue,
        ended=context.has_ended or None,
        reviewed=proposal.is_reviewed or None,
    )
