"""What detect, match and link answer, and the thresholds that decide it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar

from medmatch.calibration import Calibration
from medmatch.errors import InputError

STATUSES = ("present", "absent", "uncertain")
# Each attribute of a mention, in the order in which they are shown, with what its value is.
ATTRIBUTES = {
    "dose": "Of a medicine, the amount for one administration, in the text's own unit",
    "route": "Of a medicine: oral, intravenous, inhaled, topical and so on",
    "frequency": "Of a medicine, times a day; null for 'as needed'",
    "use": "Of a medicine: started, stopped, changed, declined or allergy",
    "reaction": "Of an allergy, what the medicine causes",
    "result": "Of a test: a number, a pair such as '182/110', positive or negative",
    "flag": "Of a test: high, low or normal",
    "severity": "Of a symptom or disease: mild, moderate or severe",
    "side": "left, right or both",
    "site": "The body part",
    "course": "Of a symptom or disease: improving, worsening or resolved",
    "duration": "Days",
}
NUMERIC_ATTRIBUTES = ("dose", "frequency", "duration")  # a result may be a number too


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
    optional: ClassVar[tuple[str, ...]] = (
        *("review", "parts", "billable", "roll_up"),
        *("ended", "reviewed", "source_codes"),
        *("system", "terminology", "links"),
    )

    def to_dict(self) -> dict[str, Any]:
        """Return it as the command line prints it: without the optional fields that do not apply."""
        kept = ("system",) if getattr(self, "terminology", None) else ()  # among several, each says it
        return {
            name: _plain(value)
            for name, value in vars(self).items()
            if value is not None or name not in self.optional or name in kept
        }


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(one) for name, one in value.items()}
    return value.to_dict() if isinstance(value, Result) else value


@dataclass(frozen=True)
class Evidence(Result):
    """Characters of the caller's string, or of that `turn`'s content in a dialogue."""

    optional = ("turn",)

    start: int
    end: int
    text: str
    turn: int | None = None


@dataclass(frozen=True)
class Attribute(Result):
    """A detail that the text states about a mention, with the characters that state it.

    Args:
        value: A number, or a word such as `oral`. A frequency of "as needed" has None.
        turn: The turn of a dialogue that holds it, if that is not the mention's own.
    """

    optional = ("unit", "turn")

    start: int
    end: int
    text: str
    value: float | str | None
    unit: str | None = None
    turn: int | None = None


@dataclass(frozen=True)
class Mention(Result):
    """One place where a term stands.

    Args:
        cue: The words that decided its status, subject or time.
        ended: True if it was there and is over, as in "the fever has gone".
        reviewed: True if a reviewer confirmed it in this very sentence.
        attributes: Each detail that the text states, by its name, such as `dose` or `side`.
    """

    start: int
    end: int
    text: str
    turn: int | None
    score: float
    status: str
    subject: str
    time: str
    section: str | None
    cue: str | None
    ended: bool | None = None
    reviewed: bool | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Finding(Result):
    """A term of a text. Its status, evidence, subject and time are those of the mention that matters most.

    Args:
        system: The URI of the code system that its id belongs to, if it has one.
        terminology: Among several terminologies, the name of the one that it is from.
    """

    id: str
    term: str
    slot: str | None
    score: float
    status: str
    evidence: Evidence
    review: bool | None = None
    subject: str = "patient"
    time: str = "current"
    mentions: tuple[Mention, ...] = ()
    roll_up: list[dict[str, str]] | None = None
    ended: bool | None = None
    reviewed: bool | None = None
    source_codes: tuple[str, ...] | None = None
    system: str | None = None
    terminology: str | None = None

    @property
    def is_affirmed(self) -> bool:
        """Whether it is present, the patient's, and not hypothetical: what most users filter for."""
        is_true = self.status == "present" and self.time != "hypothetical"
        return is_true and is_patients(self.term, self.subject)


def is_patients(term: str, subject: str) -> bool:
    """A term such as "Family history of stroke" is a fact about the patient, and not about the relative."""
    is_family_history = term.casefold().startswith(("family history", "fh:"))
    return subject == "patient" or (subject == "family" and is_family_history)


@dataclass(frozen=True)
class Match(Result):
    match: bool
    score: float
    review: bool | None = None


@dataclass(frozen=True)
class Alternative(Result):
    """One of a link's `candidates`. `billable` is false for a heading, and None if there are none."""

    id: str
    term: str
    score: float
    billable: bool | None = None


@dataclass(frozen=True)
class Part(Result):
    text: str
    id: str | None
    term: str | None
    score: float
    status: str = "present"
    subject: str = "patient"
    time: str = "current"
    billable: bool | None = None
    roll_up: list[dict[str, str]] | None = None
    ended: bool | None = None
    reviewed: bool | None = None
    source_codes: tuple[str, ...] | None = None
    system: str | None = None


@dataclass(frozen=True)
class Link(Result):
    """`id` is None when nothing fits. A composite phrase has `parts`, and the first part's answer.

    Args:
        links: Among several terminologies, each one's answer. The other fields repeat the best of those.
    """

    id: str | None
    term: str | None
    score: float
    candidates: tuple[Alternative, ...]
    parts: tuple[Part, ...] | None = None
    review: bool | None = None
    status: str = "present"
    subject: str = "patient"
    time: str = "current"
    billable: bool | None = None
    roll_up: list[dict[str, str]] | None = None
    ended: bool | None = None
    reviewed: bool | None = None
    source_codes: tuple[str, ...] | None = None
    system: str | None = None
    terminology: str | None = None
    links: tuple[Link, ...] | None = None
