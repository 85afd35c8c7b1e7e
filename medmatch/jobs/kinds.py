"""The three jobs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from medmatch.files.cells import as_string, as_text
from medmatch.files.columns import CONTEXT, TEXT, TEXT_PAIR, Column
from medmatch.files.records import Record
from medmatch.files.rows import Row
from medmatch.jobs.protocol import Inputs
from medmatch.text.inputs import check_phrase

if TYPE_CHECKING:
    from medmatch.detection.detector import Detector
    from medmatch.linking.linker import Linker
    from medmatch.matcher import Matcher
    from medmatch.results import Finding, Link, Match
    from medmatch.terminology import Terminology


def _strings(row: Row, columns: Sequence[Column]) -> Inputs:
    return {column.role: as_string(row.get(column.role), row.where, column.role) for column in columns}


@dataclass(frozen=True)
class DetectJob:
    detector: Detector

    columns: ClassVar[tuple[Column, ...]] = (TEXT,)
    outputs: ClassVar[tuple[str, ...]] = ("terms", "review", "terms_summary")

    @classmethod
    def read(cls, row: Row) -> Inputs:
        return {"text": as_text(row.get("text"), row.where)}

    @property
    def terminology(self) -> Terminology:
        return self.detector.terminology

    def answer(self, inputs: Sequence[Inputs]) -> list[list[Finding]]:
        return self.detector.detect([given["text"] for given in inputs])

    def result(self, answer: list[Finding]) -> Record:
        result: Record = {"terms": [finding.to_dict() for finding in answer]}
        if self.detector.thresholds.sure is not None:
            result["review"] = any(finding.review for finding in answer)
        return result


@dataclass(frozen=True)
class MatchJob:
    matcher: Matcher

    columns: ClassVar[tuple[Column, ...]] = (TEXT, TEXT_PAIR)
    outputs: ClassVar[tuple[str, ...]] = ("match", "score", "review")

    @classmethod
    def read(cls, row: Row) -> Inputs:
        return _strings(row, cls.columns)

    def answer(self, inputs: Sequence[Inputs]) -> list[Match]:
        return self.matcher.match([(given["text"], given["text_pair"]) for given in inputs])

    def result(self, answer: Match) -> Record:
        return answer.to_dict()


@dataclass(frozen=True)
class LinkJob:
    linker: Linker
    top_k: int = 5

    columns: ClassVar[tuple[Column, ...]] = (TEXT, CONTEXT)
    outputs: ClassVar[tuple[str, ...]] = (
        *("id", "term", "score", "candidates"),
        *("status", "subject", "time", "billable", "roll_up"),
        *("ended", "reviewed", "source_codes"),
        *("parts", "review", "parts_summary"),
    )

    @classmethod
    def read(cls, row: Row) -> Inputs:
        inputs = _strings(row, cls.columns)
        check_phrase(inputs["text"], row.where)
        return inputs

    @property
    def terminology(self) -> Terminology:
        return self.linker.terminology

    def answer(self, inputs: Sequence[Inputs]) -> list[Link]:
        phrases = [given["text"] for given in inputs]
        contexts = [given["context"] for given in inputs]
        return self.linker.link(phrases, contexts, self.top_k)

    def result(self, answer: Link) -> Record:
        return answer.to_dict()
