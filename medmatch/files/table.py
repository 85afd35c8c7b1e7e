"""The one reader: any file of records, as rows with the columns that a command asks for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from medmatch.errors import InputError
from medmatch.files import delimited, excel, grids, parquet, structured
from medmatch.files.columns import Column, distinct, resolve
from medmatch.files.rows import Row
from medmatch.files.source import Source, refuse_markup

Reader = Callable[[], Iterable[structured.Record]]
JSON_LINES = (".jsonl", ".ndjson")
DELIMITED = (".csv", ".tsv", ".tab", ".psv")
ZIP_MAGIC = b"PK\x03\x04"
OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
# An object, or a list of objects or of strings. Prose has brackets too: `[ ] fever`, `["sic"] pain`.
JSON_OPENING = re.compile(r'[\[\s]*\{\s*("|$)|\[\s*"(\\.|[^"\\])*"\s*(,|\][\s,]*$|$)|(\[|\[\]|\{\})$')


class Table:
    """Reads CSV, TSV, Excel, JSON, JSON Lines, Parquet or plain text, afresh at each iteration.

    Cells are never converted. `header.py` says how a header is found.

    Args:
        columns: The roles to find. A line of plain text fills the first.
        headerless: Names the columns of a grid that has no header.

    Attributes:
        is_list: Whether the file is plain lines, or one column without a header.
    """

    def __init__(
        self,
        source: Source,
        columns: Sequence[Column],
        sheet: str | None = None,
        headerless: grids.Headerless | None = None,
    ) -> None:
        self.source = source
        self.columns = columns
        self.is_parquet = source.head.startswith(parquet.MAGIC)
        self.is_list = False
        self._headerless = headerless
        self.header, self._records = self._open(sheet)

    @property
    def digest(self) -> str:
        return self.source.digest

    def check_unchanged(self) -> None:
        self.source.check_unchanged()

    def __iter__(self) -> Iterator[Row]:
        resolved: tuple[str, ...] | None = None
        names: dict[str, str] = {}
        for where, record in self._records():
            values = record if isinstance(record, dict) else self._bare(record, where)
            if tuple(values) != resolved:  # each record of JSON may have other keys
                resolved = tuple(values)
                names = resolve(self.columns, resolved, where)
            yield Row(where, values, names)

    def _bare(self, value: Any, where: str) -> dict[str, Any]:
        """Return the values of a record that is only a text, or only a dialogue."""
        role = self.columns[0].role
        is_dialogue = isinstance(value, list) and all(isinstance(turn, dict) for turn in value)
        if not (isinstance(value, str) or is_dialogue):
            raise InputError(f'{where}: expected an object such as {{"{role}": ...}}.')
        return {role: value}

    def _open(self, sheet: str | None) -> tuple[list[str], Reader]:
        """Tell the format by the first bytes, then by the name. Return any header, and a reader."""
        source = self.source
        if self.is_parquet:
            return parquet.schema_of(source).names, partial(parquet.read_records, source)
        if source.head.startswith(OLD_OFFICE_MAGIC):
            raise InputError(f"{source.name} is an old or locked Office file. Save it as .xlsx or CSV.")
        if source.head.startswith(ZIP_MAGIC) or source.suffix in (".xlsx", ".xlsm"):
            return self._open_grid([excel.one_sheet(source, sheet, self.columns)])
        refuse_markup(source.first_line, source.name)
        if self._is_json():
            return [], self._open_json()
        readings = delimited.readings(source)
        if source.suffix in DELIMITED or self._is_delimited(readings):
            return self._open_grid(readings)
        self.is_list = True
        return [], self._lines

    def _is_json(self) -> bool:
        if self.source.suffix in (".json", *JSON_LINES):
            return True
        return self.source.suffix not in DELIMITED and bool(JSON_OPENING.match(self.source.first_line))

    def _open_json(self) -> Reader:
        source = self.source
        named_lines = source.suffix in JSON_LINES and re.match(r"\{.", source.first_line)
        if named_lines or structured.is_json_lines(source):
            return partial(structured.json_lines, source)
        records = structured.json_document(source, self.columns)
        return lambda: records

    def _is_delimited(self, readings: Sequence[delimited.Delimited]) -> bool:
        """Return whether a file whose name does not say so is a table, rather than a text on each line."""
        needs_a_table = self.columns[0].chosen or sum(column.required for column in self.columns) > 1
        if needs_a_table or any(grid.has_evident_header(self.columns) for grid in readings):
            return True
        widths = delimited.Delimited(self.source, "\t").widths_below(0)
        return bool(self._headerless) and min(widths, default=0) > 1

    def _open_grid(self, readings: Sequence[grids.Grid]) -> tuple[list[str], Reader]:
        grid, (number, titles) = grids.best_reading(readings, self.columns, self._headerless)
        self.is_list = not number and len(titles) == 1
        return distinct(titles), partial(grid.records, (number, titles))

    def _lines(self) -> Iterator[structured.Record]:
        for number, line in enumerate(self.source.lines(), 1):
            if line.strip():
                yield f"{self.source.name}, line {number}", line.strip()
