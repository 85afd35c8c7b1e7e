"""One terminology's corrections: the private file that keeps them, and the changes that can be undone."""

from __future__ import annotations

import hashlib
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from medmatch.corrections import Correction, read_corrections
from medmatch.corrections.sheet import READ
from medmatch.errors import InputError
from medmatch.files.atomic import PRIVATE_FILE, PRIVATE_FOLDER
from medmatch.files.records import Record
from medmatch.files.writing import write_records
from medmatch.page.verdicts import overlaid

Rows = tuple[Correction, ...]


def short_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def key_of(row: Correction) -> str:
    """Return a name for a row that depends on its content alone, so it is the same in every tab."""
    return short_digest([getattr(row, name) for name in READ])


def write_privately(path: Path, records: Sequence[Record]) -> None:
    """Write whole or not at all. The new file takes the mode of the one that it replaces."""
    path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(PRIVATE_FILE)
    write_records(path, lambda: records)


@dataclass(frozen=True)
class Change:
    id: str
    label: str
    removed: Rows
    added: Rows

    def undone(self, rows: Rows) -> list[Correction]:
        added = set(self.added)
        if not added <= set(rows):
            raise InputError("That was changed again since, so it is not undone. See the tab Corrections.")
        return overlaid([row for row in rows if row not in added], self.removed)


class Ledger:
    """
    Attributes:
        given: The rows of `--corrections`. They hold in this run, under the kept ones, and are not saved.
        revision: Differs for other rows.
        history: The changes of this run that have not been undone, oldest first.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.history: list[Change] = []
        self._lock = threading.RLock()
        self._stamp = self._stamp_now()
        self.given: set[Correction] = set()
        self._hold(self._read())

    def give(self, rows: Sequence[Correction]) -> None:
        self.given = set(rows) - set(self.rows)
        self._hold(overlaid([row for row in rows if row in self.given], self.rows))

    def refresh(self) -> None:
        """Take in what another medmatch has written to the file."""
        with self._lock:
            if (stamp := self._stamp_now()) != self._stamp:
                self._hold(overlaid([row for row in self.rows if row in self.given], self._read()))
                self._stamp = stamp

    @contextmanager
    def editing(self) -> Iterator[Rows]:
        """Yield the newest rows, which no other thread or process changes until the block has ended."""
        try:
            self.path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            with self._lock, FileLock(self.path.with_name(f".{self.path.name}.lock"), mode=PRIVATE_FILE):
                self.refresh()
                yield self.rows
        except OSError as error:
            raise InputError(f"Nothing was saved, since {self.path} cannot be written ({error}).") from error

    def save(self, rows: Rows, label: str, record_of: Callable[[Correction], Record]) -> Change:
        """Call this while `editing`. If the file cannot be written, nothing changes."""
        before, after = set(self.rows), set(rows)
        removed = tuple(row for row in self.rows if row not in after)
        change = Change(secrets.token_hex(8), label, removed, tuple(row for row in rows if row not in before))
        write_privately(self.path, [record_of(row) for row in rows if row not in self.given])
        self._stamp = self._stamp_now()
        self._hold(rows)
        return change

    def _hold(self, rows: Iterable[Correction]) -> None:
        self.rows: Rows = tuple(rows)
        self.revision = short_digest([self.path.name, sorted(map(key_of, self.rows))])

    def _read(self) -> list[Correction]:
        return read_corrections(self.path) if self.path.is_file() and self.path.stat().st_size else []

    def _stamp_now(self) -> tuple[int, ...]:
        status = self.path.stat() if self.path.is_file() else None
        return (status.st_ino, status.st_mtime_ns, status.st_size) if status else ()
