"""The cells of a table's row, as the readers of terminologies need them."""

from __future__ import annotations

from collections.abc import Sequence

from medmatch.files.cells import as_list, as_string
from medmatch.files.columns import Column
from medmatch.files.rows import Row


def string_in(row: Row, role: str) -> str:
    """Return an empty string if the table has no such column."""
    return as_string(row.get(role), row.where, role).strip()


def cells_of(row: Row, columns: Sequence[Column]) -> list[str]:
    return [string_in(row, column.role) for column in columns]


def strings_in(row: Row, role: str, commas: bool = False) -> tuple[str, ...]:
    """Return the items of a cell that holds a list, or several strings joined."""
    if row.get(role) is None:
        return ()
    return tuple(as_string(item, row.where, role) for item in as_list(row.get(role), row.where, role, commas))
