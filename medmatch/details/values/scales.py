"""Decides whether a number can be an examination's result, and which units a bare one may be in."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from medmatch import resources
from medmatch.details.values.model import Value
from medmatch.details.values.units import converted, is_concentration

Limits = Sequence[float]  # the least and the greatest

DEGREES = "°"  # of either scale
WHOLE_NUMBERS = {"Blood glucose": "mg/dL", "Fasting glucose": "mg/dL"}  # so "glucose 27.8" is in mmol/L
LEAST_PULSE_PRESSURE = 5  # mmHg


@cache
def resource(name: str) -> dict[str, Any]:
    return tomllib.loads((resources.FOLDER / "values" / f"{name}.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Scale:
    """`resources/values/scales.toml` explains the fields. One without `units` takes any concentration.

    >>> glucose = scales()["Blood glucose"]
    >>> glucose.units_of(Value(None, 412)), glucose.units_of(Value(None, 5, "%"))
    (['mg/dL'], [])
    """

    name: str = ""
    units: Sequence[str] = ()
    possible: Limits = ()
    also: dict[str, Limits] = field(default_factory=dict)
    bare: dict[str, Limits] = field(default_factory=dict)
    molar_mass: float | None = None
    valence: int = 1
    is_growth: bool = False

    @property
    def is_pair(self) -> bool:
        return self.name == "Blood pressure"

    @property
    def out_of(self) -> float | None:
        """The greatest score, if it is a score."""
        return self.possible[1] if self.units and self.units[0][1:].isdecimal() else None

    def converted(self, number: float, unit: str, to: str) -> float | None:
        if unit == to or unit in self.also or to in self.also:
            return number if unit == to else None
        return converted(number, unit, to, self.molar_mass, self.valence)

    def takes(self, value: Value) -> bool:
        if not self.units:
            is_amount = (
                value.unit in (None, "%") or is_concentration(value.unit) or "/day" in (value.unit or "")
            )
            return is_amount and value.over is None and value.number >= 0
        if self.is_pair and value.over is not None:
            diastolic = value._replace(number=value.over, upper=None, over=None)
            is_below = value.over + LEAST_PULSE_PRESSURE <= value.number
            return is_below and bool(
                self.units_of(value) and scales()["Diastolic blood pressure"].takes(diastolic)
            )
        return value.over in (None, self.out_of) and bool(self.units_of(value))

    def units_of(self, value: Value) -> list[str]:
        """Return the units in which a value is possible: its own, or any that a bare number may be in."""
        numbers = [value.number] if value.upper is None else [value.number, value.upper]
        if value.unit == "K" and "/uL" in self.units:  # thousands of cells
            return ["K/uL"] * all(self._is_possible(number, "K/uL") for number in numbers)
        if value.unit is not None and not (value.unit == DEGREES and "°C" in self.units):
            return [value.unit] * all(self._is_possible(number, value.unit) for number in numbers)
        units = (one for one in self.units if not (value.is_decimal and WHOLE_NUMBERS.get(self.name) == one))
        return [unit for unit in units if all(self._is_usual(number, unit) for number in numbers)]

    def _is_usual(self, number: float, unit: str) -> bool:
        limits = self.bare.get(unit)
        return limits[0] <= number <= limits[1] if limits else self._is_possible(number, unit)

    def _is_possible(self, number: float, unit: str) -> bool:
        if not self.units:
            return True
        least, greatest = self.also.get(unit, self.possible)
        standard = number if unit in self.also else self.converted(number, unit, self.units[0])
        return standard is not None and least <= standard <= greatest


UNBOUNDED = Scale()


@cache
def scales() -> dict[str, Scale]:
    """Return the scale of each examination that has a number for its result."""
    table = resource("scales")
    return dict.fromkeys(table["unbounded"], UNBOUNDED) | {
        name: Scale(name, **fields) for name, fields in table["scales"].items()
    }
