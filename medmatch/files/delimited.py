"""CSV and its kin, as numbered rows of cells."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property

from medmatch.errors import InputError
from medmatch.files.columns import Column, key
from medmatch.files.grids import Grid
from medmatch.files.header import Cells, find_header
from medmatch.files.source import LONGEST_LINE, Source


class Delimited(Grid):
    """A text file read with one separator."""

    unit = "line"

    def __init__(self, source: Source, separator: str) -> None:
        self.source = source
        self.name = source.name
        self.separator = separator
        self.spaced = f"{separator} " in source.first_line  # as in a typed file. Otherwise spaces are content

    def rows(self, strict: bool = True) -> Iterator[Cells]:
        return self._read(strict, quoted=not strict or self._is_quoted)

    def fitted(self, cells: list[str], width: int, where: str) -> list[str]:
        if width == 1:
            return [(self.separator + " " * self.spaced).join(cells)]
        raise InputError(
            f"{where}: {len(cells)} cells under a header of {width}. Put cells that "
            f"contain {self.separator!r} in quotes."
        )

    def has_evident_header(self, columns: Sequence[Column]) -> bool:
        """Return whether most rows are as wide as a header, or the first is only the needed column's name."""
        if not (header := find_header(self.preview, columns)):
            return False
        number, cells = header
        if len(cells) == 1:
            return header == self.preview[0] and key(cells[0]) == columns[0].role
        widths = self.widths_below(number)
        return widths.count(len(cells)) * 2 > len(widths)

    def _read(self, strict: bool, quoted: bool = True) -> Iterator[Cells]:
        csv.field_size_limit(LONGEST_LINE)
        reader = csv.reader(
            self.source.lines(),
            delimiter=self.separator,
            strict=strict,
            skipinitialspace=self.spaced,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.name}, line {line}: a quotation mark is misplaced or never closed "
                f'({error}). Put the cell in quotes and double those inside it: "a ""b"" c".'
            ) from error

    @cached_property
    def _is_quoted(self) -> bool:
        """Whether quotes enclose cells. Many programs write tab-separated text with no quoting at all."""
        if self.separator != "\t":
            return True
        try:
            deque(self._read(strict=True), maxlen=0)
        except InputError:
            return self._quotes_a_line_break()
        return True

    def _quotes_a_line_break(self) -> bool:
        """Return whether a line's last cell opens a quote that a later line's first cell closes."""
        is_open = False
        for _, cells in self._read(strict=True, quoted=False):
            if not cells:
                continue
            if is_open and cells[0].endswith('"') and cells[0].count('"') % 2:
                return True
            opens = cells[-1].startswith('"') and cells[-1].count('"') % 2 == 1
            is_open = opens or (is_open and len(cells) == 1)
        return False


def readings(source: Source) -> list[Delimited]:
    """Return the ways to split a file, the likeliest first."""
    declared = re.fullmatch(r'"?sep=(.)"?\s*', next(source.lines(), ""))
    separators = ",\t;|" if source.suffix not in (".tsv", ".tab") else "\t,;|"
    return [Delimited(source, separator) for separator in (declared[1] if declared else separators)]
