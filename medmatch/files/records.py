"""Records of results: as JSON, and flattened for a spreadsheet."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from medmatch.files.attributes import agreeing_mentions, described

Record = dict[str, Any]
Records = Callable[[], Iterable[Record]]  # called twice: the columns are gathered first


def to_json(value: Any) -> str:
    """Return one line of valid JSON, which has no NaN or infinity.

    >>> to_json([float("nan"), float("-inf")])
    '[null, "-Infinity"]'
    """
    try:
        text = json.dumps(value, ensure_ascii=False, default=str, allow_nan=False)
    except ValueError:
        text = json.dumps(finite(value), ensure_ascii=False, default=str)
    # Escaped, a lone surrogate can be encoded and a Unicode line break splits no line.
    return re.sub("[\ud800-\udfff\x85\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", text)


def finite(value: Any) -> Any:
    """Return the value with None for each NaN, and text for each infinity."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    if isinstance(value, dict):
        return {name: finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return value


def encodable(text: str) -> str:
    """Return the text with any lone surrogate escaped."""
    return text.encode(errors="backslashreplace").decode()


def remarks(entry: Record) -> list[str]:
    """Return what is unusual in a finding's or a link's context: `["absent", "family"]`."""
    usual = {"status": "present", "subject": "patient", "time": "current"}
    return [entry[name] for name, value in usual.items() if entry.get(name, value) != value]


def summary(terms: Iterable[Record]) -> str:
    """Return terms as a person reads them: `R50.9 Fever (absent); Cough (severity mild)`."""
    parts = []
    for term in terms:
        name = term["term"] if term["id"] == term["term"] else f"{term['id']} {term['term']}"
        notes = remarks(term) + list(dict.fromkeys(filter(None, map(described, agreeing_mentions(term)))))
        notes += ["review"] if term.get("review") else []
        parts.append(f"{name} ({', '.join(notes)})" if notes else name)
    return "; ".join(parts)


def _is_term(value: Any) -> bool:
    return isinstance(value, dict) and {"id", "term", "score"} <= set(value)


class Listing(str):
    """Text that may go on in further cells: a list or an object as JSON, or a text beside its findings."""


class Emphasised(str):
    """Text whose middle part a workbook shows in bold."""

    parts: tuple[str, str, str]

    @classmethod
    def of(cls, before: str, stressed: str, after: str) -> str:
        text = cls(before + stressed + after)
        text.parts = before, stressed, after
        return text if stressed else before + after


def flattened(record: Record) -> Record:
    """Return a record whose lists and objects are JSON. Found terms get a readable column beside that."""
    flat: Record = {}
    for name, value in record.items():
        if name in ("terms", "parts", "links") and isinstance(value, list) and all(map(_is_term, value)):
            flat[f"{name}_summary"] = Listing(summary(term for term in value if term["id"] is not None))
        flat[name] = Listing(to_json(value)) if isinstance(value, list | dict) else finite(value)
    return flat


def grid_of(
    records: Records, header: Sequence[str], flatten: Callable[[Record], Record]
) -> Iterator[list[Any]]:
    """Yield the names of all columns, then each record's cells."""
    columns: Record = {}
    for record in records():
        columns |= flatten(record)
    names = list(columns or header)
    yield names
    for record in map(flatten, records()):
        yield [record.get(name) for name in names]
