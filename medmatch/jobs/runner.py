"""Runs a job over rows of any number: checked first, in blocks, in order, on every process, resumably."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, Generic

from medmatch.errors import InputError
from medmatch.files.columns import has_all, resolve
from medmatch.files.excel_writing import check_fits
from medmatch.files.records import Record
from medmatch.files.rows import Rows
from medmatch.files.table import Table
from medmatch.files.writing import write_records
from medmatch.jobs.journal import Journal
from medmatch.jobs.processes import ProcessGroup
from medmatch.jobs.protocol import Answer, Inputs, Job, output_names, record_of, repeated_roles
from medmatch.jobs.shapes.findings import Findings
from medmatch.jobs.shapes.identities import digest_of
from medmatch.jobs.shapes.shape import Coded, Shape, kept_columns, write_shaped
from medmatch.jobs.workers import answered_by_workers
from medmatch.text.blocks import blocks, characters_in

CHARACTERS_PER_BLOCK = 40_000  # for each process; a few seconds of work on one core
FEWEST_BLOCKS_PER_WORKER = 6  # so that they all end at about the same time


def size_of(inputs: Inputs) -> int:
    """Return the characters of a row's texts, and one for its end, so that empty rows count too."""
    return 1 + sum(map(characters_in, inputs.values()))


@dataclass(frozen=True)
class Workload:
    """Rows that are known to be readable, and to fit in the output."""

    rows: Rows
    count: int
    characters: int

    @classmethod
    def checked(
        cls, job: type[Job[Any]], rows: Rows, output: Path | None = None, shape: type[Shape] = Shape
    ) -> Workload:
        """Read every row once, so that a bad one is found now and not after hours."""
        to_excel = output is not None and output.suffix.lower() == ".xlsx"
        room_for_result = dict.fromkeys(job.outputs)
        count = 0
        characters = 0
        for count, row in enumerate(rows, 1):
            characters += size_of(job.read(row))
            shape.check(row)
            if to_excel and shape is Shape:
                check_fits(record_of(job, row, room_for_result), count, row.where)
            elif to_excel and shape is Findings:  # which carries a long text on in further cells
                check_fits(row.values | {row.names["text"]: None}, count, row.where)
        return cls(rows, count, characters)


@dataclass(frozen=True)
class Runner(Generic[Answer]):
    """Every process of the group must make the same calls.

    Args:
        shows_progress: Whether work of more than one block gets a bar on standard error.
        workers: How many processes of its own it shares the blocks among, if the group is just this one.
        on_progress: Is told the share of the work that is done, after each block.
    """

    job: Job[Answer]
    group: ProcessGroup = field(default_factory=ProcessGroup)
    shows_progress: bool = True
    workers: int = 1
    on_progress: Callable[[float], object] | None = None

    def answers(self, inputs: Sequence[Inputs]) -> list[Answer]:
        """Return the answer to each of the inputs."""
        return list(chain.from_iterable(self._answered(inputs, sum(map(size_of, inputs)))))

    def records(self, workload: Workload) -> Iterator[list[Record]]:
        """Yield a record for each row, a block at a time."""
        rows = iter(workload.rows)
        for results in self._results(workload, done=0):
            yield [record_of(type(self.job), next(rows), result) for result in results]

    def coded(self, workload: Workload) -> Iterator[Coded]:
        """Yield each row with its result, for a shape."""
        return _coded(type(self.job), workload.rows, chain.from_iterable(self._results(workload, done=0)))

    def write(
        self, workload: Workload, output: Path, settings: object = None, shape: Shape | None = None
    ) -> None:
        """Write the records, going on from a stopped run of the same rows and `settings`."""
        journal = Journal(output, (workload.rows.digest, settings))
        job, is_main = type(self.job), self.group.is_main
        with journal.claimed() if is_main else nullcontext():
            done = self.group.gather(journal.recover() if is_main else 0)[0]
            for results in self._results(workload, done):
                if is_main:
                    journal.append(results)
            if not is_main:
                return
            if shape:
                write_shaped(output, shape, workload.rows, lambda: _coded(job, workload.rows, journal.read()))
            else:
                self._join(workload.rows, journal, output)
            journal.clear()

    def _join(self, rows: Rows, journal: Journal, output: Path) -> None:
        """The user's columns are read again from the input, so they never lose their types."""
        job, is_parquet = type(self.job), output.suffix.lower() == ".parquet"

        def records() -> Iterator[Record]:
            for row, result in zip(rows, journal.read(), strict=False):
                yield record_of(job, row, job.for_arrow(result) if is_parquet else result)
            rows.check_unchanged()

        names = _output_names(job, rows)
        header = list(dict.fromkeys([*names.values(), *repeated_roles(job), job.outputs[0]]))
        write_records(
            output, records, header, kept_columns(rows, names), job.arrow_types() if is_parquet else {}
        )

    def _results(self, workload: Workload, done: int) -> Iterator[list[Record]]:
        """Yield the results of the rows after the first `done`, a block at a time."""
        inputs = (self.job.read(row) for row in workload.rows)
        try:
            finished = sum(map(size_of, islice(inputs, done)))
            for answers in self._answered(inputs, workload.characters, finished):
                workload.rows.check_unchanged()
                yield [self.job.result(answer) for answer in answers]
        except InputError:
            workload.rows.check_unchanged()  # that would be the cause, as every row was sound
            raise

    def _answered(self, inputs: Iterable[Inputs], total: int, finished: int = 0) -> Iterator[list[Answer]]:
        from tqdm import tqdm

        limit = CHARACTERS_PER_BLOCK * self.group.size
        if self.workers > 1:
            limit = min(limit, total // (FEWEST_BLOCKS_PER_WORKER * self.workers) + 1)
        is_shown = self.shows_progress and self.group.is_main and total > limit
        with tqdm(
            total=total, initial=finished, unit=" characters", unit_scale=True, disable=not is_shown
        ) as progress:
            for block, answers in self._shared_out(blocks(inputs, size_of, limit)):
                yield answers
                size = sum(map(size_of, block))
                finished += size
                progress.update(size)
                if self.on_progress:
                    self.on_progress(finished / total)

    def _shared_out(self, blocks: Iterable[list[Inputs]]) -> Iterator[tuple[Sequence[Inputs], list[Answer]]]:
        if self.workers > 1 and self.group.size == 1:
            return answered_by_workers(self.job, blocks, self.workers)
        return ((block, self.group.map(self.job.answer, block)) for block in blocks)


def _coded(job: type[Job[Any]], rows: Rows, results: Iterable[Record]) -> Iterator[Coded]:
    digest = digest_of(rows.digest).hex()
    for number, (result, row) in enumerate(zip(results, rows, strict=False), 1):
        yield Coded(number, row, job.read(row)["text"], result, digest)
    rows.check_unchanged()


def _output_names(job: type[Job[Any]], rows: Rows) -> dict[str, str]:
    """Return the output's name for each column that the input's header has."""
    columns = rows.columns if isinstance(rows, Table) else job.columns
    if not has_all(columns, rows.header):
        return {}
    return output_names(job, rows.header, resolve(columns, rows.header, "The header"))
