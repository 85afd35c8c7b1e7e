"""What a user says about the layout of a file, and opening it accordingly."""

from __future__ import annotations

from dataclasses import dataclass

from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.rows import Row
from medmatch.files.source import Source
from medmatch.files.table import Table


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What a user may say about a file, to settle what the reader cannot tell."""

    text_column: str | None = None
    text_pair_column: str | None = None
    labels_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    context_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    @classmethod
    def of(cls, options: object) -> Layout:
        """From flags or a recipe's options, which use the same names."""
        return cls(**{name: getattr(options, name, None) for name in cls.__dataclass_fields__})

    def open(self, path: str, *wanted: columns.Column) -> Table:
        named = [column.named(getattr(self, f"{column.role}_column")) for column in wanted]
        return Table(Source(path, self.encoding), named, self.sheet)

    def rows(self, path: str, *wanted: columns.Column) -> list[Row]:
        if not (rows := list(self.open(path, *wanted))):
            roles = " and ".join(column.role for column in wanted if column.required)
            raise InputError(f"{path} has no rows. Add some, with the columns {roles}.")
        return rows


def phrase_in(row: Row, role: str) -> str:
    if not (phrase := row.string(role)):
        raise InputError(f"{row.where}: the {role} is empty. Fill it in, or remove the row.")
    return phrase
