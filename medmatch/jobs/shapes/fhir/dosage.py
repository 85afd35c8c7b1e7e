"""The data type `Dosage`."""

from __future__ import annotations

from medmatch.files.attributes import Fields, cycle, stated
from medmatch.files.records import Record
from medmatch.jobs.shapes.fhir.datatypes import distinct, filled, quantity, snomed, words_of

PARTS = ("dose", "route", "frequency", "duration")
HOURS = 24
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
        timing=(frequency and frequency["value"] and {"repeat": _repeat(frequency["value"])}) or None,
        asNeededBoolean=(frequency and frequency["value"] is None) or None,
        route=route and snomed("route", route["value"]),
        doseAndRate=dose and [_amount(dose)],
    )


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


def _amount(dose: Fields) -> Record:
    unit = dose.get("unit")
    is_rate = bool(unit) and str(unit).endswith(("/second", "/minute", "/hour", "/day", "/week"))
    return {"rateQuantity" if is_rate else "doseQuantity": quantity(dose["value"], unit, dose["text"])}
