"""A user's own table or list of terms."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.cells import NO, YES, as_string, quoted
from medmatch.files.columns import CODE
from medmatch.files.rows import Row
from medmatch.files.source import Source
from medmatch.files.table import Table
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.readers import icd10cm_index, lists, unread

logger = logging.getLogger(__name__)

ID = replace(columns.ID, required=False, own_flag="--term-id-column")
PARENTS = columns.Column(
    "parents", ("parent", "parent_id", "parent_ids", "parent_code", "is_a", "上级编码"), required=False
)
FORMER_IDS = columns.Column("former_ids", ("former_id", "alt_id", "alt_ids"), required=False)
BILLABLE = columns.Column("billable", ("is_billable",), required=False)
DESCRIPTION = columns.Column("description", ("definition", "描述", "定义"), required=False)
SYSTEM = columns.Column("system", required=False)
SOURCE_CODES = columns.Column("source_codes", required=False)
VERBATIM = columns.Column("verbatim", required=False)
HOMONYMS = columns.Column("homonyms", required=False)
COLUMNS = (
    *(columns.TERM, ID, columns.SLOT, columns.SYNONYMS),
    *(PARENTS, FORMER_IDS, BILLABLE, DESCRIPTION, SYSTEM, SOURCE_CODES, VERBATIM, HOMONYMS),
)
URI = re.compile(r"(https?://|urn:)\S+")
NAME_OF_CODES = re.compile(r"(?i:(^|[\W\d_])(id|code)|编码|代码|编号)$|[a-z](Id|ID|Code)$")
ROWS_TO_TELL = 200  # whether a column holds codes. So many names never all look like one


class TermLayout(NamedTuple):
    """What a user may say about a table, to settle what the reader cannot tell."""

    term_column: str | None
    id_column: str | None
    sheet: str | None


def read(source: Source, layout: TermLayout) -> Terminology:
    names_are_ids = layout.id_column == (layout.term_column or "term")
    term = columns.TERM.named(layout.term_column)
    wanted = (term, *([] if names_are_ids else [ID.named(layout.id_column)]), *COLUMNS[2:])
    table = Table(source, wanted, layout.sheet, partial(_name_columns, source.name, layout.term_column))
    if columns.has_all(icd10cm_index.COLUMNS, table.header):
        raise ValueError(icd10cm_index.NO_TERMINOLOGY)
    if not layout.term_column:
        unread.check_header(table.header)
    if table.is_list:
        return Terminology(lists.read(list(table), source.name))
    if first := next(iter(table), None):
        roles = ", ".join(f"{name!r} as the {role}" for role, name in first.names.items())
        logger.info("%s: reading the column%s %s.", source.name, "s" * (len(first.names) > 1), roles)
    return terminology_of(table if names_are_ids else with_ids(table, source.name), source.name)


def with_ids(rows: Iterable[Row], name: str) -> Iterator[Row]:
    """Yield the rows, with a column of codes as their ids whatever it is called. They are read again."""
    found = _code_columns(list(islice(rows, ROWS_TO_TELL)))
    if not found:
        yield from rows
        return
    codes = [code for row in rows if (code := _cell(row, found[0]))]
    if len(found) > 1 or len(set(codes)) < len(codes):
        raise InputError(
            f"{name}: {' and '.join(map(repr, found))} could be the terms' ids. Choose with {ID.flag}, or "
            "rename a column to 'id'. For no ids, pass the terms' column as both that flag and --term-column."
        )
    logger.info("%s: reading the column %r as the id. Choose another with %s.", name, found[0], ID.flag)
    for row in rows:
        yield replace(row, names={**row.names, "id": found[0]}) if found[0] in row.values else row


def _code_columns(rows: list[Row]) -> list[str]:
    """Return the unused columns that are named as codes or hold them, if there is no column of ids."""
    if not rows or any("id" in row.names for row in rows):
        return []
    found = []
    for column in rows[0].values:
        cells = [cell for row in rows if (cell := _cell(row, column))]
        is_unused = column not in rows[0].names.values()
        if cells and is_unused and (NAME_OF_CODES.search(column) or _are_codes(cells)):
            found.append(column)
    return found


def _are_codes(cells: list[str]) -> bool:
    """Short numbers may be counts."""
    are_numbers = all(re.fullmatch(r"[\d.]{1,7}", cell) for cell in cells)
    return all(map(lists.LIKELY_CODE.fullmatch, cells)) and not are_numbers


def _cell(row: Row, column: str) -> str:
    value = row.values.get(column)
    return "" if isinstance(value, list | dict | bytes) else as_string(value, row.where, column).strip()


def terminology_of(entries: Iterable[Row | Term], name: str) -> Terminology:
    """Return the terms of these rows. If they name several code systems, each term keeps its own."""
    terms = []
    cells = []
    for entry in entries:
        terms.append(entry if isinstance(entry, Term) else term_of(entry))
        if isinstance(entry, Row) and "system" in entry.names:
            cells.append(_cell(entry, entry.names["system"]))
        else:
            cells.append("")
    uris = _code_systems(cells, name)
    if len(uris) > 1:
        terms = [
            replace(term, system=cell) if cell else term for term, cell in zip(terms, cells, strict=True)
        ]
    _check_systems(terms, name)
    return _with_known_parents(Terminology(terms, uris[0] if len(uris) == 1 else None), name)


def _code_systems(cells: list[str], name: str) -> list[str]:
    """Return the URIs in the column `system`. One with none, as of organ systems, is passed over."""
    values = set(cells) - {""}
    uris = sorted(filter(URI.fullmatch, values))
    if uris and len(uris) < len(values):
        raise InputError(
            f"{name}: the column 'system' has {uris[0]} and other values that are no URI. "
            "Give each term the URI of its code system, or leave the cell empty."
        )
    if values and not uris:
        logger.info("%s: the column 'system' is passed over, as it has no code system's URI.", name)
    return uris


def _check_systems(terms: Iterable[Term], name: str) -> None:
    """One id in two code systems would become one term."""
    systems: dict[str, str] = {}
    for term in terms:
        if term.system and systems.setdefault(term.id, term.system) != term.system:
            raise InputError(
                f"{name}: the id {quoted(term.id)} is in both {systems[term.id]} and {term.system}. "
                "Make a table for each system."
            )


def _name_columns(name: str, term_column: str | None, rows: list[list[str]]) -> list[str] | None:
    """Without a header, a table is a list, codes with names, or THUOCL's words with counts."""
    if term_column:
        return None
    widths = [max(n for n, cell in enumerate(row, 1) if cell.strip()) for row in rows]
    width = max(widths)
    if widths.count(1) * 2 >= len(rows):  # the other rows are terms with a comma in them
        return ["term"]
    first, second = ([row[n].strip() for row in rows if len(row) > n] for n in (0, 1))
    if width == 2 and all(map(CODE.fullmatch, first)):
        return ["id", "term"]
    if width == 2 and all(map(str.isdigit, second)):
        logger.info("%s has no header: its numbers are taken as counts, not ids.", name)
        return ["term", "count"]
    return None


