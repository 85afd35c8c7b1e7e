"""A sheet or a delimited file, as records under its header."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import dropwhile, islice, zip_longest
from statistics import mode

from medmatch.files.columns import Column, distinct
from medmatch.files.header import NEARLY_ALL, Cells, filled, find_header, is_title, refuse_missing_header
from medmatch.files.structured import Record

logger = logging.getLogger(__name__)

PREVIEW = 50  # rows among which a header is looked for: more than a report's title and notes take
# Given a grid's first rows, returns names for its columns if it can do without a header.
Headerless = Callable[[list[list[str]]], list[str] | None]


class Grid:
    """One way to read a file as numbered rows of cells. `unit` is what messages call a row."""

    name: str
    unit: str
    _has_noted_repeat = False

    def rows(self, strict: bool = True) -> Iterator[Cells]:
        """Yield every row. A damaged one is refused if `strict`."""
        raise NotImplementedError

    def fitted(self, cells: list[str], width: int, where: str) -> list[str]:
        """Return the cells of a row that is wider than its header."""
        return cells

    @cached_property
    def preview(self) -> list[Cells]:
        return list(islice(dropwhile(lambda row: not filled(row[1]), self.rows(strict=False)), PREVIEW))

    def widths_below(self, number: int) -> list[int]:
        return [len(cells) for row, cells in self.preview if cells and row > number]

    def records(self, header: Cells) -> Iterator[Record]:
        """Yield the rows below the header, but for empty ones and the repeats of it in joined files."""
        first, titles = header
        names = distinct(titles)
        width = len(names)
        named = {name for name, title in zip(names, titles, strict=True) if title.strip()}
        for number, cells in self.rows():
            where = f"{self.name}, {self.unit} {number}"
            is_empty_text = width == 1 and cells == [""]  # as a file of one column writes it
            if number <= first or not (filled(cells) or is_empty_text):
                continue
            if first and cells == titles and len(named) > 1:  # a single cell is likelier a text
                if not self._has_noted_repeat:
                    logger.info("%s repeats the header; such rows are passed over.", where)
                self._has_noted_repeat = True
                continue
            cells = self.fitted(cells, width, where) if filled(cells[width:]) else cells[:width]
            own = distinct(names + [""] * (len(cells) - width)) if len(cells) > width else names
            pairs = zip_longest(own, cells, fillvalue="")
            yield where, {name: cell for name, cell in pairs if cell or name in named}


def best_reading(
    grids: Sequence[Grid], columns: Sequence[Column], headerless: Headerless | None
) -> tuple[Grid, Cells]:
    """Return the best of the ways to read one file, and its header. Names that the file lacks are row 0."""
    if found := [(grid, header) for grid in grids if (header := find_header(grid.preview, columns))]:
        grid, header = max(found, key=lambda candidate: _score(*candidate))
        splittings = grids if len(header[1]) == 1 else [grid]  # a lone cell does not show the separator
        if not any(is_title(splitting.preview, header) for splitting in splittings):
            if header != grid.preview[0]:
                message = "%s: the header is %s %d; what is above it is passed over."
                logger.info(message, grid.name, grid.unit, header[0])
            return grid, header
    grid = max(grids, key=_usual_width)
    rows = [row for row in grid.preview if filled(row[1])]
    names = headerless([cells for _, cells in rows]) if headerless and rows else None
    if rows and not names:
        refuse_missing_header(rows, columns, f"{grid.name}, {grid.unit}")
    return grid, (0, names or [])


def _score(grid: Grid, header: Cells) -> tuple[bool, int, int]:
    """Best is a separator that splits most rows if it splits the header; then the fullest, first header."""
    number, cells = header
    widths = grid.widths_below(number)
    return number == 1 or len(cells) == 1 or widths.count(1) * 2 < len(widths), len(filled(cells)), -number


def _usual_width(grid: Grid) -> int:
    """Return the number of cells that nearly all rows have, or 0."""
    widths = grid.widths_below(0) or [0]
    return mode(widths) if widths.count(mode(widths)) >= NEARLY_ALL * len(widths) else 0
