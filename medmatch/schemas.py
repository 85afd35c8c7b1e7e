"""The Arrow types of results. With them a column has the same type whatever is found, or if nothing is."""

from __future__ import annotations

from typing import Any

from medmatch.errors import require
from medmatch.files.attributes import number_of
from medmatch.files.records import Record, encodable
from medmatch.results import ATTRIBUTES, NUMERIC_ATTRIBUTES

require("parquet", "pyarrow", to="give Arrow types")

import pyarrow as pa  # noqa: E402

_TEXT, _NUMBER, _SCORE, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_PLACE = {"start": _NUMBER, "end": _NUMBER, "text": _TEXT, "turn": _NUMBER}
_TERM = {"id": _TEXT, "term": _TEXT, "score": _SCORE}
_CONTEXT = {"status": _TEXT, "subject": _TEXT, "time": _TEXT, "ended": _FLAG, "reviewed": _FLAG}
_ROLL_UP = pa.list_(pa.struct({"id": _TEXT, "term": _TEXT}))
_CODES = {"roll_up": _ROLL_UP, "source_codes": pa.list_(_TEXT), "system": _TEXT}
_ANSWER = _TERM | _CONTEXT | {"billable": _FLAG} | _CODES
# A column has one type, so a result's value is text, and its `number` stands beside that if it is one.
_VALUES = {name: {"value": _SCORE if name in NUMERIC_ATTRIBUTES else _TEXT} for name in ATTRIBUTES}
_VALUES["result"]["number"] = _SCORE
_ATTRIBUTES = pa.struct(
    {name: pa.struct(_PLACE | value | {"unit": _TEXT}) for name, value in _VALUES.items()}
)

MENTION = pa.struct(
    _PLACE | {"score": _SCORE} | _CONTEXT | {"section": _TEXT, "cue": _TEXT, "attributes": _ATTRIBUTES}
)
FINDING = pa.struct(
    _TERM
    | _CONTEXT
    | {
        "slot": _TEXT,
        "evidence": pa.struct(_PLACE),
        "review": _FLAG,
        "mentions": pa.list_(MENTION),
    }
    | _CODES
    | {"terminology": _TEXT}
)
FINDINGS = pa.list_(FINDING)
_LINK = _ANSWER | {
    "candidates": pa.list_(pa.struct(_TERM | {"billable": _FLAG})),
    "parts": pa.list_(pa.struct({"text": _TEXT} | _ANSWER)),
    "review": _FLAG,
    "terminology": _TEXT,
}
LINK = pa.struct(_LINK | {"links": pa.list_(pa.struct(_LINK))})
MATCH = pa.struct({"match": _FLAG, "score": _SCORE, "review": _FLAG})


def for_arrow(findings: list[Record]) -> list[Record]:
    """Return a text's findings, as a detector gives them, in the form that `FINDINGS` holds.

    >>> for_arrow([{"mentions": [{"attributes": {"result": {"value": 5.8}}}]}])
    [{'mentions': [{'attributes': {'result': {'value': '5.8', 'number': 5.8}}}]}]
    """
    return _storable(findings)


def _storable(value: Any, name: str | None = None) -> Any:
    if isinstance(value, list):
        return list(map(_storable, value))
    if not isinstance(value, dict):
        return encodable(value) if isinstance(value, str) else value
    fields = {key: _storable(one, key) for key, one in value.items()}
    if name == "result" and (number := number_of(value)) is not None:
        return fields | {"value": str(number), "number": number}
    return fields
