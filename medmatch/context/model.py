"""What is known of a mention besides its term."""

from __future__ import annotations

from dataclasses import dataclass

# Each field's values, the default first. Subjects and times are in the order in which they matter.
FIELDS = {
    "status": ("present", "absent", "uncertain"),
    "subject": ("patient", "family", "other"),
    "time": ("current", "past", "hypothetical"),
}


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
        passing: Whether it names the term without stating anything, as an unanswered question does.
    """

    status: str = "present"
    subject: str = "patient"
    time: str = "current"
    section: str | None = None
    cue: str | None = None
    retracts: bool = False
    passing: bool = False
