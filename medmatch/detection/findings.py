"""The stage that groups: a document's mentions, each with its context, become one finding for each term."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from medmatch.context import representative
from medmatch.details import Qualified
from medmatch.results import Evidence, Finding, Mention, Thresholds
from medmatch.terminology import RollUp, Terminology
from medmatch.text.document import Document, Quote


@dataclass(frozen=True)
class Grouper:
    """
    Args:
        usual_threshold: A mention with a lower score does not speak for a term that has a better one.
    """

    terminology: Terminology
    usual_threshold: float
    roll_up: RollUp | None = None

    def __call__(
        self, document: Document, mentions: Sequence[Qualified], thresholds: Thresholds
    ) -> list[Finding]:
        """Return an entry for each term, best first."""
        by_term = defaultdict(list)
        for mention in mentions:
            by_term[mention.proposal.term].append(mention)
        findings = [self._finding(document, group, thresholds) for group in by_term.values()]
        return sorted(findings, key=lambda finding: (-finding.score, finding.id))

    def _finding(self, document: Document, group: list[Qualified], thresholds: Thresholds) -> Finding:
        term = self.terminology[group[0].proposal.term]
        mentions = tuple(_mention(document, one) for one in group)
        score = max(mention.score for mention in mentions)
        believed = [n for n, one in enumerate(mentions) if one.score >= min(score, self.usual_threshold)]
        number = believed[representative([group[n].context for n in believed])]
        main = mentions[number]
        return Finding(
            id=term.id,
            term=term.term,
            slot=term.slot,
            score=score,
            evidence=Evidence(main.start, main.end, main.text, main.turn),
            review=thresholds.review(score),
            mentions=mentions,
            roll_up=self.roll_up(term.id) if self.roll_up else None,
            reviewed=main.reviewed,
            source_codes=term.source_codes or None,
            system=self.terminology.system_of(term),
            **group[number].context.reported,
        )


def _mention(document: Document, mention: Qualified) -> Mention:
    proposal, context = mention.proposal, mention.context
    span, cue = proposal.span, context.cue
    words = document.quote(span.turn, span.start, span.end)
    if isinstance(cue, Quote):
        cue = document.quote(cue.turn, cue.start, cue.start + len(cue))
    elif cue and (start := document.contents[span.turn].rfind(cue, 0, span.end + 1)) >= 0:
        cue = document.quote(span.turn, start, start + len(cue))  # the nearest such heading or question mark
    return Mention(
        start=words.start,
        end=words.start + len(words),
        text=str(words),
        turn=None if isinstance(document.text, str) else span.turn,
        score=proposal.score,
        section=context.section,
        cue=cue,
        reviewed=proposal.is_reviewed or None,
        attributes=mention.attributes,
        **context.reported,
    )
