"""Finds a grid's header among its first rows.

The header is the fullest row that names the needed columns, unless it is a title over a wider table.
Since a cell of data may say "text" too, a row below one that is just as full counts only if an
empty row sets it apart and its other cells read as column names.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from medmatch.errors import InputError
from medmatch.files.columns import Column, has_all, resolve
from medmatch.files.delimited import Cells

LONGEST_NAME = 40
# Ends the name of a column, and hardly ever a cell of data.
COMMON_NAME = re.compile(
    r"((^|[\W_])(id|ids|code|key|name|title|date|number|mrn)|编号|编码|代码|名称|姓名|日期|序号)$",
    re.IGNORECASE,
)
IDENTIFIER = re.compile(r"\S*\d\S*", re.ASCII)


@dataclass(frozen=True)
class Header:
    """`number` is the row's, from 1. It is 0 for names that the file does not hold."""

    number: int
    cells: list[str]


def filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def find_header(rows: Sequence[Cells], columns: Sequence[Column]) -> Header | None:
    candidates = []
    fullest_above = 0
    for place, (number, cells) in enumerate(rows):
        names = filled(cells)
        is_data = fullest_above > 0 and names and names[0][0].isdigit()
        if has_all(columns, cells) and not is_data:
            is_set_apart = place > 0 and not filled(rows[place - 1][1])
            if len(names) > fullest_above or (is_set_apart and _others_are_names(rows[place:], columns)):
                candidates.append(Header(number, cells))
        fullest_above = max(fullest_above, len(names))
    return max(candidates, key=lambda header: len(filled(header.cells)), default=None)


def is_title(rows: Sequence[Cells], number: int) -> bool:
    """Return whether a wider table begins below a row, with names or identifiers of its own."""
    remaining = [row for row in rows if row[0] >= number and filled(row[1])]
    if len(remaining) < 2 or remaining[0][0] != number:
        return False
    (_, cells), *below = remaining
    is_wider = [len(filled(row)) > len(filled(cells)) for _, row in below]
    if not is_wider[0] or sum(is_wider) * 4 < len(below) * 3:
        return False
    places = [place for place, cell in enumerate(cells) if cell.strip()]
    return reads_as_names(below) or all(_holds_identifiers(below, place) for place in places)


def _others_are_names(rows: Sequence[Cells], columns: Sequence[Column]) -> bool:
    """Return whether the first row reads as names, without the cells that name the needed columns."""
    (number, cells), *below = rows
    needed = [column for column in columns if column.required]
    others = ["" if any(column.matches([cell]) for column in needed) else cell for cell in cells]
    return not filled(others) or reads_as_names([(number, others), *below])


def reads_as_names(rows: Sequence[Cells]) -> bool:
    """Return whether the first row is evidently column names, rather than a patient's data.

    All its cells must be short words, and one must be a common name or stand above identifiers.

    >>> reads_as_names([(1, ["bed", "complaint"]), (2, ["12", "a cough"])])
    True
    >>> reads_as_names([(1, ["Ann Lee", "a cough"]), (2, ["Bo Yu", "fever"])])
    False
    """
    (_, cells), *below = rows
    names = filled(cells)
    if any(len(name) > LONGEST_NAME or name[0].isdigit() for name in names):
        return False
    above_identifiers = filled([cell for place, cell in enumerate(cells) if _holds_identifiers(below, place)])
    if any(map(IDENTIFIER.fullmatch, above_identifiers)):  # so it is one of them
        return False
    return bool(above_identifiers) or any(map(COMMON_NAME.search, names))


def _holds_identifiers(rows: Sequence[Cells], place: int) -> bool:
    values = filled([cells[place] for _, cells in rows if place < len(cells)])
    return bool(values) and all(map(IDENTIFIER.fullmatch, values))


def missing_header(rows: Sequence[Cells], columns: Sequence[Column], where: str) -> InputError:
    """Return the error for rows whose first is not the header. It quotes names, and never data."""
    cells = rows[0][1]
    if reads_as_names(rows):
        try:
            resolve(columns, filled(cells), where)
        except InputError as error:
            return error
    needed = [column for column in columns if column.required]
    column = next((column for column in needed if not column.matches(cells)), needed[0])
    name = column.chosen or column.role
    return InputError(
        f"{where}: no column {name!r}. If the file has no header, add one that names it; "
        f"otherwise choose the column with {column.flag}."
    )
