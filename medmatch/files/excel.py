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


def shown(cell: Any) -> str:
    """A code typed as a number keeps the zeros that its format displays: `0010`, `250.00`."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if digits := re.fullmatch(r"(0+)(?:\.(0+))?", cell.number_format or ""):
            text = f"{value:0{len(digits[0])}.{len(digits[2] or '')}f}"
            if float(text) == value:
                return text
        return str(int(value) if value == int(value) else value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return re.sub(r"\r\n?", "\n", unescape(str(value)))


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


@dataclass(frozen=True)
class Sheet:
    source: Source
    title: str
    unit = "row"

    @property
    def name(self) -> str:
        return f"{self.source.name}, sheet {self.title!r}"

    def rows(self) -> Iterator[Cells]:
        with workbook(self.source) as book:
            sheet = book[self.title]
            sheet.reset_dimensions()  # some programs record a wrong size, which would drop rows
            for number, cells in enumerate(sheet.iter_rows(), 1):
                texts = [shown(cell) for cell in cells]
                yield number, texts if any(texts) else []

    @cached_property
    def preview(self) -> list[Cells]:
        return list(islice(self.rows(), PREVIEW))


def sheets(source: Source, chosen: str | None) -> list[Sheet]:
    with workbook(source) as book:
        states = {sheet.title: sheet.sheet_state for sheet in book.worksheets}
    if chosen is None:
        return [Sheet(source, title) for title, state in states.items() if state == "visible"]
    found = [title for title in states if title.strip().casefold() == chosen.strip().casefold()]
    if not found:
        raise InputError(f"{source.name} has no sheet {chosen!r}. Sheets found: {list(states)}.")
    return [Sheet(source, found[0])]
