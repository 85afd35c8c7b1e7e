"""The Arrow types of results. With them a column has the same type whatever is found, or if nothing is."""

from __future__ import annotations

from medmatch.errors import require

require("parquet", "pyarrow", to="give Arrow types")

import pyarrow as pa  # noqa: E402

_TEXT, _NUMBER, _SCORE, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_PLACE = {"start": _NUMBER, "end": _NUMBER, "text": _TEXT, "turn": _NUMBER}
_TERM = {"id": _TEXT, "term": _TEXT, "score": _SCORE}
_CONTEXT = {"status": _TEXT, "subject": _TEXT, "time": _TEXT, "ended": _FLAG, "reviewed": _FLAG}
_ROLL_UP = pa.list_(pa.struct({"id": _TEXT, "term": _TEXT}))
_ANSWER = _TERM | _CONTEXT | {"billable": _FLAG, "roll_up": _ROLL_UP, "source_codes": pa.list_(_TEXT)}

MENTION = pa.struct(_PLACE | {"score": _SCORE} | _CONTEXT | {"section": _TEXT, "cue": _TEXT})
FINDING = pa.struct(
    _TERM
    | _CONTEXT
    | {
        "slot": _TEXT,
        "evidence": pa.struct(_PLACE),
        "review": _FLAG,
        "mentions": pa.list_(MENTION),
        "roll_up": _ROLL_UP,
        "source_codes": pa.list_(_TEXT),
    }
)
FINDINGS = pa.list_(FINDING)
LINK = pa.struct(
    _ANSWER
    | {
        "candidates": pa.list_(pa.struct(_TERM | {"billable": _FLAG})),
        "parts": pa.list_(pa.struct({"text": _TEXT} | _ANSWER)),
        "review": _FLAG,
    }
)
MATCH = pa.struct({"match": _FLAG, "score": _SCORE, "review": _FLAG})
