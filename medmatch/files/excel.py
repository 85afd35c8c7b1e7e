"""The sheets of a workbook, as numbered rows of the text that their cells show."""

from __future__ import annotations

import datetime
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from medmatch.errors import InputError, require
from medmatch.files.columns import Column
from medmatch.files.grids import Grid
from medmatch.files.header import Cells, find_header
from medmatch.files.source import Source

logger = logging.getLogger(__name__)


class FormattedCell(str):
    """The text of a number, date or boolean. It keeps the cell's value and format, for writing it back."""

    value: Any
    number_format: str

    @classmethod
    def of(cls, value: Any, number_format: str) -> FormattedCell:
        shown = cls(_text_of(value, number_format))
        shown.value = value
        shown.number_format = number_format
        return shown


def _text_of(value: Any, number_format: str) -> str:
    """A code typed as a number keeps the zeros that its format displays: `0010`, `250.00`."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if digits := re.fullmatch(r"(0+)(?:\.(0+))?", number_format):
            text = f"{value:0{len(digits[0])}.{len(digits[2] or '')}f}"
            if float(text) == value:
                return text
        return str(int(value) if float(value).is_integer() else value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


@contextmanager
def _workbook(source: Source, formulas: bool = False) -> Iterator[Any]:
    """openpyxl gives either a workbook's formulas or their saved values."""
    require("excel", "openpyxl", to="read a workbook")
    import openpyxl

    try:
        with source.binary() as file:
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
                book = openpyxl.load_workbook(file, read_only=True, data_only=not formulas)
            yield book
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise InputError(
            f"{source.name} is not a readable .xlsx workbook ({error}). Save it again as .xlsx or CSV."
        ) from error


def _texts(cells: list[Any]) -> list[str]:
    from openpyxl.utils.escape import unescape

    cells = [cell for cell in cells if cell.value not in (None, "")]
    texts = [""] * max((cell.column for cell in cells), default=0)
    for cell in cells:
        if isinstance(cell.value, str):
            texts[cell.column - 1] = re.sub(r"\r\n?", "\n", unescape(cell.value))
        else:
            texts[cell.column - 1] = FormattedCell.of(cell.value, cell.number_format or "General")
    return texts


class Sheet(Grid):
    unit = "row"

    def __init__(self, source: Source, title: str) -> None:
        self.source = source
        self.title = title
        self.name = f"{source.name}, sheet {title!r}"

    def rows(self, strict: bool = True) -> Iterator[Cells]:
        saved = self._stored_rows(formulas=False)  # is parsed only as far as the last formula
        for number, cells in self._stored_rows(formulas=True):
            if formulas := {cell.column for cell in cells if cell.data_type == "f"}:
                cells = next(values for place, values in saved if place == number)
                for cell in cells:
                    if strict and cell.column in formulas:
                        self._check_computed(cell)
            yield number, _texts(cells)

    def _stored_rows(self, formulas: bool) -> Iterator[tuple[int, list[Any]]]:
        from openpyxl.cell.read_only import EMPTY_CELL

        with _workbook(self.source, formulas) as book:
            sheet = book[self.title]
            sheet.reset_dimensions()  # some programs store wrong ones, which would cut the sheet short
            for number, cells in enumerate(sheet.iter_rows(), 1):
                yield number, [cell for cell in cells if cell is not EMPTY_CELL]

    def _check_computed(self, cell: Any) -> None:
        is_missing = cell.value is None and cell.data_type != "str"  # which is a result of ""
        if is_missing or (cell.data_type == "n" and cell.value == 0 and self._zero_is_a_placeholder):
            raise InputError(
                f"{self.name}, cell {cell.coordinate}: a formula whose value was never computed. "
                "Open the workbook in Excel or LibreOffice, recalculate, and save it."
            )

    @cached_property
    def _zero_is_a_placeholder(self) -> bool:
        """XlsxWriter, and so pandas, stores 0 for each formula and asks Excel to compute them on opening.

        openpyxl's `calculation.fullCalcOnLoad` is also true for a workbook that does not ask so.
        """
        with self.source.binary() as file, zipfile.ZipFile(file) as archive:
            parts = [name for name in archive.namelist() if name.endswith("workbook.xml")]
            return any(b'fullCalcOnLoad="1"' in archive.read(part) for part in parts)


def sheets(source: Source, chosen: str | None) -> list[Sheet]:
    """Return the chosen sheet, or else the visible ones."""
    with _workbook(source) as book:
        states = {sheet.title: sheet.sheet_state for sheet in book.worksheets}
    if chosen is None:
        return [Sheet(source, title) for title, state in states.items() if state == "visible"]
    found = [title for title in states if title.strip().casefold() == chosen.strip().casefold()]
    if not found:
        raise InputError(f"{source.name} has no sheet {chosen!r}. Sheets found: {list(states)}.")
    return [Sheet(source, found[0])]


def one_sheet(source: Source, chosen: str | None, columns: Sequence[Column]) -> Sheet:
    """Return the only sheet that has the columns, or else the only one with content."""
    visible = sheets(source, chosen)
    used = [sheet for sheet in visible if sheet.preview]
    fitting = [sheet for sheet in used if find_header(sheet.preview, columns)] or used or visible[:1]
    flag = f"{source.flag_prefix}sheet"
    if len(fitting) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in fitting)
        raise InputError(f"{source.name} has several sheets: {titles}. Choose with {flag}.")
    if len(used) > 1:
        logger.info("%s: only this sheet has the columns. Choose another with %s.", fitting[0].name, flag)
    return fitting[0]
