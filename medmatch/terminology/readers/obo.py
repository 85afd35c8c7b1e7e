"""Ontologies in the OBO format."""

from __future__ import annotations

import re

from dataset_scripts.terminologies import PHENOTYPIC_ABNORMALITY, below, read_obo
from medmatch.files.source import Source
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.release import opening

HPO = "http://human-phenotype-ontology.org"
OBO_LIBRARY = "http://purl.obolibrary.org/obo/"
OPENING = re.compile(rb"\Aformat-version:|^\[Term\]\s+id:", re.MULTILINE)


def recognises(source: Source) -> bool:
    return source.suffix == ".obo" or bool(OPENING.search(opening(source)))


def read(source: Source) -> Terminology:
    with source.text() as text:
        header = dict(re.findall(r"^(ontology|data-version): *(\S+)", text.read(2**16), re.MULTILINE))
    with source.text() as text:
        terms = list(map(Term.from_dict, read_obo(text)))
    return ontology_of(terms, header.get("ontology"), header.get("data-version"))


def ontology_of(terms: list[Term], name: str | None, release: str | None) -> Terminology:
    """Of HPO, only the phenotypic abnormalities are kept: "Severe" and "Left" are no findings."""
    system = system_of(name)
    if system == HPO and any(PHENOTYPIC_ABNORMALITY in term.parents for term in terms):
        terms = list(map(Term.from_dict, below([term.to_dict() for term in terms], PHENOTYPIC_ABNORMALITY)))
    return Terminology(terms, system, version_of(release))


def system_of(ontology: str | None) -> str | None:
    """Return the code system's URI for an ontology's short name or IRI."""
    if not ontology:
        return None
    name = re.sub(r"\.(obo|owl|json)$", "", ontology.removeprefix(OBO_LIBRARY))
    if name.partition("/")[0] == "hp":  # as in hp/hp-international
        return HPO
    return ontology if "://" in name else f"{OBO_LIBRARY}{name}.owl"


def version_of(release: str | None) -> str | None:
    """
    >>> version_of("hp/releases/2025-01-16")
    '2025-01-16'
    """
    date = re.search(r"\d{4}-\d\d-\d\d", release or "")
    return date[0] if date else release
