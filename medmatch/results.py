"""What detect, match and link answer, and the thresholds that decide it."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from medmatch.calibration import Calibration
from medmatch.errors import InputError

OPTIONAL = ("review", "turn", "parts")


@dataclass(frozen=True)
class Thresholds:
    """Scores from `answer` up are answers. If `sure` is set, those below it are marked for review."""

    answer: float
    sure: float | None = None

    @classmethod
    def of(cls, calibration: Calibration, threshold: float | None, min_precision: float | None) -> Thresholds:
        for name, value in (("threshold", threshold), ("min-precision", min_precision)):
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"Expected --{name} from 0 to 1, got {value}.")
        answer = calibration.threshold if threshold is None else threshold
        return cls(answer, None if min_precision is None else calibration.threshold_for(min_precision))

    def review(self, score: float) -> bool | None:
        return None if self.sure is None else self.answer <= score < self.sure


@dataclass(frozen=True)
class Result:
    def to_dict(self) -> dict[str, Any]:
        """As the command line prints it: without the optional fields that do not apply."""

        def fields(items: list[tuple[str, Any]]) -> dict[str, Any]:
            return {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in items
                if value is not None or name not in OPTIONAL
            }

        return asdict(self, dict_factory=fields)


@dataclass(frozen=True)
class Evidence:
    """Characters of the caller's string, or of that `turn`'s content in a dialogue."""

    start: int
    end: int
    text: str
    turn: int | None = None


@dataclass(frozen=True)
class Finding(Result):
    id: str
    term: str
    slot: str | None
    score: float
    status: str
    evidence: Evidence
    review: bool | None = None


@dataclass(frozen=True)
class Match(Result):
    match: bool
    score: float
    review: bool | None = None


@dataclass(frozen=True)
class Candidate:
    id: str
    term: str
    score: float


@dataclass(frozen=True)
class Part:
    text: str
    id: str | None
    term: str | None
    score: float


@dataclass(frozen=True)
class Link(Result):
    """`id` is None when nothing fits. A composite phrase has `parts`, and the first part's `id`."""

    id: str | None
    term: str | None
    score: float
    candidates: tuple[Candidate, ...]
    parts: tuple[Part, ...] | None = None
    review: bool | None = None
