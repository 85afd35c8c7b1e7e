"""`Detector`: runs a text through every stage, from reading it to grouping its mentions."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from medmatch.coding.mentions import MentionCoder
from medmatch.combining import Combinable
from medmatch.context.mentions import in_context
from medmatch.corrections import read_corrections
from medmatch.corrections.mentions import MentionCorrections
from medmatch.corrections.precedents import Precedents
from medmatch.details import DetailReader
from medmatch.details.values.ranges import Ranges
from medmatch.details.values.reader import ValueReader
from medmatch.detection.choosing import Scoring
from medmatch.detection.findings import Grouper
from medmatch.errors import InputError
from medmatch.garbage import collection_paused
from medmatch.lexicon.classifications import is_classification
from medmatch.lexicon.coverage import LanguageCheck
from medmatch.models.reopening import from_anywhere
from medmatch.proposing.allergens import AllergenFinder
from medmatch.proposing.proposal import Proposal
from medmatch.results import Finding, Thresholds
from medmatch.terminology import RollUp, stored, warn_if_ended
from medmatch.terminology.model import as_tuple
from medmatch.text.blocks import blocks, characters_in
from medmatch.text.document import Document
from medmatch.text.inputs import checked_texts, is_one_text
from medmatch.text.reader import Reader, rule_files
from modeling_tspmn.texts_tspmn import Text

CHARACTERS_PER_BLOCK = 10_000  # for which a caller holds the lock


class Detector(Combinable):
    """Finds the terms that texts and dialogues express.

    ```python
    detect = Detector()                          # HPO, with no training
    detect = Detector("ready")                   # and the ready TSPMN reads what is doubtful
    detect = Detector("runs/msl")                # a trained TSPMN and its own vocabulary
    detect = Detector(terms=["fever", "cough"])
    detect = Detector(terms=["hpo", "drugs.csv"])  # several terminologies
    detect("No fever, but I do cough")
    ```

    Args:
        model: `ready`, a TSPMN or a bundle; or an encoder or linker, to read what words leave unexplained.
        terms: `hpo`, `clinical`, `icd10cm`, a file, a list or `{slot: [...]}`. By default the model's,
            else HPO.
            A list of terminologies gives what each would give alone.
        threshold: The least score of a finding, in place of the model's own.
        min_precision: Mark for review the findings that are less sure than this precision needs.
        shortlist: How many proposed terms a TSPMN decides on; 0 has it read them all. By default
            32, for vocabularies of more than 500 terms.
        retriever: The sentence encoder or trained linker that helps to make the shortlist.
        abbreviations: Long forms by short form, which win over the built-in ones.
        context_rules: Files of further rules for denials, other people, time and headings.
        synonyms: Files of further names for the terms.
        under: Find only these terms and those below them.
        roll_up: Say for each finding which of these terms it is, or lies below.
        corrections: Sheets of findings that a reviewer has marked, or their rows as dictionaries.
        ranges: Files of a site's own ranges, by which a result is high or low.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        terms: Any = None,
        threshold: float | None = None,
        min_precision: float | None = None,
        shortlist: int | None = None,
        retriever: str | Path | None = None,
        device: str | None = None,
        abbreviations: Mapping[str, str] | None = None,
        context_rules: Sequence[str | Path] = (),
        synonyms: Sequence[str | Path] = (),
        under: Sequence[str] = (),
        roll_up: Sequence[str] = (),
        corrections: Any = (),
        ranges: Sequence[str | Path] = (),
    ) -> None:
        super().__init__()
        if shortlist is not None and shortlist < 0:
            raise InputError(f"Expected --shortlist of 0 or more, got {shortlist}.")
        rules, reviewed = rule_files(context_rules), read_corrections(corrections)
        site_ranges = Ranges(ranges)
        self.scoring = Scoring(model, terms, shortlist, retriever, device, synonyms=synonyms, under=under)
        self.terminology, aligner = self.scoring.terminology, self.scoring.default.aligner
        warn_if_ended(self.terminology)
        self.reader = Reader(rules, abbreviations, aligner.lexicon.short_forms, aligner.lexicon.medical_words)
        self._check_languages = LanguageCheck(aligner.lexicon)
        self.coder = MentionCoder(aligner, self._mentions_of) if is_classification(self.terminology) else None
        scorer = None if self.scoring.tspmn else self.scoring.scorer
        self.corrections = MentionCorrections(reviewed, Precedents(self.reader, self.scoring.default, scorer))
        self.thresholds = Thresholds.of(self.scoring.calibration, threshold, min_precision)
        ancestors = RollUp(self.terminology, roll_up) if roll_up else None
        self.allergens = AllergenFinder(self.terminology)
        self.details = DetailReader(self.terminology)
        self.values = ValueReader(aligner.lexicon, self.details.kinds, site_ranges)
        self.grouper = Grouper(self.terminology, self.scoring.calibration.threshold, ancestors)
        self._given = {
            "model": from_anywhere(model),
            "retriever": from_anywhere(retriever),
            "min_precision": min_precision,
            "shortlist": shortlist,
            "device": device,
            "abbreviations": dict(abbreviations or {}),
            "context_rules": rules,
            "ranges": site_ranges.files,
            "roll_up": as_tuple(roll_up),
        }

    @staticmethod
    def for_several() -> type[Detector]:
        from medmatch.detection.combined import CombinedDetector

        return CombinedDetector

    @property
    def arguments(self) -> dict[str, Any]:
        terms = stored.snapshot(self.terminology, self.scoring.source.digest)
        return self._given | {
            "terms": terms,
            "threshold": self.thresholds.answer,
            "corrections": self.corrections.rows,
        }

    def __call__(self, text: Any) -> Any:
        """Return a text's findings as dictionaries, best first; or a list of those for a list of texts."""
        single = is_one_text(text)
        results = [
            [finding.to_dict() for finding in found] for found in self.detect([text] if single else text)
        ]
        return results[0] if single else results

    def with_threshold(self, threshold: float) -> Detector:
        """Return a detector that shares this one's models and has another threshold."""
        other = copy.copy(self)
        other.thresholds = replace(self.thresholds, answer=threshold)
        return other

    def with_corrections(self, corrections: Any) -> Detector:
        """Return a detector that shares this one's models and obeys these corrections in place of its own."""
        other = copy.copy(self)
        other.corrections = MentionCorrections(read_corrections(corrections), self.corrections.precedents)
        return other

    def detect(self, texts: Sequence[Text]) -> list[list[Finding]]:
        results: list[list[Finding]] = []
        for block in blocks(checked_texts(texts), characters_in, CHARACTERS_PER_BLOCK):
            with self._lock, collection_paused():
                results += self._detect_block(block)
        return results

    def _detect_block(self, texts: Sequence[Text]) -> list[list[Finding]]:
        return self.findings_in(list(map(self.reader, texts)))

    def findings_in(self, documents: Sequence[Document]) -> list[list[Finding]]:
        """Return the findings of texts that `reader` has read."""
        with self._lock:
            self._check_languages(document.language for document in documents if document.sentences)
            least = self.corrections.least_score(self.thresholds.answer)
            proposals = self.scoring(documents, least, self.corrections.scorer)
            return list(map(self._findings, documents, proposals))

    def _findings(self, document: Document, proposals: list[Proposal]) -> list[Finding]:
        """Corrections follow coding, since a reviewer's verdict is on the code that they were shown."""
        proposals = self.allergens(document, proposals)
        proposals, results = self.values(document, proposals, self.thresholds.answer)
        if self.coder:
            proposals = self.coder(document, proposals)
        if self.corrections:
            proposals = self.corrections(document, proposals, self.thresholds.answer)
        mentions = self.details(document, in_context(document, proposals), results)
        return self.grouper(document, mentions, self.thresholds)

    def _mentions_of(self, phrase: str) -> tuple[Document, list[Proposal]]:
        document = self.reader(phrase)
        return document, self.scoring.default(
            [document], self.scoring.default.verifier.calibrations["detection"].threshold
        )[0]
