"""Lays further names over a terminology: a site's list, a translation, or ICD-10-CM's alphabetic index."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from medmatch.errors import InputError, blamed_on
from medmatch.files import columns
from medmatch.files.cells import quoted
from medmatch.files.layout import phrase_in
from medmatch.files.rows import Row
from medmatch.files.source import Source
from medmatch.files.table import Table
from medmatch.terminology.icd10cm_codes import with_point
from medmatch.terminology.model import ICD10CM, Term, Terminology
from medmatch.terminology.readers import babelon, icd10cm, icd10cm_index

logger = logging.getLogger(__name__)

FIX = "a header such as id,term"
NAME = columns.Column(
    "term", (*columns.TERM.aliases, "phrase", "text", "alias", "wording", "translation_value"), own_flag=FIX
)
ID = columns.Column("id", (*columns.ID.aliases, "term_id", "hpo_id", "subject_id"), own_flag=FIX)
SYNONYMS = replace(columns.SYNONYMS, required=True, own_flag=FIX)
# The columns that a site's list may have. Without ids, a term is known by its name.
LAYOUTS = ((NAME, ID, columns.SYNONYMS), (SYNONYMS, ID), (SYNONYMS, NAME))


class SynonymFile:
    """A file of further names, with what its reader cannot tell."""

    def __init__(self, path: str | Path, sheet: str | None = None, encoding: str | None = None) -> None:
        self.source = Source(path, encoding, flag_prefix="--synonyms-")
        self._sheet = sheet
        self._encoding = encoding

    @property
    def digest(self) -> str:
        return repr((self.source.digest, self.source.suffix, self._sheet, self._encoding))

    def names(self) -> Iterator[tuple[str, str]]:
        """Yield a term's id or name, and a further name for it."""
        file = self.source.name
        if icd10cm.recognises(self.source):
            return icd10cm_index.names(icd10cm_index.read_xml(self.source), file)
        table = self._site_table()
        if columns.has_all(icd10cm_index.COLUMNS, table.header):
            rows = Table(self.source, icd10cm_index.COLUMNS, self._sheet)
            return icd10cm_index.names(icd10cm_index.read_table(rows), file)
        if columns.has_all(babelon.COLUMNS, table.header):
            return babelon.names(Table(self.source, babelon.COLUMNS, self._sheet), file)
        return _listed_names(table)

    def _site_table(self) -> Table:
        """Return the table in the first layout that fits. If none does, the first one's error is raised."""
        errors = []
        for layout in LAYOUTS:
            try:
                table = Table(self.source, layout, self._sheet, _name_columns)
                next(iter(table), None)
            except InputError as error:
                errors.append(error)
            else:
                return table
        raise errors[0]


def _name_columns(rows: list[list[str]]) -> list[str] | None:
    """Without a header, a table is codes with names."""
    return (
        ["id", "term"]
        if all(len(row) == 2 and columns.CODE.fullmatch(row[0].strip()) for row in rows)
        else None
    )


def _listed_names(rows: Iterable[Row]) -> Iterator[tuple[str, str]]:
    for row in rows:
        label = phrase_in(row, "id" if "id" in row.names else "term")
        names = row.strings("synonyms")
        if name := row.string("term"):
            names = (name, *names)
        if not names:
            raise InputError(f"{row.where}: the name is empty. Fill it in, or remove the row.")
        yield from ((label, name) for name in names)


def with_synonyms(terminology: Terminology, files: Sequence[SynonymFile]) -> Terminology:
    """Return the same terms in the same order, with the files' names after their own."""
    added = []
    for file in files:
        with blamed_on(file.source.name):
            added += _known(file.names(), terminology, file.source.name)
    return Terminology([*terminology, *added], terminology.system, terminology.version)


def _known(names: Iterable[tuple[str, str]], terminology: Terminology, file: str) -> list[Term]:
    known = []
    unknown = []
    for label, name in names:
        position = terminology.find(label)
        if position is None and terminology.system == ICD10CM:  # billing systems leave out the point
            position = terminology.find_id(with_point(label))
        if position is None:
            unknown.append(label)
        else:
            known.append(Term(terminology.ids[position], name))
    if not known:
        cause = (
            f"none of its ids is in the terminology, such as {quoted(unknown[0])}"
            if unknown
            else "it is empty"
        )
        raise InputError(f"{file}: {cause}. Give each name the id of a term, such as {terminology.ids[0]!r}.")
    if unknown:
        message = "%s: names whose ids are not in the terminology are passed over: %d of %d, such as %s."
        logger.warning(message, file, len(unknown), len(known) + len(unknown), quoted(unknown[0]))
    return known
