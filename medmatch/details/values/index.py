"""Keeps a document's mentions by their place, so that a long table of results takes linear time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from medmatch.proposing.proposal import Proposal
from medmatch.text.document import Span

WIDTH = 100  # characters of a stretch. A mention is near a span if it starts in the same stretch or the next


class MentionIndex:
    def __init__(self, proposals: Iterable[Proposal]) -> None:
        self._stretches: dict[tuple[int, int], list[Proposal]] = defaultdict(list)
        for proposal in proposals:
            self.add(proposal)

    def __iter__(self) -> Iterator[Proposal]:
        return (proposal for stretch in self._stretches.values() for proposal in stretch)

    def add(self, proposal: Proposal) -> None:
        self._stretches[proposal.span.turn, proposal.span.start // WIDTH].append(proposal)

    def remove(self, proposal: Proposal) -> None:
        self._stretches[proposal.span.turn, proposal.span.start // WIDTH].remove(proposal)

    def near(self, span: Span) -> list[Proposal]:
        numbers = range(span.start // WIDTH - 1, span.end // WIDTH + 2)
        return [one for number in numbers for one in self._stretches.get((span.turn, number), ())]
