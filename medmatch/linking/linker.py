"""`Linker`: takes a phrase, or each item of its list, as the span, and answers with one code or none."""

from __future__ import annotations

import copy
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from medmatch.calibration import Calibration
from medmatch.combining import Combinable
from medmatch.corrections import read_corrections
from medmatch.corrections.phrases import REVIEWED, PhraseCorrections
from medmatch.errors import InputError
from medmatch.garbage import collection_paused
from medmatch.languages import UNKNOWN
from medmatch.lexicon.coverage import LanguageCheck
from medmatch.lexicon.store import open_lexicon
from medmatch.linking.splitting import Ranking, Splitter
from medmatch.linking.typed_codes import TypedCodes
from medmatch.linking.uncorrected import UncorrectedLinks
from medmatch.models.bundle import Bundle
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import EMBEDDERS, RERANKER
from medmatch.models.linker_folder import LinkerFiles, LinkerSettings
from medmatch.models.ready import is_ready
from medmatch.models.reopening import from_anywhere
from medmatch.models.trained_matcher import TrainedMatcher
from medmatch.proposing.phrases import PhraseReader
from medmatch.proposing.verbatim import VerbatimFinder
from medmatch.proposing.words import Aligner
from medmatch.results import Alternative, Link, Part, Thresholds
from medmatch.retrieval.retriever import Retriever, open_retriever
from medmatch.scoring.phrases import PhraseScorer, Scored
from medmatch.scoring.trained_linker import Reranker, TrainedScorer
from medmatch.scoring.verbatim import linked
from medmatch.scoring.verifier import shipped_verifier
from medmatch.terminology import RollUp, Terminology, stored, terminology_source, warn_if_ended
from medmatch.terminology.model import as_tuple
from medmatch.text.cleaning import decoded
from medmatch.text.inputs import check_phrase, checked_strings, is_missing
from medmatch.text.reader import Reader, rule_files
from medmatch.text.short_forms import defined_in, spelt_out

UNCALIBRATED = Calibration(threshold=0.5)
TOP_K = 5  # candidates, by default
PHRASES_PER_BLOCK = 512  # for which a caller holds the lock


