"""Detection as stages over a document: segment, find, verify, resolve overlaps, qualify, group by term."""

from __future__ import annotations

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from medmatch.context import Qualifier
from medmatch.corrections import Correction, Corrections, read_corrections
from medmatch.detection.finders.billable import BillableFinder
from medmatch.detection.finders.choosing import Request, choose_finder
from medmatch.detection.finders.corrected import CorrectedFinder
from medmatch.detection.finders.histories import HistoryFinder
from medmatch.detection.findings import Grouper
from medmatch.detection.language_check import LanguageCheck
from medmatch.detection.mentions import Finder
from medmatch.errors import InputError
from medmatch.garbage import collection_paused
from medmatch.models.reopening import Reopenable, from_anywhere
from medmatch.results import Finding, Thresholds
from medmatch.terminology import RollUp, stored, warn_if_ended
from medmatch.terminology.model import as_tuple
from medmatch.text.blocks import blocks, characters_in
from medmatch.text.document import Document
from medmatch.text.inputs import checked_texts, is_one_text
from modeling_tspmn.texts_tspmn import Text

logger = logging.getLogger(__name__)

CHARACTERS_PER_BLOCK = 10_000


class Detector(Reopenable):
    """Finds the terms that texts and dialogues express.

    ```python
    detect = Detector()                          # HPO, with no training
    detect = Detector("runs/msl")                # a trained TSPMN and its own vocabulary
    detect = Detector(terms=["fever", "cough"])
    detect("No fever, but I do cough")
    ```

    Args:
        model: A TSPMN or a bundle; or a sentence encoder or linker, to read what words leave unexplained.
        terms: `hpo`, `icd10cm`, a file, a list or `{slot: [...]}`. By default the model's, else HPO.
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
    ) -> None:
        super().__init__()
        if shortlist is not None and shortlist < 0:
            raise InputError(f"Expected --shortlist of 0 or more, got {shortlist}.")
        qualifier = Qualifier(context_rules)
        reviewed = read_corrections(corrections)
        choice = choose_finder(
            Request(model, terms, shortlist, retriever, device, abbreviations, synonyms, under)
        )
        self.terminology = choice.terminology
        warn_if_ended(self.terminology)
        usual = choice.calibration.threshold
        if isinstance(choice.finder, BillableFinder):
            choice = replace(choice, finder=HistoryFinder(choice.finder, self.terminology, qualifier, usual))
        self._choice = choice
        self._reviewed = reviewed
        self.finder = self._corrected(reviewed)
        self.thresholds = Thresholds.of(choice.calibration, threshold, min_precision)
        ancestors = RollUp(self.terminology, roll_up) if roll_up else None
        self.grouper = Grouper(self.terminology, qualifier, usual, ancestors)
        self._languages = LanguageCheck(choice.lexicon)
        self._given = {
            "model": from_anywhere(model),
            "retriever": from_anywhere(retriever),
            "min_precision": min_precision,
            "shortlist": shortlist,
            "device": device,
            "abbreviations": dict(abbreviations or {}),
            "context_rules": qualifier.files,
            "roll_up": as_tuple(roll_up),
        }

    @property
    def arguments(self) -> dict[str, Any]:
        terms = stored.snapshot(self.terminology, self._choice.digest)
        return self._given | {
            "terms": terms,
            "threshold": self.thresholds.answer,
            "corrections": self._reviewed,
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
        other._reviewed = read_corrections(corrections)
        other.finder = self._corrected(other._reviewed)
        return other

    def _corrected(self, rows: Sequence[Correction]) -> Finder:
        finder = self._choice.finder
        return CorrectedFinder(finder, Corrections(rows, self.terminology)) if rows else finder

    def detect(self, texts: Sequence[Text]) -> list[list[Finding]]:
        results = []
        for block in blocks(checked_texts(texts), characters_in, CHARACTERS_PER_BLOCK):
            with self._lock, collection_paused():
                results += self._findings(list(map(Document.of, block)))
        return results

    def _findings(self, documents: Sequence[Document]) -> list[list[Finding]]:
        for warning in self._languages.warnings(documents):
            logger.warning(warning)
        found = zip(documents, self.finder(documents, self.thresholds.answer), strict=True)
        return [self.grouper(document, proposals, self.thresholds) for document, proposals in found]
