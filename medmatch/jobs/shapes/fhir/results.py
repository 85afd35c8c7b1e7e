"""A test's `result` as the value of an `Observation`."""

from __future__ import annotations

import json
import re

from medmatch.details.values.model import Value, span_of
from medmatch.details.values.scales import scales
from medmatch.files.attributes import Fields, number_of
from medmatch.files.records import Record
from medmatch.jobs.shapes.fhir.datatypes import LOINC, codes, quantity, says, snomed, words_of
from medmatch.terminology.examinations import Examination, examinations

NUMBER = r"-?(?:0|[1-9]\d*)(?:\.\d+)?"
BOUNDED = re.compile(rf"([<>])({NUMBER})")
TWO_NUMBERS = re.compile(rf"({NUMBER})([-/:])({NUMBER})")
COMPONENTS = ("Systolic blood pressure", "Diastolic blood pressure")
RATIO = "1"  # the unit of a number that has none
RANKS = ("centile", "SD", "+")  # as quantities, they would pass for the measure that the code stands for


def likely_unit(result: Fields, examination: Examination | None) -> str | None:
    """Return the text's unit, or else the only one in which the number is possible, as °C is for 39.4."""
    scale, number = examination and scales().get(examination.name), re.search(NUMBER, str(result["value"]))
    if result.get("unit") or not (scale and number) or scale.out_of:
        return result.get("unit")
    span = span_of(0, result["start"], result["end"])
    units = scale.units_of(Value(span, float(number[0]), is_decimal="." in number[0]))
    return units[0] if len(units) == 1 and units[0] != RATIO else None


def value_elements(result: Fields, is_blood_pressure: bool) -> Record:
    """What fits none of FHIR's types, such as "120-130/80" or "third centile", is given in its own words."""
    value, as_written = result["value"], {"valueString": words_of(result)}
    if result.get("unit") in RANKS:
        return as_written
    if number_of(result) is not None:
        return {"valueQuantity": _quantity(result, str(value))}
    if value in codes("result"):
        return {"valueCodeableConcept": snomed("result", value)}
    if found := BOUNDED.fullmatch(value):
        comparator = found[1] + "=" * says("inclusive", result["text"])
        return {"valueQuantity": _quantity(result, found[2]) | {"comparator": comparator}}
    found = TWO_NUMBERS.fullmatch(value)
    return (found and _of_two(result, found, is_blood_pressure)) or as_written


def _of_two(result: Fields, numbers: re.Match[str], is_blood_pressure: bool) -> Record | None:
    first, mark, second = numbers.groups()
    pair = _quantity(result, first), _quantity(result, second)
    if mark == "-" and pair[0]["value"] <= pair[1]["value"]:
        return {"valueRange": {"low": pair[0], "high": pair[1]}}
    if mark == ":":
        return {"valueRatio": {"numerator": pair[0], "denominator": pair[1]}}
    if mark == "/" and is_blood_pressure:
        return {"component": list(map(_component, COMPONENTS, pair))}
    return None


def _component(name: str, value: Record) -> Record:
    coding = {"system": LOINC, "code": examinations()[name].loinc}
    return {"code": {"coding": [coding], "text": name}, "valueQuantity": value}


def _quantity(result: Fields, number: str) -> Record:
    return quantity(json.loads(number), result.get("unit"), result["text"])
