"""The columns that commands look for, and how they are found among a file's own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from medmatch.errors import InputError

CODE = re.compile(r"\S*\d\S*", re.ASCII)  # a cell that holds an identifier, and not a name
LONGEST_NAME = 40  # characters. A longer cell is taken for data, and no message shows more of it
MOST_LISTED = 30  # names in a message, which then still fits on a screen


def key(name: object) -> str:
    """`Text pair`, `text_pair` and ` TextPair ` are one name."""
    return re.sub(r"[\W_]+", "", str(name).casefold()) or str(name).strip()


@dataclass(frozen=True)
class Column:
    """A column by its role. Its own name wins; otherwise exactly one of `aliases` must be there.

    Args:
        last_resort: A name that counts only if none of the others is there.
    """

    role: str
    aliases: tuple[str, ...] = ()
    required: bool = True
    chosen: str | None = None
    own_flag: str | None = None
    last_resort: str | None = None

    def named(self, chosen: str | None) -> Column:
        return replace(self, chosen=chosen, required=True) if chosen else self

    @property
    def flag(self) -> str:
        return self.own_flag or f"--{self.role.replace('_', '-')}-column"

    def matches(self, names: Sequence[str]) -> list[str]:
        wanted = self.chosen or self.role
        exact = [name for name in names if name == wanted]
        alike = [name for name in names if key(name) == key(wanted)]
        aliases = () if self.chosen else {key(alias) for alias in self.aliases}
        last = [name for name in names if key(name) == self.last_resort and not self.chosen]
        return exact or alike or [name for name in names if key(name) in aliases] or last


def has_all(columns: Sequence[Column], names: Sequence[str]) -> bool:
    return all(column.matches(names) for column in columns if column.required)


def resolve(columns: Sequence[Column], names: Sequence[str], where: str) -> dict[str, str]:
    """Return the file's name for each role that it has."""
    found: dict[str, str] = {}
    for column in columns:
        matches = column.matches([name for name in names if name not in found.values()])
        if len(matches) > 1:
            raise InputError(
                f"{where}: {' and '.join(map(repr, matches))} could each be the {column.role}. "
                f"Choose with {column.flag}, or rename one to {column.role!r}."
            )
        if matches:
            found[column.role] = matches[0]
        elif column.required:
            listed = ", ".join(repr(name[:LONGEST_NAME]) for name in names[:MOST_LISTED]) or "none"
            raise InputError(
                f"{where}: no column {column.chosen or column.role!r}. Columns found: {listed}. "
                f"Choose one with {column.flag}, or rename it."
            )
    return found


def distinct(cells: Sequence[str]) -> list[str]:
    """Return names under which no column is lost: blank and repeated ones get their position.

    >>> distinct(["a", "", "a", "a_3"])
    ['a', 'column_2', 'a_3_3', 'a_3']
    """
    written = {cell.strip() for cell in cells}
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip()
        if not name or name in names:
            name = f"{name or 'column'}_{number}"
            while name in written or name in names:
                name = f"{name}_{number}"
        names[name] = None
    return list(names)


TEXT = Column(
    "text",
    (
        *("texts", "message", "sentence", "query", "utterance", "phrase", "mention", "content"),
        *("dialogue", "turns", "messages", "text1", "text_a", "sentence1", "phrase1", "文本"),
    ),
)
TEXT_PAIR = Column("text_pair", ("text2", "text_b", "sentence2", "phrase2"))
LABELS = Column("labels", ("label", "terms", "tags", "标签"))
LABEL = Column("label", ("labels", "match", "same", "标签"), required=False)
CONTEXT = Column("context", required=False)
ID = Column("id", ("ids", "code", "codes", "concept_id", "cui", "编码", "代码"))
TERM = Column("term", ("terms", "name", "preferred_term", "title", "名称", "术语"), last_resort="description")
SLOT = Column("slot", ("category", "类别"), required=False)
SYNONYMS = Column("synonyms", ("synonym", "aliases", "同义词"), required=False)
