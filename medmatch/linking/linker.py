"""Links a phrase to a code: ranks its terms, reads its cues, splits a list, and abstains."""

from __future__ import annotations

import copy
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from medmatch.alignment.aligner import Aligner
from medmatch.alignment.store import open_lexicon
from medmatch.calibration import Calibration
from medmatch.context import Qualifier
from medmatch.corrections import Corrections, read_corrections
from medmatch.corrections.rules import CONFIRM
from medmatch.errors import InputError
from medmatch.garbage import collection_paused
from medmatch.linking.checker import Checker
from medmatch.linking.phrases import with_signs
from medmatch.linking.rankers import (
    REVIEWED,
    CheckedRanker,
    CorrectedRanker,
    Ranker,
    Reranker,
    TrainedRanker,
    corrected,
)
from medmatch.linking.rankings import PhraseReader, Ranking
from medmatch.models.bundle import Bundle
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import EMBEDDERS
from medmatch.models.linker_folder import RERANKER, LinkerFiles, LinkerSettings
from medmatch.models.reopening import Reopenable, from_anywhere
from medmatch.models.trained_matcher import TrainedMatcher
from medmatch.results import STATUSES, Candidate, Link, Part, Thresholds
from medmatch.retrieval.retriever import Retriever, open_retriever
from medmatch.terminology import RollUp, Terminology, stored, terminology_source, warn_if_ended
from medmatch.terminology.model import as_tuple
from medmatch.text.inputs import check_phrase, checked_strings, is_missing
from medmatch.text.short_forms import expand
from medmatch.verifier import shipped_verifier

UNCALIBRATED = Calibration(threshold=0.5)
PHRASES_PER_BLOCK = 512


