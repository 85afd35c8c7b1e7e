"""Writes results as JSON Lines, JSON, CSV, TSV, Excel or Parquet."""

from __future__ import annotations

import csv
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.files.atomic import atomic_file

EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_576, 32_767
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+$)")

Record = dict[str, Any]
Records = Callable[[], Iterable[Record]]  # called twice: the columns are gathered first


def to_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    # Escaped, a lone surrogate can be encoded and a Unicode line break splits no line.
    return re.sub("[\ud800-\udfff\x85\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", text)


def summary(terms: Iterable[Record]) -> str:
    """Terms as a person reads them: `R50.9 Fever (absent); Cough`."""
    parts = []
    for term in terms:
        name = term["term"] if term["id"] == term["term"] else f"{term['id']} {term['term']}"
        notes = [term["status"]] if term.get("status", "present") != "present" else []
        notes += ["review"] if term.get("review") else []
        parts.append(f"{name} ({', '.join(notes)})" if notes else name)
    return "; ".join(parts)


def _is_term(value: Any) -> bool:
    return isinstance(value, dict) and {"id", "term", "score"} <= set(value)


def _flat(record: Record) -> Record:
    """Lists and objects become JSON; found terms get a readable column beside that."""
    flat = {}
    for name, value in record.items():
        if name in ("terms", "parts") and isinstance(value, list) and all(map(_is_term, value)):
            flat[f"{name}_summary"] = summary(term for term in value if term["id"] is not None)
        flat[name] = to_json(value) if isinstance(value, list | dict) else value
    return flat


def _grid(records: Records, header: Sequence[str]) -> Iterator[list[Any]]:
    names = list(dict.fromkeys(name for record in records() for name in _flat(record)) or header)
    yield names
    for record in map(_flat, records()):
        yield [record.get(name) for name in names]


def _write_json_lines(path: Path, records: Records, header: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{to_json(record)}\n" for record in records())


def _write_json(path: Path, records: Records, header: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        file.writelines(f"{',' if n else ''}\n{to_json(r)}" for n, r in enumerate(records()))
        file.write("\n]\n")


def _write_delimited(path: Path, records: Records, header: Sequence[str], separator: str) -> None:
    # Excel needs the mark to see UTF-8, and the apostrophe to see text in `=1+1`.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(
            [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
            for row in _grid(records, header)
        )


def _write_excel(path: Path, records: Records, header: Sequence[str]) -> None:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet, bold = book.add_worksheet("results"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(_grid(records, header)):
            if number == 0:
                sheet.set_column(0, len(row), 28)
            for column, cell in enumerate(row):
                if number >= EXCEL_ROWS or len(str(cell)) > EXCEL_CHARACTERS:
                    raise InputError(
                        f"Row {number + 1} does not fit in Excel, which holds {EXCEL_ROWS:,} rows "
                        f"and {EXCEL_CHARACTERS:,} characters a cell. Write .csv or .parquet."
                    )
                if isinstance(cell, bool | float) or (isinstance(cell, int) and abs(cell) < 1e15):
                    sheet.write(number, column, cell)
                elif cell is not None:
                    text = str(cell).encode(errors="backslashreplace").decode()
                    sheet.write_string(number, column, text, None if number else bold)


def _write_parquet(path: Path, records: Records, header: Sequence[str]) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    def batches() -> Iterator[list[Record]]:
        rows = iter(records())
        return iter(lambda: list(islice(rows, 4096)), [])

    types: dict[str, Any] = {}
    mixed: set[str] = set()  # columns with no one type are written as text
    for batch in batches():
        for name in dict.fromkeys(name for record in batch for name in record):
            try:
                kinds = types.get(name, pa.null()), pa.array([r.get(name) for r in batch]).type
                schemas = [pa.schema({name: kind}) for kind in kinds]
                types[name] = pa.unify_schemas(schemas, promote_options="permissive")[0].type
            except (pa.ArrowException, OverflowError, UnicodeError):
                types[name] = pa.string()
                mixed.add(name)
    schema = pa.schema(types or dict.fromkeys(header, pa.string()))
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch in batches():
            rows = [r | {name: _as_text(r.get(name)) for name in mixed} for r in batch]
            writer.write_table(pa.Table.from_pylist(rows, schema))


def _as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return None if value is None else to_json(value)


WRITERS: dict[str, Callable[[Path, Records, Sequence[str]], None]] = {
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".json": _write_json,
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
}


def check_output(path: Path, inputs: Iterable[str | None], suffixes: Iterable[str] = WRITERS) -> None:
    """Refuse, before any work is done, an output that could not or must not be written."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Expected an output ending in {', '.join(suffixes)}; got {path.name}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Pass the name of a file to write.")
    for name in inputs:
        if name and path.exists() and os.path.exists(name) and path.samefile(name):
            raise InputError(f"{path} is also an input, and would be overwritten. Choose another name.")


def write_records(path: Path, records: Records, header: Sequence[str] = ()) -> None:
    """Write in the format of the extension. `header` names the columns if there is no record."""
    with atomic_file(path) as scratch:
        WRITERS[path.suffix.lower()](scratch, records, header)
