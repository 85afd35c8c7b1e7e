"""Retrieves, reranks, splits composites, and abstains."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from medmatch.calibration import Calibration
from medmatch.errors import InputError
from medmatch.linking.composites import readings
from medmatch.linking.confidence import RIVALS, confidences
from medmatch.models.linker_folder import RERANKER, LinkerSettings
from medmatch.results import Candidate, Link, Part, Thresholds
from medmatch.retrieval.index import SAME_NAME, Hit
from medmatch.retrieval.ngrams import spelling
from medmatch.retrieval.retriever import Retriever, open_retriever
from medmatch.text.inputs import checked_strings, is_missing
from medmatch.text.short_forms import expand

if TYPE_CHECKING:
    from medmatch.matcher import Matcher

UNTRAINED = Calibration(threshold=0.5)
RERANKED = 10
LONGEST_RERANKED = 500


@dataclass(frozen=True)
class Ranking:
    """A phrase's candidates, and each part's if it reads better as several things."""

    hits: list[Hit]
    parts: tuple[tuple[str, list[Hit]], ...] = ()


class Linker:
    """Links phrases to the codes of a terminology.

    ```python
    link = Linker("icd10cm")
    link("heart attack")["id"]
    link(["WD", "AS"], context="Wilson disease (WD) and Angelman syndrome (AS) ...")
    ```

    Args:
        terms: `hpo`, `icd10cm`, a file or a list. By default, a trained linker's own.
        model: A trained linker or any sentence encoder. By default, one for the terms' language.
        abbreviations: Long forms by short form.
        threshold: The least score of an answer, in place of the model's own.
        min_precision: Mark for review the answers that are less sure than this precision needs.
    """

    def __init__(
        self,
        terms: Any = None,
        model: str | Path | None = None,
        abbreviations: Mapping[str, str] | None = None,
        threshold: float | None = None,
        min_precision: float | None = None,
        device: str | None = None,
    ) -> None:
        self.retriever, files = open_retriever(terms, model, device)
        self.settings = files.settings
        self.abbreviations = {short.lower(): long for short, long in (abbreviations or {}).items()}
        self.thresholds = Thresholds.of(self.settings.calibration or UNTRAINED, threshold, min_precision)
        self.reranker: Matcher | None = None
        if (folder := self.retriever.encoder.checkpoint.folder / RERANKER).is_dir():
            from medmatch.matcher import Matcher

            self.reranker = Matcher(folder, device=device)

    def with_retriever(self, retriever: Retriever) -> Linker:
        """Return a linker like this one that searches with another retriever."""
        other = copy.copy(self)
        other.retriever = retriever
        return other

    def with_settings(self, settings: LinkerSettings, reranker: Matcher | None = None) -> Linker:
        """Return a linker like this one with other settings, their threshold, and any other reranker."""
        other = copy.copy(self)
        other.settings = settings
        other.thresholds = Thresholds((settings.calibration or UNTRAINED).threshold)
        other.reranker = reranker or self.reranker
        return other

    def __call__(self, text: str | Sequence[str], context: str | Sequence[str] = "", top_k: int = 5) -> Any:
        """`{"id", "term", "score", "candidates"}` for a phrase, or a list of those for a list."""
        single = isinstance(text, str) or is_missing(text)
        phrases = checked_strings([text] if single else text, "phrases")
        shared = isinstance(context, str) or is_missing(context)
        contexts: Any = [context] * len(phrases) if shared else context
        links = [link.to_dict() for link in self.link(phrases, contexts, top_k)]
        return links[0] if single else links

    def link(self, phrases: Sequence[str], contexts: Sequence[str], top_k: int = 5) -> list[Link]:
        if top_k < 1:
            raise InputError(f"Expected --top-k of 1 or more, got {top_k}.")
        phrases = checked_strings(phrases, "phrases")
        contexts = checked_strings(contexts, "contexts")
        if len(contexts) != len(phrases):
            raise InputError(f"Expected a context for each of {len(phrases)} phrases, got {len(contexts)}.")
        return [self._answer(ranking, top_k) for ranking in self.rank(phrases, contexts, top_k)]

    def rank(self, phrases: Sequence[str], contexts: Sequence[str], top_k: int) -> list[Ranking]:
        spelt_out = [expand(p, c, self.abbreviations) for p, c in zip(phrases, contexts, strict=True)]
        hits = self._retrieve([phrase for phrase in spelt_out if spelling(phrase)], top_k)
        splits = {p: readings(p) for p, own in hits.items() if own[0].similarity < SAME_NAME}
        of_part = self._retrieve([part for ways in splits.values() for way in ways for part in way], top_k)

        def weakest(way: list[str]) -> float:
            return min(of_part[part][0].similarity for part in way)

        rankings = {phrase: Ranking(own) for phrase, own in hits.items()}
        for phrase, ways in splits.items():
            way = max(ways, key=weakest, default=None)
            if (
                way
                and weakest(way) > hits[phrase][0].similarity
                and len({of_part[p][0].term for p in way}) > 1
            ):
                rankings[phrase] = Ranking(hits[phrase], tuple((part, of_part[part]) for part in way))
        return [rankings.get(phrase, Ranking([])) for phrase in spelt_out]

    def _retrieve(self, phrases: list[str], top_k: int) -> dict[str, list[Hit]]:
        weight = self.settings.reranker_weight if self.reranker else 0.0
        found = self.retriever(
            phrases, max(top_k, RERANKED if weight else 1 + RIVALS), self.settings.ngram_weight
        )
        hits = dict(zip(phrases, found, strict=True))
        if self.reranker is None or not weight:
            return hits
        doubtful = [
            p for p, own in hits.items() if own[0].similarity < SAME_NAME and len(p) < LONGEST_RERANKED
        ]
        matches = iter(self.reranker.match([(p, hit.name) for p in doubtful for hit in hits[p]]))
        for phrase in doubtful:
            mixed = [
                replace(h, similarity=(1 - weight) * h.similarity + weight * next(matches).score)
                for h in hits[phrase]
            ]
            hits[phrase] = sorted(mixed, key=lambda hit: -hit.similarity)
        return hits

    def _candidates(self, hits: list[Hit]) -> list[Candidate]:
        scores = np.array(confidences(hits, self.settings.most_lead))
        if self.settings.calibration:
            scores = self.settings.calibration(scores)
        terms = [self.retriever.terminology[hit.term] for hit in hits]
        return [Candidate(t.id, t.term, round(s, 4)) for t, s in zip(terms, scores.tolist(), strict=True)]

    def _decided(self, candidate: Candidate) -> tuple[str | None, str | None, float]:
        if candidate.score < self.thresholds.answer:
            return None, None, candidate.score
        return candidate.id, candidate.term, candidate.score

    def _answer(self, ranking: Ranking, top_k: int) -> Link:
        """Among the candidates, each part's best term comes first, in the order of the phrase."""
        of_parts = [(text, self._candidates(own)[0]) for text, own in ranking.parts]
        distinct: dict[str, Candidate] = {}
        for candidate in [best for _, best in of_parts] + self._candidates(ranking.hits):
            distinct.setdefault(candidate.id, candidate)
        candidates = tuple(distinct.values())[:top_k]
        id, term, score = self._decided(candidates[0]) if candidates else (None, None, 0.0)
        parts = tuple(Part(text, *self._decided(best)) for text, best in of_parts)
        return Link(id, term, score, candidates, parts or None, self.thresholds.review(score))
