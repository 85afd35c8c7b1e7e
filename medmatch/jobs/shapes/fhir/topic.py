"""What every resource is written from."""

from __future__ import annotations

from dataclasses import dataclass

from medmatch.files.records import Record
from medmatch.results import is_patients


@dataclass(frozen=True)
class Topic:
    """All that one text says of one term.

    Args:
        finding: The finding, or a link.
        mentions: Its mentions in the order of the text, each with the finding's fields.
        concept: The term, as a `CodeableConcept`.
        patient: A `Reference`.
    """

    finding: Record
    mentions: list[Record]
    concept: Record
    patient: Record

    @property
    def patients_mentions(self) -> list[Record]:
        return list(filter(is_of_patient, self.mentions))


def is_of_patient(entry: Record) -> bool:
    return is_patients(entry["term"], entry["subject"]) and entry["time"] != "hypothetical"
