"""CSV and its kin, as numbered rows of cells."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from medmatch.errors import InputError
from medmatch.files.source import LONGEST_LINE, Source

SEPARATORS = ",\t;|"
PREVIEW = 50

Cells = tuple[int, list[str]]


@dataclass(frozen=True)
class Delimited:
    """A text file read with one separator."""

    source: Source
    separator: str
    unit = "line"

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def spaced(self) -> bool:
        """Whether a space follows the separator, as in a typed file. Otherwise spaces are content."""
        return f"{self.separator} " in self.source.first_line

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
    def preview(self) -> list[Cells]:
        return list(islice(self._read(strict=False), PREVIEW))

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

    def rows(self) -> Iterator[Cells]:
        return self._read(strict=True, quoted=self._is_quoted)


def readings(source: Source) -> list[Delimited]:
    """Return the ways to split a file, the likeliest first."""
    declared = re.fullmatch(r'"?sep=(.)"?\s*', next(source.lines(), ""))
    separators = SEPARATORS if source.suffix not in (".tsv", ".tab") else "\t,;|"
    return [Delimited(source, separator) for separator in (declared[1] if declared else separators)]
