"""The stage that resolves: of scored mentions that rest on the same words, the best stay."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from medmatch.proposing.proposal import Proposal

BONUS_PER_WORD = 0.3  # in score: a longer name wins unless the verifier thinks much less of it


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
