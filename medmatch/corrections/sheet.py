"""Reads a `findings` sheet that has come back from a reviewer."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from medmatch.corrections.wordings import lies_within, runs_of, words_of
from medmatch.errors import InputError
from medmatch.files.cells import NO, YES, as_string, quoted
from medmatch.files.columns import Column
from medmatch.files.source import Source
from medmatch.files.table import Table
from medmatch.results import STATUSES
from medmatch.terminology import Terminology
from medmatch.terminology.model import as_tuple

logger = logging.getLogger(__name__)

MOST_ROWS_NAMED = 6
REVIEWERS = ("verdict", "correct_id", "correct_status")
READ = ("evidence", "id", *REVIEWERS, "sentence", "terminology", "evidence_number")
COLUMNS = [Column(name, required=name == "evidence", own_flag="a findings sheet") for name in READ]
VERDICTS = dict.fromkeys({"right", "correct", *YES}, "right")
VERDICTS |= dict.fromkeys({"wrong", "incorrect", *NO}, "wrong")


@dataclass(frozen=True)
class Correction:
    """One reviewed row. Ids may be given as names.

    Args:
        evidence: The words that the row is about.
        id: The term that medmatch gave them, if any.
        verdict: `right`, `wrong` or empty.
        sentence: Where the words stood, if that is known.
        terminology: Among several, the name of the one that gave `id`.
        is_moved: Whether its words were given to a term of another terminology.
        evidence_number: If the sentence has the words several times, which of them, from 1. By default, all.
    """

    evidence: str
    id: str = ""
    verdict: str = ""
    correct_id: str = ""
    correct_status: str = ""
    sentence: str = ""
    where: str = field(default="a correction", compare=False)
    terminology: str = ""
    is_moved: bool = False
    evidence_number: int | None = None

    @classmethod
    def of(cls, cells: Mapping[str, Any], where: str) -> Correction:
        given: dict[str, Any] = {name: as_string(cells.get(name), where, name).strip() for name in READ}
        verdict, status = given["verdict"], given["correct_status"]
        if verdict and verdict.casefold() not in VERDICTS:
            raise InputError(f"{where}: expected the verdict right, wrong or none, got {quoted(verdict)}.")
        if status and status.casefold() not in STATUSES:
            raise InputError(
                f"{where}: expected the status present, absent or uncertain, got {quoted(status)}."
            )
        given["evidence_number"] = _evidence_number(given, where)
        given |= {"verdict": VERDICTS.get(verdict.casefold(), ""), "correct_status": status.casefold()}
        return cls(**given, where=where)

    @property
    def is_reviewed(self) -> bool:
        return bool(self.verdict or self.correct_id or self.correct_status)

    @property
    def own_sentence(self) -> str:
        """The sentence, unless there is none, or a reviewer has written other evidence into the row."""
        return self.sentence if lies_within(words_of(self.evidence), words_of(self.sentence)) else ""

    def is_about_number(self, number: int | None) -> bool:
        """Return whether the row speaks for this one of the same words in its sentence."""
        return None in (number, self.evidence_number) or number == self.evidence_number

    @property
    def rejection(self) -> Correction:
        """The row as one that says only that its `id` is wrong."""
        return replace(self, verdict="wrong", correct_id="", correct_status="")

    def terms(self, terminology: Terminology) -> tuple[int | None, int | None]:
        """Return the positions of the term that the words do mean, and of the one that they do not."""
        given, correct = (self._position(label, terminology) for label in (self.id, self.correct_id))
        if correct is None:
            is_wrong = self.verdict == "wrong" and not self.correct_status  # else only its status is
            return (None, given) if is_wrong else (given, None)
        if self.verdict == "right" and given not in (None, correct):
            raise InputError(
                f"{self.where}: the verdict is right, but correct_id differs from id. Clear one."
            )
        return correct, None if given == correct else given

    def _position(self, label: str, terminology: Terminology) -> int | None:
        position = terminology.find(label) if label else None
        if label and position is None:
            raise InputError(
                f"{self.where}: the term ({quoted(label)}) is not in the terminology. "
                "Correct it, or choose the terminology that the sheet was made with."
            )
        return position


def _evidence_number(cells: Mapping[str, str], where: str) -> int | None:
    """A number is passed over if a reviewer has written other evidence beside it, which stands less often."""
    if not (cell := cells["evidence_number"]):
        return None
    if not re.fullmatch(r"[1-9]\d{0,3}(\.0)?", cell):  # pandas writes 2 as 2.0 in a column with gaps
        raise InputError(f"{where}: expected the evidence_number 1, 2 and so on, got {quoted(cell)}.")
    number = int(float(cell))
    return number if number <= len(runs_of(words_of(cells["evidence"]), cells["sentence"])) else None


def read_corrections(given: Any) -> list[Correction]:
    """Return the reviewed rows of one sheet or several. A row may also be given as a dictionary."""
    reviewed: list[Correction] = []
    for number, item in enumerate([given] if isinstance(given, Mapping) else as_tuple(given)):
        if isinstance(item, str | Path):
            reviewed += _usable(_sheet(item), str(item))
        elif isinstance(item, Mapping):
            reviewed += _usable([Correction.of(item, f"corrections[{number}]")], None)
        elif isinstance(item, Correction):
            reviewed += _usable([item], None)
        else:
            raise InputError(f"corrections[{number}]: expected a file or a row, got {type(item).__name__}.")
    return reviewed


def places_of(rows: Iterable[Correction]) -> str:
    """Name some rows in a message, by where they stand and never by their words."""
    places = [row.where for row in rows]
    others = len(places) - MOST_ROWS_NAMED
    return " and ".join(places[:MOST_ROWS_NAMED] + [f"{others} more"] * (others > 0))


def is_sheet(path: str | Path) -> bool:
    """Return whether a file is a sheet of findings. Standard input, which can be read only once, is none."""
    try:
        rows = Table(Source(path), COLUMNS) if Path(path).expanduser().is_file() else ()
        return any({"evidence", "verdict"} <= set(row.names) for row in islice(rows, 1))
    except InputError:
        return False


def holds_verdicts(path: Path) -> bool:
    """Return whether a reviewer has written anything in a sheet of findings, whether or not it is valid.

    A workbook that cannot be opened, such as one with a password, was last saved by someone else: it may.
    """
    if not (path.is_file() and path.stat().st_size):
        return False
    try:
        table = Table(Source(path), [Column(name, required=False) for name in REVIEWERS])
        rows = takewhile(lambda row: "verdict" in row.names, table)
        return any(row.get(name) not in (None, "") for row in rows for name in REVIEWERS)
    except InputError:
        return path.suffix.lower() == ".xlsx" or b"verdict" in Source(path).head


def _sheet(path: str | Path) -> Iterator[Correction]:
    for row in Table(Source(path), COLUMNS):
        if row.names.keys().isdisjoint(REVIEWERS):
            raise InputError(f"{row.where}: no column 'verdict'. Review a sheet of findings, and pass that.")
        yield Correction.of({name: row.get(name) for name in READ}, row.where)


def _usable(rows: Iterable[Correction], sheet: str | None) -> list[Correction]:
    """A row with no term that is marked right says that finding nothing was right, and changes nothing."""
    usable = []
    reviewed = [row for row in rows if row.is_reviewed]
    for row in reviewed:
        if not (row.id or row.correct_id):
            if row.verdict != "right":
                logger.warning("%s names no term, so it is passed over. Fill in correct_id.", row.where)
        elif not any(map(str.isalnum, "".join(words_of(row.evidence)))):
            raise InputError(f"{row.where}: the evidence has no words. Fill in those that mean the term.")
        else:
            usable.append(row)
    if sheet and not reviewed:
        logger.warning("%s has no verdict and no correction, so it changes nothing.", sheet)
    return usable
