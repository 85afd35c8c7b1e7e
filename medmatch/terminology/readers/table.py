"""A user's own table or list of terms."""

from __future__ import annotations

import logging
import re
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.cells import NO, YES, quoted
from medmatch.files.rows import Row
from medmatch.files.source import Source
from medmatch.files.table import Table
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.readers import icd10cm_index
from medmatch.terminology.readers.cells import string_in, strings_in

logger = logging.getLogger(__name__)

CODE = re.compile(r"\S*\d\S*", re.ASCII)
ID = replace(columns.ID, required=False, own_flag="--term-id-column")
PARENTS = columns.Column(
    "parents", ("parent", "parent_id", "parent_ids", "parent_code", "is_a", "上级编码"), required=False
)
FORMER_IDS = columns.Column("former_ids", ("former_id", "alt_id", "alt_ids"), required=False)
BILLABLE = columns.Column("billable", ("is_billable",), required=False)
DESCRIPTION = columns.Column("description", ("definition", "描述", "定义"), required=False)
COLUMNS = (columns.TERM, ID, columns.SLOT, columns.SYNONYMS, PARENTS, FORMER_IDS, BILLABLE, DESCRIPTION)


class Layout(NamedTuple):
    """What a user may say about a table, to settle what the reader cannot tell."""

    term_column: str | None
    id_column: str | None
    sheet: str | None


def read(source: Source, layout: Layout) -> Terminology:
    wanted = (columns.TERM.named(layout.term_column), ID.named(layout.id_column), *COLUMNS[2:])
    table = Table(source, wanted, layout.sheet, partial(_name_columns, source.name, layout.term_column))
    if icd10cm_index.is_table(table.header):
        raise ValueError(icd10cm_index.NO_TERMINOLOGY)
    return with_known_parents(Terminology(map(term_of, table)), source.name)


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
    name = string_in(row, "term")
    if not name:
        raise InputError(f"{row.where}: the term is empty. Fill it in, or remove the row.")
    return Term(
        id=string_in(row, "id") or name,
        term=name,
        slot=string_in(row, "slot") or None,
        synonyms=strings_in(row, "synonyms"),
        parents=strings_in(row, "parents"),
        former_ids=strings_in(row, "former_ids", commas=True),
        billable=_billable(row),
        description=string_in(row, "description") or None,
    )


def _billable(row: Row) -> bool | None:
    cell = string_in(row, "billable").casefold()
    if cell and cell not in YES | NO:
        raise InputError(f"{row.where}: expected billable to be yes, no, 1, 0 or empty, got {quoted(cell)}.")
    return cell in YES if cell else None


def with_known_parents(terminology: Terminology, name: str) -> Terminology:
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
    return Terminology.of_distinct(terms)


def _parent_ids(cell: str, terminology: Terminology) -> list[str]:
    """Return nothing unless every parent in the cell is known."""
    labels = [cell] if cell in terminology else [part.strip() for part in cell.split(",")]
    positions = [position for position in map(terminology.find, labels) if position is not None]
    return [terminology.ids[position] for position in positions] if len(positions) == len(labels) else []
