"""The folder of files that are slow to make, each named after a digest of what it was made from."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

import platformdirs
from filelock import FileLock

from medmatch.files.atomic import FULL_DISK, PRIVATE_FOLDER

Kept = TypeVar("Kept")

# Files are named after their content, so it does not matter which folder one comes from.
_read_only_folders: dict[Path, None] = {}
_used: ContextVar[dict[str, Path] | None] = ContextVar("used", default=None)


def cache_folder() -> Path:
    return Path(os.environ.get("MEDMATCH_CACHE") or platformdirs.user_cache_dir("medmatch", appauthor=False))


def also_look_in(folder: Path) -> None:
    """From now on, take files from this folder too. Nothing is written there."""
    _read_only_folders[folder] = None


@contextmanager
def files_used() -> Iterator[dict[str, Path]]:
    """Yield a dictionary that gains the name and path of each file that is asked for within the block."""
    used: dict[str, Path] = {}
    token = _used.set(used)
    try:
        yield used
    finally:
        _used.reset(token)


def made_once(name: str, read: Callable[[Path], Kept | None], make: Callable[[Path], Kept]) -> Kept:
    """Return what the cache has under this name, or a new one. Of two processes, one makes and one waits.

    Args:
        read: Opens the file, or returns None if it is damaged.
        make: Makes the thing, and writes it with `atomic_file`.
    """
    used = _used.get()
    for path in [folder / name for folder in (*_read_only_folders, cache_folder())]:
        if used is not None:
            used[name] = path
        if os.path.isfile(path) and (kept := read(path)):
            return kept
    try:
        cache_folder().mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        lock = FileLock(path.with_suffix(".lock"))
        lock.acquire()
    except OSError as error:
        raise _unwritable(error) from error
    try:
        if path.is_file() and (kept := read(path)):
            return kept
        for leftover in path.parent.glob(f".{path.stem}.*.tmp"):  # also of files that go with it
            leftover.unlink()
        return make(path)
    except Exception as error:
        if isinstance(error, PermissionError) or FULL_DISK.search(str(error)):
            raise _unwritable(error) from error
        raise
    finally:
        lock.release()


def _unwritable(error: Exception) -> OSError:
    return OSError(
        f"The cache {cache_folder()} cannot be written ({error}). "
        "Set MEDMATCH_CACHE to a folder that you may write to and that has room"
    )
