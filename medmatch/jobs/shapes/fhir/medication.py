"""`MedicationStatement`."""

from __future__ import annotations

from collections.abc import Iterator

from medmatch.files.attributes import stated, value_of
from medmatch.files.records import Record
from medmatch.jobs.shapes.fhir.allergy import is_allergy
from medmatch.jobs.shapes.fhir.condition import HISTORY
from medmatch.jobs.shapes.fhir.datatypes import filled, notes, words_of
from medmatch.jobs.shapes.fhir.dosage import dosages
from medmatch.jobs.shapes.fhir.topic import Topic

OF_USE = {"stopped": "stopped", "declined": "not-taken"}
OF_STATUS = {"present": "active", "absent": "not-taken", "uncertain": "unknown"}


def medication_statements(topic: Topic) -> Iterator[Record]:
    """A medicine has one statement, so that "takes it ... stop it" never leaves an active one."""
    mentions = [mention for mention in topic.patients_mentions if not is_allergy(mention)]
    if not mentions:
        return
    deciding = _deciding(mentions)
    status = _status(deciding)
    if status == "active" and len(mentions) < len(topic.patients_mentions) and not stated(deciding):
        return  # more talk of an allergen is no sign that it is taken
    use = stated(deciding).get("use")
    is_history = deciding["time"] == "past" and status == "unknown"
    yield filled(
        resourceType="MedicationStatement",
        status=status,
        medicationCodeableConcept=topic.concept,
        subject=topic.patient,
        dosage=dosages(_in_force(mentions, status)),
        note=notes(HISTORY if is_history else None, f"Use: {words_of(use)}" if use else None),
    )


def _deciding(mentions: list[Record]) -> Record:
    """Return the last mention that tells of the medicine's use or denies it; the present before the past."""

    def weight(mention: Record) -> tuple[bool, bool]:
        is_telling = "use" in stated(mention) or mention["status"] == "absent" or bool(mention.get("ended"))
        return _status(mention) != "unknown", is_telling

    return max(reversed(mentions), key=weight)


def _status(mention: Record) -> str:
    """What was taken in the past may or may not be taken still."""
    if mention["status"] == "uncertain":
        return "unknown"
    if status := OF_USE.get(value_of(mention, "use")):
        return status
    if mention.get("ended"):
        return "stopped"
    return "unknown" if mention["time"] == "past" else OF_STATUS[mention["status"]]


def _in_force(mentions: list[Record], status: str) -> list[Record]:
    """Return the mentions whose dosage goes with the status. A change puts aside what came before it."""
    same = [mention for mention in mentions if _status(mention) == status]
    changes = [number for number, mention in enumerate(same) if value_of(mention, "use") == "changed"]
    return same[max(changes, default=0) :]
