"""The built-in examinations: vital signs, body measures, laboratory tests, imaging and bedside tests."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass, field
from functools import cache

from medmatch import resources

FILE = "examinations.toml"


@dataclass(eq=False)
class Examination:
    """
    Args:
        kind: `vital`, `measure`, `laboratory`, `imaging` or `bedside`.
        names: Its other names and short forms, in every language.
        beside_value: The names that have other senses, and count only beside a result: "K", "sugar".
    """

    name: str
    kind: str
    loinc: str | None
    names: list[str] = field(default_factory=list)
    beside_value: list[str] = field(default_factory=list)


@cache
def examinations() -> dict[str, Examination]:
    """Return the examinations by their English name.

    >>> potassium = examinations()["Potassium"]
    >>> potassium.loinc, "血钾" in potassium.names, "K" in potassium.beside_value
    ('2823-3', True, True)
    """
    kinds = tomllib.loads((resources.FOLDER / FILE).read_text(encoding="utf-8"))
    found = {
        name: Examination(name, kind, loinc or None)
        for kind, codes in kinds.items()
        for name, loinc in codes.items()
    }
    for folder in resources.language_folders().values():
        if (folder / FILE).is_file():
            for name, fields in tomllib.loads((folder / FILE).read_text(encoding="utf-8")).items():
                found[name].names += fields.get("names", [])
                found[name].beside_value += fields.get("beside_value", [])
    return found
