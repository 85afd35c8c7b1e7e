"""Has a fine-tuned encoder, and any DA-BiMPM, score a phrase's terms in place of the verifier."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from medmatch.coding.coder import Coder, Said
from medmatch.comparing.conflicts import conflict_in
from medmatch.lexicon.classifications import as_said, is_classification
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.names import Origin
from medmatch.models.linker_folder import LinkerSettings
from medmatch.proposing.phrases import PhraseReader, Reading
from medmatch.results import Match
from medmatch.retrieval.index import SAME_NAME, Hit
from medmatch.retrieval.retriever import Retriever
from medmatch.scoring.phrases import Scored

RIVALS = 4  # the runners-up that a stored linker's scores were calibrated with
RERANKED = 10
LONGEST_RERANKED = 500  # characters, which every DA-BiMPM reads


class Reranker(Protocol):
    def match(self, pairs: Sequence[tuple[str, str]]) -> list[Match]: ...


@dataclass(frozen=True)
class TrainedScorer:
    """Its terms pass the same check and get the same billable codes as the verifier's."""

    reader: PhraseReader
    retriever: Retriever
    settings: LinkerSettings
    reranker: Reranker | None
    certain = SAME_NAME
    splits_at_commas = False

    def __call__(self, phrases: Sequence[str], top_k: int) -> list[list[Scored]]:
        """A phrase is searched as written and spelt out, and the closer reading counts."""
        readings = [self.reader.literal(phrase) for phrase in phrases]
        texts = [reading.text for own in readings for reading in own]
        is_reranked = self.reranker and self.settings.reranker_weight
        count = max(top_k, RERANKED if is_reranked else 1 + RIVALS)
        hits = dict(zip(texts, self.retriever(texts, count, self.settings.ngram_weight), strict=True))
        closest = [max(own, key=lambda one: round(hits[one.text][0].similarity, 2)) for own in readings]
        if is_reranked:
            hits |= self._reranked({one.text: hits[one.text] for one in closest})
        return [self._checked(own[-1], hits[one.text]) for own, one in zip(readings, closest, strict=True)]

    def _reranked(self, found: dict[str, list[Hit]]) -> dict[str, list[Hit]]:
        assert self.reranker is not None
        doubtful = [
            text
            for text, hits in found.items()
            if hits[0].similarity < SAME_NAME and len(text) < LONGEST_RERANKED
        ]
        matches = iter(self.reranker.match([(text, hit.name) for text in doubtful for hit in found[text]]))
        weight = self.settings.reranker_weight

        def mixed(hit: Hit) -> Hit:
            return replace(hit, similarity=(1 - weight) * hit.similarity + weight * next(matches).score)

        return {text: sorted(map(mixed, found[text]), key=lambda hit: -hit.similarity) for text in doubtful}

    @cached_property
    def _coder(self) -> Coder | None:
        return Coder(self.retriever.terminology) if is_classification(self.retriever.terminology) else None

    def _checked(self, reading: Reading, hits: list[Hit]) -> list[Scored]:
        """Refused terms come last, with a score of 0. The others keep the model's scores."""
        scores = np.array(confidences([hit.similarity for hit in hits], self.settings.most_lead))
        scores = self.settings.calibration(scores) if self.settings.calibration else scores
        said, refused = Said.of(reading.passage.words), {}
        terms: dict[int, Scored] = {}
        for hit, score in zip(hits, scores.tolist(), strict=True):
            code = self._coder(hit.term, said).term if self._coder else hit.term
            if self._contradicts(reading, hit) or (self._coder and self._coder.title(code).contradicts(said)):
                refused[hit.term] = Scored(hit.term, hit.name, 0.0, 0.0)
            else:
                for term in (code, hit.term):
                    terms.setdefault(term, Scored(term, hit.name, hit.similarity, score))
        return [*terms.values(), *(one for one in refused.values() if one.term not in terms)]

    def _contradicts(self, reading: Reading, hit: Hit) -> bool:
        """A training mention may have details that its term lacks, so the term's name must agree."""
        term = self.retriever.terminology[hit.term]
        if hit.name not in term.names and hit.similarity >= SAME_NAME:
            return False
        text = hit.name if hit.name in term.names else term.term
        entry = Entry(hit.term, as_said(text) if self._coder else text, Origin.TERM)
        return conflict_in(reading.under(self.reader.lexicon.name_of(entry))) is not None


def confidences(similarities: Sequence[float], most_lead: float) -> list[float]:
    """Return each similarity, plus its lead over the runners-up, which counts up to `most_lead`.

    When a phrase's code is missing, several of its neighbours are about as close, and none leads.
    A name that is spelt like the phrase has the whole lead, however close its neighbours are.
    """
    rivals = similarities[1 : 1 + RIVALS]
    level = sum(rivals) / len(rivals) if rivals else 1.0
    return [
        one + (most_lead if one >= SAME_NAME else min(max(one - level, 0.0), most_lead))
        for one in similarities
    ]
