"""Lays rulings over the mentions that stand at their words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from medmatch.corrections.rulings import BLOCK, CONFIRM, NAME, Ruling
from medmatch.proposing.proposal import Proposal
from medmatch.text.document import Span

OWN_SENTENCE = inf  # the likeness of a row's own sentence


class Placed(NamedTuple):
    """A ruling that holds at these words. Of two that disagree, the one from the liker sentence wins."""

    ruling: Ruling
    span: Span
    likeness: float

    @property
    def order(self) -> tuple[bool, float, bool]:
        """The last one laid wins. What only marks a mention waits until the mentions are settled."""
        return self.ruling.effect not in (NAME, BLOCK), self.likeness, self.ruling.effect != NAME

    def is_about(self, mention: Proposal) -> bool:
        """In another sentence, a mention that is longer than the reviewed words is another wording."""
        if mention.term != self.ruling.term:
            return False
        if self.likeness == OWN_SENTENCE or self.ruling.effect != BLOCK:
            return self.span.overlaps(mention.span)
        return self.span.start <= mention.span.start and mention.span.end <= self.span.end


def laid_over(proposals: Sequence[Proposal], placed: Sequence[Placed]) -> list[Proposal]:
    kept = []
    for rulings, mentions in _neighbourhoods(placed, proposals):
        for one in sorted(rulings, key=lambda one: one.order):
            mentions = (
                _with_name(mentions, one) if one.ruling.effect == NAME else _with_verdict(mentions, one)
            )
        kept += mentions
    return kept


def _neighbourhoods(
    placed: Sequence[Placed], proposals: Sequence[Proposal]
) -> list[tuple[list[Placed], list[Proposal]]]:
    """Group what overlaps, so that time stays linear in a text's length."""
    items: list[Placed | Proposal] = [*placed, *proposals]
    groups: list[tuple[list[Placed], list[Proposal]]] = []
    reached = (-1, 0)
    for item in sorted(items, key=lambda item: (item.span.turn, item.span.start)):
        if (item.span.turn, item.span.start) >= reached:
            groups.append(([], []))
        reached = max(reached, (item.span.turn, item.span.end))
        rulings, mentions = groups[-1]
        if isinstance(item, Proposal):
            mentions.append(item)
        else:
            rulings.append(item)
    return groups


def _with_name(mentions: list[Proposal], name: Placed) -> list[Proposal]:
    """Confirm the term's mention here, or add one. As with any name, the longer of two wins."""
    row, is_own = name.ruling.row, name.likeness == OWN_SENTENCE
    if row.correct_id:  # the reviewer's words are surer than the bounds that the vectors gave a paraphrase
        mentions = [one for one in mentions if not (one.is_paraphrase and name.is_about(one))]
    if any(map(name.is_about, mentions)):
        return [replace(mention, score=1.0) if name.is_about(mention) else mention for mention in mentions]
    pieces = set(name.span.pieces)
    if not is_own and any(pieces < set(mention.span.pieces) for mention in mentions):
        return mentions
    if not (is_own and row.id):  # what stood beside a mention stays when that is given another term
        mentions = [one for one in mentions if one.score == 1 or not set(one.span.pieces) < pieces]
    return [*mentions, Proposal(name.ruling.term, " ".join(name.ruling.wording), name.span, 1.0)]


def _with_verdict(mentions: list[Proposal], verdict: Placed) -> list[Proposal]:
    effect, kept = verdict.ruling.effect, []
    for mention in mentions:
        if not verdict.is_about(mention):
            kept.append(mention)
        elif effect == CONFIRM:
            kept.append(replace(mention, is_reviewed=True))
        elif effect != BLOCK:
            kept.append(replace(mention, status=effect, is_corrected=True))
    return kept
