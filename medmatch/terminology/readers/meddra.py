"""MedDRA's `.asc` files. A term is a preferred term, with its lowest level terms as synonyms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from medmatch.errors import InputError
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.release import Release
from medmatch.terminology.selection import Selection

SYSTEM = "http://terminology.hl7.org/CodeSystem/mdr"
LOWEST = "llt.asc"
PREFERRED = "pt.asc"
ORGAN_CLASSES = "soc.asc"
ABOUT = "meddra_release.asc"
FILES = (LOWEST, PREFERRED, ORGAN_CLASSES, ABOUT)
OPENINGS = {
    rb"\d{8}\$(?!\d+\$)[^$\n]+\$\d{8}\$": LOWEST,
    rb"\d{8}\$[^$\n]+\$\$\d{8}\$": PREFERRED,
    rb"\d{8}\$": None,
}
WIDTHS = {LOWEST: 3, PREFERRED: 2, ORGAN_CLASSES: 2, ABOUT: 1}  # the fields that a line must have
PRIMARY_CLASS = 3  # a field of pt.asc
CURRENCY = 9  # a field of llt.asc


def read(release: Release, selection: Selection) -> Terminology:
    if not (release.file(LOWEST) or release.file(PREFERRED)):
        raise InputError(f"{release.name}: MedDRA is read from {LOWEST} and {PREFERRED}. Pass their folder.")
    classes = {fields[0]: fields[1] for fields in _rows(release, ORGAN_CLASSES)}
    preferred = {}
    slots = {}
    for fields in _rows(release, PREFERRED):
        preferred[fields[0]] = fields[1]
        slots[fields[0]] = classes.get(_field(fields, PRIMARY_CLASS))
    synonyms = defaultdict(list)
    lower_codes = defaultdict(list)
    for fields in _rows(release, LOWEST):
        code, name, above = fields[:3]
        if code == above:  # each preferred term is a lowest level term too
            preferred.setdefault(code, name)
            continue
        lower_codes[above].append(code)
        if _field(fields, CURRENCY) != "N":
            synonyms[above].append(name)
    if unnamed := [code for code in lower_codes if code not in preferred]:
        raise InputError(
            f"{release.name}: MedDRA's preferred term {unnamed[0]} is missing. "
            f"Pass a folder with {LOWEST} and {PREFERRED} of one release."
        )
    terms = (
        Term(code, name, slots.get(code), tuple(synonyms[code]), former_ids=tuple(lower_codes[code]))
        for code, name in preferred.items()
    )
    version = next((fields[0] for fields in _rows(release, ABOUT)), None)
    return selection.of_slots(Terminology(terms, SYSTEM, version))


def _field(fields: list[str], place: int) -> str:
    return fields[place] if place < len(fields) else ""


def _rows(release: Release, kind: str) -> Iterator[list[str]]:
    return release.fields(kind, "$", WIDTHS[kind])
