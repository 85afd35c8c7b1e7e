"""The folder of files that are slow to make, each named after a digest of what it was made from."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

Kept = TypeVar("Kept")


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "medmatch")
    return Path(os.environ.get("MEDMATCH_CACHE") or default)


def made_once(name: str, read: Callable[[Path], Kept | None], make: Callable[[Path], Kept]) -> Kept:
    """What the cache has under this name, or else a new one. Of two processes, one makes and one waits.

    Args:
        read: Opens the file, or returns None if it is damaged.
        make: Makes the thing, and writes it with `atomic_file`.
    """
    path = cache_folder() / name
    if path.is_file() and (kept := read(path)):
        return kept
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(path.with_suffix(".lock")):
        if path.is_file() and (kept := read(path)):
            return kept
        for leftover in path.parent.glob(f".{path.name}.*.tmp"):
            leftover.unlink()
        return make(path)
