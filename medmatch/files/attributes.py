"""The attributes in a record of a mention: as a person reads them, and as plain columns."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from medmatch.results import ATTRIBUTES, NUMERIC_ATTRIBUTES

Fields = Mapping[str, Any]

AS_NEEDED = "as needed"
CONTEXT = ("status", "subject", "time", "ended")
LONGEST_CYCLE = 400  # days: a frequency is a whole number of times in no more than these
TWO_NUMBERS = re.compile(r"\d ?[-–—~～/到至] ?\d|\d (to|or) \d")  # which the one value would misstate
WITH_UNIT = ("dose", "result")  # the others that are numbers count days

# Arrow's name for the type of each plain column.
COLUMNS: dict[str, str] = {}
for _name in ATTRIBUTES:
    COLUMNS[_name] = "double" if _name in NUMERIC_ATTRIBUTES else "string"
    COLUMNS |= {"result_number": "double"} if _name == "result" else {}
    COLUMNS |= {f"{_name}_unit": "string"} if _name in WITH_UNIT else {}
    COLUMNS |= {"as_needed": "bool"} if _name == "frequency" else {}


def stated(mention: Fields) -> dict[str, Fields]:
    """Return a mention's attributes in their usual order. A link has none."""
    found = mention.get("attributes") or {}
    return {name: found[name] for name in ATTRIBUTES if name in found}


def value_of(mention: Fields, name: str) -> Any:
    return stated(mention).get(name, {}).get("value")


def number_of(attribute: Fields) -> float | None:
    return attribute["value"] if isinstance(attribute["value"], int | float) else None


def cycle(times_a_day: float) -> tuple[int, int]:
    """Return a frequency as so many times in so many days.

    >>> cycle(0.285714)
    (2, 7)
    """
    return Fraction(times_a_day).limit_denominator(LONGEST_CYCLE).as_integer_ratio()


def flat(mention: Fields) -> dict[str, Any]:
    """Return those of `COLUMNS` that the mention fills.

    >>> flat({"attributes": {"result": {"value": 121, "unit": "mmol/L"}}})
    {'result': '121', 'result_number': 121, 'result_unit': 'mmol/L'}
    """
    cells = {}
    for name, attribute in stated(mention).items():
        cells[name] = number_of(attribute) if name in NUMERIC_ATTRIBUTES else str(attribute["value"])
        cells[f"{name}_number"] = number_of(attribute)
        cells[f"{name}_unit"] = attribute.get("unit")
        if name == "frequency" and attribute["value"] is None:
            cells["as_needed"] = True
    return {name: cells[name] for name in COLUMNS if cells.get(name) is not None}


def described(mention: Fields) -> str:
    """
    >>> described({"attributes": {"frequency": {"text": "bd", "value": 2}, "route": {"value": "oral"}}})
    'route oral, frequency 2 a day'
    """
    return ", ".join(f"{name} {shown(name, attribute)}" for name, attribute in stated(mention).items())


def shown(name: str, attribute: Fields) -> str:
    value = attribute["value"]
    if name in NUMERIC_ATTRIBUTES and TWO_NUMBERS.search(attribute["text"]):
        return " ".join(attribute["text"].split())
    if name == "frequency" and value is None:
        return AS_NEEDED
    if name == "frequency":
        times, days = cycle(value)
        return f"{times} a day" if days == 1 else f"{times} in {days} days"
    if name == "duration":
        return attribute["text"] if value < 1 else f"{value:g} day{'s' * (value != 1)}"
    return " ".join(filter(None, [str(value), attribute.get("unit")]))


def main_mention(finding: Fields) -> Fields:
    """Return the mention that gave a finding its evidence. A link is its own."""
    evidence = finding.get("evidence", {})
    place = evidence.get("turn"), evidence.get("start"), evidence.get("end")
    mentions = finding.get("mentions", ())
    return next((one for one in mentions if (one["turn"], one["start"], one["end"]) == place), finding)


def agreeing_mentions(finding: Fields) -> list[Fields]:
    """Return the mentions whose attributes hold for the finding: those with its status, subject and time."""
    context = list(map(finding.get, CONTEXT))
    return [one for one in finding.get("mentions", ()) if list(map(one.get, CONTEXT)) == context]
