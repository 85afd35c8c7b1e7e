"""Writes records as a workbook, within Excel's limits."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.files.excel import FormattedCell
from medmatch.files.records import Emphasised, Listing, Record, Records, encodable, flattened, grid_of

# Excel's own limits. Its rows are counted below the header, and it keeps 15 digits of a number.
MOST_ROWS = 1_048_575
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
LARGEST_EXACT_NUMBER = 1e15
USUAL_WIDTH = 28  # characters, which show most names of terms
LINE_HEIGHT = 15  # points, Excel's default
MOST_LINES = 12  # of a wrapped row, so that several rows fit on a screen
SPARE_ROWS = 1000  # below the last, which also get the drop-downs, for what a reviewer adds


@dataclass(frozen=True)
class Look:
    """How a sheet shows its columns, which are given by name.

    Args:
        wrapped: Those whose text runs over several lines. Each has a width.
        to_fill_in: Those that are for the reader, each with the values of its drop-down, if it has one.
    """

    title: str = "results"
    widths: Mapping[str, int] = field(default_factory=dict)
    usual_width: int = USUAL_WIDTH
    wrapped: tuple[str, ...] = ()
    to_fill_in: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def lines_of(self, record: Record) -> int:
        """Return about how many lines the wrapped cells need. A Chinese character counts as three letters."""
        sizes = {name: len(encodable(record.get(name) or "").encode()) for name in self.wrapped}
        return min(MOST_LINES, 1 + max(size // self.widths[name] for name, size in sizes.items()))


PLAIN = Look()


def _is_too_long(text: str) -> bool:
    """Excel counts a character beyond the basic plane, such as an emoji, as two."""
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
    """A `Listing` that is too long for a cell goes on in further columns, such as `terms (2)`."""
    size = MOST_CHARACTERS // 2
    flat = {}
    for name, cell in flattened(record).items():
        if isinstance(cell, Listing) and _is_too_long(cell):
            for part, start in enumerate(range(0, len(cell), size), 1):
                flat[name if part == 1 else f"{name} ({part})"] = cell[start : start + size]
        else:
            flat[name] = cell
    return flat


def write_excel(path: Path, records: Records, header: Sequence[str], look: Look = PLAIN) -> None:
    import xlsxwriter

    with (
        tempfile.TemporaryDirectory(prefix="medmatch-") as scratch,  # XlsxWriter keeps the rows there
        path.open("wb") as file,
    ):
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch})
        sheet = book.add_worksheet(look.title)
        style = cache(lambda **settings: book.add_format({"valign": "top", **settings}))
        try:
            grid = grid_of(records, header, _flattened_to_fit)
            names = next(grid)
            _write_header(sheet, names, look, style)
            row = 0
            for row, cells in enumerate(grid, 1):
                record = dict(zip(names, cells, strict=True))
                check_fits(record, row, f"Row {row + 1}")
                if look.wrapped:  # LibreOffice would not make room by itself
                    sheet.set_row(row, LINE_HEIGHT * look.lines_of(record))
                for column, cell in enumerate(cells):
                    _write_cell(sheet, (row, column), cell, style)
            _add_controls(sheet, names, row, look)
            book.close()
        finally:
            sheet.row_data_fh.close()  # Windows cannot remove an open file


def _write_header(sheet: Any, names: Sequence[str], look: Look, style: Callable[..., Any]) -> None:
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(names):
        own = style(text_wrap=name in look.wrapped)
        if name in look.to_fill_in:  # as text, so that a typed code keeps its zeros
            own = style(num_format="@", bg_color="#FFF9DB", border=1, border_color="#D0D0D0")
        sheet.set_column(column, column, look.widths.get(name, look.usual_width), own)
        sheet.write_string(0, column, encodable(name), style(bold=True, bottom=1))


def _add_controls(sheet: Any, names: Sequence[str], rows: int, look: Look) -> None:
    if names:
        sheet.autofilter(0, 0, rows, len(names) - 1)
    for column, name in enumerate(names):
        if choices := look.to_fill_in.get(name):
            last = min(MOST_ROWS, rows + SPARE_ROWS)
            sheet.data_validation(1, column, last, column, {"validate": "list", "source": list(choices)})


def _write_cell(sheet: Any, place: tuple[int, int], cell: Any, style: Callable[..., Any]) -> None:
    """Text is always written as text, never as a formula or a link."""
    if isinstance(cell, FormattedCell):
        sheet.write(*place, cell.value, style(num_format=cell.number_format))
    elif isinstance(cell, Emphasised):
        before, stressed, after = map(encodable, cell.parts)
        if before or after:
            runs = filter(None, [before, style(bold=True), stressed, after])
            sheet.write_rich_string(*place, *runs, style(text_wrap=True))
        else:
            sheet.write_string(*place, stressed, style(bold=True, text_wrap=True))
    elif isinstance(cell, bool | float) or (isinstance(cell, int) and abs(cell) < LARGEST_EXACT_NUMBER):
        sheet.write(*place, cell)
    elif cell not in (None, ""):
        sheet.write_string(*place, encodable(str(cell)))
