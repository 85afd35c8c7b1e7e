"""HPO's synonyms, which any other terminology borrows through a shared name."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

from medmatch.alignment.reading import acronym_of, shared_form
from medmatch.files.cache import made_once
from medmatch.files.checksums import checksummed_file, is_intact
from medmatch.terminology import TerminologyFile

BUILD = 1


@cache
def hpo_names() -> dict[str, list[str]]:
    """Return each HPO term's synonyms, but for acronyms, by the shared form of its name."""
    hpo = TerminologyFile("hpo")

    def read(path: Path) -> dict[str, list[str]] | None:
        return json.loads(path.read_bytes()) if is_intact(path) else None

    def make(path: Path) -> dict[str, list[str]]:
        names = {}
        for term in hpo.read():
            if synonyms := [name for name in term.synonyms if not acronym_of(name)]:
                names[shared_form(term.term)] = synonyms
        with checksummed_file(path) as scratch:
            scratch.write_text(json.dumps(names))
        return names

    return made_once(f"lexicons/hpo-names-{BUILD}-{hpo.source.digest[:16]}.json", read, make)
