"""Terms that are given in Python: a list, `{slot: terms}` or a table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.rows import Row
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.readers.table import COLUMNS, DESCRIPTION, PARENTS, terminology_of, with_ids
from medmatch.text.inputs import is_missing


def read(terms: Any) -> Terminology:
    terminology = terminology_of(_given_terms(terms), "terms")
    if not terminology:
        raise InputError("The vocabulary is empty. Pass at least one term.")
    return terminology


def _given_terms(terms: Any) -> Iterator[Row | Term]:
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


def _terms_in_columns(table: Mapping[str, Any]) -> Iterator[Row]:
    names = columns.resolve(COLUMNS, list(table), "terms")
    used = [table[name] for name in names.values()]
    if not all(map(_is_list, used)) or len(set(map(len, used))) > 1:
        raise InputError("terms: expected each column to be a list, and all of one length.")
    length = len(used[0])
    whole = {name: cells for name, cells in table.items() if _is_list(cells) and len(cells) == length}
    rows = [
        Row(f"terms, row {number}", dict(zip(whole, map(_plain, cells), strict=True)), names)
        for number, cells in enumerate(zip(*whole.values(), strict=True))
    ]
    return with_ids(rows, "terms")


def _plain(value: Any) -> Any:
    if is_missing(value):
        return None
    return list(value) if _is_list(value) else value


def _listed_terms(entries: Any, slot: str | None, where: str) -> Iterator[Row | Term]:
    if not _is_list(entries):
        raise InputError(f"{where}: expected a list of terms, got {type(entries).__name__}.")
    for number, entry in enumerate(entries):
        yield _listed_term(entry, slot, f"{where}[{number}]")


def _listed_term(entry: Any, slot: str | None, where: str) -> Row | Term:
    if isinstance(entry, Term):
        return entry
    if isinstance(entry, str) or is_missing(entry):
        entry = {"term": entry}
    if not (isinstance(entry, Mapping) and "term" in entry):
        raise InputError(f'{where}: expected a string or {{"term": ...}}, got {type(entry).__name__}.')
    values = {"slot": slot} | {name: _plain(value) for name, value in entry.items()}
    names = {name: name for name in values} | columns.resolve([PARENTS, DESCRIPTION], list(values), where)
    return Row(where, values, names)
