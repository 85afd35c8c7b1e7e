"""JSON and JSON Lines, as records that each say where they are."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from medmatch.errors import InputError
from medmatch.files.columns import Column, distinct, has_all, key
from medmatch.files.source import Source

DEEPEST_NESTING = 64  # levels: more than any real record, and few enough for the writers, which recurse
LARGEST_JSON = 2**29  # bytes. Such a file is parsed whole, into several times its size
ID_NAME = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")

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
    depth = 0
    level = [value]
    while containers := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    return depth


def _object(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a JSON object in which a repeated key does not replace the first."""
    values = dict(fields)
    if len(values) == len(fields):
        return values
    names = distinct([name for name, _ in fields])
    return {name: value for name, (_, value) in zip(names, fields, strict=True)}


DECODER = json.JSONDecoder(parse_float=Number, object_pairs_hook=_object, strict=False)


def parse_json(text: str, name: str, line: int = 1) -> Any:
    too_deep = f"{name}, line {line}: nested deeper than the limit of {DEEPEST_NESTING}. Flatten it."
    try:
        value = DECODER.decode(text)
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
    """Return whether the first line is a whole value, and more follow."""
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


def json_document(source: Source, columns: Sequence[Column]) -> list[Record]:
    if sum(map(len, source.chunks())) > LARGEST_JSON:
        raise InputError(f"{source.name} is over 512 MiB, the limit for JSON. Save it as JSON Lines.")
    text = "".join(source.lines())
    document = parse_json(text, source.name) if text.strip() else []
    if isinstance(document, dict):
        document = _of_pandas(document, columns) or _unwrapped(document, columns)
    elif isinstance(document, list) and _is_dialogue(document, columns):
        document = [document]
    items = document if isinstance(document, list) else [document]
    return [(f"{source.name}, record {number}", item) for number, item in enumerate(items, 1)]


def _is_dialogue(items: list[Any], columns: Sequence[Column]) -> bool:
    """Return whether a list holds the turns of one text, rather than records with their own ids or labels."""
    first, *others = columns
    if first.role != "text" or first.chosen or not (items and all(map(_is_turn, items))):
        return False
    names = list(items[0])
    ids = [name for name in names if ID_NAME.search(name)]
    has_several_ids = any(item.get(name) != items[0][name] for item in items for name in ids)
    return not has_several_ids and not any(column.matches(names) for column in others)


def _is_turn(item: Any) -> bool:
    names = set(map(key, item)) if isinstance(item, dict) else set()
    return bool(names & {"role", "speaker"} and names & {"content", "text"})


def _of_pandas(document: dict[str, Any], columns: Sequence[Column]) -> list[dict[str, Any]]:
    """Return the records of what `DataFrame.to_json` writes by columns, by index or split; else none."""
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        is_grid = all(isinstance(row, list) and len(row) == len(names) for row in rows)
        return [dict(zip(distinct(list(map(str, names))), row, strict=True)) for row in rows if is_grid]
    parts = list(document.values())
    if not (parts and all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts)):
        return []
    if has_all(columns, list(document)) and not has_all(columns, list(parts[0])):
        return [{name: cells[index] for name, cells in document.items()} for index in parts[0]]
    return parts if all(map(str.isdecimal, document)) else []


def _unwrapped(document: dict[str, Any], columns: Sequence[Column]) -> list[Any]:
    """Return the records of `{"data": [...]}`, a dictionary of columns, `{slot: [terms]}` or one record."""
    lists = {name: value for name, value in document.items() if isinstance(value, list)}
    of_objects = [items for items in lists.values() if items and isinstance(items[0], dict)]
    of_records = [items for items in of_objects if "role" not in items[0]]  # the others are dialogues
    if len(of_records) == 1 and has_all(columns, list(of_records[0][0])):
        return of_records[0]
    if of_objects or len(lists) < len(document):
        return [document]
    if has_all(columns, list(lists)) and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if not any(column.role == "slot" for column in columns):
        return [document]
    records = []
    for slot, terms in lists.items():
        records += [{"term": term, "slot": slot} for term in terms]
    return records
