"""From whatever a user passes as `terms` to a terminology."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.terminology.file import Labels, Synonyms, TerminologyFile, adapted_to, synonym_files
from medmatch.terminology.model import Terminology, as_tuple
from medmatch.terminology.readers import objects
from medmatch.terminology.several import Terminologies, lists_terminologies, warn_if_mixed


def terminology_source(
    terms: Any, synonyms: Synonyms = (), under: Labels = ()
) -> Terminology | TerminologyFile:
    """Apply `synonyms=` and `under=` to anything that `terms` accepts. A file stays unread.

    `Detector` and `Linker` call `terminology_source`, and open their indexes with its result.

    Args:
        synonyms: One file of further names, several, or None.
        under: One id, several, or None. Only these terms and those below them are kept.
    """
    if isinstance(terms, str | Path):
        terms = TerminologyFile(terms)
    if isinstance(terms, TerminologyFile):
        return terms.adapted(synonyms, under) if synonyms or under else terms
    if isinstance(terminology := load_terminology(terms), Terminologies):
        raise InputError(
            f"Expected one terminology, got {terminology.name}. Only detect and link take several."
        )
    return adapted_to(terminology, synonym_files(synonyms), [as_tuple(under)])


def load_terminology(terms: Any, encoding: str | None = None) -> Terminology:
    """Return a terminology from its name or path, a list of terms, `{slot: terms}` or a table.

    A table is a pandas DataFrame, a `datasets.Dataset`, an Arrow table or a dictionary of columns.
    A list of terminologies gives `Terminologies`. `encoding` is for a path, and is detected by default.

    >>> load_terminology({"Symptom": "fever"})[0].to_dict()
    {'id': 'fever', 'term': 'fever', 'slot': 'Symptom', 'synonyms': []}
    >>> load_terminology([{"term": "fever", "synonyms": "pyrexia"}])[0].synonyms
    ('pyrexia',)
    """
    if isinstance(terms, Terminology):
        return terms
    if lists_terminologies(terms):
        return Terminologies.of(terms)
    warn_if_mixed(terms)
    if isinstance(terms, str | Path):
        terms = TerminologyFile(terms, encoding=encoding)
    if isinstance(terms, TerminologyFile):
        return terms.read()
    return objects.read(terms)
