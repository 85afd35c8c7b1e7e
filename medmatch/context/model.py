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
        has_ended: Whether it was there and is over, as in "the fever has gone".
        passing: Whether it names the term without stating anything, as an unanswered question does.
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
    def history(self) -> str:
        """How a classification's title for such a condition begins. It is empty if that is no history."""
        if self.status != "present" or self.subject == "other":
            return ""
        return "family history of" if self.subject == "family" else "history of" * (self.time == "past")
