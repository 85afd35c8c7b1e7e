"""From whatever a user passes as `terms` to a terminology, with further names or cut to some branches."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from dataset_scripts import terminologies
from medmatch.errors import InputError, blamed_on
from medmatch.files.source import Source
from medmatch.terminology.model import Terminology, as_tuple
from medmatch.terminology.readers import icd10cm, medic, obo, scel, table
from medmatch.terminology.readers.objects import given_terms
from medmatch.terminology.synonyms import with_synonyms

READER_VERSION = 3  # rises when a file may give other terms than before, so its cached index is not used

Paths = str | Path | Iterable[str | Path] | None
Strings = str | Iterable[str] | None


class TerminologyFile:
    """A terminology that is not read yet. Its digest can find an index without reading it.

    Args:
        name: A file, `hpo` or `icd10cm`.
        synonyms: Files of further names.
        under: The ids of the branches to keep. To add either later, call `terminology_source`.
    """

    def __init__(
        self,
        name: str | Path,
        term_column: str | None = None,
        id_column: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        synonyms: Paths = (),
        under: Strings = (),
    ) -> None:
        self.name = str(name)
        self.built_in = self.name.lower() in terminologies.PACKAGED and not Path(name).is_file()
        with blamed_on():
            if self.built_in:
                self.source = Source(terminologies.packaged(self.name.lower()), "utf-8")
            else:
                self.source = Source(name, encoding, flag_prefix="--terms-")
        self.synonyms = _sources(synonyms)
        self._branches = [as_tuple(under)]
        self._layout = (term_column, id_column, sheet)
        self._encoding = encoding

    def adapted(self, synonyms: Paths, under: Strings) -> TerminologyFile:
        """Return a copy with these names too, cut to these branches too."""
        other = copy.copy(self)
        other.synonyms = self.synonyms + _sources(synonyms)
        other._branches = [*self._branches, as_tuple(under)]
        return other

    @property
    def digest(self) -> str:
        files = [(source.digest, source.suffix) for source in (self.source, *self.synonyms)]
        branches = [ids for ids in self._branches if ids]
        return repr((READER_VERSION, files, self.built_in, self._layout, self._encoding, branches))

    def read(self) -> Terminology:
        with blamed_on(self.name):
            terminology = self._published()
        if not terminology:
            raise InputError(f"{self.name}: the vocabulary is empty. Add terms, one on each line.")
        return _adapted(terminology, self.synonyms, self._branches)

    def _published(self) -> Terminology:
        if self.built_in and obo.recognises(self.source):
            return obo.read(self.source, terminologies.PHENOTYPIC_ABNORMALITY)
        for reader in (scel, icd10cm, obo, medic):
            if reader.recognises(self.source):
                return reader.read(self.source)
        return table.read(self.source, *self._layout)


def _sources(synonyms: Paths) -> list[Source]:
    paths = as_tuple(synonyms)
    if isinstance(synonyms, dict) or not all(isinstance(path, str | Path) for path in paths):
        raise InputError(f"synonyms: expected the paths of files, got {type(synonyms).__name__}.")
    return [Source(path, flag_prefix="--synonyms-") for path in paths]


def _adapted(
    terminology: Terminology, synonyms: Sequence[Source], branches: Sequence[Sequence[str]]
) -> Terminology:
    if synonyms:
        terminology = with_synonyms(terminology, synonyms)
    for ids in filter(None, branches):
        terminology = terminology.under(ids)
    return terminology


def terminology_source(
    terms: Any, synonyms: Paths = (), under: Strings = ()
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
    return _adapted(load_terminology(terms), _sources(synonyms), [as_tuple(under)])


def load_terminology(terms: Any) -> Terminology:
    """Return a terminology from its name or path, a list of terms, `{slot: terms}` or a table.

    A table is a pandas DataFrame, a `datasets.Dataset`, an Arrow table or a dictionary of columns.

    >>> load_terminology({"Symptom": "fever"})[0].to_dict()
    {'id': 'fever', 'term': 'fever', 'slot': 'Symptom', 'synonyms': []}
    >>> load_terminology([{"term": "fever", "synonyms": "pyrexia"}])[0].synonyms
    ('pyrexia',)
    """
    if isinstance(terms, Terminology):
        return terms
    if isinstance(terms, str | Path):
        terms = TerminologyFile(terms)
    if isinstance(terms, TerminologyFile):
        return terms.read()
    terminology = Terminology(given_terms(terms))
    if not terminology:
        raise InputError("The vocabulary is empty. Pass at least one term.")
    return table.with_known_parents(terminology, "terms")
