"""The three jobs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from medmatch.files.cells import as_text
from medmatch.files.columns import CONTEXT, TEXT, TEXT_PAIR
from medmatch.files.records import Record
from medmatch.files.rows import Row
from medmatch.jobs.protocol import Inputs, Job
from medmatch.results import Finding, Link, Match
from medmatch.text.inputs import check_phrase

if TYPE_CHECKING:
    from medmatch.detection.detector import Detector
    from medmatch.linking.linker import Linker
    from medmatch.matcher import Matcher


@dataclass(frozen=True)
class DetectJob(Job[list[Finding]]):
    detector: Detector

    columns = (TEXT,)
    outputs = ("terms", "review", "terms_summary")

    @classmethod
    def read(cls, row: Row) -> Inputs:
        return {"text": as_text(row.get("text"), row.where)}

    def answer(self, inputs: Sequence[Inputs]) -> list[list[Finding]]:
        return self.detector.detect([given["text"] for given in inputs])

    def result(self, answer: list[Finding]) -> Record:
        result: Record = {"terms": [finding.to_dict() for finding in answer]}
        if self.detector.thresholds.sure is not None:
            result["review"] = any(finding.review for finding in answer)
        return result

    @classmethod
    def arrow_types(cls) -> dict[str, Any]:
        from medmatch import schemas

        return {"terms": schemas.FINDINGS}

    @classmethod
    def for_arrow(cls, result: Record) -> Record:
        from medmatch import schemas

        return result | {"terms": schemas.for_arrow(result["terms"])}


@dataclass(frozen=True)
class MatchJob(Job[Match]):
    matcher: Matcher

    columns = (TEXT, TEXT_PAIR)
    outputs = ("match", "score", "review")

    def answer(self, inputs: Sequence[Inputs]) -> list[Match]:
        return self.matcher.match([(given["text"], given["text_pair"]) for given in inputs])


@dataclass(frozen=True)
class LinkJob(Job[Link]):
    linker: Linker
    top_k: int = 5

    columns = (TEXT, CONTEXT)
    outputs = (
        *("id", "term", "score", "candidates"),
        *("status", "subject", "time", "billable", "roll_up"),
        *("ended", "reviewed", "source_codes"),
        *("parts", "review", "parts_summary"),
        *("system", "terminology", "links", "links_summary"),
    )

    @classmethod
    def read(cls, row: Row) -> Inputs:
        inputs = super().read(row)
        check_phrase(inputs["text"], row.where)
        return inputs

    def answer(self, inputs: Sequence[Inputs]) -> list[Link]:
        phrases = [given["text"] for given in inputs]
        contexts = [given["context"] for given in inputs]
        return self.linker.link(phrases, contexts, self.top_k)


JOBS: dict[str, type[Job[Any]]] = {"detect": DetectJob, "link": LinkJob, "match": MatchJob}
