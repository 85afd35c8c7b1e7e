"""Ontologies in the OBO format."""

from __future__ import annotations

import re

from dataset_scripts.terminologies import PHENOTYPIC_ABNORMALITY, Entry, below, read_obo
from medmatch.files.source import Source
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.release import opening

HPO = "http://human-phenotype-ontology.org"
OBO_LIBRARY = "http://purl.obolibrary.org/obo/"
OPENING = re.compile(rb"\Aformat-version:|^\[Term\]\s+id:", re.MULTILINE)


def recognises(source: Source) -> bool:
    return source.suffix == ".obo" or bool(OPENING.search(opening(source)))


def read(source: Source) -> Terminology:
    header = dict(
        re.findall(r"^(ontology|data-version): *(\S+)", opening(source).decode("latin-1"), re.MULTILINE)
    )
    return ontology_of(read_obo(source.lines()), header.get("ontology"), header.get("data-version"))


def ontology_of(entries: list[Entry], name: str | None, release: str | None) -> Terminology:
    """Of HPO, only the phenotypic abnormalities are kept: "Severe" and "Left" are no findings."""
    system = system_of(name)
    if system == HPO:
        entries = below(entries, PHENOTYPIC_ABNORMALITY) or entries
    date = re.search(r"\d{4}-\d\d-\d\d", release or "")  # as in hp/releases/2025-01-16
    return Terminology(map(Term.from_dict, entries), system, date[0] if date else release)


def system_of(ontology: str | None) -> str | None:
    """Return the code system's URI for an ontology's short name or IRI."""
    if not ontology:
        return None
    name = re.sub(r"\.(obo|owl|json)$", "", ontology.removeprefix(OBO_LIBRARY))
    if name.partition("/")[0] == "hp":  # as in hp/hp-international
        return HPO
    return ontology if "://" in name else f"{OBO_LIBRARY}{name}.owl"
