"""The sheets of a workbook, as numbered rows of the text that their cells show."""

from __future__ import annotations

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from medmatch.errors import InputError
from medmatch.files.delimited import PREVIEW, Cells
from medmatch.files.source import Source

UNCOMPUTED = "="


class Shown(str):
    """The text of a number, date or boolean. It keeps the cell's value and format, for writing it back."""

    value: Any
    number_format: str

    @classmethod
    def of(cls, value: Any, number_format: str) -> Shown:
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
def workbook(source: Source) -> Iterator[Any]:
    import openpyxl

    try:
        with source.binary() as file:
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            yield book
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise InputError(
            f"{source.name} is not a readable .xlsx workbook ({error}). Save it again as .xlsx or CSV."
        ) from error


def _stored_rows(book: Any, title: str) -> Iterator[tuple[int, list[Any]]]:
    """Yield each stored row's number and its cells that have a value, or a formula that lacks one.

    This uses openpyxl's parser directly. Its `iter_rows` pads each row up to the last formatted
    cell, which may be the 16,384th, and cannot tell an uncomputed formula from an empty cell.
    """
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    # XlsxWriter, and so pandas, stores 0 for each formula and asks Excel to compute them on opening.
    zero_is_a_placeholder = any(
        name.endswith("workbook.xml") and b'fullCalcOnLoad="1"' in book._archive.read(name)
        for name in book._archive.namelist()
    )

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> dict[str, Any]:
            cell = super().parse_cell(element)
            if cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:  # "str" may be ""
                is_placeholder = zero_is_a_placeholder and cell["data_type"] == "n" and cell["value"] == 0
                if cell["value"] is None or is_placeholder:
                    cell |= {"value": UNCOMPUTED, "data_type": "f"}
            return cell

    sheet = book[title]
    with sheet._get_source() as xml:
        formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        parser = Parser(xml, sheet._shared_strings, data_only=True, epoch=book.epoch, **formats)
        for number, cells in parser.parse():
            yield number, [ReadOnlyCell(sheet, **cell) for cell in cells if cell["value"] not in (None, "")]


def _texts(cells: list[Any]) -> list[str]:
    from openpyxl.utils.escape import unescape

    texts = [""] * max((cell.column for cell in cells), default=0)
    for cell in cells:
        if isinstance(cell.value, str):
            texts[cell.column - 1] = re.sub(r"\r\n?", "\n", unescape(cell.value))
        else:
            texts[cell.column - 1] = Shown.of(cell.value, cell.number_format or "General")
    return texts


@dataclass(frozen=True)
class Sheet:
    source: Source
    title: str
    unit = "row"

    @property
    def name(self) -> str:
        return f"{self.source.name}, sheet {self.title!r}"

    def _read(self, strict: bool) -> Iterator[Cells]:
        """Yield the rows that have content, and one empty row for each gap above them."""
        previous = 0
        with workbook(self.source) as book:
            for number, cells in _stored_rows(book, self.title):
                uncomputed = [cell.coordinate for cell in cells if cell.data_type == "f"]
                if strict and uncomputed:
                    raise InputError(
                        f"{self.name}, cell {uncomputed[0]}: a formula whose value was never computed. "
                        "Open the workbook in Excel or LibreOffice, recalculate, and save it."
                    )
                if cells:
                    if number > previous + 1:
                        yield number - 1, []
                    yield number, _texts(cells)
                    previous = number

    def rows(self) -> Iterator[Cells]:
        return self._read(strict=True)

    @cached_property
    def preview(self) -> list[Cells]:
        return list(islice(self._read(strict=False), PREVIEW))


def sheets(source: Source, chosen: str | None) -> list[Sheet]:
    """Return the chosen sheet, or else the visible ones."""
    with workbook(source) as book:
        states = {sheet.title: sheet.sheet_state for sheet in book.worksheets}
    if chosen is None:
        return [Sheet(source, title) for title, state in states.items() if state == "visible"]
    found = [title for title in states if title.strip().casefold() == chosen.strip().casefold()]
    if not found:
        raise InputError(f"{source.name} has no sheet {chosen!r}. Sheets found: {list(states)}.")
    return [Sheet(source, found[0])]
