"""`Observation`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from medmatch.files.attributes import Fields, number_of, stated, value_of
from medmatch.files.records import Record
from medmatch.jobs.shapes.fhir.condition import HISTORY, body_site
from medmatch.jobs.shapes.fhir.datatypes import LOINC, codes, filled, hl7, notes, quantity, snomed, words_of
from medmatch.jobs.shapes.fhir.topic import Topic
from medmatch.terminology import normalise
from medmatch.terminology.examinations import Examination, examinations

PAIR = re.compile(r"(\d+(?:\.\d+)?)/(\d+(?:\.\d+)?)")
BLOOD_PRESSURE = "Blood pressure"
COMPONENTS = ("Systolic blood pressure", "Diastolic blood pressure")
INTERPRETATIONS = {"high": "H", "low": "L", "normal": "N"}
CATEGORIES = {
    "vital": "vital-signs",
    "measure": "vital-signs",
    "laboratory": "laboratory",
    "imaging": "imaging",
}
# FHIR's profile for vital signs demands a time, and a text has none.
UNKNOWN = {
    "extension": [
        {"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": "unknown"}
    ]
}


def observations(topic: Topic) -> Iterator[Record]:
    """Each reading is one. A test that is only named has none."""
    examination = _examination(topic.concept)
    category = examination and CATEGORIES.get(examination.kind)
    for mention in filter(is_reading, topic.patients_mentions):
        result, flag = stated(mention).get("result"), INTERPRETATIONS.get(value_of(mention, "flag"))
        yield filled(
            resourceType="Observation",
            status="unknown",
            category=category and [hl7("observation-category", category)],
            code=_in_unit(topic.concept, examination, result.get("unit") if result else None),
            subject=topic.patient,
            effectivePeriod=UNKNOWN if category == "vital-signs" else None,
            **(
                _value(result, examination)
                if result
                else {"dataAbsentReason": hl7("data-absent-reason", "unknown")}
            ),
            interpretation=flag and [hl7("v3-ObservationInterpretation", flag)],
            bodySite=body_site(mention),
            note=notes(
                HISTORY if mention["time"] == "past" else None,
                "Mentioned with doubt." if mention["status"] == "uncertain" else None,
            ),
        )


def is_reading(mention: Record) -> bool:
    return not stated(mention).keys().isdisjoint(("result", "flag"))


def _value(result: Fields, examination: Examination | None) -> Record:
    unit = result.get("unit")
    if (number := number_of(result)) is not None:
        return {"valueQuantity": quantity(number, unit, result["text"])}
    if result["value"] in codes("result"):
        return {"valueCodeableConcept": snomed("result", result["value"])}
    pair = PAIR.fullmatch(result["value"])
    if not (pair and examination and examination.name == BLOOD_PRESSURE):
        return {"valueString": words_of(result)}
    components = []
    for name, written in zip(COMPONENTS, pair.groups(), strict=True):
        code = {"coding": [{"system": LOINC, "code": examinations()[name].loinc}], "text": name}
        value = int(written) if written.isdecimal() else float(written)
        components.append({"code": code, "valueQuantity": quantity(value, unit)})
    return {"component": components}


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
