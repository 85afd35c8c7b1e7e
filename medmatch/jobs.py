"""Runs a prediction over rows of any number: in blocks, in order, on every process, resumably."""

from __future__ import annotations

import hashlib
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from medmatch.errors import InputError
from medmatch.files.writing import Record, to_json

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
ROWS_PER_BLOCK = 512


class Team:
    """The processes of `accelerate launch`, or just this one."""

    def __init__(self) -> None:
        self.size, self.rank, self.device = int(os.environ.get("WORLD_SIZE", 1)), 0, None
        if self.size > 1:
            import torch
            from accelerate import PartialState

            state = PartialState(cpu=not torch.cuda.is_available())
            self.size, self.rank, self.device = (state.num_processes, state.process_index, state.device.type)

    def gather(self, own: list[Any]) -> list[Any]:
        """Every process's items, in the order of their ranks."""
        if self.size == 1:
            return own
        from accelerate.utils import gather_object

        return gather_object(own)

    def map(
        self, predict: Callable[[Sequence[Item]], list[Record]], items: Iterable[Item]
    ) -> Iterator[list[Record]]:
        remaining = iter(items)
        while block := list(islice(remaining, ROWS_PER_BLOCK * self.size)):
            share = -(-len(block) // self.size)
            yield self.gather(predict(block[self.rank * share : (self.rank + 1) * share]))


class Journal:
    """The records so far, beside the output, under a name that only the same job would choose."""

    def __init__(self, output: Path, identity: object) -> None:
        self.output = output
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        self.path = output.with_name(f".{output.name}.{digest}.partial")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self.output.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.output.with_name(f".{self.output.name}.lock"), timeout=0)
        try:
            lock.acquire()
        except Timeout as error:
            raise InputError(
                f"Another run is writing {self.output}. Wait, or choose another name."
            ) from error
        try:
            yield
        finally:
            Path(lock.lock_file).unlink(missing_ok=True)
            lock.release()

    def recover(self) -> int:
        """How many whole records an earlier run left. A line that was cut short is dropped."""
        records = size = 0
        with self.path.open("ab+") as file:
            file.seek(0)
            for line in file:
                if line.endswith(b"\n"):
                    records, size = records + 1, size + len(line)
            file.truncate(size)
        if records:
            logger.info("Resuming after %s rows.", f"{records:,}")
        return records

    def append(self, records: Iterable[Record]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.writelines(f"{to_json(record)}\n" for record in records)

    def read(self) -> Iterator[Record]:
        with self.path.open(encoding="utf-8") as lines:
            yield from map(json.loads, lines)

    def clear(self) -> None:
        """Remove this journal, and whatever killed runs left for the same output."""
        for path in self.output.parent.iterdir():
            stem, _, kind = path.name.rpartition(".")
            if stem.rpartition(".")[0] == f".{self.output.name}" and kind in ("partial", "tmp"):
                path.unlink(missing_ok=True)
