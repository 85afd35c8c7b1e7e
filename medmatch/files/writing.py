"""Writes results as JSON Lines, JSON, CSV, TSV, Excel or Parquet."""

from __future__ import annotations

import csv
import os
import re
import stat
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.files.atomic import atomic_file
from medmatch.files.excel_writing import PLAIN, Look, write_excel
from medmatch.files.parquet import KeptColumns, write_parquet
from medmatch.files.records import Records, flattened, grid_of, to_json

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".xlsx", ".parquet")
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+$)")


def check_output(path: Path, inputs: Iterable[str | None], suffixes: Sequence[str] = SUFFIXES) -> None:
    """Refuse, before any work is done, an output that could not or must not be written."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Expected an output ending in {', '.join(suffixes)}; got {path.name}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Pass the name of a file to write.")
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR):
        raise InputError(f"{path} is read-only, so it is not replaced. Choose another name.")
    for source in (Path(name).expanduser() for name in inputs if name):
        if source.is_file() and path.exists() and path.samefile(source):
            raise InputError(f"{path} is also an input, and would be overwritten. Choose another name.")
        if source.is_dir() and source.resolve() in path.resolve().parents:
            raise InputError(f"{path} is inside the folder that is read. Write it elsewhere.")


def write_records(
    path: Path,
    records: Records,
    header: Sequence[str] = (),
    kept: KeptColumns | None = None,
    types: Mapping[str, Any] | None = None,
    look: Look = PLAIN,
) -> None:
    """Write in the format of the extension, whole or not at all.

    Args:
        header: Names the columns if there is no record.
        kept: For Parquet, the columns to copy from the input with their types.
        types: For Parquet, the Arrow types of the columns that always have the same.
        look: For Excel.
    """
    with atomic_file(path) as scratch:
        match suffix := path.suffix.lower():
            case ".jsonl" | ".ndjson":
                with scratch.open("w", encoding="utf-8") as file:
                    file.writelines(f"{to_json(record)}\n" for record in records())
            case ".json":
                _write_json(scratch, records)
            case ".csv" | ".tsv":
                _write_delimited(scratch, records, header, "," if suffix == ".csv" else "\t")
            case ".xlsx":
                write_excel(scratch, records, header, look)
            case ".parquet":
                write_parquet(scratch, records, header, kept, types or {})
            case _:
                raise ValueError(f"No writer for {suffix}: call check_output first.")


def _write_json(path: Path, records: Records) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for number, record in enumerate(records()):
            file.write(f"{',' if number else ''}\n{to_json(record)}")
        file.write("\n]\n")


def _write_delimited(path: Path, records: Records, header: Sequence[str], separator: str) -> None:
    # Excel needs the byte order mark to see UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for cells in grid_of(records, header, flattened):
            writer.writerow(map(_not_a_formula, cells))


def _not_a_formula(cell: Any) -> Any:
    """Excel needs an apostrophe to see text in `=1+1`."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
