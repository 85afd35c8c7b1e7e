"""What a job is, and how its result joins the row that it came from."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeVar

from medmatch.files.cells import as_string
from medmatch.files.columns import Column
from medmatch.files.records import Record
from medmatch.files.rows import Row

Answer = TypeVar("Answer")
Inputs = Mapping[str, Any]  # by role, such as {"text": ..., "context": ...}


class Job(Protocol[Answer]):
    """A model, with what it reads from a row and what it adds to it.

    All but `answer` and `result` belong to the class, so a file is checked before a model is loaded.

    Attributes:
        columns: The roles that it reads. The required ones are repeated in each record.
        outputs: The name of every column that it may add, the main one first.
    """

    columns: ClassVar[tuple[Column, ...]]
    outputs: ClassVar[tuple[str, ...]]

    @classmethod
    def read(cls, row: Row) -> Inputs:
        """Return a row's inputs, or raise the `InputError` that says what is wrong with them."""
        return {one.role: as_string(row.get(one.role), row.where, one.role) for one in cls.columns}

    def answer(self, inputs: Sequence[Inputs]) -> list[Answer]:
        """Return an answer for each of the inputs."""

    def result(self, answer: Any) -> Record:
        """Return an answer as columns that JSON can hold."""
        return answer.to_dict()

    @classmethod
    def arrow_types(cls) -> dict[str, Any]:
        """Return the types of those columns of a result that Arrow could not infer from their values."""
        return {}

    @classmethod
    def for_arrow(cls, result: Record) -> Record:
        """Return a result in the form that those types hold."""
        return result


def repeated_roles(job: type[Job[Any]]) -> list[str]:
    return [column.role for column in job.columns if column.required]


def output_names(job: type[Job[Any]], names: Sequence[str], roles: Mapping[str, str]) -> dict[str, str]:
    """Return each user's column's name in the output. One whose name is needed becomes `input_<name>`."""
    return clear_of({*job.outputs, *(role for role in repeated_roles(job) if roles[role] != role)}, names)


def clear_of(needed: Container[str], names: Sequence[str]) -> dict[str, str]:
    """
    >>> clear_of({"id"}, ["id", "input_id", "bed"])
    {'id': 'input_input_id', 'input_id': 'input_id', 'bed': 'bed'}
    """
    renamed: dict[str, str] = {}
    for name in names:
        kept = name
        if name in needed:
            while kept in names or kept in renamed.values():
                kept = f"input_{kept}"
        renamed[name] = kept
    return renamed


def record_of(job: type[Job[Any]], row: Row, result: Record) -> Record:
    """Return the user's columns, then the inputs under their roles, then the result."""
    names = output_names(job, list(row.values), row.names)
    record = {names[name]: value for name, value in row.values.items()}
    inputs = job.read(row)
    for role in repeated_roles(job):
        if record.get(role) != inputs[role]:  # an equal cell stays, with the type that Excel gave it
            record[role] = inputs[role]
    return record | result
