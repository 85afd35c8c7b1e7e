"""Publishers' formats that are not read, and would pass for a list or a table of terms."""

from __future__ import annotations

import re
from collections.abc import Sequence

from medmatch.files.columns import key
from medmatch.files.source import Source
from medmatch.terminology.release import opening

AS_TABLE = "Save its codes and names as a table with the columns id and term."
OWL = "OWL is not read. Pass the ontology's release in OBO or OBO Graphs JSON."
# How each begins, and what to say.
OPENINGS = {
    rb"(#.*\s+)*(@prefix |@base |Prefix\(|Ontology\()": OWL,
    rb"\*NEWRECORD": "MeSH's ASCII format is not read. Pass UMLS with --terms-vocabulary MSH, or a table.",
    rb"[3-5];[NT];[XS];\d\d;[A-Z]\d\d;|[A-Z]\d\d;[A-Z]\d\d;\d\d;": (
        f"WHO's ICD-10 text files are not read. {AS_TABLE}"
    ),
    rb"\d{5} \d\w{2,6} +[01] ": f"CMS's ICD-10-PCS order file is not read. {AS_TABLE}",
    rb"(Add|Delete|Revise from): +([01] )?[A-Z]\d": (
        "CMS's addenda list only a year's changes. Pass icd10cm_order_YEAR.txt."
    ),
}


def check_opening(source: Source) -> None:
    first_bytes = opening(source)
    for pattern, message in OPENINGS.items():
        if re.match(pattern, first_bytes):
            raise ValueError(message)
    if source.suffix in (".owl", ".ttl"):
        raise ValueError(OWL)


def check_header(header: Sequence[str]) -> None:
    """ICD-11's titles are indented with dashes, and its blocks have no code."""
    if {"foundationuri", "title"} <= set(map(key, header)):
        raise ValueError(f"WHO's ICD-11 tabulation is not read. {AS_TABLE}")