def term_of(row: Row) -> Term:
    name = row.string("term")
    if not name:
        raise InputError(f"{row.where}: the term is empty. Fill it in, or remove the row.")
    return Term(
        id=row.string("id") or name,
        term=name,
        slot=row.string("slot") or None,
        synonyms=row.strings("synonyms"),
        parents=row.strings("parents"),
        former_ids=row.strings("former_ids", commas=True),
        billable=_billable(row),
        description=row.string("description") or None,
        source_codes=row.strings("source_codes"),
        verbatim=row.string("verbatim").casefold() in YES or None,
        homonyms=row.strings("homonyms"),
    )


def _billable(row: Row) -> bool | None:
    cell = row.string("billable").casefold()
    if cell and cell not in YES | NO:
        raise InputError(f"{row.where}: expected billable to be yes, no, 1, 0 or empty, got {quoted(cell)}.")
    return cell in YES if cell else None


def _with_known_parents(terminology: Terminology, name: str) -> Terminology:
    """Return the terminology with its parents as ids. A user may name them, or join them with commas."""
    cells: set[str] = set()
    for term in terminology:
        cells.update(term.parents)
    if not cells:
        return terminology
    resolved = {cell: _parent_ids(cell, terminology) for cell in cells}
    if unknown := sorted(cell for cell in cells if not resolved[cell]):
        message = "%s: parents that are not among its terms are passed over: %d, such as %s."
        logger.warning(message, name, len(unknown), quoted(unknown[0]))
    terms = []
    for term in terminology:
        parents: list[str] = []
        for cell in term.parents:
            parents += resolved[cell]
        terms.append(replace(term, parents=tuple(dict.fromkeys(parents))))
    return Terminology.of_distinct(terms, terminology.system)


def _parent_ids(cell: str, terminology: Terminology) -> list[str]:
    """Return nothing unless every parent in the cell is known."""
    labels = [cell] if cell in terminology else [part.strip() for part in cell.split(",")]
    positions = [position for position in map(terminology.find, labels) if position is not None]
    return [terminology.ids[position] for position in positions] if len(positions) == len(labels) else []
