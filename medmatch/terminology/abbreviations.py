"""Reads a user's table of short forms."""

from __future__ import annotations

from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.layout import phrase_in
from medmatch.files.source import Source
from medmatch.files.table import Table

SHORT = columns.Column("short", ("short_form", "abbreviation", "abbr", "acronym"))
LONG = columns.Column("long", ("long_form", "expansion", "meaning", "full_form", "term"))


def read_abbreviations(path: str) -> dict[str, str]:
    """A table of two columns, the short form first."""
    table = Table(Source(path), (SHORT, LONG), None, lambda rows: ["short", "long"])
    forms = {phrase_in(row, "short"): phrase_in(row, "long") for row in table}
    if not forms:
        raise InputError(f"{path} has no abbreviations. Add rows of a short and a long form.")
    return forms
