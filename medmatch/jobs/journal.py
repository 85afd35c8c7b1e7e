"""The results so far, kept beside the output so that a stopped run can go on."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from medmatch.errors import InputError
from medmatch.files.atomic import PRIVATE_FILE
from medmatch.files.records import Record, to_json

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2


def _line(number: int, content: bytes) -> bytes:
    """The checksum covers the row's number too, so a line that is lost or doubled is noticed."""
    return b"%08x %s\n" % (zlib.crc32(content, number), content)


def _content(line: bytes) -> bytes:
    return line.partition(b" ")[2].removesuffix(b"\n")


class Journal:
    """A private file with a line for each finished row. Only a run of the same `identity` finds it."""

    def __init__(self, output: Path, identity: object) -> None:
        self.output = output
        digest = hashlib.sha256(repr((FORMAT_VERSION, identity)).encode()).hexdigest()[:16]
        self.path = output.with_name(f".{output.name}.{digest}.partial")
        self._count = 0

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs from writing the same output."""
        self.output.parent.mkdir(parents=True, exist_ok=True)
        path = self.output.with_name(f".{self.output.name}.lock")
        lock = FileLock(path, timeout=0)
        try:
            lock.acquire()
        except Timeout as error:
            raise InputError(
                f"Another run is writing {self.output}. Wait, or choose another name."
            ) from error
        try:
            yield
        finally:
            # Removed while it is held, the file cannot be another run's lock. Windows refuses to
            # remove an open file, which makes it safe there to do so after the release.
            is_removed = _removed(path)
            lock.release()
            if not is_removed:
                _removed(path)

    def recover(self) -> int:
        """Return how many sound results an earlier run left. All from the first bad line on is dropped."""
        self.path.touch(PRIVATE_FILE)
        self._count = 0
        size = 0
        with self.path.open("rb+") as file:
            for line in file:
                if line != _line(self._count, _content(line)):
                    logger.warning(
                        "The saved work is damaged after row %s; the rest is done again.", self._count
                    )
                    break
                self._count += 1
                size += len(line)
            file.truncate(size)
        if self._count:
            logger.info("Resuming after %s rows.", f"{self._count:,}")
        return self._count

    def append(self, results: Iterable[Record]) -> None:
        with self.path.open("rb+") as file:  # never a new file, which would not be private
            file.seek(0, os.SEEK_END)
            for result in results:
                file.write(_line(self._count, to_json(result).encode()))
                self._count += 1

    def read(self) -> Iterator[Record]:
        with self.path.open("rb") as file:
            for number in range(self._count):
                line = file.readline()
                if line != _line(number, _content(line)):
                    raise OSError(f"{self.path} was damaged during the run")
                yield json.loads(_content(line))

    def clear(self) -> None:
        """Remove this journal, and whatever killed runs left for the same output."""
        for path in self.output.parent.iterdir():
            stem, _, kind = path.name.rpartition(".")
            if stem.rpartition(".")[0] == f".{self.output.name}" and kind in ("partial", "tmp"):
                path.unlink(missing_ok=True)


def _removed(path: Path) -> bool:
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        return False
    return True
