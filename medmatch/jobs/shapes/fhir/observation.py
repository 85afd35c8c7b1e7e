"""`Observation`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from medmatch.files.attributes import stated, value_of
from medmatch.files.records import Record
from medmatch.jobs.shapes.fhir.condition import DOUBT, HISTORY, body_site
from medmatch.jobs.shapes.fhir.datatypes import LOINC, codes, filled, hl7, notes
from medmatch.jobs.shapes.fhir.results import likely_unit, value_elements
from medmatch.jobs.shapes.fhir.topic import Topic
from medmatch.terminology import normalise
from medmatch.terminology.examinations import Examination, examinations

BLOOD_PRESSURE = "Blood pressure"
INTERPRETATIONS = {"high": "H", "low": "L", "normal": "N"}
CATEGORIES = {"vital": "vital-signs", "laboratory": "laboratory", "imaging": "imaging"}
CATEGORIES["measure"] = CATEGORIES["vital"]
DATA_ABSENT = "http://hl7.org/fhir/StructureDefinition/data-absent-reason"
NO_TIME = {
    "extension": [{"url": DATA_ABSENT, "valueCode": "unknown"}]
}  # a vital sign's profile demands a time
NO_VALUE = {"dataAbsentReason": hl7("data-absent-reason", "unknown")}
BY_RANGE = "Interpreted by a reference range, and not by the text's words."


def observations(topic: Topic) -> Iterator[Record]:
    """Each reading is one. A test that is only named has none."""
    examination = _examination(topic.concept)
    category = examination and CATEGORIES.get(examination.kind)
    is_pressure = examination is not None and examination.name == BLOOD_PRESSURE
    for mention in filter(is_reading, topic.patients_mentions):
        result, flag = stated(mention).get("result"), INTERPRETATIONS.get(value_of(mention, "flag"))
        unit = likely_unit(result, examination) if result else None
        if result and category == "vital-signs":  # their profile demands the unit
            result = {**result, "unit": unit}
        yield filled(
            resourceType="Observation",
            status="unknown",
            category=category and [hl7("observation-category", category)],
            code=_in_unit(topic.concept, examination, unit),
            subject=topic.patient,
            effectivePeriod=NO_TIME if category == "vital-signs" else None,
            **(value_elements(result, is_pressure) if result else NO_VALUE),
            interpretation=flag and [hl7("v3-ObservationInterpretation", flag)],
            bodySite=body_site(mention),
            note=notes(*_remarks(mention)),
        )


def is_reading(mention: Record) -> bool:
    """A denied one, as in "never had a pulse of 150", is none."""
    is_denied = mention["status"] == "absent" and value_of(mention, "result") != "negative"
    return not is_denied and not stated(mention).keys().isdisjoint(("result", "flag"))


def _remarks(mention: Record) -> Iterator[str]:
    result, flag = map(stated(mention).get, ("result", "flag"))
    if mention["time"] == "past":
        yield HISTORY
    if mention["status"] == "uncertain":
        yield DOUBT
    if result and flag and result["start"] == flag["start"]:
        yield BY_RANGE


@cache
def _by_label() -> dict[str, Examination]:
    """A name that has other senses, such as "K", identifies none."""
    every = examinations().values()
    names = {normalise(name): one for one in every for name in one.names if name not in one.beside_value}
    return names | {label: one for one in every for label in (normalise(one.name), one.loinc) if label}


def _examination(concept: Record) -> Examination | None:
    """Return the built-in examination that has the term's LOINC code, or else its name."""
    labels = [one["code"] for one in concept.get("coding", ()) if one["system"] == LOINC]
    return next(filter(None, map(_by_label().get, [*labels, normalise(concept["text"])])), None)


def _in_unit(concept: Record, examination: Examination | None, unit: str | None) -> Record:
    """LOINC has one code for glucose in mg/dL, and another for mmol/L. Without the right one, give none."""
    (coding,) = concept.get("coding", [{}])
    if not (
        examination and unit and (coding.get("system"), coding.get("code")) == (LOINC, examination.loinc)
    ):
        return concept
    table, code = codes("loinc"), coding["code"]
    if unit == "%":
        code = table["percent"].get(code, code)
    elif "/" in unit and unit.partition("/")[0] in table["molar_units"] and code not in table["molar"]:
        code = table["molar_by_mass"].get(code)
    elif "/" in unit and unit.partition("/")[0] in table["mass_units"] and code in table["molar"]:
        code = table["mass_by_molar"].get(code)
    if code == coding["code"]:
        return concept
    return filled(coding=code and [{"system": LOINC, "code": code}], text=concept["text"])
