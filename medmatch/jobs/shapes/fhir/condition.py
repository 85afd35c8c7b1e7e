"""`Condition` and `FamilyMemberHistory`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from medmatch.details import Kind
from medmatch.files.attributes import Fields, agreeing_mentions, main_mention, stated, value_of
from medmatch.files.records import Record
from medmatch.jobs.shapes.fhir.datatypes import distinct, filled, hl7, notes, says, snomed, words_of
from medmatch.jobs.shapes.fhir.topic import Topic, is_of_patient
from medmatch.results import is_patients

REMISSION = re.compile(r"(?<!not )\bin (\w+ )?remission", re.IGNORECASE)
VERIFICATIONS = {"present": "provisional", "absent": "refuted", "uncertain": "unconfirmed"}
SIDES = {"left": "left side", "right": "right side", "both": "both sides"}
HISTORY = "Mentioned as history."
INFERRED = "Inferred from a result, and not named in the text."
DOUBT = "Mentioned with doubt."


def conditions(topic: Topic) -> Iterator[Record]:
    """Only the mentions that agree with the finding give details: "no left-sided pain" adds no site."""
    finding = topic.finding
    if not is_of_patient(finding) or _denies_one_allergen(topic) or _denies_one_grade(finding):
        return
    mentions, status = agreeing_mentions(finding), _clinical_status(finding)
    words = words_of(finding.get("evidence", finding))
    yield filled(
        resourceType="Condition",
        verificationStatus=hl7("condition-ver-status", _verification(finding)),
        code=topic.concept,
        subject=topic.patient,
        clinicalStatus=status and hl7("condition-clinical", status),
        severity=_severity(mentions),
        bodySite=distinct(map(body_site, mentions)),
        note=notes(HISTORY if finding["time"] == "past" else None, _inference(topic), *_remarks(mentions)),
        evidence=words and [{"code": [{"text": words}]}],
    )


def family_histories(topic: Topic) -> Iterator[Record]:
    if any(map(is_of_relative, topic.mentions)):
        yield {
            "resourceType": "FamilyMemberHistory",
            "status": "partial",
            "patient": topic.patient,
            "relationship": hl7("v3-RoleCode", "FAMMEMB"),
            "condition": [{"code": topic.concept}],
        }


def is_of_relative(entry: Record) -> bool:
    was_true = entry["status"] == "present" or entry.get("ended")
    return entry["subject"] == "family" and bool(was_true) and not is_patients(entry["term"], "family")


def body_site(mention: Fields) -> Record:
    """
    >>> body_site({"attributes": {"site": {"value": "knee"}, "side": {"value": "left"}}})
    {'text': 'knee, left side'}
    """
    parts = value_of(mention, "site"), SIDES.get(value_of(mention, "side"))
    return filled(text=", ".join(filter(None, parts)))


def _denies_one_allergen(topic: Topic) -> bool:
    """Not to be allergic to amoxicillin does not refute "Drug allergy"."""
    finding, mention = topic.finding, main_mention(topic.finding)
    if _verification(finding) != "refuted" or not says("allergy", finding["term"]):
        return False
    medicines = topic.places.within(mention, Kind.MEDICINE)
    return any(one["term"].casefold() not in finding["term"].casefold() for one in medicines)


def _denies_one_grade(finding: Record) -> bool:
    """ "No severe headache" does not refute a headache."""
    is_graded = [value_of(mention, "severity") for mention in agreeing_mentions(finding)]
    return _verification(finding) == "refuted" and bool(is_graded) and all(is_graded)


def _inference(topic: Topic) -> str | None:
    """The words of such a mention are a test and its result: "sodium 121"."""
    mentions = agreeing_mentions(topic.finding)
    tests = (topic.places.within(mention, Kind.TEST) for mention in mentions)
    return INFERRED if mentions and all(any(map(stated, own)) for own in tests) else None


def _severity(mentions: list[Fields]) -> Record | None:
    """Where the mentions differ, as in "mild at first" and "now severe", no one value is the text's."""
    by_value = {
        one["severity"]["value"]: one["severity"] for one in map(stated, mentions) if "severity" in one
    }
    if len(by_value) != 1:
        return None
    ((value, severity),) = by_value.items()
    return snomed("severity", value) | {"text": words_of(severity)}


def _remarks(mentions: list[Fields]) -> Iterator[str]:
    """A text has no date, so a duration gives no onset."""
    for attributes in map(stated, mentions):
        if "duration" in attributes:
            yield f"Duration: {words_of(attributes['duration'])}"
        if "result" in attributes:
            yield f"Result: {words_of(attributes['result'])}"
        if "course" in attributes:
            yield f"Course: {attributes['course']['value']}"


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
