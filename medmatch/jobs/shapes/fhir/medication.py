"""`MedicationStatement`."""

from __future__ import annotations

from collections.abc import Iterator

from medmatch.files.attributes import main_mention, stated, value_of
from medmatch.files.records import Record
from medmatch.jobs.shapes.fhir.allergy import is_allergy
from medmatch.jobs.shapes.fhir.condition import HISTORY
from medmatch.jobs.shapes.fhir.datatypes import filled, notes, says
from medmatch.jobs.shapes.fhir.dosage import dosages, is_rate
from medmatch.jobs.shapes.fhir.topic import Topic

OF_STATUS = {"present": "active", "absent": "not-taken", "uncertain": "unknown"}
OF_USE = {"stopped": "stopped", "declined": "not-taken"}
BY_WORDS = {"stopped": ("on-hold", "completed"), "started": ("intended",)}  # finer statuses of a use
INJECTED = ("intravenous", "intramuscular")
ENDED = ("stopped", "on-hold", "completed")


def medication_statements(topic: Topic) -> Iterator[Record]:
    """A medicine has one statement, so that "takes it ... stop it" never leaves an active one."""
    mentions = list(filter(_is_about_taking, topic.patients_mentions))
    deciding = _deciding(topic, mentions)
    if deciding is None:
        return
    status, use = _status(deciding), value_of(deciding, "use")
    is_history = deciding["time"] == "past" and status == "unknown"
    yield filled(
        resourceType="MedicationStatement",
        status=status,
        medicationCodeableConcept=topic.concept,
        subject=topic.patient,
        dosage=dosages(_in_force(mentions, deciding)),
        note=notes(HISTORY if is_history else None, f"Use: {use}" if use else None),
    )


def _is_about_taking(mention: Record) -> bool:
    """ "Not allergic to penicillin" does not say whether it is taken."""
    is_denied = mention["status"] == "absent" and "use" not in stated(mention)
    is_of_allergy = mention["section"] == "allergies" or says("allergy", mention["cue"])
    return not (is_allergy(mention) or (is_denied and is_of_allergy))


def _deciding(topic: Topic, mentions: list[Record]) -> Record | None:
    """Return the mention that decided the finding. If that is an allergy, only the medicine's end is told."""
    main = main_mention(topic.finding)
    place = main["turn"], main["start"]
    own = next((one for one in mentions if (one["turn"], one["start"]) == place), None)
    if own is None:
        return next((one for one in reversed(mentions) if _status(one) in ENDED), None)
    alike = (one for one in reversed(mentions) if one["status"] == own["status"] and "use" in stated(one))
    return own if _status(own) != "active" else next(alike, own)


def _status(mention: Record) -> str:
    """What was taken in the past may or may not be taken still."""
    use = stated(mention).get("use", {"value": None})
    if mention["status"] == "uncertain":
        return "unknown"
    for status in BY_WORDS.get(use["value"], ()):
        if says(status, use["text"]) and mention["time"] != "past":
            return status
    if use["value"] in OF_USE or mention.get("ended"):
        return OF_USE.get(use["value"], "stopped")
    is_unknown = mention["time"] == "past" or _is_one_injection(mention)
    return "unknown" if is_unknown else OF_STATUS[mention["status"]]


def _is_one_injection(mention: Record) -> bool:
    """A dose such as "4 mg IV", with no sign that it is repeated, may be over."""
    attributes = stated(mention)
    is_one = attributes.keys() == {"dose", "route"} and not is_rate(attributes["dose"])
    return is_one and mention["status"] == "present" and attributes["route"]["value"] in INJECTED


def _in_force(mentions: list[Record], deciding: Record) -> list[Record]:
    """Return the mentions whose dosage goes with the status. A change puts aside what came before it."""
    same = [one for one in mentions if (one["status"], one["time"]) == (deciding["status"], deciding["time"])]
    if _status(deciding) in ENDED and not any("dose" in stated(one) for one in same):
        same = [one for one in mentions if _status(one) == "active"] + same  # the dosage that has ended
    changes = [number for number, mention in enumerate(same) if value_of(mention, "use") == "changed"]
    return same[max(changes, default=0) :]
