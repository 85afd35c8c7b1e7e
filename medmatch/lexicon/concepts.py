"""What any terminology gains through a name that it shares: the built-in concepts, and HPO's synonyms."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from medmatch import resources
from medmatch.files.cache import made_once
from medmatch.files.checksums import checksummed_file, is_intact
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import acronym_of
from medmatch.lexicon.claims import is_bare
from medmatch.lexicon.names import shared_form
from medmatch.terminology import TerminologyFile

BUILD = 2


@dataclass
class Concept:
    names: list[str] = field(default_factory=list)
    wordings: list[str] = field(default_factory=list)
    short_forms: list[str] = field(default_factory=list)
    broader: str | None = None


@cache
def concepts() -> dict[str, Concept]:
    """Return the built-in concepts by their English name, with every language's wordings."""
    found: dict[str, Concept] = {}
    for folder in resources.language_folders().values():
        for path in sorted(folder.glob("wordings/*.toml")):
            for key, fields in tomllib.loads(path.read_text(encoding="utf-8")).items():
                concept = found.setdefault(key, Concept(names=[key]))
                concept.names += fields.get("names", [])
                concept.wordings += fields.get("wordings", [])
                concept.short_forms += fields.get("short_forms", [])
                concept.broader = fields.get("broader", concept.broader)
    return found


@cache
def concept_forms() -> frozenset[str]:
    return frozenset(shared_form(name) for concept in concepts().values() for name in concept.names)


def widening(key: str | None) -> Iterator[str]:
    """Yield a concept, then ever broader ones."""
    while key is not None:
        yield key
        key = concepts()[key].broader


@cache
def hpo_names() -> dict[str, list[str]]:
    """Return each HPO term's synonyms, but for acronyms and bare ones, by the shared form of its name."""
    hpo = TerminologyFile("hpo")

    def read(path: Path) -> dict[str, list[str]] | None:
        return json.loads(path.read_bytes()) if is_intact(path) else None

    def make(path: Path) -> dict[str, list[str]]:
        names = {}
        for term in hpo.read():
            spelt_out = (name for name in term.synonyms if not acronym_of(name))
            if synonyms := [name for name in spelt_out if not is_bare(name, term, ENGLISH)]:
                names[shared_form(term.term)] = synonyms
        with checksummed_file(path) as scratch:
            scratch.write_text(json.dumps(names))
        return names

    return made_once(f"lexicons/hpo-names-{BUILD}-{hpo.source.digest[:16]}.json", read, make)
