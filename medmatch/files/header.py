"""Finds a grid's header among its first rows.

The header is the fullest row that names the needed columns, unless it is a title over a wider table.
Since a cell of data may say "text" too, a row below one that is just as full counts only if an
empty row sets it apart and its other cells read as column names.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import dropwhile
from statistics import mode
from typing import NoReturn

from medmatch.errors import InputError
from medmatch.files.columns import CODE, LONGEST_NAME, Column, has_all, resolve

NEARLY_ALL = 0.75  # the share of rows that are as wide as their table. Others are titles, or cut short
# Ends the name of a column, and hardly ever a cell of data.
COMMON_NAME = re.compile(
    r"((^|[\W_])(id|ids|code|key|name|title|date|number|mrn)|编号|编码|代码|名称|姓名|日期|序号)$",
    re.IGNORECASE,
)
PREAMBLE = re.compile("#|sep=")  # a line that a program writes above the header

Cells = tuple[int, list[str]]  # a row's number, from 1, and its cells


def filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def find_header(rows: Sequence[Cells], columns: Sequence[Column]) -> Cells | None:
    candidates = []
    fullest_above = 0
    for place, (number, cells) in enumerate(rows):
        names = filled(cells)
        is_data = fullest_above > 0 and names and names[0][0].isdigit()
        if has_all(columns, cells) and not is_data:
            is_set_apart = place > 0 and not filled(rows[place - 1][1])
            if len(names) > fullest_above or (is_set_apart and _others_are_names(rows[place:], columns)):
                candidates.append((number, cells))
        if len(names) != 1 or not PREAMBLE.match(names[0]):
            fullest_above = max(fullest_above, len(names))
    return max(candidates, key=lambda header: len(filled(header[1])), default=None)


def is_title(rows: Sequence[Cells], title: Cells) -> bool:
    """Return whether a wider table begins below a row, with names or identifiers of its own."""
    below = [row for row in rows if row[0] > title[0] and filled(row[1])]
    is_wider = [len(filled(cells)) > len(filled(title[1])) for _, cells in below]
    if not below or not is_wider[0] or sum(is_wider) < NEARLY_ALL * len(below):
        return False
    places = [place for place, cell in enumerate(title[1]) if cell.strip()]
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
    if any(map(CODE.fullmatch, above_identifiers)):  # so it is one of them
        return False
    return bool(above_identifiers) or any(map(COMMON_NAME.search, names))


def _holds_identifiers(rows: Sequence[Cells], place: int) -> bool:
    values = filled([cells[place] for _, cells in rows if place < len(cells)])
    return bool(values) and all(map(CODE.fullmatch, values))


def refuse_missing_header(rows: Sequence[Cells], columns: Sequence[Column], unit: str) -> NoReturn:
    """The message quotes names, and never data. `unit` is what stands before a row's number."""
    usual = mode(len(filled(cells)) for _, cells in reversed(rows))
    rows = list(dropwhile(lambda row: len(filled(row[1])) < usual, rows))  # below any title
    number, cells = rows[0]
    if reads_as_names(rows):
        resolve(columns, filled(cells), f"{unit} {number}")
    needed = [column for column in columns if column.required]
    column = next((column for column in needed if not column.matches(cells)), needed[0])
    raise InputError(
        f"{unit} {number}: no column {column.chosen or column.role!r}. If the file has no header, "
        f"add one that names it; otherwise choose the column with {column.flag}."
    )