class Linker(Combinable):
    """Links phrases to the codes of a terminology.

    ```python
    link = Linker("icd10cm")
    link("heart attack")["id"]
    link(["WD", "AS"], context="Wilson disease (WD) and Angelman syndrome (AS) ...")
    ```

    Args:
        terms: `hpo`, `clinical`, `icd10cm`, a file or a list. By default, a trained linker's own.
            A list of terminologies gives the best link, and each one's own under `links`.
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
        rules, reviewed = rule_files(context_rules), read_corrections(corrections)
        self._given: dict[str, Any] | None = {
            "model": from_anywhere(model),
            "abbreviations": dict(abbreviations or {}),
            "min_precision": min_precision,
            "device": device,
            "context_rules": rules,
            "roll_up": as_tuple(roll_up),
        }
        bundle = Bundle.of(model)
        model = None if is_ready(model) else bundle.model_for(*EMBEDDERS) or bundle.encoder
        terms = bundle.terminology if terms is None else terms
        checkpoint = None if model is None else Checkpoint.open(model)
        if terms is None and checkpoint and (synonyms or under):
            terms = LinkerFiles.read(checkpoint.folder).terminology
        source = None if terms is None else terminology_source(terms, synonyms, under)
        self.retriever, files = open_retriever(source, model, device)
        warn_if_ended(self.terminology)
        lexicon = open_lexicon(source or self.terminology)
        self.reader = Reader(rules, abbreviations, medical=lexicon.medical_words)
        self._check_languages = LanguageCheck(lexicon)
        self.settings, phrases = files.settings, PhraseReader(Aligner(lexicon))
        self._verbatim = VerbatimFinder(lexicon)
        self.reranker: Reranker | None = None
        self.scorer: PhraseScorer | TrainedScorer
        if checkpoint and checkpoint.kind == "linker":
            if (checkpoint.folder / RERANKER).is_dir():
                self.reranker = TrainedMatcher(checkpoint.folder / RERANKER, device=device)
            self.scorer = TrainedScorer(phrases, self.retriever, self.settings, self.reranker)
            calibration = self.settings.calibration or UNCALIBRATED
        else:
            self.scorer = PhraseScorer(phrases, self.retriever)
            calibration = shipped_verifier().calibrations["linking"]
        self.thresholds = Thresholds.of(calibration, threshold, min_precision)
        self._typed_codes = TypedCodes(self.terminology)
        self.roll_up = RollUp(self.retriever.terminology, roll_up) if roll_up else None
        uncorrected = UncorrectedLinks(self._splitter(TOP_K), phrases.aligner)
        self.corrections = PhraseCorrections(reviewed, self.terminology, uncorrected)

    @staticmethod
    def for_several() -> type[Linker]:
        from medmatch.linking.combined import CombinedLinker

        return CombinedLinker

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
        with self._lock:
            rows, uncorrected = read_corrections(corrections), self.corrections.uncorrected
            other.corrections = PhraseCorrections(rows, self.terminology, uncorrected)
        return other

    def with_retriever(self, retriever: Retriever) -> Linker:
        """Return a linker like this one that answers with the terms of another index of its terminology."""
        other = copy.copy(self)
        other._given, other.retriever = None, retriever
        if isinstance(self.scorer, TrainedScorer):
            other.scorer = replace(self.scorer, retriever=retriever)
        else:
            other.scorer = PhraseScorer(self.scorer.reader, retriever, set(retriever.index.owners.tolist()))
        return other

    def with_settings(self, settings: LinkerSettings, reranker: Reranker | None = None) -> Linker:
        """Return a linker that scores as a trained one does, with these settings and any other reranker."""
        other = copy.copy(self)
        other._given, other.settings, other.reranker = None, settings, reranker or self.reranker
        other.thresholds = Thresholds((settings.calibration or UNCALIBRATED).threshold)
        other.scorer = TrainedScorer(self.scorer.reader, self.retriever, settings, other.reranker)
        return other

    def __call__(
        self, text: str | Sequence[str], context: str | Sequence[str] = "", top_k: int = TOP_K
    ) -> Any:
        """`{"id", "term", "score", "candidates"}` for a phrase, or a list of those for a list."""
        single = isinstance(text, str) or is_missing(text)
        phrases = checked_strings([text] if single else text, "phrases")
        shared = isinstance(context, str) or is_missing(context)
        contexts: Any = [context] * len(phrases) if shared else context
        links = [link.to_dict() for link in self.link(phrases, contexts, top_k)]
        return links[0] if single else links

    def link(self, phrases: Sequence[str], contexts: Sequence[str], top_k: int = TOP_K) -> list[Link]:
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
        tables = ([defined_in(context), self.reader.abbreviations] for context in contexts)
        texts = list(map(spelt_out, map(decoded, phrases), tables))
        self._check_languages({self.reader.language_of(text) for text in texts} & {UNKNOWN})
        as_seen = self._splitter(top_k)

        def corrected(parts: Sequence[str]) -> list[list[Scored]]:
            return list(map(self._corrected, parts, as_seen.score(parts)))

        rankings = replace(as_seen, score=corrected)(texts)
        reviewed = [number for number, phrase in enumerate(phrases) if any(self.corrections.within(phrase))]
        for number, seen in zip(reviewed, as_seen([texts[n] for n in reviewed]), strict=True):
            rankings[number] = self._as_reviewed(phrases[number], seen) or rankings[number]
        return rankings

    def _as_reviewed(self, phrase: str, seen: Ranking) -> Ranking | None:
        """A list with a rejected item stays a list: read whole, it would get that item's code again."""
        if self.corrections.of_phrase(phrase):
            whole = replace(seen, hits=self._corrected(phrase, seen.hits), phrase=phrase)
            return replace(whole, parts=(), is_history=True) if whole.best == REVIEWED else whole
        if any(self.corrections.rejects(part.text, part.term) for part in seen.parts):
            parts = tuple(replace(part, hits=self._corrected(part.text, part.hits)) for part in seen.parts)
            return replace(seen, hits=[hit for part in parts for hit in part.hits], parts=parts)
        return None

    def _splitter(self, top_k: int) -> Splitter:
        score = partial(self._scored, top_k=top_k)
        return Splitter(self.reader, score, self.scorer.certain, self.scorer.splits_at_commas)

    def _corrected(self, phrase: str, hits: list[Scored]) -> list[Scored]:
        return (
            self.corrections.terms(phrase, hits, self.reader.language_of(phrase))
            if self.corrections
            else hits
        )

    def _scored(self, phrases: Sequence[str], top_k: int) -> list[list[Scored]]:
        """A name comes before an id that is spelt like it."""
        scored = self.scorer(phrases, top_k)
        if self._verbatim.terms:
            pairs = zip(map(self.reader, phrases), scored, strict=True)
            scored = [linked(self._verbatim, phrase, hits) for phrase, hits in pairs]
        return [
            hits
            if hits and hits[0].similarity >= self.scorer.certain
            else self._typed_codes(phrase, hits, self.reader.language_of(phrase))
            for phrase, hits in zip(phrases, scored, strict=True)
        ]

    def _part(self, ranking: Ranking) -> Part:
        """A billable code asserts its condition, so what is denied, doubted or another person's gets none."""
        context = ranking.context.with_status(self.corrections.status_of(ranking.phrase, ranking.text))
        score = round(ranking.hits[0].score, 4) if ranking.hits else 0.0
        term = self.terminology[ranking.hits[0].term] if score and score >= self.thresholds.answer else None
        is_asserted = context.status == "present" and (context.subject == "patient" or ranking.is_history)
        term = term if term and (is_asserted or term.billable is None) else None
        return Part(
            text=ranking.text,
            id=term.id if term else None,
            term=term.term if term else None,
            score=score,
            billable=term.billable if term else None,
            roll_up=self.roll_up(term.id if term else None) if self.roll_up else None,
            reviewed=self.corrections.is_confirmed(ranking.phrase, ranking.term) or None,
            source_codes=(term and term.source_codes) or None,
            system=self.terminology.system_of(term) if term else None,
            **context.reported,
        )

    def _answer(self, ranking: Ranking, top_k: int) -> Link:
        """Among the candidates, each known part's best term comes first, in the order of the phrase."""
        known = [one for one in ranking.parts if one.hits and one.score >= self.thresholds.answer]
        scores: dict[int, float] = {}
        for hit in [*(hit for part in known or ranking.parts for hit in part.hits[:1]), *ranking.hits]:
            scores.setdefault(hit.term, round(hit.score, 4))
        terms = ((self.terminology[position], score) for position, score in list(scores.items())[:top_k])
        candidates = tuple(Alternative(term.id, term.term, score, term.billable) for term, score in terms)
        parts = tuple(map(self._part, ranking.parts))
        first = self._part((known or ranking.parts or [ranking])[0])
        fields = {name: value for name, value in vars(first).items() if name != "text"}
        return Link(
            candidates=candidates, parts=parts or None, review=self.thresholds.review(first.score), **fields
        )
