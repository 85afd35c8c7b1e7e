"""Writes files and folders so that a crash or a full disk never leaves half of one."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

STAGING, READY, OUTDATED = ".staging", ".ready", ".outdated"


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(folder: Path, outdated: Iterable[Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once the block has finished.

    Of the other files in `folder`, only the `outdated` ones go. If the moves are cut short,
    `finish_saving` completes them.
    """
    finish_saving(folder)
    staging, is_new = folder / STAGING, not folder.exists()
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        gone = [path.as_posix() for path in outdated if not (staging / path).exists()]
        (staging / OUTDATED).write_text(json.dumps(gone))
        staging.rename(folder / READY)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # if nothing was saved
    finish_saving(folder)


def finish_saving(folder: Path) -> None:
    ready = folder / READY
    if (ready / OUTDATED).is_file():
        for path in (folder / name for name in json.loads((ready / OUTDATED).read_bytes())):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()  # if that was its last file
        (ready / OUTDATED).unlink()
    if ready.is_dir():
        for path in sorted(ready.rglob("*")):
            if path.is_file():
                target = folder / path.relative_to(ready)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
        shutil.rmtree(ready)
