"""FHIR's data types, with the codes of `resources/fhir.toml`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any

from medmatch import resources
from medmatch.details.tables import table
from medmatch.files.attributes import Fields
from medmatch.files.records import Record, encodable
from medmatch.languages import installed

HL7 = "http://terminology.hl7.org/CodeSystem"
LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
UCUM = "http://unitsofmeasure.org"
UNIT_PART = re.compile(r"(?:10\^(?P<power>\d+)|(?P<amount>[\d.]*))(?P<unit>.*)")  # "10^9", "1.73m2"
INTERNATIONAL = re.compile(r"i\.?u\b|international|国际", re.IGNORECASE)


@cache
def codes(name: str) -> dict[str, Any]:
    return tomllib.loads((resources.FOLDER / "fhir.toml").read_text(encoding="utf-8"))[name]


def filled(**elements: Any) -> Record:
    """Return the elements that hold something, since FHIR allows no empty one."""
    return {name: value for name, value in elements.items() if value not in (None, "", [], {})}


def words_of(entry: Fields) -> str:
    """Return the text's own words for a mention or an attribute, as a FHIR `string`."""
    return " ".join(re.sub("[\x00-\x1f]", " ", encodable(entry["text"])).split())


def says(name: str, words: str | None) -> bool:
    """Return whether the words have one of this name's patterns in `details/exports.toml`."""
    tables = (table(language, "exports", "patterns") for language in installed())
    return any(
        re.search(pattern, words or "", re.IGNORECASE) for one in tables for pattern in one.get(name, ())
    )


def notes(*texts: str | None) -> list[Record]:
    return [{"text": text} for text in dict.fromkeys(texts) if text]


def distinct(items: Iterable[Record]) -> list[Record]:
    """Return the items that are not empty, each once."""
    return list({repr(item): item for item in items if item}.values())


def hl7(system: str, code: str) -> Record:
    return {"coding": [{"system": f"{HL7}/{system}", "code": code}]}


def snomed(name: str, value: str) -> Record:
    """Return an attribute's value as a `CodeableConcept`. One that the table lacks is only text."""
    code = codes(name).get(value)
    return filled(coding=code and [{"system": SNOMED, "code": code}], text=value)


def quantity(value: float, unit: str | None, written: str = "") -> Record:
    """A unit that UCUM is not known to have is given as text alone."""
    code = ucum(unit, written) if unit else None
    return filled(value=value, unit=unit, system=code and UCUM, code=code)


def ucum(unit: str, written: str = "") -> str | None:
    """Return UCUM's code for a unit in its standard spelling. The words as `written` tell IU from U.

    >>> ucum("10^9/L"), ucum("mL/minute/1.73m2"), ucum("mU/L", "2 mIU/L"), ucum("unit"), ucum("°")
    ('10*9/L', 'mL/min/{1.73_m2}', 'm[IU]/L', '{unit}', None)
    """
    is_international = bool(INTERNATIONAL.search(written))
    if unit in codes("whole_units") and not is_international:
        return codes("whole_units")[unit]
    parts = list(map(_ucum_part, unit.split("/")))
    if None in parts:
        return None
    code = "/".join(part or "" for part in parts)
    return code.replace("U", "[IU]") if is_international else code


def _ucum_part(part: str) -> str | None:
    if part in codes("units") or not part:
        return codes("units").get(part, "")
    found = UNIT_PART.fullmatch(part)
    if found and found["power"] and found["unit"] in ("", "cell"):
        return f"10*{found['power']}"
    if found and found["amount"] and found["amount"].isdecimal() and found["unit"] in codes("units"):
        return f"({found['amount']}.{codes('units')[found['unit']]})"
    return None
