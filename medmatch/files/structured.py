"""JSON, JSON Lines and Parquet, as records that each say where they are."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from medmatch.errors import InputError
from medmatch.files.source import Source

DEEPEST_NESTING = 64
LARGEST_JSON = 2**29

Record = tuple[str, Any]


class Number(float):
    """A JSON number that remembers its spelling, in case it is a code such as 250.00 or 1E5."""

    spelling: str

    def __new__(cls, spelling: str) -> Number:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __getnewargs__(self) -> tuple[str]:  # type: ignore[override]
        return (self.spelling,)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, list | dict)]:
        level = [v for item in level for v in (item.values() if isinstance(item, dict) else item)]
        depth += 1
    return depth


def parse_json(text: str, name: str, line: int = 1) -> Any:
    too_deep = f"{name}, line {line}: nested deeper than the limit of {DEEPEST_NESTING}. Flatten it."
    try:
        value = json.loads(text, parse_float=Number, parse_constant=lambda _: None, strict=False)
    except RecursionError as error:
        raise InputError(too_deep) from error
    except ValueError as error:
        line += getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", error)
        raise InputError(f"{name}, line {line}: not valid JSON ({reason}). Correct it.") from error
    if text.count("[") + text.count("{") > DEEPEST_NESTING < _depth(value):
        raise InputError(too_deep)
    return value


def is_json_lines(source: Source) -> bool:
    """Whether the first line is a whole value, and more follow."""
    lines = (line for line in source.lines() if line.strip())
    try:
        json.loads(next(lines, ""), strict=False)
    except InputError:
        raise
    except (ValueError, RecursionError):
        return False
    return next(lines, None) is not None


def json_lines(source: Source) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            yield f"{source.name}, line {number}", parse_json(line.strip(), source.name, number)


def json_document(source: Source) -> Any:
    if sum(map(len, source.chunks())) > LARGEST_JSON:
        raise InputError(f"{source.name} is over 512 MiB, the limit for JSON. Save it as JSON Lines.")
    text = "".join(source.lines())
    return parse_json(text, source.name) if text.strip() else []


def parquet_records(source: Source) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with source.binary() as file:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(1024)
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                yield (
                    f"{source.name}, row {number}",
                    {k: None if v != v else v for k, v in row.items()},
                )  # NaN
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{source.name} is a damaged Parquet file ({error}). Copy it again.") from error
