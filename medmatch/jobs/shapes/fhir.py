"""`--shape fhir`: FHIR R4 `Condition` and `FamilyMemberHistory` resources."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator

from medmatch.files.cells import as_string
from medmatch.files.columns import Column
from medmatch.files.records import Record, encodable
from medmatch.files.writing import JSON_SUFFIXES
from medmatch.jobs.shapes.mentions import mentions_of
from medmatch.jobs.shapes.shape import Coded, Shape

logger = logging.getLogger(__name__)

HL7 = "http://terminology.hl7.org/CodeSystem"
PATIENT_ID = Column("patient_id", ("person_id",))
FHIR_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
LIKELY = 0.5
VERIFICATIONS = {"present": "confirmed", "absent": "refuted", "uncertain": "unconfirmed"}


class Fhir(Shape):
    """A text gives a term one `Condition` at most, and one `FamilyMemberHistory`."""

    suffixes = JSON_SUFFIXES

    def __call__(self, rows: Iterable[Coded]) -> Iterator[Record]:
        left_out = 0
        for coded in rows:
            everything = list(map(_with_denied_code, mentions_of(coded)))
            mentions = [mention for mention in everything if mention["id"]]
            left_out += len(everything) - len(mentions)
            left_out += sum(not (_is_patients(mention) or _is_relatives(mention)) for mention in mentions)
            own = {entry["id"]: entry for entry in coded.result.get("terms", mentions) if entry["id"]}
            relatives = {mention["id"]: mention for mention in mentions if _is_relatives(mention)}
            patient = _patient(coded)
            resources = [self._condition(entry, patient) for entry in own.values() if _is_patients(entry)]
            resources += [self._family_history(mention, patient) for mention in relatives.values()]
            for number, resource in enumerate(resources, 1):
                yield {"resourceType": resource["resourceType"], "id": f"{coded.number}-{number}"} | resource
        if left_out:
            logger.warning(
                "Mentions with no resource, as they have no code, or are hypothetical, about someone outside "
                "the family, or not affirmed of a relative: %d. --shape findings has them.",
                left_out,
            )

    def _condition(self, entry: Record, patient: Record) -> Record:
        """A condition of the past may or may not go on, so it has no clinical status."""
        condition: Record = {
            "resourceType": "Condition",
            "verificationStatus": _hl7("condition-ver-status", VERIFICATIONS[entry["status"]]),
            "code": self._concept(entry),
            "subject": patient,
        }
        if entry["time"] == "past":
            condition["note"] = [{"text": "Mentioned as history."}]
        elif entry["status"] == "present":
            condition["clinicalStatus"] = _hl7("condition-clinical", "active")
        if words := encodable(entry.get("evidence", entry)["text"]).strip():
            condition["evidence"] = [{"code": [{"text": words}]}]
        return condition

    def _family_history(self, mention: Record, patient: Record) -> Record:
        return {
            "resourceType": "FamilyMemberHistory",
            "status": "partial",
            "patient": patient,
            "relationship": _hl7("v3-RoleCode", "FAMMEMB"),
            "condition": [{"code": self._concept(mention)}],
        }

    def _concept(self, entry: Record) -> Record:
        """A plain list of names has no codes."""
        coding = {
            "system": self.terminology.system,
            "version": self.terminology.version,
            "code": " ".join(entry["id"].split()),
            "display": entry["term"],
        }
        if entry["id"] == entry["term"] and not self.terminology.system:
            return {"text": entry["term"]}
        return {"coding": [{name: value for name, value in coding.items() if value}], "text": entry["term"]}


def _with_denied_code(link: Record) -> Record:
    """`link` gives a denial no billable code, as that would assert it. A refuted condition does not."""
    best = next(iter(link.get("candidates", ())), None)
    is_denied = not link["id"] and link["status"] == "absent" and best and best["score"] >= LIKELY
    return link | best if is_denied and best else link


def _is_patients(entry: Record) -> bool:
    return entry["subject"] == "patient" and entry["time"] != "hypothetical"


def _is_relatives(entry: Record) -> bool:
    return (entry["subject"], entry["status"]) == ("family", "present")


def _hl7(system: str, code: str) -> Record:
    return {"coding": [{"system": f"{HL7}/{system}", "code": code}]}


def _patient(coded: Coded) -> Record:
    row = coded.row
    for name in PATIENT_ID.matches(list(row.values)):
        if id := as_string(row.values[name], row.where, name).strip():
            return {"reference": f"Patient/{id}"} if FHIR_ID.fullmatch(id) else {"identifier": {"value": id}}
    return {"display": f"The patient of row {coded.number}"}
