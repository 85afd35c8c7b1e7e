"""Detect, match and link as jobs over rows: what each reads from a row, and what it adds to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from medmatch.files import columns
from medmatch.files.cells import as_string, as_text
from medmatch.files.table import Row
from medmatch.files.writing import Record

if TYPE_CHECKING:
    from medmatch.detection.detector import Detector
    from medmatch.linking.linker import Linker
    from medmatch.matcher import Matcher

Predict = Callable[[Sequence[Row]], list[Record]]


@dataclass(frozen=True)
class Task:
    """`inputs` are the columns that it reads, and `outputs` the names of all that it may add."""

    inputs: tuple[columns.Column, ...]
    outputs: tuple[str, ...]

    def read(self, row: Row) -> dict[str, Any]:
        """A row's inputs by role, or the error that says what is wrong with them."""
        if self is DETECT:
            return {"text": as_text(row.get("text"), row.where)}
        return {c.role: as_string(row.get(c.role), row.where, c.role) for c in self.inputs}

    def record(self, row: Row, result: Mapping[str, Any]) -> Record:
        """The user's columns, then the result. One whose name a result takes becomes `input_<name>`."""
        inputs = {role: value for role, value in self.read(row).items() if role != "context"}
        record: Record = {}
        for name, value in row.values.items():
            kept = name
            if name in self.outputs or (name in inputs and row.names[name] != name):
                while kept in row.values or kept in record:
                    kept = f"input_{kept}"
            record[kept] = value
        return record | inputs | dict(result)


DETECT = Task((columns.TEXT,), ("terms", "review", "terms_summary"))
MATCH = Task((columns.TEXT, columns.TEXT_PAIR), ("match", "score", "review"))
LINK = Task(
    (columns.TEXT, columns.CONTEXT), ("id", "term", "score", "candidates", "parts", "review", "parts_summary")
)


def detecting(detector: Detector) -> Predict:
    def predict(rows: Sequence[Row]) -> list[Record]:
        records = []
        for row, found in zip(rows, detector.detect([DETECT.read(r)["text"] for r in rows]), strict=True):
            result: Record = {"terms": [finding.to_dict() for finding in found]}
            if detector.thresholds.sure is not None:
                result["review"] = any(finding.review for finding in found)
            records.append(DETECT.record(row, result))
        return records

    return predict


def matching(matcher: Matcher) -> Predict:
    def predict(rows: Sequence[Row]) -> list[Record]:
        matches = matcher.match([(pair["text"], pair["text_pair"]) for pair in map(MATCH.read, rows)])
        return [MATCH.record(row, match.to_dict()) for row, match in zip(rows, matches, strict=True)]

    return predict


def linking(linker: Linker, top_k: int) -> Predict:
    def predict(rows: Sequence[Row]) -> list[Record]:
        inputs = list(map(LINK.read, rows))
        links = linker.link([i["text"] for i in inputs], [i["context"] for i in inputs], top_k)
        return [LINK.record(row, link.to_dict()) for row, link in zip(rows, links, strict=True)]

    return predict
