"""A sheet or a delimited file, as records under its header."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from medmatch.errors import InputError
from medmatch.files.columns import Column, distinct, key
from medmatch.files.delimited import Cells, Delimited
from medmatch.files.excel import Sheet
from medmatch.files.header import Header, filled, find_header, is_title, missing_header
from medmatch.files.structured import Record

logger = logging.getLogger(__name__)

Grid = Delimited | Sheet
# Given a grid's first rows, returns names for its columns if it can do without a header.
Headerless = Callable[[list[list[str]]], list[str] | None]


class GridRecords:
    """Passes over empty rows, the rows above the header, and the header where it is repeated."""

    def __init__(self, grid: Grid, header: Header) -> None:
        self.grid = grid
        self.header = header
        self.names = distinct(header.cells)
        self._has_noted_repeat = False
        if any(filled(cells) for number, cells in grid.preview if number < header.number):
            logger.info(
                "%s: the header is %s %d; what is above it is passed over.",
                grid.name,
                grid.unit,
                header.number,
            )

    def __iter__(self) -> Iterator[Record]:
        unnamed = {name for name, cell in zip(self.names, self.header.cells, strict=True) if not cell.strip()}
        for number, cells in self.grid.rows():
            where = f"{self.grid.name}, {self.grid.unit} {number}"
            if number <= self.header.number or self._is_empty(cells) or self._repeats_header(cells, where):
                continue
            values = self._values(cells, where)
            yield where, {name: cell for name, cell in values.items() if cell or name not in unnamed}

    def _is_empty(self, cells: list[str]) -> bool:
        """In a file of one column, `""` is how an empty text is written."""
        return not filled(cells) and not (len(self.names) == 1 and cells == [""])

    def _repeats_header(self, cells: list[str], where: str) -> bool:
        """Joined files repeat their header. A single cell is likelier a text that equals it."""
        if not self.header.number or cells != self.header.cells or len(filled(cells)) < 2:
            return False
        if not self._has_noted_repeat:
            logger.info("%s repeats the header; such rows are passed over.", where)
            self._has_noted_repeat = True
        return True

    def _values(self, cells: list[str], where: str) -> dict[str, str]:
        width = len(self.names)
        if not filled(cells[width:]):
            return dict(zip_longest(self.names, cells[:width], fillvalue=""))
        if isinstance(self.grid, Sheet):
            names = distinct([*self.names, *[""] * (len(cells) - width)])
            pairs = enumerate(zip(names, cells, strict=True))
            return {name: cell for place, (name, cell) in pairs if cell or place < width}
        if width == 1:
            return {self.names[0]: (self.grid.separator + " " * self.grid.spaced).join(cells)}
        raise InputError(
            f"{where}: {len(cells)} cells under a header of {width}. Put cells that "
            f"contain {self.grid.separator!r} in quotes."
        )


def read_grid(grids: Sequence[Grid], columns: Sequence[Column], headerless: Headerless | None) -> GridRecords:
    """Return the records of whichever grid has the best header. `grids` are ways to read one file."""
    found = [(grid, header) for grid in grids if (header := find_header(grid.preview, columns))]
    if found:
        grid, header = max(found, key=lambda candidate: _merit(*candidate))
        splittings = grids if len(header.cells) == 1 else [grid]  # a lone cell does not show the separator
        if not any(is_title(splitting.preview, header.number) for splitting in splittings):
            return GridRecords(grid, header)
    grid = max(grids, key=_usual_width)
    rows = [(number, cells) for number, cells in grid.preview if filled(cells)]
    if not rows:
        if any(filled(cells) for _, cells in grid.rows()):
            raise InputError(f"{grid.name} begins with many empty rows. Remove them.")
        return GridRecords(grid, Header(0, []))
    if headerless and (names := headerless([cells for _, cells in rows])):
        return GridRecords(grid, Header(0, names))
    widths = [len(filled(cells)) for _, cells in rows]
    usual = max(reversed(widths), key=widths.count)
    start = next(place for place, width in enumerate(widths) if width >= usual)  # below any title
    raise missing_header(rows[start:], columns, f"{grid.name}, {grid.unit} {rows[start][0]}")


def _merit(grid: Grid, header: Header) -> tuple[bool, int, int]:
    """Best is a separator that splits the rows as it does the header; then the fullest header."""
    width = len(header.cells)
    splits_rows = width == 1 or _most_rows(grid, header, lambda cells: len(cells) > 1)
    return splits_rows or header.number == 1, len(filled(header.cells)), -header.number


def _most_rows(grid: Grid, header: Header, holds: Callable[[list[str]], bool]) -> bool:
    """Return whether something holds for more than half of the rows below a header."""
    below = [cells for number, cells in grid.preview if cells and number > header.number]
    return sum(map(holds, below)) * 2 > len(below)


def _usual_width(grid: Grid) -> int:
    """Return the number of cells that three rows in four have, or 0."""
    widths = [len(cells) for _, cells in grid.preview if cells]
    usual = max(widths, key=widths.count, default=0)
    return usual if widths.count(usual) * 4 >= len(widths) * 3 else 0


def has_evident_header(grid: Grid, columns: Sequence[Column]) -> bool:
    """Return whether a file whose name does not say so is a table, rather than a text on each line."""
    header = find_header(grid.preview, columns)
    if header is None:
        return False
    width = len(header.cells)
    if width > 1:
        return _most_rows(grid, header, lambda cells: len(cells) == width)
    first: Cells = next(row for row in grid.preview if row[1])
    return header.number == first[0] and key(header.cells[0]) == columns[0].role


def one_sheet(sheets: Sequence[Sheet], columns: Sequence[Column]) -> Sheet:
    """Return the only sheet that has the columns, or else the only one with content."""
    used = [sheet for sheet in sheets if sheet.preview]
    fitting = [sheet for sheet in used if find_header(sheet.preview, columns)] or used or list(sheets[:1])
    source = sheets[0].source
    flag = f"{source.flag_prefix}sheet"
    if len(fitting) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in fitting)
        raise InputError(f"{source.name} has several sheets: {titles}. Choose with {flag}.")
    if len(used) > 1:
        logger.info("%s: only this sheet has the columns. Choose another with %s.", fitting[0].name, flag)
    return fitting[0]
