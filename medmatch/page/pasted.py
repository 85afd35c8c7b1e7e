"""Reads a list of terms as people paste it."""

from __future__ import annotations

import csv
import re
from pathlib import Path

from medmatch.errors import InputError
from medmatch.files.columns import TERM
from medmatch.terminology import Terminology, load_terminology
from medmatch.terminology.readers.table import CODE

CODE_THEN_COMMA = re.compile(r"[^\s,]*\d[^\s,]*,")
SEPARATORS = (re.compile("[;；|、\t]"), re.compile("[,，]"))


def pasted_terms(text: str, scratch: Path) -> Terminology:
    """Accept a term on each line, terms on one line, or columns from a spreadsheet.

    Args:
        scratch: A file to write. Columns with a header are read from it, as a file of terms would be.
    """
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines:
        raise InputError("The list is empty. Paste some terms first.")
    is_csv = len(lines) > 1 and "\t" not in text and all(CODE_THEN_COMMA.match(line) for line in lines[1:])
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter="," if is_csv else "\t")]
    has_header = len(rows) > 1 and bool(TERM.matches(rows[0]))
    if not has_header and {len(row) for row in rows} == {2}:
        for code, name in ((0, 1), (1, 0)):
            if all(CODE.fullmatch(row[code]) for row in rows):
                return load_terminology([{"id": row[code], "term": row[name]} for row in rows])
    if len(lines) == 1:
        separator = next((one for one in SEPARATORS if one.search(lines[0])), SEPARATORS[0])
        return load_terminology([name.strip() for name in separator.split(lines[0]) if name.strip()])
    if has_header:
        scratch.write_text(text, encoding="utf-8", errors="replace")
        return load_terminology(scratch, "utf-8")
    if any(any(row[1:]) for row in rows):
        raise InputError(
            "Which column is which? Add a first line that names them, such as id, term, synonyms."
        )
    return load_terminology([row[0] for row in rows])
