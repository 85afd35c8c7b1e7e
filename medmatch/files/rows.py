"""Rows, wherever they come from: a table, documents or the command line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from medmatch.files.cells import as_list, as_string


@dataclass(frozen=True)
class Row:
    """`values` has the user's columns by their own names, and `names` says which has each role."""

    where: str
    values: dict[str, Any]
    names: Mapping[str, str]

    def get(self, role: str) -> Any:
        return self.values[self.names[role]] if role in self.names else None

    def string(self, role: str) -> str:
        """Return the cell as stripped text, which is empty if the table has no such column."""
        return as_string(self.get(role), self.where, role).strip()

    def strings(self, role: str, commas: bool = False) -> tuple[str, ...]:
        """Return the items of a cell that holds a list, or several strings joined."""
        items = [] if self.get(role) is None else as_list(self.get(role), self.where, role, commas)
        return tuple(as_string(item, self.where, role) for item in items)


class Rows(Protocol):
    """Rows that can be read several times, and are the same each time."""

    @property
    def header(self) -> Sequence[str]:
        """The columns' names, if they are known without reading a row."""

    @property
    def digest(self) -> str:
        """Differs for other content."""

    def __iter__(self) -> Iterator[Row]: ...

    def check_unchanged(self) -> None:
        """Raise an `InputError` if the content has changed since it was opened."""


@dataclass(frozen=True)
class TypedRows:
    """Texts that were given as arguments. Each of `texts` has a value for each role in `header`."""

    header: Sequence[str]
    texts: Sequence[Sequence[str]]

    @property
    def digest(self) -> str:
        return repr(self.texts)

    def __iter__(self) -> Iterator[Row]:
        names = {role: role for role in self.header}
        for number, values in enumerate(self.texts, 1):
            yield Row(f"text {number}", dict(zip(self.header, values, strict=True)), names)

    def check_unchanged(self) -> None:
        """Arguments cannot change."""
