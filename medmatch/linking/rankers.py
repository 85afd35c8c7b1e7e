"""The ways to rank a phrase's terms. Each gives hits whose similarity is the score to report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from medmatch.corrections.rules import BLOCK, NAME, Corrections
from medmatch.linking.checker import LEAST_SCORE_IF_QUOTED, Checker
from medmatch.linking.confidence import RIVALS, confidences
from medmatch.models.linker_folder import LinkerSettings
from medmatch.results import Match
from medmatch.retrieval.index import SAME_NAME, Hit
from medmatch.retrieval.retriever import Retriever
from medmatch.verifier import Trees

RERANKED = 10
LONGEST_RERANKED = 500
REVIEWED = 1.001  # a similarity that no search gives


class Reranker(Protocol):
    def match(self, pairs: Sequence[tuple[str, str]]) -> list[Match]: ...


class Ranker(Protocol):
    @property
    def certain(self) -> float:
        """The similarity of a name that the phrase quotes, which is never split into parts."""

    @property
    def splits_at_commas(self) -> bool:
        """Whether it can tell the list "HTN, T2DM" from the inverted name "diabetes, type 2"."""

    def __call__(self, phrases: Sequence[str], top_k: int) -> list[list[Hit]]:
        """Return each phrase's terms, best first."""

    def scores(self, hits: Sequence[Hit]) -> list[float]: ...


@dataclass(frozen=True)
class CheckedRanker:
    """For a linker with no training."""

    checker: Checker
    trees: Trees
    certain = LEAST_SCORE_IF_QUOTED
    splits_at_commas = True

    def __call__(self, phrases: Sequence[str], top_k: int) -> list[list[Hit]]:
        """Where the checks leave too few terms, the nearest of those that they refused follow, scored 0."""
        found = self.checker(phrases, self.trees)
        wanted = min(top_k, len(self.checker.terminology))
        short = [number for number, hits in enumerate(found) if len(hits) < wanted]
        nearest = self.checker.retriever(
            [phrases[number] for number in short], top_k, LinkerSettings.ngram_weight
        )
        for number, hits in zip(short, nearest, strict=True):
            kept = {hit.term for hit in found[number]}
            found[number] += [replace(hit, similarity=0.0) for hit in hits if hit.term not in kept]
        return found

    def scores(self, hits: Sequence[Hit]) -> list[float]:
        return [hit.similarity for hit in hits]


@dataclass(frozen=True)
class TrainedRanker:
    """Ranks by the fine-tuned encoder's similarity and any DA-BiMPM, as chosen on validation data."""

    retriever: Retriever
    settings: LinkerSettings
    reranker: Reranker | None
    certain = SAME_NAME
    splits_at_commas = False

    def __call__(self, phrases: Sequence[str], top_k: int) -> list[list[Hit]]:
        weight = self.settings.reranker_weight if self.reranker else 0.0
        found = self.retriever(
            phrases, max(top_k, RERANKED if weight else 1 + RIVALS), self.settings.ngram_weight
        )
        if self.reranker is None or not weight:
            return found
        doubtful = [
            n
            for n, hits in enumerate(found)
            if hits[0].similarity < SAME_NAME and len(phrases[n]) < LONGEST_RERANKED
        ]
        matches = iter(self.reranker.match([(phrases[n], hit.name) for n in doubtful for hit in found[n]]))
        for number in doubtful:
            mixed = [
                replace(hit, similarity=(1 - weight) * hit.similarity + weight * next(matches).score)
                for hit in found[number]
            ]
            found[number] = sorted(mixed, key=lambda hit: -hit.similarity)
        return found

    def scores(self, hits: Sequence[Hit]) -> list[float]:
        scores = np.array(confidences(hits, self.settings.most_lead))
        return (self.settings.calibration(scores) if self.settings.calibration else scores).tolist()


@dataclass(frozen=True)
class CorrectedRanker:
    """Any ranker, with a reviewer's verdicts laid over it."""

    ranker: Ranker
    corrections: Corrections

    @property
    def certain(self) -> float:
        return self.ranker.certain

    @property
    def splits_at_commas(self) -> bool:
        return self.ranker.splits_at_commas

    def __call__(self, phrases: Sequence[str], top_k: int) -> list[list[Hit]]:
        found = zip(phrases, self.ranker(phrases, top_k), strict=True)
        return [corrected(phrase, hits, self.corrections) for phrase, hits in found]

    def scores(self, hits: Sequence[Hit]) -> list[float]:
        others = [hit for hit in hits if hit.similarity != REVIEWED]
        return [1.0] * (len(hits) - len(others)) + self.ranker.scores(others)


def corrected(phrase: str, hits: list[Hit], corrections: Corrections) -> list[Hit]:
    """Return the terms that a reviewer gave the phrase, and then the hits that none has judged."""
    rules = corrections.of_phrase(phrase)
    judged = {rule.term for rule in rules if rule.effect in (NAME, BLOCK)}
    blocked = {rule.term for rule in rules if rule.effect == BLOCK}
    given = [Hit(term, phrase, REVIEWED) for term in sorted(judged - blocked)]
    return given + [hit for hit in hits if hit.term not in judged]
