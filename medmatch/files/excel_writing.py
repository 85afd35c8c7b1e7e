"""Writes records as a workbook, within Excel's limits."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.files.excel import Shown
from medmatch.files.records import Listing, Record, Records, encodable, flattened, grid_of

MOST_ROWS = 1_048_575  # below the header
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
LARGEST_EXACT_NUMBER = 1e15


def _is_too_long(text: str) -> bool:
    """Excel counts a character beyond the basic plane, such as an emoji, as two."""
    if len(text) <= MOST_CHARACTERS // 2:
        return False
    return len(text.encode("utf-16-le", "surrogatepass")) // 2 > MOST_CHARACTERS


def check_fits(record: Record, number: int, where: str) -> None:
    """Refuse a record that Excel cannot hold as its row `number`, counted from 1 below the header."""
    if number > MOST_ROWS:
        limit = f"{MOST_ROWS:,} rows below a header"
    elif len(record) > MOST_COLUMNS:
        limit = f"{MOST_COLUMNS:,} columns"
    elif any(isinstance(cell, str) and _is_too_long(cell) for cell in record.values()):
        limit = f"{MOST_CHARACTERS:,} characters in a cell"
    else:
        return
    raise InputError(f"{where} does not fit in Excel, which holds {limit}. Write .csv or .parquet.")


def _flattened_to_fit(record: Record) -> Record:
    """A list's JSON that is too long for a cell goes on in further columns, such as `terms (2)`."""
    size = MOST_CHARACTERS // 2
    flat = {}
    for name, cell in flattened(record).items():
        if isinstance(cell, Listing) and _is_too_long(cell):
            for part, start in enumerate(range(0, len(cell), size), 1):
                flat[name if part == 1 else f"{name} ({part})"] = cell[start : start + size]
        else:
            flat[name] = cell
    return flat


def write_excel(path: Path, records: Records, header: Sequence[str]) -> None:
    import xlsxwriter

    with (
        tempfile.TemporaryDirectory(prefix="medmatch-") as scratch,  # XlsxWriter keeps the rows there
        path.open("wb") as file,
    ):
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch})
        sheet = book.add_worksheet("results")
        style_of = cache(lambda number_format: book.add_format({"num_format": number_format}))
        try:
            grid = grid_of(records, header, _flattened_to_fit)
            names = next(grid)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(names), 28)
            bold = book.add_format({"bold": True})
            for column, name in enumerate(names):
                sheet.write_string(0, column, encodable(name), bold)
            for row, cells in enumerate(grid, 1):
                check_fits(dict(zip(names, cells, strict=True)), row, f"Row {row + 1}")
                for column, cell in enumerate(cells):
                    _write_cell(sheet, (row, column), cell, style_of)
            book.close()
        finally:
            sheet.row_data_fh.close()  # Windows cannot remove an open file


def _write_cell(sheet: Any, place: tuple[int, int], cell: Any, style_of: Callable[[str], Any]) -> None:
    """Text is always written as text, never as a formula or a link."""
    if isinstance(cell, Shown):
        sheet.write(*place, cell.value, style_of(cell.number_format))
    elif isinstance(cell, bool | float) or (isinstance(cell, int) and abs(cell) < LARGEST_EXACT_NUMBER):
        sheet.write(*place, cell)
    elif cell not in (None, ""):
        sheet.write_string(*place, encodable(str(cell)))
