"""Reads a terminology: `hpo`, `icd10cm`, a table, a list, OBO, ICD-10-CM XML, MEDIC or `.scel`."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from dataset_scripts import terminologies
from medmatch.errors import InputError, blamed_on
from medmatch.files import columns
from medmatch.files.cells import as_list, as_string
from medmatch.files.source import Source
from medmatch.files.table import Table
from medmatch.terminology import scel
from medmatch.terminology.model import Term, Terminology

logger = logging.getLogger(__name__)

CODE = re.compile(r"\S*\d\S*", re.ASCII)
COLUMNS = (
    columns.TERM,
    replace(columns.ID, required=False, own_flag="--term-id-column"),
    columns.SLOT,
    columns.SYNONYMS,
)


class TerminologyFile:
    """A terminology that is not read yet. Its digest can find an index without reading it."""

    def __init__(
        self,
        name: str | Path,
        term_column: str | None = None,
        id_column: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self.name = str(name)
        self.built_in = self.name.lower() in terminologies.PACKAGED and not Path(name).is_file()
        self._root = terminologies.PHENOTYPIC_ABNORMALITY if self.built_in else None
        with blamed_on():
            self.source = Source(terminologies.packaged(self.name.lower()) if self.built_in else name)
        self._columns = (COLUMNS[0].named(term_column), COLUMNS[1].named(id_column), *COLUMNS[2:])
        self._sheet = sheet

    @property
    def digest(self) -> str:
        chosen = [column.chosen for column in self._columns]
        return repr((self.source.digest, self.source.suffix, self._root, chosen, self._sheet))

    def read(self) -> Terminology:
        with blamed_on(self.name):
            terminology = Terminology(self._terms())
        if not terminology:
            raise InputError(f"{self.name}: the vocabulary is empty. Add terms, one on each line.")
        return terminology

    def _terms(self) -> Iterator[Term]:
        source = self.source
        if source.suffix == ".scel" or source.head.startswith(scel.MAGIC):
            yield from (Term(word, word) for word in scel.read_scel(b"".join(source.chunks())))
        elif source.suffix == ".xml" or source.head.lstrip(b"\xef\xbb\xbf").startswith(b"<?xml"):
            try:
                with source.binary() as file:
                    yield from map(Term.from_dict, terminologies.read_tabular(file))
            except ParseError as error:
                raise ValueError(f"not valid XML ({error}). Pass ICD-10-CM's tabular file.") from error
        elif source.suffix == ".obo" or source.head.startswith(b"format-version:"):
            with source.text() as text:
                yield from map(Term.from_dict, terminologies.read_obo(text, self._root))
        elif re.match(rb"(\xef\xbb\xbf)?[A-Z]?\d{6,}(\|[A-Z]?\d{6,})*\|\|\w", source.head):
            yield from map(Term.from_dict, terminologies.read_medic(source.lines()))
        else:
            yield from self._table_terms()

    def _table_terms(self) -> Iterator[Term]:
        for row in Table(self.source, self._columns, self._sheet, self._name_columns):
            name, id, slot = (as_string(row.get(r), row.where, r).strip() for r in ("term", "id", "slot"))
            if not name:
                raise InputError(f"{row.where}: the term is empty. Fill it in, or remove the row.")
            synonyms = as_list(row.get("synonyms"), row.where, "synonyms")
            names = tuple(as_string(synonym, row.where, "synonym") for synonym in synonyms)
            yield Term(id or name, name, slot or None, names)

    def _name_columns(self, rows: list[list[str]]) -> list[str] | None:
        """Without a header, a table is a list, codes with names, or THUOCL's words with counts."""
        if self._columns[0].chosen:
            return None
        widths = [max(n for n, cell in enumerate(row, 1) if cell.strip()) for row in rows]
        width = max(widths)
        if widths.count(1) * 2 >= len(rows):  # the other rows are terms with a comma in them
            return ["term"]
        first, second = ([row[n].strip() for row in rows if len(row) > n] for n in (0, 1))
        if width == 2 and all(map(CODE.fullmatch, first)):
            return ["id", "term"]
        if width == 2 and all(map(str.isdigit, second)):
            logger.info("%s has no header: its numbers are taken as counts, not ids.", self.name)
            return ["term", "count"]
        return None


def load_terminology(terms: Any) -> Terminology:
    """A terminology from its name or path, a list of terms, or `{slot: [term, ...]}`."""
    if isinstance(terms, Terminology):
        return terms
    if isinstance(terms, str | Path):
        terms = TerminologyFile(terms)
    if isinstance(terms, TerminologyFile):
        return terms.read()
    slots: Iterable[tuple[Any, Any]] = terms.items() if isinstance(terms, Mapping) else [(None, terms)]
    terminology = Terminology(_term(entry, slot) for slot, entries in slots for entry in entries)
    if not terminology:
        raise InputError("The vocabulary is empty. Pass at least one term.")
    return terminology


def _term(entry: Any, slot: str | None) -> Term:
    if isinstance(entry, Term):
        return entry
    return Term.from_dict({"slot": slot, **(entry if isinstance(entry, Mapping) else {"term": entry})})
