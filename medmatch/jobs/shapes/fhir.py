"""`--shape fhir`: FHIR R4 `Condition` and `FamilyMemberHistory` resources."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator

from medmatch.files.cells import as_string
from medmatch.files.columns import Column
from medmatch.files.records import Record, encodable
from medmatch.files.writing import JSON_SUFFIXES
from medmatch.jobs.shapes.conditions import is_condition
from medmatch.jobs.shapes.identities import Identities, digest_of
from medmatch.jobs.shapes.mentions import mentions_of
from medmatch.jobs.shapes.shape import Coded, Shape
from medmatch.results import is_patients

logger = logging.getLogger(__name__)

PATIENT_ID = Column("patient_id", ("person_id",))
HL7 = "http://terminology.hl7.org/CodeSystem"
FHIR_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")  # FHIR's data type `id`
REMISSION = re.compile(r"(?<!not )\bin (\w+ )?remission", re.IGNORECASE)
LIKELY = 0.5  # scores are probabilities, so such a candidate is more likely right than wrong
VERIFICATIONS = {"present": "provisional", "absent": "refuted", "uncertain": "unconfirmed"}


class Fhir(Shape):
    """A text gives a term one `Condition` at most, and one `FamilyMemberHistory`."""

    suffixes = JSON_SUFFIXES

    def __call__(self, rows: Iterable[Coded]) -> Iterator[Record]:
        identities, left_out, others = Identities(), 0, 0
        for coded in rows:
            everything = list(map(_with_denied_code, mentions_of(coded)))
            with_codes = [mention for mention in everything if mention["id"]]
            mentions = list(filter(self._is_condition, with_codes))
            others += len(with_codes) - len(mentions)
            left_out += len(everything) - len(with_codes)
            left_out += sum(not (_is_patients(mention) or _is_relatives(mention)) for mention in mentions)
            entries = filter(self._is_condition, coded.result.get("terms", mentions))
            patients = {entry["id"]: entry for entry in entries if _is_patients(entry)}
            relatives = {mention["id"]: mention for mention in mentions if _is_relatives(mention)}
            patient, row = _patient(coded), identities.of_row(coded).hex()
            resources = [(entry, self._condition(entry, patient)) for entry in patients.values()]
            resources += [(entry, self._family_history(entry, patient)) for entry in relatives.values()]
            for entry, resource in resources:
                kind = resource["resourceType"]
                id = digest_of(row, kind, self.terminology.system or entry["term"], entry["id"]).hex()
                yield {"resourceType": kind, "id": id} | resource
        if left_out:
            logger.warning(
                "Mentions with no resource, as they have no code, or are hypothetical, about someone outside "
                "the family, or not affirmed of a relative: %d. --shape findings has them.",
                left_out,
            )
        if others:
            message = "Mentions of medicines, procedures and other terms that are no condition, left out: %d."
            logger.warning(message, others)

    def _is_condition(self, entry: Record) -> bool:
        (position,) = self.terminology.positions(entry["id"], "id")
        return is_condition(self.terminology[position], self.terminology)

    def _condition(self, entry: Record, patient: Record) -> Record:
        condition: Record = {
            "resourceType": "Condition",
            "verificationStatus": _hl7("condition-ver-status", _verification(entry)),
            "code": self._concept(entry),
            "subject": patient,
        }
        if status := _clinical_status(entry):
            condition["clinicalStatus"] = _hl7("condition-clinical", status)
        if entry["time"] == "past":
            condition["note"] = [{"text": "Mentioned as history."}]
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
        """A code means nothing without its system."""
        if not self.terminology.system:
            return {"text": entry["term"]}
        coding = {
            "system": self.terminology.system,
            "version": self.terminology.version,
            "code": " ".join(entry["id"].split()),
            "display": entry["term"],
        }
        return {"coding": [{name: value for name, value in coding.items() if value}], "text": entry["term"]}


def _with_denied_code(link: Record) -> Record:
    """`link` gives a denial no billable code, as that would assert it. A refuted condition does not."""
    best = next(iter(link.get("candidates", ())), None)
    is_denied = not link["id"] and link["status"] == "absent" and best and best["score"] >= LIKELY
    return link | best if is_denied and best else link


def _verification(entry: Record) -> str:
    """What has ended was true, and only a reviewer confirms."""
    status = "present" if entry.get("ended") else entry["status"]
    return "confirmed" if status == "present" and entry.get("reviewed") else VERIFICATIONS[status]


def _clinical_status(entry: Record) -> str | None:
    """Any other condition of the past may or may not go on, so it has none."""
    cues = (one.get("cue") for one in entry.get("mentions", ()) if one["subject"] == "patient")
    said = [entry["term"], entry.get("text"), *(cues if entry["time"] == "past" else ())]
    if _verification(entry) != "refuted" and any(REMISSION.search(words or "") for words in said):
        return "remission"
    if entry.get("ended"):
        return "resolved"
    return "active" if (entry["status"], entry["time"]) == ("present", "current") else None


def _is_patients(entry: Record) -> bool:
    return is_patients(entry["term"], entry["subject"]) and entry["time"] != "hypothetical"


def _is_relatives(entry: Record) -> bool:
    was_true = entry["status"] == "present" or entry.get("ended")
    return entry["subject"] == "family" and bool(was_true) and not is_patients(entry["term"], "family")


def _hl7(system: str, code: str) -> Record:
    return {"coding": [{"system": f"{HL7}/{system}", "code": code}]}


def _patient(coded: Coded) -> Record:
    row = coded.row
    for name in PATIENT_ID.matches(list(row.values)):
        if id := as_string(row.values[name], row.where, name).strip():
            return {"reference": f"Patient/{id}"} if FHIR_ID.fullmatch(id) else {"identifier": {"value": id}}
    return {"display": f"The patient of row {coded.number}"}
