"""Detection from the retriever alone: each span of a text votes for its nearest term."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from medmatch.detection.lexicon import in_plain_words, is_neutral
from medmatch.detection.windows import Span, length_of, spans_of
from medmatch.retrieval.index import SAME_NAME, Hit
from medmatch.retrieval.retriever import Retriever
from modeling_tspmn.texts_tspmn import Text, turns_of

NGRAM_WEIGHT = 0.1
LENGTH_BONUS = 0.05
NARROWING = 0.87
NEIGHBOURS = 3


@dataclass(frozen=True)
class Vote:
    span: Span
    hit: Hit


def default_threshold(names: int) -> float:
    """The more names there are, the closer the nearest is by chance."""
    return min(0.8, max(0.66, 0.66 + 0.03 * math.log10(names / 64)))


def votes_of(retriever: Retriever, texts: Sequence[Text], top_k: int = 1) -> list[list[Vote]]:
    spans = [
        [span for turn, (_, content) in enumerate(turns_of(text)) for span in spans_of(content, turn)]
        for text in texts
    ]
    wordings = {span: (span.text.lower(), in_plain_words(span.text.lower())) for own in spans for span in own}
    phrases = [phrase for both in wordings.values() for phrase in both]
    hits = dict(zip(phrases, retriever(phrases, top_k, NGRAM_WEIGHT), strict=True))

    def nearest(span: Span) -> list[Hit]:
        return max((hits[phrase] for phrase in wordings[span]), key=lambda own: own[0].similarity)

    return [[Vote(span, hit) for span in own for hit in nearest(span)] for own in spans]


def _words(vote: Vote) -> set[str]:
    return set(vote.hit.name.lower().split())


def most_specific(votes: Sequence[Vote], threshold: float) -> list[Vote]:
    """Of votes that overlap, the best, favouring long ones: "chest pain" and not also "pain"."""

    def counts(vote: Vote) -> bool:
        neutral = is_neutral(vote.span.text.lower())
        return vote.hit.similarity >= (max(threshold, SAME_NAME) if neutral else threshold)

    def merit(vote: Vote) -> float:
        """A span gains nothing by being longer than the name that it matches."""
        return vote.hit.similarity + LENGTH_BONUS * min(vote.span.words, length_of(vote.hit.name))

    def narrows(vote: Vote, wider: Vote) -> bool:
        """As "knee pain" does "pain", even where "pain" is spelt exactly and it is not."""
        longer = vote.span.overlaps(wider.span) and vote.span.words > wider.span.words
        return longer and vote.hit.similarity >= NARROWING and _words(wider) < _words(vote)

    kept: list[Vote] = []
    for group in _overlapping(filter(counts, votes)):
        own: list[Vote] = []
        for vote in sorted(group, key=merit, reverse=True):
            if not any(vote.span.overlaps(o.span) for o in own) and not any(narrows(o, vote) for o in group):
                own.append(vote)
        kept += sorted(own, key=lambda vote: vote.span.start)
    return kept


def _overlapping(votes: Iterable[Vote]) -> list[list[Vote]]:
    """Votes, which come in the order of the text, in groups that cannot affect each other."""
    groups: list[list[Vote]] = []
    reach = (-1, 0)
    for vote in votes:
        if (vote.span.turn, vote.span.start) >= reach:
            groups.append([])
        groups[-1].append(vote)
        reach = max(reach, (vote.span.turn, vote.span.end))
    return groups


def shortlist(votes: Sequence[Vote], size: int) -> list[int]:
    """The terms with the best votes, `size` of them for every hundred spans of a long text."""
    ranked = dict.fromkeys(vote.hit.term for vote in sorted(votes, key=lambda v: -v.hit.similarity))
    return list(ranked)[: size * math.ceil(len(votes) / NEIGHBOURS / 100)]