class Linker(Reopenable):
    """Links phrases to the codes of a terminology.

    ```python
    link = Linker("icd10cm")
    link("heart attack")["id"]
    link(["WD", "AS"], context="Wilson disease (WD) and Angelman syndrome (AS) ...")
    ```

    Args:
        terms: `hpo`, `icd10cm`, a file or a list. By default, a trained linker's own.
        model: A trained linker, a sentence encoder or a bundle. By default, the term vectors.
        abbreviations: Long forms by short form.
        threshold: The least score of an answer, in place of the model's own.
        min_precision: Mark for review the answers that are less sure than this precision needs.
        context_rules: Files of further rules for denials, other people and time.
        synonyms: Files of further names for the terms.
        under: Link only to these terms and those below them.
        roll_up: Say for each answer which of these terms it is, or lies below.
        corrections: Sheets of findings that a reviewer has marked, or their rows as dictionaries.
    """

    def __init__(
        self,
        terms: Any = None,
        model: str | Path | None = None,
        abbreviations: Mapping[str, str] | None = None,
        threshold: float | None = None,
        min_precision: float | None = None,
        device: str | None = None,
        context_rules: Sequence[str | Path] = (),
        synonyms: Sequence[str | Path] = (),
        under: Sequence[str] = (),
        roll_up: Sequence[str] = (),
        corrections: Any = (),
    ) -> None:
        super().__init__()
        self.qualifier = Qualifier(context_rules)
        reviewed = read_corrections(corrections)
        self.abbreviations = {short.lower(): long for short, long in (abbreviations or {}).items()}
        self._given: dict[str, Any] | None = {
            "model": from_anywhere(model),
            "abbreviations": self.abbreviations,
            "min_precision": min_precision,
            "device": device,
            "context_rules": self.qualifier.files,
            "roll_up": as_tuple(roll_up),
        }
        bundle = Bundle.of(model)
        model = bundle.model_for(*EMBEDDERS) or bundle.encoder
        terms = bundle.terminology if terms is None else terms
        checkpoint = None if model is None else Checkpoint.open(model)
        if terms is None and checkpoint and (synonyms or under):
            terms = LinkerFiles.read(checkpoint.folder).terminology
        source = None if terms is None else terminology_source(terms, synonyms, under)
        self.retriever, files = open_retriever(source, model, device)
        warn_if_ended(self.terminology)
        self.settings = files.settings
        self.reranker: Reranker | None = None
        self.ranker: Ranker
        if checkpoint and checkpoint.kind == "linker":
            if (checkpoint.folder / RERANKER).is_dir():
                self.reranker = TrainedMatcher(checkpoint.folder / RERANKER, device=device)
            self.ranker = TrainedRanker(self.retriever, self.settings, self.reranker)
            calibration = self.settings.calibration or UNCALIBRATED
        else:
            verifier = shipped_verifier()
            checker = Checker(Aligner(open_lexicon(source or self.retriever.terminology)), self.retriever)
            self.ranker = CheckedRanker(checker, verifier.trees["linking"])
            calibration = verifier.calibrations["linking"]
        self.thresholds = Thresholds.of(calibration, threshold, min_precision)
        self.roll_up = RollUp(self.retriever.terminology, roll_up) if roll_up else None
        self.corrections = Corrections(reviewed, self.terminology)

    @property
    def terminology(self) -> Terminology:
        return self.retriever.terminology

    @property
    def arguments(self) -> dict[str, Any]:
        if self._given is None:
            raise pickle.PicklingError(
                "A linker with another retriever or other settings cannot be opened again."
            )
        terms = stored.snapshot(self.terminology, self.retriever.digest)
        return self._given | {
            "terms": terms,
            "threshold": self.thresholds.answer,
            "corrections": self.corrections.rows,
        }

    def with_corrections(self, corrections: Any) -> Linker:
        """Return a linker that shares this one's models and obeys these corrections in place of its own."""
        other = copy.copy(self)
        other.corrections = Corrections(read_corrections(corrections), self.terminology)
        return other

    @property
    def _ranker(self) -> Ranker:
        return CorrectedRanker(self.ranker, self.corrections) if self.corrections else self.ranker

    def with_retriever(self, retriever: Retriever) -> Linker:
        """Return a linker like this one that answers with the terms of another index of its terminology."""
        other = copy.copy(self)
        other._given = None
        other.retriever = retriever
        if isinstance(self.ranker, CheckedRanker):
            checker = Checker(self.ranker.checker.aligner, retriever, set(retriever.index.owners.tolist()))
            other.ranker = replace(self.ranker, checker=checker)
        else:
            other.ranker = TrainedRanker(retriever, self.settings, self.reranker)
        return other

    def with_settings(self, settings: LinkerSettings, reranker: Reranker | None = None) -> Linker:
        """Return a linker that ranks as a trained one does, with these settings and any other reranker."""
        other = copy.copy(self)
        other._given = None
        other.settings = settings
        other.thresholds = Thresholds((settings.calibration or UNCALIBRATED).threshold)
        other.reranker = reranker or self.reranker
        other.ranker = TrainedRanker(self.retriever, settings, other.reranker)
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
        for number, phrase in enumerate(phrases):
            check_phrase(phrase, f"phrases[{number}]")
        contexts = checked_strings(contexts, "contexts")
        if len(contexts) != len(phrases):
            raise InputError(f"Expected a context for each of {len(phrases)} phrases, got {len(contexts)}.")
        return [self._answer(ranking, top_k) for ranking in self.rank(phrases, contexts, top_k)]

    def rank(self, phrases: Sequence[str], contexts: Sequence[str], top_k: int) -> list[Ranking]:
        rankings = []
        for start in range(0, len(phrases), PHRASES_PER_BLOCK):
            block = slice(start, start + PHRASES_PER_BLOCK)
            with self._lock, collection_paused():
                rankings += self._rankings(phrases[block], contexts[block], top_k)
        return rankings

    def _rankings(self, phrases: Sequence[str], contexts: Sequence[str], top_k: int) -> list[Ranking]:
        """A reviewed phrase is read as its reviewer saw it read, and then the verdicts are laid over that."""
        spelt_out = [
            with_signs(expand(*pair, self.abbreviations)) for pair in zip(phrases, contexts, strict=True)
        ]
        rankings = PhraseReader(self._ranker, self.qualifier, top_k)(spelt_out)
        reviewed = [number for number, phrase in enumerate(phrases) if self.corrections.of_phrase(phrase)]
        as_seen = (
            PhraseReader(self.ranker, self.qualifier, top_k)([spelt_out[n] for n in reviewed])
            if reviewed
            else []
        )
        for number, ranking in zip(reviewed, as_seen, strict=True):
            hits = corrected(phrases[number], ranking.hits, self.corrections)
            rankings[number] = replace(ranking, hits=hits, phrase=phrases[number])
            if hits and hits[0].similarity == REVIEWED:
                rankings[number] = replace(rankings[number], parts=(), is_history=True)
        return rankings

    def _candidates(self, ranking: Ranking) -> list[Candidate]:
        terms = [self.retriever.terminology[hit.term] for hit in ranking.hits]
        scores = self._ranker.scores(ranking.hits)
        return [
            Candidate(t.id, t.term, round(score, 4), t.billable)
            for t, score in zip(terms, scores, strict=True)
        ]

    def _part(self, ranking: Ranking) -> Part:
        """A billable code asserts its condition, so what is denied, doubted or another person's gets none."""
        best, context = next(iter(self._candidates(ranking)), None), ranking.context
        rules = self.corrections.of_phrase(ranking.phrase)
        for rule in rules:
            if rule.effect in STATUSES and rule.effect != context.status:
                context = replace(context, status=rule.effect, has_ended=False)
        is_reviewed = any(
            (rule.effect, rule.term, rule.sentence) == (CONFIRM, ranking.term, rule.wording) for rule in rules
        )
        is_asserted = context.status == "present" and (context.subject == "patient" or ranking.is_history)
        score = best.score if best else 0.0
        is_answer = (
            best and score > 0 and score >= self.thresholds.answer and (is_asserted or best.billable is None)
        )
        answer = best if is_answer else None
        return Part(
            text=ranking.text,
            id=answer.id if answer else None,
            term=answer.term if answer else None,
            score=score,
            status=context.status,
            subject=context.subject,
            time=context.time,
            billable=answer.billable if answer else None,
            roll_up=self.roll_up(answer.id if answer else None) if self.roll_up else None,
            ended=context.has_ended or None,
            reviewed=is_reviewed or None,
            source_codes=(answer and self.terminology[ranking.hits[0].term].source_codes) or None,
        )

    def _answer(self, ranking: Ranking, top_k: int) -> Link:
        """Among the candidates, each part's best term comes first, in the order of the phrase."""
        candidates: dict[str, Candidate] = {}
        firsts = (self._candidates(part)[:1] for part in ranking.parts)
        for candidate in [*chain.from_iterable(firsts), *self._candidates(ranking)]:
            candidates.setdefault(candidate.id, candidate)
        parts = tuple(map(self._part, ranking.parts))
        first = parts[0] if parts else self._part(ranking)
        return Link(
            id=first.id,
            term=first.term,
            score=first.score,
            candidates=tuple(candidates.values())[:top_k],
            parts=parts or None,
            review=self.thresholds.review(first.score),
            status=first.status,
            subject=first.subject,
            time=first.time,
            billable=first.billable,
            roll_up=first.roll_up,
            ended=first.ended,
            reviewed=first.reviewed,
            source_codes=first.source_codes,
        )
