"""The built-in terminology `clinical`: everyday medicine as symptoms, diseases, medicines and examinations.

`python -m benchmarks.clinical` builds the file of the first three. The examinations are those of
`examinations.py`, whose results medmatch reads.
"""

from __future__ import annotations

import json
import re
from dataclasses import replace
from functools import cache

from medmatch import resources
from medmatch.terminology import examinations
from medmatch.terminology.model import Term, Terminology, normalise

NAME = "clinical"
FILE = resources.FOLDER / "clinical" / "terms.jsonl"
SYMPTOM, DISEASE, MEDICINE, EXAMINATION = "Symptom", "Disease", "Medicine", "Examination"
LOCAL = "urn:medmatch:clinical"  # the system of the terms for which no public code could be confirmed
LOINC = "http://loinc.org"


def local_id(name: str) -> str:
    """
    >>> local_id("Ringer's lactate")
    'MEDMATCH:ringers-lactate'
    """
    return "MEDMATCH:" + re.sub(r"\W+", "-", name.lower().replace("'", "")).strip("-")


def is_diagnosis(term: Term) -> bool:
    """Return whether it is a coded disease, which must be named in full: arteries are no artery disease."""
    return term.slot == DISEASE and term.system is not None


def examinations_digest() -> str:
    return resources.digest((examinations.FILE,))


def read() -> Terminology:
    """A name that an examination shares with another term is that term's, unless a result is beside it."""
    with FILE.open(encoding="utf-8") as lines:
        terms = [Term.from_dict(json.loads(line)) for line in lines]
    taken = {normalise(name) for term in terms for name in term.names}
    terms += [_yielding(_examination(one), taken) for one in examinations.examinations().values()]
    return Terminology(terms, LOCAL)


@cache
def medicine_names() -> frozenset[str]:
    """Return the names that have no other sense, in lower case. It is much quicker than `read`."""
    with FILE.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines if f'"slot":"{MEDICINE}"' in line]
    names = {name.lower() for row in rows for name in (row["term"], *row.get("synonyms", ()))}
    return frozenset(names - {name.lower() for row in rows for name in row.get("homonyms", ())})


def _examination(examination: examinations.Examination) -> Term:
    return Term(
        id=examination.loinc or local_id(examination.name),
        term=examination.name,
        slot=EXAMINATION,
        synonyms=tuple(examination.names),
        system=LOINC if examination.loinc else LOCAL,
        verbatim=True,
        homonyms=tuple(examination.beside_value),
    )


def _yielding(term: Term, taken: set[str]) -> Term:
    shared = tuple(name for name in term.synonyms if normalise(name) in taken)
    own = tuple(name for name in term.synonyms if name not in shared)
    return replace(term, synonyms=own, homonyms=term.homonyms + shared)
