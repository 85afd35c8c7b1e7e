"""Reads pasted tables, in which a cell means what the cell above or below it says."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from medmatch.context.forms import STATUSES
from medmatch.context.model import Verdict
from medmatch.languages.rules import Rules
from medmatch.languages.tokens import tokenize

LONGEST_TABLE = 60  # rows under one header, so that time stays linear
LONGEST_ROW = 300  # characters. A longer line is a paragraph
# A line that is no rule, and not blank.
ROW = re.compile(r"(?<![^\r\n])(?!(?:[ |:+-]{4,}|[^\S\n]+)\r?$)[^\r\n]+", re.MULTILINE)
BORDER = re.compile(r"[|\t]|  ")
# Bars, tabs or runs of spaces part the cells. Commas do if nothing else does.
CELLS = {"|": r"(?<![^|])[^|]*", "\t": r"(?<![^\t])[^\t]*", "  ": r"\S+(?: \S+)*", "": r"[^,]+"}
LONGEST_VALUE = 20  # characters, as in "not applicable"


class Cell(NamedTuple):
    """`start` and `end` count from the start of the line. `kind` is a key of `[forms]` or `[cells]`."""

    start: int
    end: int
    text: str
    kind: str | None


class Tables:
    """The lines of a text, each read as a row when a mention needs it."""

    def __init__(self, content: str, rules: Rules) -> None:
        self.rows, self.rules = list(ROW.finditer(content)), rules
        self.is_one_plain_line = len(self.rows) == 1 and not BORDER.search(content)

    def status_at(self, offset: int) -> Verdict | None:
        """Return the status that the rest of its table gives to the words at this offset."""
        if self.is_one_plain_line:
            return None
        number = bisect_right(self.rows, offset, key=re.Match.start) - 1
        separator, row = self._row(number)
        below = self._row(number + 1)[1] if row else []
        place = sum(cell.end <= offset - self.rows[number].start() for cell in row)
        has_values = sum(cell.kind in STATUSES for cell in below) >= min(2, len(row))
        if has_values and len(below) == len(row) > place and below[place].kind:
            return _verdict(below[place])
        values = [(index, cell) for index, cell in enumerate(row) if index > place and cell.kind]
        if not separator or len(values) != 1:
            return None
        [(index, value)], top = values, number
        while top > number - LONGEST_TABLE and self._row(top - 1)[0] == separator:
            top -= 1
        header = self._row(top)[1]
        if separator == "  ":  # Its empty cells are only spaces, so the nearest heading is the cell's.
            index = min(
                range(len(header)),
                default=0,
                key=lambda one: max(header[one].start - value.start, value.start - header[one].end),
            )
        heading = header[index] if top < number and index < len(header) else value
        if heading.kind == "unrelated":
            return Verdict("present", "")
        if value.kind in ("cross", "ticked") and heading.kind in ("yes", "no", "unsure"):
            return _verdict(heading)
        return _verdict(value) if value.text in "+-" and separator != "  " else None

    def _row(self, number: int) -> tuple[str, list[Cell]]:
        is_row = (
            0 <= number < len(self.rows)
            and self.rows[number].end() - self.rows[number].start() <= LONGEST_ROW
        )
        return _cells(self.rows[number][0], self.rules) if is_row else ("", [])


@lru_cache(4 * LONGEST_TABLE)
def _cells(line: str, rules: Rules) -> tuple[str, list[Cell]]:
    """Return what parts a line's cells, and the cells."""
    separator, cells = next(one for one in CELLS if one in line), []
    for cell in re.finditer(CELLS[separator], line) if separator or line[-1] not in ".?。？" else ():
        text = cell[0].strip()
        words = rules.words_of(tokenize(text)) if len(text) <= LONGEST_VALUE else []
        cells.append(Cell(*cell.span(), text, rules.cells.get(tuple(words))))
    return separator, cells


def _verdict(cell: Cell) -> Verdict | None:
    return Verdict(STATUSES[cell.kind], cell.text) if cell.kind in STATUSES else None
