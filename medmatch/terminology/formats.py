"""Tells a terminology's format by its content, and hands it to that format's reader."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from medmatch.errors import InputError
from medmatch.files.source import Source
from medmatch.files.table import ZIP_MAGIC
from medmatch.terminology.model import Terminology
from medmatch.terminology.readers import (
    athena,
    cms,
    fhir,
    icd10cm,
    meddra,
    medic,
    obo,
    obo_graphs,
    scel,
    snomed,
    table,
    umls,
    unread,
)
from medmatch.terminology.release import Release, ZippedRelease, opening
from medmatch.terminology.selection import Selection

# Each has FILES, the names of those it reads; OPENINGS, how they begin; and `read`.
RELEASE_READERS = (snomed, umls, athena, meddra, cms)


@dataclass(frozen=True)
class KnownRelease:
    """A release, and the reader of its format."""

    release: Release
    reader: ModuleType

    @cached_property
    def digest(self) -> str:
        files = self.release.files("|".join(self.reader.FILES))
        return repr([(file, self.release.digest(file)) for file in files])

    def read(self, selection: Selection) -> Terminology:
        return self.reader.read(self.release, selection)


def open_published(name: str | Path, encoding: str | None, is_table: bool) -> Source | KnownRelease:
    """Return a release if this is one, or one of its files; else the file.

    Args:
        is_table: The user has named its columns, so one file is read by itself.
    """
    path = Path(name).expanduser()
    if path.is_dir():
        return _known(Release.of_folder(path, encoding))
    source = Source(name, encoding, flag_prefix="--terms-")
    if source.head.startswith(ZIP_MAGIC) and source.suffix not in (".xlsx", ".xlsm"):
        release = ZippedRelease(source, encoding)
        return source if release.files("workbook.xml") else _known(release)
    if is_table:
        return source
    first_bytes = opening(source)
    for reader in RELEASE_READERS:
        for pattern, usual_name in reader.OPENINGS.items():
            if re.match(pattern, first_bytes):
                return KnownRelease(Release.around(source, usual_name, encoding), reader)
    if source.suffix == ".rrf":
        raise InputError(f"{source.name} is not laid out as UMLS's MRCONSO.RRF. Pass that, or its folder.")
    return source


def _known(release: Release) -> KnownRelease:
    readers = [reader for reader in RELEASE_READERS if release.files("|".join(reader.FILES[:2]))]
    if len(readers) != 1:
        raise InputError(
            f"{release.name} holds {'more than one' if readers else 'none'} of SNOMED CT's RF2 files, UMLS's "
            "MRCONSO.RRF, Athena's CONCEPT.csv, MedDRA's llt.asc and CMS's icd10cm_order file. "
            "Pass one such release, or a terminology's own file."
        )
    return KnownRelease(release, readers[0])


def read_file(source: Source, selection: Selection, layout: table.TermLayout) -> Terminology:
    """Return the terminology in one file. Its domains are its slots."""
    document = _json_object(source)
    try:
        if fhir.recognises(document):
            return selection.of_domains(fhir.read(document, source.name, selection))
        terminology = obo_graphs.read(document, source.name) if obo_graphs.recognises(document) else None
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"this JSON does not follow its standard ({error!r}). Export it again.") from error
    return selection.of_slots(_read_other(source, layout) if terminology is None else terminology)


def _read_other(source: Source, layout: table.TermLayout) -> Terminology:
    if obo.recognises(source):
        return obo.read(source)
    unread.check_opening(source)
    for reader in (scel, icd10cm, medic):
        if reader.recognises(source):
            return reader.read(source)
    if cms.recognises(source):
        return cms.read_lines(source.lines(), source.name)
    return table.read(source, layout)


def _json_object(source: Source) -> dict[str, Any]:
    """Return the object that a file begins with, or an empty one. The table reader explains bad JSON."""
    if not opening(source).startswith(b"{"):
        return {}
    try:
        text = b"".join(source.chunks()).decode(source.encoding).lstrip("\ufeff \t\r\n")
        return json.JSONDecoder(strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError):
        return {}
