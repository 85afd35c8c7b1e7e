"""A terminology's file or built-in name, with further names or cut to some branches."""

from __future__ import annotations

import copy
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from dataset_scripts import terminologies
from medmatch.errors import InputError, blamed_on
from medmatch.files.source import Source
from medmatch.terminology import clinical
from medmatch.terminology.formats import KnownRelease, open_published, read_file
from medmatch.terminology.model import ICD10CM, Terminology, as_tuple
from medmatch.terminology.readers import cms, table
from medmatch.terminology.selection import Selection
from medmatch.terminology.synonyms import SynonymFile, with_synonyms

logger = logging.getLogger(__name__)

FIRST_SHOWN = 3  # terms of a file, by which its user sees that it was read rightly
READER_VERSION = 6  # rises when a file may give other terms than before, so its cached index is not used
BUILT_IN = (*terminologies.PACKAGED, clinical.NAME)

Synonyms = str | Path | SynonymFile | Iterable[str | Path | SynonymFile] | None
Labels = str | Iterable[str] | None


class TerminologyFile:
    """A terminology that is not read yet. Its digest can find an index without reading it.

    Args:
        name: A file, a release's folder or zip file, `hpo`, `icd10cm` or `clinical`.
        synonyms: Files of further names.
        under: The ids of the branches to keep. To add either later, call `terminology_source`.
        language: Of SNOMED CT, UMLS, Athena or FHIR, the languages to read. The default is English.
        vocabulary: UMLS's sources, Athena's vocabularies, or the code systems of a FHIR value set.
        domain: The slots to keep: Athena's domains, UMLS's semantic types, SNOMED CT's tags.
        system: The URI of the code system, for a file that does not name it.

    Attributes:
        advice: Is added to the error if the terminology lacks what `synonyms` or `under` name.
    """

    advice = ""

    def __init__(
        self,
        name: str | Path,
        term_column: str | None = None,
        id_column: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        synonyms: Synonyms = (),
        under: Labels = (),
        language: Labels = (),
        vocabulary: Labels = (),
        domain: Labels = (),
        system: str | None = None,
    ) -> None:
        if system and not table.URI.fullmatch(system):
            raise InputError(f"--terms-system: expected a URI such as {ICD10CM}, got {system!r}.")
        self.name = str(name)
        self.built_in = self.name.lower() in BUILT_IN and not Path(name).is_file()
        self.source: Source | KnownRelease
        with blamed_on():
            if self._is_clinical:
                self.source = Source(clinical.FILE, "utf-8")
            elif self.built_in:
                self.source = Source(terminologies.packaged(self.name.lower()), "utf-8")
            else:
                self.source = open_published(name, encoding, is_table=bool(term_column))
        self.synonyms = synonym_files(synonyms)
        self._branches = [as_tuple(under)]
        self._selection = Selection(as_tuple(language), as_tuple(vocabulary), as_tuple(domain))
        self._layout = table.TermLayout(term_column, id_column, sheet)
        self._encoding = encoding
        self._system = system
        self._terminology: Terminology | None = None

    @property
    def _is_clinical(self) -> bool:
        return self.built_in and self.name.lower() == clinical.NAME

    def adapted(self, synonyms: Synonyms, under: Labels) -> TerminologyFile:
        """Return a copy with these names too, cut to these branches too."""
        other = copy.copy(self)
        other.synonyms = self.synonyms + synonym_files(synonyms)
        other._branches = [*self._branches, as_tuple(under)]
        other._terminology = None
        return other

    @property
    def digest(self) -> str:
        of_name = (self.source.suffix, cms.year_of(self.name)) if isinstance(self.source, Source) else None
        files = [(self.source.digest, of_name), *(file.digest for file in self.synonyms)]
        parts = [part for part in (*self._branches, self._selection, self._system) if part]
        parts += [clinical.examinations_digest()] if self._is_clinical else []
        return repr((READER_VERSION, files, self.built_in, tuple(self._layout), self._encoding, parts))

    def read(self) -> Terminology:
        """Return the terminology. The files are read once, however many indexes are built from them."""
        if self._terminology is None:
            published = self._published()
            try:
                self._terminology = adapted_to(published, self.synonyms, self._branches)
            except InputError as error:
                raise InputError(f"{error} {self.advice}".strip()) from error
        return self._terminology

    def _published(self) -> Terminology:
        with blamed_on(self.name):
            if isinstance(self.source, KnownRelease):
                terminology = self.source.read(self._selection)
            elif self._is_clinical:
                terminology = self._selection.of_slots(clinical.read())
            else:
                terminology = read_file(self.source, self._selection, self._layout)
        if not terminology:
            fix = "Choose more of it." if self._selection else "Add terms, one on each line."
            raise InputError(f"{self.name}: the vocabulary is empty. {fix}")
        if self._system and terminology.system not in (None, self._system):
            raise InputError(
                f"{self.name} gives its system as {terminology.system}. Leave out --terms-system."
            )
        terminology.system = terminology.system or self._system
        if not self.built_in:
            logger.info("%s: %s", self.name, _summary(terminology))
        return terminology


def _summary(terminology: Terminology) -> str:
    """
    >>> from medmatch.terminology import Term
    >>> _summary(Terminology([Term("R05", "Cough"), Term("fever", "fever")]))
    "2 terms: 'Cough' (R05), 'fever'."
    """
    first = terminology.terms[:FIRST_SHOWN]
    shown = ", ".join(repr(term.term) + ("" if term.id == term.term else f" ({term.id})") for term in first)
    count = len(terminology)
    return f"{count:,} term{'s' * (count > 1)}{', the first being' * (count > FIRST_SHOWN)}: {shown}."


def synonym_files(synonyms: Synonyms) -> list[SynonymFile]:
    files = as_tuple(synonyms)
    if isinstance(synonyms, dict) or not all(isinstance(file, str | Path | SynonymFile) for file in files):
        raise InputError(f"synonyms: expected the paths of files, got {type(synonyms).__name__}.")
    return [file if isinstance(file, SynonymFile) else SynonymFile(file) for file in files]


def adapted_to(
    terminology: Terminology, synonyms: Sequence[SynonymFile], branches: Sequence[Sequence[str]]
) -> Terminology:
    if synonyms:
        terminology = with_synonyms(terminology, synonyms)
    for ids in filter(None, branches):
        terminology = terminology.under(ids)
    return terminology
