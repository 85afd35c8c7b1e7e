"""The one reader: any file of records, as rows with the columns that a command asks for."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from medmatch.errors import InputError
from medmatch.files import delimited, excel, structured
from medmatch.files.columns import Column, has_all, key, resolve
from medmatch.files.source import Source

logger = logging.getLogger(__name__)

Grid = delimited.Delimited | excel.Sheet
# Given a grid's first rows, names for its columns if it can do without a header.
Headerless = Callable[[list[list[str]]], list[str] | None]
JSON_LINES, DELIMITED = (".jsonl", ".ndjson"), (".csv", ".tsv", ".tab", ".psv")


@dataclass(frozen=True)
class Row:
    """`values` has the user's columns by their own names, and `names` says which has each role."""

    where: str
    values: dict[str, Any]
    names: Mapping[str, str]

    def get(self, role: str) -> Any:
        return self.values[self.names[role]] if role in self.names else None


class Table:
    """Reads CSV, TSV, Excel, JSON, JSON Lines, Parquet or plain text, afresh at each iteration.

    Title rows above the header and empty rows are passed over. Cells are never converted.

    Args:
        columns: The roles to find. A line of plain text fills the first.
        headerless: Names the columns of a grid that has no header.
    """

    def __init__(
        self,
        source: Source,
        columns: Sequence[Column],
        sheet: str | None = None,
        headerless: Headerless | None = None,
    ) -> None:
        self.source, self.columns, self.headerless = source, columns, headerless
        self.header: list[str] = []
        self._records = self._choose_reader(sheet)

    def __iter__(self) -> Iterator[Row]:
        known: tuple[str, ...] | None = None
        names: dict[str, str] = {}
        for where, values in self._records():
            if not isinstance(values, dict):
                values = self._bare(values, where)
            if tuple(values) != known:
                known = tuple(values)
                names = resolve(self.columns, known, where)
            yield Row(where, values, names)

    def _bare(self, value: Any, where: str) -> dict[str, Any]:
        """A record that is only a text, or only a dialogue."""
        is_dialogue = isinstance(value, list) and all(isinstance(turn, dict) for turn in value)
        if not (isinstance(value, str) or is_dialogue):
            raise InputError(f'{where}: expected an object such as {{"{self.columns[0].role}": ...}}.')
        return {self.columns[0].role: value}

    def _choose_reader(self, sheet: str | None) -> Callable[[], Iterable[structured.Record]]:
        source = self.source
        if source.head.startswith(b"PAR1"):
            return partial(structured.parquet_records, source)
        if source.head.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError(f"{source.name} is an old or locked Excel file. Save it as .xlsx or CSV.")
        if source.head.startswith(b"PK\x03\x04") or source.suffix in (".xlsx", ".xlsm"):
            return self._grid_reader(self._one_sheet(excel.sheets(source, sheet)))
        opening = next((line.strip() for line in source.lines() if line.strip()), "")
        looks_like_json = re.match(r'\{\s*("|$)|\[\s*([{"\[\]]|$)', opening)
        if source.suffix in (".json", *JSON_LINES) or (looks_like_json and source.suffix not in DELIMITED):
            one_a_line = source.suffix in JSON_LINES and opening[:1] == "{" and opening != "{"
            if one_a_line or structured.is_json_lines(source):
                return partial(structured.json_lines, source)
            return self._document_reader(structured.json_document(source))
        grids = delimited.readings(source)
        if source.suffix in DELIMITED or self._is_a_grid(grids):
            return self._grid_reader(grids)
        return self._lines

    def _lines(self) -> Iterator[structured.Record]:
        for number, line in enumerate(self.source.lines(), 1):
            if line.strip():
                yield f"{self.source.name}, line {number}", line.strip()

    def _document_reader(self, document: Any) -> Callable[[], Iterable[structured.Record]]:
        if isinstance(document, dict):
            document = self._unwrapped(document)
        items = document if isinstance(document, list) else [document]
        return lambda: ((f"{self.source.name}, record {n}", item) for n, item in enumerate(items, 1))

    def _unwrapped(self, document: dict[str, Any]) -> Any:
        """The records of `{"data": [...]}`, of a dictionary of columns, or of `{slot: [terms]}`."""
        lists = {name: value for name, value in document.items() if isinstance(value, list)}
        records = [v for v in lists.values() if v and isinstance(v[0], dict) and "role" not in v[0]]
        if len(records) == 1 and has_all(self.columns, list(records[0][0])):
            return records[0]
        if len(lists) < len(document) or records:
            return document
        if has_all(self.columns, list(lists)) and len(set(map(len, lists.values()))) == 1:
            if not any(value and isinstance(value[0], dict) for value in lists.values()):
                return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        elif any(column.role == "slot" for column in self.columns):
            return [{"term": term, "slot": slot} for slot, terms in lists.items() for term in terms]
        return document

    def _header_row(self, grid: Grid) -> delimited.Cells | None:
        """Below a row that is just as full, a cell such as "message" is likelier data than a name."""
        fullest = 0
        for number, cells in grid.preview:
            filled = sum(bool(cell.strip()) for cell in cells)
            columns = self.columns if filled > fullest else [replace(c, aliases=()) for c in self.columns]
            if has_all(columns, cells):
                return number, cells
            fullest = max(fullest, filled)
        return None

    def _is_a_grid(self, grids: Sequence[Grid]) -> bool:
        """Whether a file of no telling name is a table rather than a text on each line."""
        if self.columns[0].chosen or sum(column.required for column in self.columns) > 1:
            return True
        for grid in grids:
            rows = [cells for _, cells in grid.preview if cells]
            if header := self._header_row(grid):
                cells = header[1]
                below = rows[rows.index(cells) + 1 :]
                if len(cells) == 1 and cells == rows[0] and key(cells[0]) == self.columns[0].role:
                    return True
                if len(cells) > 1 and sum(len(row) == len(cells) for row in below) * 2 > len(below):
                    return True
        tabbed = [cells for _, cells in delimited.Delimited(self.source, "\t").preview if cells]
        return bool(self.headerless and tabbed and min(map(len, tabbed)) > 1)

    def _one_sheet(self, sheets: list[excel.Sheet]) -> list[excel.Sheet]:
        fitting = [sheet for sheet in sheets if self._header_row(sheet)]
        fitting = fitting or [s for s in sheets if any(cells for _, cells in s.preview)] or sheets[:1]
        if len(fitting) > 1:
            titles = ", ".join(repr(sheet.title) for sheet in fitting)
            raise InputError(f"{self.source.name} has several sheets: {titles}. Choose with --sheet.")
        return fitting

    def _grid_reader(self, grids: Sequence[Grid]) -> Callable[[], Iterable[structured.Record]]:
        headers = [(grid, row) for grid in grids if (row := self._header_row(grid))]
        if headers:
            grid, (start, cells) = min(headers, key=lambda found: (found[1][0], -len(found[1][1])))
        else:
            grid, start, cells = self._without_known_header(grids)
        if any(number < start and any(above) for number, above in grid.preview):
            logger.info(
                "%s: the header is %s %d; what is above it is passed over.", grid.name, grid.unit, start
            )
        self.header = _distinct(cells)
        return partial(self._grid_records, grid, start, cells)

    def _without_known_header(self, grids: Sequence[Grid]) -> tuple[Grid, int, list[str]]:
        def width(grid: Grid) -> int:
            """The number of cells that most rows have, if they agree."""
            widths = [len(cells) for _, cells in grid.preview if cells]
            usual = max(widths, key=widths.count, default=0)
            return usual if widths.count(usual) * 4 >= len(widths) * 3 else 0

        grid = max(grids, key=width)
        rows = [(n, cells) for n, cells in grid.preview if any(map(str.strip, cells))]
        if not rows:
            return grid, 0, []
        if self.headerless and (names := self.headerless([cells for _, cells in rows])):
            return grid, 0, names
        number, cells = next((row for row in rows if len(row[1]) >= width(grid)), rows[0])
        resolve(self.columns, cells, f"{grid.name}, {grid.unit} {number}")
        return grid, number, cells

    def _grid_records(self, grid: Grid, start: int, header: list[str]) -> Iterator[structured.Record]:
        width = len(header)
        unnamed = [n for n, cell in zip(self.header, header, strict=True) if not cell.strip()]
        for number, cells in grid.rows():
            # In a file of one column, `""` is how an empty text is written.
            empty = not any(map(str.strip, cells)) and not (width == 1 and cells == [""])
            if number <= start or empty or (start and cells == header):
                continue
            where = f"{grid.name}, {grid.unit} {number}"
            values = dict(zip(self.header, [*cells, *[""] * width], strict=False))
            if any(map(str.strip, cells[width:])):
                if isinstance(grid, excel.Sheet):
                    values |= {f"column_{n}": c for n, c in enumerate(cells, 1) if n > width and c}
                elif width == 1:
                    values[self.header[0]] = (grid.separator + " " * grid.spaced).join(cells)
                else:
                    raise InputError(
                        f"{where}: {len(cells)} cells under a header of {width}. Put cells that "
                        f"contain {grid.separator!r} in quotes."
                    )
            yield (where, {name: cell for name, cell in values.items() if cell or name not in unnamed})


def _distinct(cells: Sequence[str]) -> list[str]:
    """Names under which no column is lost: blank and repeated ones get their position."""
    names: list[str] = []
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column_{number}"
        names.append(f"{name}_{number}" if name in names else name)
    return names
