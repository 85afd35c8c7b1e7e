"""A list without a header: a name on each line, perhaps after a number, a bullet or a code.

A file whose lines hold anything more is refused. Under the header `term`, lines are taken as they are.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from medmatch.errors import InputError
from medmatch.files.rows import Row
from medmatch.terminology.model import Term

# Codes that no name begins with, unlike 22q11, CD40 or H1N1.
EVIDENT_CODE = re.compile(
    r"""
      [\dA-Z]?[A-Z]\d[\dA-Z]{0,2}\.[\dA-Zx]{1,8}[†*+]?                    # ICD-10, ICD-11
    | \d{3}\.\d\d? | \d{3,5}-\d                                           # ICD-9, LOINC
    | [A-Za-z]+:[A-Z]?\d+ | [A-Z]*[-_]?(?:0\d+|\d{5,})                    # HP:0001945, C0015967, 386661006
    """,
    re.VERBOSE,
)
# One of these may open a name (P450, 360), but not most lines. B12 and the vertebrae are no ICD codes.
LIKELY_CODE = re.compile(
    rf"(?:{EVIDENT_CODE.pattern}|(?!B12\b|T1[0-2]\b)[A-Z](?:\d[\dAB]|A0)[\dA-Z]{{0,4}}|\d{{3,}})", re.X
)
CODE_FIRST = re.compile(
    rf"[(\[]?(?P<code>{LIKELY_CODE.pattern})[)\]]?(?:\s*[,;|:，：]\s*|\s+(?:[-–—=]\s+)?|(?=[一-鿿]))(?P<name>\S.*)",
    re.VERBOSE,
)
CODE_LAST = re.compile(
    rf"[\s,(\[，（](?:{EVIDENT_CODE.pattern}|(?!B12|T1[0-2])[A-Z]\d\d)[)\]）]?$", re.VERBOSE
)
# A number or a bullet, but not the isotope of (131)I-albumin.
MARKER = re.compile(
    r"(?:[-*–]\s|[•·▪◦●①-⑳]|[(（]?\d+[)）、．](?![A-Z][a-z]?-)|(?:\d+\.)+(?!\d)|[一二三四五六七八九十]+、)\s*(?=\S)"
)
COMMA = re.compile(r"[,，、](?!\d|X[XY]?\b)")  # but for those of 2,3-diphosphoglycerate and 46,XY
FIELD_BREAK = re.compile(r"[;；|$=\t]| {3}| \d+[.)] \w")
MOST_COMMAS = 2  # in most lines of names, as in "Diabetes, type 2, uncontrolled"
FIX = (
    "Put one term on each line, or save a table with the columns id and term. "
    "If each line is one name as it stands, add a first line that says: term"
)


def read(rows: Sequence[Row], file: str) -> list[Term]:
    lines = without_numbering([row.string("term") for row in rows])
    coded = [CODE_FIRST.fullmatch(line) for line in lines]
    codes = [found["code"] for found in coded if found]
    if not (_is_most(len(codes), lines) and (len(codes) > 1 or EVIDENT_CODE.fullmatch(codes[0]))):
        _check_names(lines, file)
        return [Term(line, line) for line in lines]
    if None in coded:
        raise InputError(f"{rows[coded.index(None)].where}: no code, though most lines begin with one. {FIX}")
    terms = [Term(found["code"], found["name"]) for found in coded if found]
    _check_fields([term.term for term in terms], file)
    return terms


def _is_most(count: int, lines: Sequence[str]) -> bool:
    return count * 2 > len(lines)


def without_numbering(lines: list[str]) -> list[str]:
    """
    >>> without_numbering(["1. fever", "2) cough"]), without_numbering(["1 fever", "2 cough"])
    (['fever', 'cough'], ['fever', 'cough'])
    """
    counted = [re.fullmatch(rf"{number}\s+(.+)", line) for number, line in enumerate(lines, 1)]
    names = [found[1] for found in counted if found]
    if len(set(names)) == len(lines) > 1:  # unlike "1 vessel disease" and "2 vessel disease"
        return names
    return [line[marker.end() :] if (marker := MARKER.match(line)) else line for line in lines]


def _check_names(lines: Sequence[str], file: str) -> None:
    _check_fields(lines, file)
    most_commas = MOST_COMMAS if len(lines) > 1 else 0
    if _is_most(sum(len(COMMA.findall(line)) > most_commas for line in lines), lines):
        raise InputError(f"{file} has several terms or fields on a line. {FIX}")
    if _is_most(sum(bool(CODE_LAST.search(line)) for line in lines), lines):
        raise InputError(f"{file} has codes after its names. {FIX}")


def _check_fields(names: Sequence[str], file: str) -> None:
    if _is_most(sum(bool(FIELD_BREAK.search(name)) for name in names), names):
        raise InputError(f"{file} has several terms or fields on a line. {FIX}")
