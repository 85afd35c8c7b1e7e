"""Lays a reviewer's corrections over any scorer's mentions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from medmatch.corrections.rules import BLOCK, CONFIRM, NAME, Corrections, Ruling
from medmatch.proposing.proposal import Proposal
from medmatch.text.cleaning import Cleaned
from medmatch.text.document import Document, Span
from medmatch.text.surroundings import Surroundings

Placed = tuple[Ruling, Span]


def corrected(document: Document, proposals: Sequence[Proposal], corrections: Corrections) -> list[Proposal]:
    """Lay each ruling over the mentions of its own turn: first the names, and then the verdicts."""
    placed = _placed(document.contents, corrections)
    if any(isinstance(content, Cleaned) for content in document.contents):  # a sheet quotes the user's string
        written = _placed(list(map(document.written, range(len(document.contents)))), corrections)
        moved = [(ruling, document.located(span)) for ruling, span in written]
        placed = list(dict.fromkeys(placed + [one for one in moved if document.words_at(one[1]).strip()]))
    kept = []
    for rulings, mentions in _neighbourhoods(placed, proposals):
        for ruling, span in sorted(rulings, key=lambda pair: pair[0].effect != NAME):
            mentions = (_with_name if ruling.effect == NAME else _with_verdict)(mentions, ruling, span)
        kept += mentions
    return kept


def _placed(contents: list[str], corrections: Corrections) -> list[Placed]:
    surroundings, turns = Surroundings(contents), range(len(contents))
    return [(one, Span(n, pieces)) for n in turns for one, pieces in corrections.within(surroundings, n)]


def _neighbourhoods(
    placed: list[Placed], proposals: Sequence[Proposal]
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


def _with_name(mentions: list[Proposal], ruling: Ruling, span: Span) -> list[Proposal]:
    """Confirm the term's mention here, or add one. As with any name, the longer of two wins."""

    def is_same(mention: Proposal) -> bool:
        return mention.term == ruling.term and mention.span.overlaps(span)

    if any(map(is_same, mentions)):
        return [replace(mention, score=1.0) if is_same(mention) else mention for mention in mentions]
    pieces = set(span.pieces)
    if not ruling.sentence and any(pieces < set(mention.span.pieces) for mention in mentions):
        return mentions
    others = [mention for mention in mentions if mention.score == 1 or not set(mention.span.pieces) < pieces]
    return [*others, Proposal(ruling.term, " ".join(ruling.wording), span, 1.0)]


def _with_verdict(mentions: list[Proposal], ruling: Ruling, span: Span) -> list[Proposal]:
    kept = []
    for mention in mentions:
        if mention.term != ruling.term or not _holds(span, mention.span):
            kept.append(mention)
        elif ruling.effect == CONFIRM:
            kept.append(replace(mention, is_reviewed=True))
        elif ruling.effect != BLOCK:
            kept.append(replace(mention, status=ruling.effect))
    return kept
