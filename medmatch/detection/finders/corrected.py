"""Lays a reviewer's corrections over any finder's mentions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from medmatch.corrections.rules import BLOCK, CONFIRM, NAME, Corrections, Rule
from medmatch.detection.mentions import Finder, Proposal
from medmatch.text.document import Document, Span
from medmatch.text.surroundings import Surroundings

Placed = tuple[Rule, Span]


@dataclass(frozen=True)
class CorrectedFinder:
    finder: Finder
    corrections: Corrections

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        found = zip(documents, self.finder(documents, threshold), strict=True)
        return [self._corrected(document, proposals) for document, proposals in found]

    def _corrected(self, document: Document, proposals: list[Proposal]) -> list[Proposal]:
        """Each rule is laid over the mentions of its own turn, in the order of the text."""
        placed: list[Placed] = []
        surroundings = Surroundings(document.contents)
        for turn in range(len(document.contents)):
            placed += [
                (rule, Span(turn, pieces)) for rule, pieces in self.corrections.within(surroundings, turn)
            ]
        corrected = []
        for rules, mentions in _neighbourhoods(placed, proposals):
            for rule, span in rules:
                if rule.effect == NAME:
                    mentions = _with_name(mentions, rule, span)
            for rule, span in rules:
                if rule.effect != NAME:
                    mentions = _with_verdict(mentions, rule, span)
            corrected += mentions
        return corrected


def _neighbourhoods(
    placed: list[Placed], proposals: list[Proposal]
) -> list[tuple[list[Placed], list[Proposal]]]:
    """Group what overlaps, so that time stays linear in a text's length."""
    items: list[tuple[Span, Placed | Proposal]] = [(item[1], item) for item in placed]
    items += [(proposal.span, proposal) for proposal in proposals]
    groups: list[tuple[list[Placed], list[Proposal]]] = []
    reached = (-1, 0)
    for span, item in sorted(items, key=lambda pair: (pair[0].turn, pair[0].start)):
        if (span.turn, span.start) >= reached:
            groups.append(([], []))
        reached = max(reached, (span.turn, span.end))
        if isinstance(item, Proposal):
            groups[-1][1].append(item)
        else:
            groups[-1][0].append(item)
    return groups


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _with_name(mentions: list[Proposal], rule: Rule, span: Span) -> list[Proposal]:
    """Confirm the term's mention here, or add one. As with any name, the longer of two wins."""

    def is_same(mention: Proposal) -> bool:
        return mention.term == rule.term and mention.span.overlaps(span)

    if any(map(is_same, mentions)):
        return [replace(mention, score=1.0) if is_same(mention) else mention for mention in mentions]
    pieces = set(span.pieces)
    if not rule.sentence and any(pieces < set(mention.span.pieces) for mention in mentions):
        return mentions
    others = [mention for mention in mentions if mention.score == 1 or not set(mention.span.pieces) < pieces]
    return [*others, Proposal(rule.term, " ".join(rule.wording), span, 1.0)]


def _with_verdict(mentions: list[Proposal], rule: Rule, span: Span) -> list[Proposal]:
    kept = []
    for mention in mentions:
        if mention.term != rule.term or not _holds(span, mention.span):
            kept.append(mention)
        elif rule.effect == CONFIRM:
            kept.append(replace(mention, is_reviewed=True))
        elif rule.effect != BLOCK:
            kept.append(replace(mention, status=rule.effect))
    return kept
