"""What every shape is given, and what it has to say about itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from medmatch.files.excel_writing import PLAIN, Look
from medmatch.files.parquet import KeptColumns
from medmatch.files.records import Record
from medmatch.files.rows import Row, Rows
from medmatch.files.table import Table
from medmatch.files.writing import SUFFIXES, write_records
from medmatch.terminology import Terminologies, Terminology
from modeling_tspmn.texts_tspmn import Text


@dataclass(frozen=True)
class Coded:
    """A row of the input, counted from 1, with the result of `detect` or `link` for its text.

    `source` is a digest of the whole input.
    """

    number: int
    row: Row
    text: Text
    result: Record
    source: str = ""


@dataclass(frozen=True)
class Shape(ABC):
    """Turns coded rows into the records of an output.

    Args:
        is_linking: Whether the results are links, rather than lists of findings.

    Attributes:
        suffixes: The formats that can hold it.
        on_a_terminal: The columns that fit there. With none, it is printed as JSON Lines.
    """

    terminology: Terminology
    is_linking: bool = False

    suffixes: ClassVar[tuple[str, ...]] = SUFFIXES
    on_a_terminal: ClassVar[tuple[str, ...]] = ()
    look: ClassVar[Look] = PLAIN

    @property
    def columns(self) -> dict[str, str]:
        """Arrow's name for the type of each column that it always has."""
        return {}

    @classmethod  # noqa: B027
    def check(cls, row: Row) -> None:
        """Refuse, before any work is done, a row that it could not write."""

    def kept_names(self, names: Sequence[str]) -> dict[str, str]:
        """Return the output's name for each of the user's columns that it keeps."""
        return {}

    @property
    def has_several(self) -> bool:
        """Whether each result names its `terminology`."""
        return isinstance(self.terminology, Terminologies)

    def system_of(self, entry: Record) -> tuple[str | None, str | None]:
        """Return the code system of a mention's id, and that system's version if it is known."""
        terminology = self.terminology.member(entry.get("terminology"))
        position = terminology.find_id(entry.get("id") or "")
        system = terminology.system if position is None else terminology.system_of(terminology[position])
        return system, terminology.version if system == terminology.system else None

    @abstractmethod
    def __call__(self, rows: Iterable[Coded]) -> Iterator[Record]: ...


def kept_columns(rows: Rows, names: dict[str, str]) -> KeptColumns | None:
    """Return a Parquet input's columns, given the output's name for each."""
    if isinstance(rows, Table) and rows.is_parquet:
        return KeptColumns(rows.source, {new: old for old, new in names.items()})
    return None


def write_shaped(output: Path, shape: Shape, rows: Rows, coded: Callable[[], Iterable[Coded]]) -> None:
    """Write what the shape makes of `coded`, which gives the same rows and results at each call."""
    names, types = shape.kept_names(rows.header), {}
    if output.suffix.lower() == ".parquet":
        import pyarrow as pa

        types = {name: pa.type_for_alias(kind) for name, kind in shape.columns.items()}
        if kept := kept_columns(rows, names):
            types |= kept.types
    header = [*names.values(), *shape.columns]
    write_records(output, lambda: shape(coded()), header, types=types, look=shape.look)
