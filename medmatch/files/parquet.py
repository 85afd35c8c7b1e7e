"""Reads and writes Parquet."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from medmatch.errors import InputError, require
from medmatch.files import structured
from medmatch.files.columns import distinct
from medmatch.files.records import Record, Records, encodable, to_json
from medmatch.files.source import Source

MAGIC = b"PAR1"
ROWS_PER_BATCH = 4096  # few enough to hold as Python objects; Arrow's default is 65,536


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    require("parquet", "pyarrow", to="read Parquet")
    import pyarrow.parquet

    try:
        with source.binary() as file:
            yield pyarrow.parquet.ParquetFile(file)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{source.name} is a damaged Parquet file ({error}). Copy it again.") from error


def _named_schema(file: Any) -> Any:
    import pyarrow as pa

    fields = zip(file.schema_arrow, distinct(file.schema_arrow.names), strict=True)
    return pa.schema(field.with_name(name) for field, name in fields)


def schema_of(source: Source) -> Any:
    with _opened(source) as file:
        return _named_schema(file)


def _batches(source: Source) -> Iterator[Any]:
    with _opened(source) as file:
        names = _named_schema(file).names
        for batch in file.iter_batches(ROWS_PER_BATCH):
            yield batch.rename_columns(names)


def read_records(source: Source) -> Iterator[structured.Record]:
    number = 0
    for batch in _batches(source):
        for values in batch.to_pylist():
            number += 1
            yield f"{source.name}, row {number}", values


@dataclass(frozen=True)
class KeptColumns:
    """Columns to copy as they are from a Parquet file that has a row for each record.

    Args:
        names: The source's name for each of them, by its name in the records.
    """

    source: Source
    names: Mapping[str, str]

    @property
    def types(self) -> dict[str, Any]:
        schema = schema_of(self.source)
        return {name: schema.field(source_name).type for name, source_name in self.names.items()}


def write_parquet(
    path: Path, records: Records, header: Sequence[str], kept: KeptColumns | None, known: Mapping[str, Any]
) -> None:
    """`known` has the types that do not depend on the records."""
    import pyarrow as pa
    import pyarrow.parquet

    copied = kept.names if kept else {}
    types = {**known, **(kept.types if kept else {})}
    types = _column_types(records, types) or {name: types.get(name, pa.string()) for name in header}
    schema = pa.schema({name: pa.string() if kind is None else kind for name, kind in types.items()})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch, original_batch in _paired_batches(records, kept):
            arrays = [
                original_batch[copied[name]] if name in copied else _array(batch, name, kind)
                for name, kind in types.items()
            ]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _paired_batches(records: Records, kept: KeptColumns | None) -> Iterator[tuple[list[Record], Any]]:
    """Yield batches of records, each with the same rows of the source if there is one."""
    remaining = iter(records())
    if kept:
        for original in _batches(kept.source):
            yield list(islice(remaining, original.num_rows)), original
    else:
        while batch := list(islice(remaining, ROWS_PER_BATCH)):
            yield batch, None


def _column_types(records: Records, known: Mapping[str, Any]) -> dict[str, Any]:
    """Return each column's type, or None where Parquet has none for all of its values."""
    import pyarrow as pa

    types: dict[str, Any] = {}
    for batch, _ in _paired_batches(records, None):
        names: Record = {}
        for record in batch:
            names |= record
        for name in names:
            if name in known:
                types[name] = known[name]
            elif (so_far := types.get(name, pa.null())) is not None:
                types[name] = _widened(so_far, [record.get(name) for record in batch])
    return {name: None if kind is None or _has_empty_struct(kind) else kind for name, kind in types.items()}


def _widened(kind: Any, values: list[Any]) -> Any:
    """Return the type that holds both `kind` and these values, or None."""
    import pyarrow as pa

    try:
        schemas = [pa.schema({"column": kind}), pa.schema({"column": pa.array(values).type})]
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None


def _has_empty_struct(kind: Any) -> bool:
    """Return whether a type holds `{}`, which Arrow can and Parquet cannot."""
    import pyarrow as pa

    if pa.types.is_struct(kind) and not kind.num_fields:
        return True
    return any(_has_empty_struct(kind.field(number).type) for number in range(kind.num_fields))


def _array(batch: list[Record], name: str, kind: Any) -> Any:
    import pyarrow as pa

    values = [record.get(name) for record in batch]
    if kind is None:
        return pa.array(map(_as_text, values), pa.string())
    return pa.array(values, kind)


def _as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return encodable(value)
    return None if value is None else to_json(value)
