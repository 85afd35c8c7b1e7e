"""The data type `Dosage`."""

from __future__ import annotations

from medmatch.files.attributes import Fields, cycle, stated
from medmatch.files.records import Record
from medmatch.jobs.shapes.fhir.datatypes import distinct, filled, quantity, snomed, words_of
from medmatch.jobs.shapes.ranges import greatest_dose, written_quantities

PARTS = ("dose", "route", "frequency", "duration")
HOURS = 24
RATES = ("/second", "/minute", "/hour", "/day", "/week")
PERIODS = {7: "wk", 30: "mo"}  # by their days


def dosages(mentions: list[Record]) -> list[Record]:
    """Dosages that differ are given as text alone, since FHIR would have them all taken."""
    said = [{name: one[name] for name in PARTS if name in one} for one in map(stated, mentions)]
    fullest = max(said, key=len, default={})
    if all(_values(one).items() <= _values(fullest).items() for one in said):
        return distinct([_dosage(fullest)])
    return distinct(filled(text=_text(one)) for one in said)


def _values(parts: dict[str, Fields]) -> dict[str, object]:
    return {name: (part["value"], part.get("unit")) for name, part in parts.items()}


def _text(parts: dict[str, Fields]) -> str:
    in_order = sorted(parts.values(), key=lambda part: (part.get("turn") or 0, part["start"]))
    return " ".join(dict.fromkeys(map(words_of, in_order)))


def _dosage(parts: dict[str, Fields]) -> Record:
    """A duration is only in the text: "for a week" may be the course, or the time since it began."""
    dose, route, frequency = map(parts.get, PARTS[:3])
    return filled(
        text=_text(parts),
        **(_when(frequency) if frequency else {}),
        route=route and snomed("route", route["value"]),
        doseAndRate=dose and distinct([_amount(dose)]),
    )


def _when(frequency: Fields) -> Record:
    """A range, such as "every 4 to 6 hours", is only in the text."""
    if frequency["value"] is None:
        return {"asNeededBoolean": True}
    is_range = any(one.upper for one in written_quantities(frequency))
    return {} if is_range else {"timing": {"repeat": _repeat(frequency["value"])}}


def _repeat(times_a_day: float) -> Record:
    """
    >>> _repeat(4.8), _repeat(0.285714)
    ({'frequency': 1, 'period': 5, 'periodUnit': 'h'}, {'frequency': 2, 'period': 1, 'periodUnit': 'wk'})
    """
    times, days = cycle(times_a_day)
    if times > days > 1 and HOURS * days % times == 0:
        return {"frequency": 1, "period": HOURS * days // times, "periodUnit": "h"}
    length, unit = next(((n, unit) for n, unit in PERIODS.items() if days % n == 0), (1, "d"))
    return {"frequency": times, "period": days // length, "periodUnit": unit}


def is_rate(dose: Fields) -> bool:
    return (dose.get("unit") or "").endswith(RATES)


def _amount(dose: Fields) -> Record:
    """The two strengths of "875/125 mg" are only in the text."""
    if any(one.over for one in written_quantities(dose)):
        return {}
    unit, most = dose.get("unit"), greatest_dose(dose)
    name = "rate" if is_rate(dose) else "dose"
    least = quantity(dose["value"], unit, dose["text"])
    if most is None:
        return {f"{name}Quantity": least}
    return {f"{name}Range": {"low": least, "high": least | {"value": most}}}
