"""Detection from the retriever alone: each span of a text votes for its nearest term."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from medmatch.detection.windows import Span, spans_of
from medmatch.retrieval.index import Hit
from medmatch.retrieval.retriever import Retriever
from modeling_tspmn.texts_tspmn import Text, turns_of

NGRAM_WEIGHT = 0.1
LENGTH_BONUS = 0.03
NEIGHBOURS = 3


@dataclass(frozen=True)
class Vote:
    span: Span
    hit: Hit


def default_threshold(names: int) -> float:
    """The more names there are, the closer the nearest is by chance."""
    return min(0.8, max(0.66, 0.66 + 0.035 * math.log10(names / 64)))


def votes_of(retriever: Retriever, texts: Sequence[Text], top_k: int = 1) -> list[list[Vote]]:
    spans = [
        [span for turn, (_, content) in enumerate(turns_of(text)) for span in spans_of(content, turn)]
        for text in texts
    ]
    hits = iter(retriever([span.text.lower() for own in spans for span in own], top_k, NGRAM_WEIGHT))
    return [[Vote(span, hit) for span in own for hit in next(hits)] for own in spans]


def most_specific(votes: Sequence[Vote], threshold: float) -> list[Vote]:
    """Of votes that overlap, the best, favouring long ones: "chest pain" and not also "pain"."""

    def merit(vote: Vote) -> float:
        named = min(vote.span.words, len(list(spans_of(vote.hit.name))) or 1)
        return vote.hit.similarity + LENGTH_BONUS * named

    kept: list[Vote] = []
    for vote in sorted((v for v in votes if v.hit.similarity >= threshold), key=merit, reverse=True):
        if not any(vote.span.overlaps(other.span) for other in kept):
            kept.append(vote)
    return sorted(kept, key=lambda vote: (vote.span.turn, vote.span.start))


def shortlist(votes: Sequence[Vote], size: int) -> list[int]:
    """The terms with the best votes, `size` of them for every hundred spans of a long text."""
    ranked = dict.fromkeys(vote.hit.term for vote in sorted(votes, key=lambda v: -v.hit.similarity))
    return list(ranked)[: size * math.ceil(len(votes) / NEIGHBOURS / 100)]
