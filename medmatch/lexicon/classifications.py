"""What is particular to a classification such as ICD-10-CM, whose titles say more than clinicians do."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from medmatch import resources
from medmatch.languages import ENGLISH
from medmatch.terminology import ICD10CM, Term, Terminology
from medmatch.terminology.icd10cm_codes import stem_of

# What a title says only to set itself apart from its siblings: "without X", "unspecified side", "(acute)".
UNSAID = re.compile(
    r"""
      \s*[(\[][^()\[\]]*[)\]]
    | ,?\s*\b(?:without|not\ (?!involving))\b(?:(?!\ with\ |,).)*
    | (?:,\s*|\s+(?:of|in|to|at|with|due\ to)\s+)unspecified\ (?:
        site|side|type|part|parts|ligament|portion|severity|degree|cause|organism|stage|trimester|region|level
        |laterality|whether[^,]*|as\ to[^,]*|acuity|form|body\ region
      )\b
    | ,?\s*\b(?:uncomplicated|site\ unspecified|initial\ encounter.*)
    """,
    re.VERBOSE | re.IGNORECASE,
)
HISTORY = {"h/o": "history of", "hx": "history", "fh": "family history", "fhx": "family history"}


def is_classification(terminology: Terminology) -> bool:
    """Return whether headings stand for billable codes below them. Abstract concepts alone do not."""
    return terminology[0].billable is not None and any(term.billable for term in terminology)


def is_extension(term: Term, terminology: Terminology) -> bool:
    """Return whether a code is its parent with a seventh character, such as the A of an initial encounter."""
    stem = stem_of(term.id) if terminology.system == ICD10CM and term.billable else None
    return stem is not None and stem in term.parents and terminology.find_id(stem) is not None


@lru_cache(2**15)
def as_said(title: str) -> str:
    """Return a title without what a clinician leaves unsaid.

    >>> as_said("Gastro-esophageal reflux disease without esophagitis")
    'Gastro-esophageal reflux disease'
    >>> as_said("Sprain of unspecified ligament of right ankle, initial encounter")
    'Sprain of right ankle'
    """
    return UNSAID.sub("", title.replace("site not specified", "site unspecified")).strip(" ,") or title


@cache
def clinical_names() -> dict[str, list[str]]:
    """Return the built-in names of each title."""
    names: dict[str, list[str]] = {}
    for path in ENGLISH.paths("diagnoses/*.txt"):
        for title, _, others in (line.rpartition(": ") for line in resources.lines_of(path)):
            names.setdefault(title, []).extend(others.split("; "))
    return names
