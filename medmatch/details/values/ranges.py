"""Says whether a value is high or low: by the text's own range, or by the built-in or a site's ranges."""

from __future__ import annotations

import difflib
import math
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from medmatch.details.values.model import HIGH, LOW, NORMAL, Value
from medmatch.details.values.scales import UNBOUNDED, Limits, Scale, resource, scales
from medmatch.errors import InputError, blamed_on
from medmatch.files.source import Source
from medmatch.languages.rules import RuleFile
from medmatch.terminology.model import as_tuple

ADULTS, CHILDREN, ANY_AGE = GROUPS = "adults", "children", "any_age"
GROWTH_UNITS = ("centile", "SD")

Table = dict[str, dict[str, dict[str, Limits]]]  # by group, examination and unit


def compared(value: Value, limits: Limits) -> str | None:
    """Return where all of a value lies, or None if it reaches over a limit, as "<50" does over 10 to 40."""
    least = -math.inf if value.bound == "<" else value.number
    greatest = math.inf if value.bound == ">" else value.upper or value.number
    low, high = limits
    if greatest < low or (greatest == low and value.bound == "<"):
        return LOW
    if least > high or (least == high and value.bound == ">"):
        return HIGH
    is_within = (low <= least or low <= 0) and greatest <= high
    return NORMAL if is_within else None


def by_reference(value: Value, reference: Value, scale: Scale) -> str | None:
    """Compare a value with the range that the text gives for it."""
    limits = {"<": [-math.inf, reference.number], ">": [reference.number, math.inf]}.get(
        reference.bound, [reference.number, reference.upper or reference.number]
    )
    return _compared_in(value, value.unit or "", limits, reference.unit if value.unit else None, scale)


def _compared_in(value: Value, unit: str, limits: Limits, to: str | None, scale: Scale) -> str | None:
    number, upper = (
        None if one is None else scale.converted(one, unit, to or unit) for one in (value.number, value.upper)
    )
    return None if number is None else compared(value._replace(number=number, upper=upper), limits)


class Ranges:
    """The built-in ranges, with a site's files laid over them.

    >>> Ranges().flag("Sodium", Value(None, 121), is_child=False)
    'low'

    Attributes:
        files: The site's files with their contents, so that they can go to another process.
    """

    def __init__(self, files: Sequence[str | Path | RuleFile] = ()) -> None:
        self.files = tuple(
            path if isinstance(path, RuleFile) else RuleFile(str(path), "".join(Source(path).lines()))
            for path in as_tuple(files)
        )
        self.table: Table = {group: dict(resource("ranges").get(group, {})) for group in GROUPS}
        for file in self.files:
            with blamed_on(file.name):
                self._lay_over(file.name, tomllib.loads(file.content))

    def flag(self, name: str, value: Value, is_child: bool) -> str | None:
        """Return `high`, `low` or `normal`, if the value is that in each unit that it may be in."""
        scale = scales().get(name, UNBOUNDED)
        if scale.is_pair:
            return self._of_pressures(value, is_child)
        ranges = self.table[CHILDREN if is_child else ADULTS].get(name, self.table[ANY_AGE].get(name, {}))
        units = [value.unit] if value.unit in GROWTH_UNITS else scale.units_of(value)
        flags = {self._flag_in(value, unit, ranges, scale) for unit in units if unit and ranges}
        return flags.pop() if len(flags) == 1 else None

    @staticmethod
    def _flag_in(value: Value, unit: str, ranges: dict[str, Limits], scale: Scale) -> str | None:
        targets = [unit] if unit in ranges else [to for to in ranges if to not in GROWTH_UNITS]
        return next(filter(None, (_compared_in(value, unit, ranges[to], to, scale) for to in targets)), None)

    def _of_pressures(self, value: Value, is_child: bool) -> str | None:
        systolic = self.flag("Systolic blood pressure", value._replace(over=None), is_child)
        if value.over is None:  # a lone number that is low may be the diastolic pressure
            return systolic if systolic == HIGH else None
        diastolic = Value(value.span, value.over, value.unit, bound=value.bound)
        return systolic if systolic != NORMAL else self.flag("Diastolic blood pressure", diastolic, is_child)

    def _lay_over(self, file: str, given: dict[str, Any]) -> None:
        for group, entries in given.items():
            if group not in GROUPS or not isinstance(entries, dict):
                raise InputError(f"{file}: expected the tables {', '.join(GROUPS)}, got {group!r}.")
            for name, ranges in entries.items():
                _check(f"{file}, {name!r}", name, ranges)
                self.table[group][name] = ranges
                if group == ANY_AGE and name not in given.get(ADULTS, {}):
                    self.table[ADULTS].pop(name, None)


def _check(place: str, name: str, ranges: Any) -> None:
    if (scale := scales().get(name)) is None or scale.is_pair:
        near = difflib.get_close_matches(name, [one for one in scales() if one != name], 2, 0)
        raise InputError(
            f"{place}: expected a test that has a range, such as {' or '.join(map(repr, near))}."
        )
    if not isinstance(ranges, dict) or not all(map(_are_limits, ranges.values())):
        raise InputError(
            f'{place}: expected each unit with its two limits, as in {{ "mmol/L" = [135, 145] }}.'
        )
    for unit in ranges:
        if scale.units:
            is_listed = unit in scale.also or (scale.is_growth and unit in GROWTH_UNITS)
            if not is_listed and scale.converted(1, unit, scale.units[0]) is None:
                raise InputError(f"{place}: expected a unit such as {scale.units[0]}, got {unit!r}.")
        elif not scale.takes(Value(None, 1, unit)):  # type: ignore[arg-type]
            raise InputError(f"{place}: expected a unit such as ng/mL or unit/L, got {unit!r}.")


def _are_limits(limits: Any) -> bool:
    is_pair = isinstance(limits, list) and len(limits) == 2
    return is_pair and all(type(one) in (int, float) for one in limits) and limits[0] <= limits[1]
