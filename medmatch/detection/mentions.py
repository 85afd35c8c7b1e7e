"""What a finder returns, and the choice among mentions that rest on the same words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from medmatch.text.document import Document, Span

BONUS_PER_WORD = 0.3


@dataclass(frozen=True)
class Proposal:
    """A mention of the term at this position, before its context is read.

    Args:
        name: The one of the term's names that was found.
        is_shared: Whether its words stand for several terms at once, as "N/V" does.
        is_paraphrase: Whether a model found it, which cannot say which of the words matter.
        is_exact: Whether every word of the paraphrase was chosen as telling, so that none is a cue: the
            negation in "can't get my breath" denies nothing.
        status: What a trained head or a reviewer says, in place of the context rules.
        is_reviewed: Whether a reviewer confirmed it in this very sentence.
    """

    term: int
    name: str
    span: Span
    score: float
    is_shared: bool = False
    is_paraphrase: bool = False
    is_exact: bool = False
    status: str | None = None
    is_reviewed: bool = False


def lifted(probability: float, floor: float) -> float:
    """Return a candidate's score. Those that are lifted to their floor keep the verifier's order."""
    return round(max(probability, floor + probability / 10), 4)


class Finder(Protocol):
    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        """Return each document's mentions with at least this score."""


@dataclass(frozen=True)
class ResolvedFinder:
    """A finder whose overlapping mentions are resolved."""

    finder: Finder
    usual_threshold: float

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        found = self.finder(documents, min(threshold, self.usual_threshold))
        kept = (without_overlaps(proposals, self.usual_threshold) for proposals in found)
        return [[proposal for proposal in proposals if proposal.score >= threshold] for proposals in kept]


def without_overlaps(proposals: Iterable[Proposal], usual_threshold: float) -> list[Proposal]:
    """Return the best proposals in the order of the text, but none whose words hold or lie within another's.

    Two may share some words: "neck and back pain" is two pains. Of those that reach `usual_threshold`,
    the longer is preferred, so that "chest pain" is not merely "pain".
    """

    def rank(proposal: Proposal) -> tuple[bool, float, int]:
        bonus = 0.0 if proposal.is_paraphrase else BONUS_PER_WORD * len(proposal.span.pieces)
        return proposal.score < usual_threshold, -proposal.score - bonus, proposal.term

    kept = []
    at: dict[tuple[int, tuple[int, int]], list[Proposal]] = defaultdict(list)
    for proposal in sorted(proposals, key=rank):
        keys = [(proposal.span.turn, piece) for piece in proposal.span.pieces]
        if not any(_excludes(other, proposal) for key in keys for other in at[key]):
            kept.append(proposal)
            for key in keys:
                at[key].append(proposal)
    return sorted(kept, key=lambda one: (one.span.turn, one.span.start, one.term))


def _excludes(kept: Proposal, other: Proposal) -> bool:
    if kept.is_shared and kept.name == other.name and kept.term != other.term:
        return False
    if kept.is_paraphrase or other.is_paraphrase:
        return True
    a, b = set(kept.span.pieces), set(other.span.pieces)
    return a <= b or b <= a
