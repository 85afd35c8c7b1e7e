"""Reads a list of terms as people paste it."""

from __future__ import annotations

import csv
import re
from pathlib import Path

from medmatch.errors import InputError
from medmatch.files.columns import TERM
from medmatch.terminology import Terminology, load_terminology
from medmatch.terminology.readers.lists import CODE_FIRST, without_numbering
from medmatch.terminology.readers.table import CODE

SEPARATORS = (re.compile("[;；|、\t]"), re.compile("[,，]"))


def pasted_terms(text: str, scratch: Path) -> Terminology:
    """Accept a term on each line, terms run on over lines, or columns from a spreadsheet.

    Args:
        scratch: A file to write. Columns with a header are read from it, as a file of terms would be.
    """
    lines = without_numbering([line.strip() for line in text.splitlines() if line.strip()])
    if not lines:
        raise InputError("The list is empty. Paste some terms first.")
    if len(lines) > 1 and TERM.matches(re.split("[\t,;]", lines[0])):
        scratch.write_text(text, encoding="utf-8", errors="replace")
        return load_terminology(scratch, "utf-8")
    if coded := _with_codes(lines):
        return load_terminology([{"id": code, "term": name} for code, name in coded])
    if len(lines) > 1 and any("\t" in line for line in lines):
        raise InputError(
            "Which column is which? Add a first line that names them, such as id, term, synonyms."
        )
    if len(lines) == 1 or any(line.endswith(tuple(",，;；、")) for line in lines):
        separator = next((one for one in SEPARATORS if one.search(text)), SEPARATORS[0])
        lines = separator.sub("\n", "\n".join(lines)).splitlines()
    return load_terminology([name.strip() for name in lines if name.strip()])


def _with_codes(lines: list[str]) -> list[tuple[str, str]]:
    """Return a code and a name for each line, or nothing unless all have both."""
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter="\t")]
    if {len(row) for row in rows} == {2}:
        for code, name in ((0, 1), (1, 0)):
            if all(CODE.fullmatch(row[code]) for row in rows):
                return [(row[code], row[name]) for row in rows]
    found = [match for line in lines if (match := CODE_FIRST.fullmatch(line))]
    return [(match["code"], match["name"]) for match in found] if len(found) == len(lines) > 1 else []
