"""What the context rules work on, and what they conclude of a mention."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from medmatch.languages.rules import Rule


class Mark(NamedTuple):
    """A phrase of the rules, between two of a sentence's tokens."""

    start: int
    end: int
    rule: Rule


class Target(NamedTuple):
    """A mention between two of a sentence's tokens. `number` is its place among the caller's spans."""

    start: int
    end: int
    pieces: tuple[tuple[int, int], ...]
    number: int


class Verdict(NamedTuple):
    """A field's value, the words that gave it, and their distance from the mention in tokens."""

    value: str
    cue: str
    retracts: bool = False
    distance: int = 0


Verdicts = dict[str, Verdict]  # by field: status, subject or time


@dataclass(frozen=True)
class Context:
    """
    Args:
        status: `present`, `absent` or `uncertain`.
        subject: `patient`, `family` or `other`.
        time: `current`, `past` or `hypothetical`, whose status is `uncertain`.
        section: The kind of section that the mention stands in, such as `family_history`.
        cue: The text's own words that decided, if any did.
        retracts: Whether it takes earlier mentions back, as "ruled out" and "has resolved" do.
        has_ended: Whether it was there and is over, as in "the fever has gone".
        passing: Whether it names the term without stating anything, as an unanswered question does,
            and a clinician who only refers to it.
    """

    status: str = "present"
    subject: str = "patient"
    time: str = "current"
    section: str | None = None
    cue: str | None = None
    retracts: bool = False
    passing: bool = False
    has_ended: bool = False

    @property
    def reported(self) -> dict[str, Any]:
        """The fields that every result has: a mention, a finding, a link and each of its parts."""
        return {
            "status": self.status,
            "subject": self.subject,
            "time": self.time,
            "ended": self.has_ended or None,
        }

    def with_status(self, status: str | None) -> Context:
        if status is None or status == self.status:
            return self
        time = "current" if self.time == "hypothetical" else self.time
        return replace(self, status=status, time=time, cue=None, has_ended=False)

    @property
    def history(self) -> str:
        """How a classification's title for such a condition begins. It is empty if that is no history."""
        if self.status != "present" or self.subject == "other":
            return ""
        return "family history of" if self.subject == "family" else "history of" * (self.time == "past")
