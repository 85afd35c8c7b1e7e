"""The terminology, models and corrections that the page works with. They outlast a reload."""

from __future__ import annotations

import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from medmatch.corrections import Correction, Corrections
from medmatch.corrections.sheet import FIELDS
from medmatch.corrections.wordings import words_of
from medmatch.detection.detector import Detector
from medmatch.files.writing import write_records
from medmatch.jobs.shapes.findings import Findings
from medmatch.jobs.toolbox import Toolbox
from medmatch.linking.linker import Linker
from medmatch.matcher import Matcher
from medmatch.terminology import Terminology

logger = logging.getLogger(__name__)

BUILT_IN = {"HPO": "hpo", "Clinical": "clinical", "ICD-10-CM": "icd10cm"}


class Workbench:
    """
    Args:
        folder: A private one, for uploads and coded files.

    Attributes:
        name: What the page calls the terminology that is in use. Each has corrections of its own.
        choices: The terminologies that it can go back to, by those names.
    """

    def __init__(self, toolbox: Toolbox, folder: Path) -> None:
        self.toolbox = toolbox
        self.folder = folder
        self.detector: Detector = toolbox.new_detector()
        self.name = _name_of(toolbox)
        self.choices: dict[str, Any] = BUILT_IN | {self.name: toolbox.terms}
        self._linker: Linker | None = None
        self._corrections: dict[str, list[Correction]] = defaultdict(list)
        self._corrections[self.name] = list(toolbox.reading.get("corrections", ()))

    def use(self, name: str, terms: Any) -> None:
        """Change the terminology. If that fails, nothing changes."""
        toolbox = replace(
            self.toolbox, terms=terms, reading={**self.toolbox.reading, "corrections": (), "roll_up": ()}
        )
        detector = toolbox.new_detector()
        rows = [row for row in self._corrections[name] if _is_about(row, detector.terminology)]
        if dropped := len(self._corrections[name]) - len(rows):
            logger.warning("Corrections are dropped, as their terms are no longer in the list: %d.", dropped)
        self.detector = detector.with_corrections(rows)
        self.toolbox = toolbox
        self.name = name
        self.choices[name] = terms
        self._corrections[name] = rows
        self._linker = None

    @property
    def linker(self) -> Linker:
        if self._linker is None:
            reading = {**self.toolbox.reading, "corrections": ()}
            self._linker = replace(self.toolbox, reading=reading).new_linker(self.detector)
        known = self._linker.terminology  # a trained linker may have another
        rows = [row for row in self.corrections if _is_about(row, known)]
        return self._linker.with_corrections(rows)

    @cached_property
    def matcher(self) -> Matcher:
        return self.toolbox.new_matcher()

    @property
    def corrections(self) -> list[Correction]:
        return self._corrections[self.name]

    def set_corrections(self, rows: Iterable[Correction]) -> None:
        """If they conflict, or name a term that is in neither terminology, nothing changes."""
        rows = list(dict.fromkeys(rows))
        linked = self._linker.terminology if self._linker else self.detector.terminology
        for_linker = [
            row for row in rows if _is_about(row, linked) and not _is_about(row, self.detector.terminology)
        ]
        Corrections(for_linker, linked)
        self.detector = self.detector.with_corrections([row for row in rows if row not in for_linker])
        self._corrections[self.name] = rows

    def correct(self, new: Correction) -> None:
        """Add a correction, which replaces whatever was said of the same words and term in its sentence."""
        terms = {new.id, new.correct_id} - {""}
        kept = []
        for row in self.corrections:
            is_same_place = (words_of(row.evidence), row.sentence) == (words_of(new.evidence), new.sentence)
            if not is_same_place or terms.isdisjoint((row.id, row.correct_id)):
                kept.append(row)
                continue
            if new.correct_id or new.verdict == "right":
                new = replace(new, correct_status=new.correct_status or row.correct_status)
            if row.id and row.id not in terms:  # its first term is still wrong
                kept.append(replace(row, verdict="wrong", correct_id="", correct_status=""))
        self.set_corrections([*kept, new])

    def new_file(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder), name)

    def corrections_sheet(self) -> Path:
        path = self.new_file("corrections.xlsx")
        records = [{name: getattr(row, name) for name in FIELDS} for row in self.corrections]
        write_records(path, lambda: records, FIELDS, look=Findings.look)
        return path


def _is_about(row: Correction, terminology: Terminology) -> bool:
    return all(label in terminology for label in (row.id, row.correct_id) if label)


def _name_of(toolbox: Toolbox) -> str:
    if toolbox.terms is None:
        return "The model's own" if toolbox.model else "HPO"
    names = {given: name for name, given in BUILT_IN.items()}
    return names.get(toolbox.terms.name.lower(), Path(toolbox.terms.name).name)
