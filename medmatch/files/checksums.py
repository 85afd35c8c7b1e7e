"""Keeps a checksum beside each cached file, so that any damage to it is noticed."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xxhash

from medmatch.files.atomic import atomic_file


def checksum(path: Path) -> bytes:
    """XXH3, which reads gigabytes a second, so that a warm start can afford it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest().encode()


def is_intact(path: Path) -> bool:
    """Return whether the file is, byte for byte, what `checksummed_file` wrote."""
    stored = path.with_suffix(".xxh3")
    return stored.is_file() and stored.read_bytes() == checksum(path)


@contextmanager
def checksummed_file(path: Path) -> Iterator[Path]:
    """Like `atomic_file`. The checksum is saved first, so no reader finds a new file without it."""
    with atomic_file(path) as scratch:
        yield scratch
        with atomic_file(path.with_suffix(".xxh3")) as stored:
            stored.write_bytes(checksum(scratch))
