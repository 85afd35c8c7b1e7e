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
from medmatch.files.rows import Row
from medmatch.files.source import Source
from medmatch.files.table import Table
from medmatch.terminology import scel
from medmatch.terminology.model import Term, Terminology
from medmatch.text.inputs import is_missing

logger = logging.getLogger(__name__)

READER_VERSION = 2  # rises when a file may give other terms than before, so its cached index is not used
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
        encoding: str | None = None,
    ) -> None:
        self.name = str(name)
        self.built_in = self.name.lower() in terminologies.PACKAGED and not Path(name).is_file()
        self._root = terminologies.PHENOTYPIC_ABNORMALITY if self.built_in else None
        with blamed_on():
            if self.built_in:
                self.source = Source(terminologies.packaged(self.name.lower()), "utf-8")
            else:
                self.source = Source(name, encoding, flag_prefix="--terms-")
        self._columns = (COLUMNS[0].named(term_column), COLUMNS[1].named(id_column), *COLUMNS[2:])
        self._sheet = sheet
        self._encoding = encoding

    @property
    def digest(self) -> str:
        chosen = [column.chosen for column in self._columns]
        reading = () if self.built_in else (self._encoding, READER_VERSION)
        return repr((self.source.digest, self.source.suffix, self._root, chosen, self._sheet, *reading))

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
            yield from map(_term_of, Table(source, self._columns, self._sheet, self._name_columns))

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


def _term_of(row: Row) -> Term:
    name = as_string(row.get("term"), row.where, "term").strip()
    if not name:
        raise InputError(f"{row.where}: the term is empty. Fill it in, or remove the row.")
    id = as_string(row.get("id"), row.where, "id").strip()
    slot = as_string(row.get("slot"), row.where, "slot").strip()
    synonyms = as_list(row.get("synonyms"), row.where, "synonyms")
    names = tuple(as_string(synonym, row.where, "synonym") for synonym in synonyms)
    return Term(id or name, name, slot or None, names)


def load_terminology(terms: Any) -> Terminology:
    """Return a terminology from its name or path, a list of terms, `{slot: terms}` or a table.

    A table is a pandas DataFrame, a `datasets.Dataset`, an Arrow table or a dictionary of columns.

    >>> load_terminology({"Symptom": "fever"})[0]
    Term(id='fever', term='fever', slot='Symptom', synonyms=())
    >>> load_terminology([{"term": "fever", "synonyms": "pyrexia"}])[0].synonyms
    ('pyrexia',)
    """
    if isinstance(terms, Terminology):
        return terms
    if isinstance(terms, str | Path):
        terms = TerminologyFile(terms)
    if isinstance(terms, TerminologyFile):
        return terms.read()
    terminology = Terminology(_given_terms(terms))
    if not terminology:
        raise InputError("The vocabulary is empty. Pass at least one term.")
    return terminology


def _given_terms(terms: Any) -> Iterator[Term]:
    if hasattr(terms, "column_names"):
        yield from _terms_in_columns({name: _column(terms[name]) for name in terms.column_names})
    elif hasattr(terms, "columns"):
        yield from _terms_in_columns({str(name): list(terms[name]) for name in terms.columns})
    elif not isinstance(terms, Mapping):
        yield from _listed_terms(terms, None, "terms")
    elif _is_list(terms.get("term")):
        yield from _terms_in_columns(terms)
    elif "term" in terms:
        yield _listed_term(terms, None, "terms")
    else:
        for slot, entries in terms.items():
            is_one = isinstance(entries, str | Term) or (isinstance(entries, Mapping) and "term" in entries)
            yield from _listed_terms([entries] if is_one else entries, slot, f"terms[{slot!r}]")


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _column(values: Any) -> list[Any]:
    return values.to_pylist() if hasattr(values, "to_pylist") else list(values)


def _terms_in_columns(table: Mapping[str, Any]) -> Iterator[Term]:
    names = columns.resolve(COLUMNS, list(table), "terms")
    used = [table[name] for name in names.values()]
    if not all(map(_is_list, used)) or len(set(map(len, used))) > 1:
        raise InputError("terms: expected each column to be a list, and all of one length.")
    for number, values in enumerate(zip(*used, strict=True)):
        yield _listed_term(dict(zip(names, values, strict=True)), None, f"terms, row {number}")


def _listed_terms(entries: Any, slot: str | None, where: str) -> Iterator[Term]:
    if not _is_list(entries):
        raise InputError(f"{where}: expected a list of terms, got {type(entries).__name__}.")
    for number, entry in enumerate(entries):
        yield _listed_term(entry, slot, f"{where}[{number}]")


def _listed_term(entry: Any, slot: str | None, where: str) -> Term:
    if isinstance(entry, Term):
        return entry
    if isinstance(entry, str) or is_missing(entry):
        entry = {"term": entry}
    if not (isinstance(entry, Mapping) and "term" in entry):
        raise InputError(f'{where}: expected a string or {{"term": ...}}, got {type(entry).__name__}.')
    values: dict[str, Any] = {"slot": slot}
    for name, value in entry.items():
        if is_missing(value):
            value = None
        values[name] = list(value) if _is_list(value) else value
    return _term_of(Row(where, values, {name: name for name in values}))
