"""Converts between the units that `details/quantities.py` reads. Pint is imported on first need."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import Any

# Pint's own definitions take a quarter of a second to load, and would read K as kelvin.
DEFINITIONS = """
kilo- = 1e3 = k-
deci- = 1e-1 = d-
centi- = 1e-2 = c-
milli- = 1e-3 = m-
micro- = 1e-6 = u- = mc-
nano- = 1e-9 = n-
pico- = 1e-12 = p-
femto- = 1e-15 = f-
gram = [mass] = g
lb = 453.59237 g
oz = lb / 16
stone = 14 lb
jin = 500 g
meter = [length] = m
inch = 2.54 cm
ft = 12 inch
m2 = m ** 2
cm2 = cm ** 2
liter = dm ** 3 = L
mm3 = mm ** 3
second = [time] = s
minute = 60 s
hour = 60 minute
day = 24 hour
mole = [substance] = mol
equivalent = [charge] = Eq
osmole = [osmoles] = Osm
unit = [activity] = U
pascal = [pressure] = Pa
mmHg = 133.322 Pa
cmH2O = 98.0665 Pa
mmH2O = cmH2O / 10
kelvin = [temperature]
degC = kelvin; offset: 273.15
degF = 5 / 9 * kelvin; offset: 255.372222222
"""
# How Pint spells what `quantities` gives. Beats and cells are counted, so they have no dimension.
RESPELLINGS = {
    r"^(?:bpm.*|beat|breath|time)$": "/minute",
    r"^(10\^\d+)?(?:beat|breath|time|cell|copy)": r"\1",
    r"^K(?=/|$)": "10^3",
    r"^/": "1/",
    r"/(\d[\d.]*)(\w+)": r"/(\1*\2)",
    r"°": "deg",
}
DECIMALS = 6  # so that 100.4 °F is 38 °C, and not a little less


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(DEFINITIONS.splitlines())


def _respelt(unit: str) -> str:
    for pattern, spelling in RESPELLINGS.items():
        unit = re.sub(pattern, spelling, unit)
    return unit


@lru_cache(2**12)
def _conversion(unit: str, to: str, molar_mass: float | None, valence: int) -> tuple[float, float] | None:
    """Return the factor and the offset that convert a number."""
    source, target = _respelt(unit), _respelt(to)
    if source == target:
        return 1, 0
    if not all(re.fullmatch(r"[\w/^().*]+", one) for one in (source, target)):
        return None
    from pint import PintError

    registry = _registry()
    try:
        if {source, target} == {"degC", "degF"}:
            zero, one = (registry.convert(number, source, target) for number in (0, 1))
            return one - zero, zero
        ratio = registry.Quantity(registry(source)) / registry(target)
    except PintError:
        return None
    ratio *= registry(f"mol / ({valence} * Eq)") ** ratio.dimensionality.get("[charge]", 0)
    if molar_mass:
        ratio *= registry(f"mol / ({molar_mass} * g)") ** ratio.dimensionality.get("[mass]", 0)
    return (ratio.to("").magnitude, 0) if ratio.dimensionless else None


def converted(
    number: float, unit: str, to: str, molar_mass: float | None = None, valence: int = 1
) -> float | None:
    """Return a number in another unit, or None if the two measure different things.

    >>> converted(72, "g/L", "g/dL"), converted(180, "mg/dL", "mmol/L", 180), converted(5, "mg", "mmol/L")
    (7.2, 10.0, None)
    """
    conversion = _conversion(unit, to, molar_mass, valence)
    return round(number * conversion[0] + conversion[1], DECIMALS) if conversion else None


def is_concentration(unit: str | None) -> bool:
    """Return whether a unit is one that laboratories report in, unlike a dose's "mg", "mg/kg" or "mg/5mL"."""
    return bool(unit and re.search(r"/(?:[dmu]?L|mm3|hpf|m?mol|g|mg|24hour)$|^mOsm/|^10\^|^titer$", unit))
