"""Works out the amount of one administration, and how many there are in a day."""

from __future__ import annotations

from fractions import Fraction

from medmatch.details.cues import DAYS, Cue
from medmatch.details.quantities import Quantity, tidy

# The most that anyone is given at once, by unit. More is a slip of the pen, and gives no value.
LARGEST = {"g": 200, "mg": 50_000, "mcg": 50_000, "ng": 50_000, "mL": 10_000, "L": 80, "unit": 10**8}
LARGEST |= {"mmol": 500, "mEq": 500, "mU": 1000, "kU": 10_000, "AUC": 10, "": 5000}
MOST_FORMS = 200  # tablets or puffs, as in an overdose
MOST_AT_ONCE = 8  # tablets of a stated strength. More are the pack's contents
MOST_A_DAY = 48
# What a dose may be divided by. A volume makes it a concentration.
DIVISORS = frozenset(("kg", "m2", "m", "lb", "dose", "time", "tablet", "capsule", "puff", "spray", *DAYS))
INTERVALS = {"hours": DAYS["hour"], "weeks": DAYS["week"], "months": DAYS["month"]}


def is_dose(quantity: Quantity) -> bool:
    """
    >>> [is_dose(Quantity(0, 0, *one)) for one in ((5, "mg/kg"), (5, "mg/dL"), (5000, "g"), (0, "mg"))]
    [True, False, False, False]
    """
    unit, *divisors = (quantity.unit or "").split("/")
    largest = MOST_FORMS if quantity.dimension == "form" else LARGEST.get(unit, 0)
    return 0 < quantity.value <= largest and all(one.lstrip("0123456789.") in DIVISORS for one in divisors)


def plain(quantity: Quantity) -> Quantity:
    """Return a dose without a divisor that says nothing: "5 mg/dose" is 5 mg."""
    unit, *divisors = (quantity.unit or "").split("/")
    kept = [one for one in divisors if one not in ("dose", "time", "tablet", "capsule", "puff", "spray")]
    return quantity._replace(unit="/".join([unit, *kept]) or None)


def is_count(quantity: Quantity) -> bool:
    return quantity.dimension == "form" or quantity.unit is None


def times_strength(count: Quantity, strength: Quantity) -> Quantity | None:
    """Return 1000 mg for two tablets of 500 mg, or None if these are no count and strength."""
    most = MOST_FORMS if count.end <= strength.start else MOST_AT_ONCE
    if not is_count(count) or count.value > most or is_count(strength) or "/" in (strength.unit or ""):
        return None
    if strength.over:  # of a combination, which has no one amount
        return count
    start, end = min(count.start, strength.start), max(count.end, strength.end)
    return strength._replace(start=start, end=end, value=tidy(count.value * strength.value))


def divided(dose: Quantity, times: float) -> Quantity:
    """Return one administration's part of a daily total."""
    return dose._replace(value=tidy(dose.value / times), unit=(dose.unit or "").removesuffix("/day") or None)


def times_a_day(cue: Cue) -> float | None:
    """Return what a frequency's cue comes to, or None if that is impossible. Of a range, the least."""
    times = float(Fraction(cue.value)) if cue.value[0].isdigit() else 1.0
    for quantity in cue.quantities:
        if days := DAYS.get(quantity.unit or "") or INTERVALS.get(cue.value):
            interval = days * (quantity.upper or quantity.value)
            times = times / interval if interval else 0
        else:
            times *= quantity.value / DAYS.get((quantity.unit or "").partition("/")[2], 1)
    return tidy(times) if 0 < times <= MOST_A_DAY else None
