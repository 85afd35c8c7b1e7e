"""Lists an uploaded file's sheets and columns, and guesses which has the texts."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice
from pathlib import Path

from medmatch.errors import InputError
from medmatch.files import excel
from medmatch.files.columns import TEXT
from medmatch.files.records import Record
from medmatch.files.rows import Row
from medmatch.files.source import Source
from medmatch.files.table import ZIP_MAGIC, Table

ROWS_SAMPLED = 200  # enough to see past some empty or odd first rows
EXAMPLES, LONGEST_EXAMPLE = 3, 160  # cells and their characters, by which a user knows a column


def layout_of(path: Path, sheet: str | None) -> Record:
    """Unless a sheet is chosen, the first with a likely column is, and else the one with the most words."""
    source = Source(path)
    sheets = excel.sheets(source, None) if source.head.startswith(ZIP_MAGIC) else []
    if sheet is None and sheets:
        sheet = max(sheets, key=_likelihood).title
    names, rows = _sample(source, sheet)
    cells = {name: [str(cell) for row in rows if (cell := row.values.get(name))] for name in names}
    wordiest = max(names, key=lambda name: _letters(cells[name], len(rows) > 1), default=None)
    return {
        "sheets": [one.title for one in sheets],
        "sheet": sheet,
        "columns": [
            {"name": name, "examples": [cell[:LONGEST_EXAMPLE] for cell in cells[name][:EXAMPLES]]}
            for name in names
        ],
        "column": next((name for name in TEXT.matches(names) if cells[name]), wordiest),
    }


def _likelihood(sheet: excel.Sheet) -> tuple[bool, int]:
    is_named = any(TEXT.matches(cells) for _, cells in sheet.preview)
    return is_named, 0 if is_named else _letters([cell for _, cells in sheet.preview for cell in cells])


def _letters(cells: list[str], has_more_rows: bool = True) -> int:
    """Free text has many letters and seldom repeats. The longest cell is left out, as it may be a remark."""
    counts = sorted(sum(map(str.isalpha, cell)) for cell in set(cells))
    return sum(counts[:-1] if has_more_rows else counts)


def _sample(source: Source, sheet: str | None) -> tuple[list[str], list[Row]]:
    try:
        table = Table(source, [TEXT], sheet)
        rows = list(islice(table, ROWS_SAMPLED))
    except InputError:  # no column has a usual name, so the fullest row is taken for the header
        table = Table(source, [replace(TEXT, role="", aliases=(), required=False)], sheet)
        rows = list(islice(table, ROWS_SAMPLED))
    return list(table.header or dict.fromkeys(name for row in rows for name in row.values)), rows
