"""Writes files and folders so that a crash or a full disk never leaves half of one."""

from __future__ import annotations

import json
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

STAGING, READY, OUTDATED = ".staging", ".ready", ".outdated"
PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700  # for their owner alone
# safetensors, PyTorch and XlsxWriter report a full disk with errors of their own.
FULL_DISK = re.compile(
    "No space left|not enough space|File too large|Disk quota|file write failed|unexpected pos"
)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a private scratch file, which replaces `path` once the block has finished.

    The result has the mode and group of the file that it replaces, or else those of any new file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        wanted = path.stat() if path.exists() else _status_of_new_file(scratch)
        scratch.unlink(missing_ok=True)
        scratch.touch(PRIVATE_FILE, exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        _set_access(scratch, wanted)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _status_of_new_file(path: Path) -> os.stat_result:
    """The umask cannot be read without setting it, for every thread. An empty file shows it."""
    path.touch()
    return path.stat()


def _set_access(path: Path, wanted: os.stat_result) -> None:
    mode = stat.S_IMODE(wanted.st_mode)
    if path.stat().st_gid != wanted.st_gid:
        try:
            shutil.chown(path, group=wanted.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG  # those rights were another group's
    with suppress(PermissionError):  # FAT and some network shares have no modes
        path.chmod(mode)


@contextmanager
def atomic_folder(folder: Path, outdated: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a private scratch folder, whose files move into `folder` once the block has finished.

    Of the other files in `folder`, only the `outdated` ones go. If the moves are cut short,
    `finish_saving` completes them.
    """
    finish_saving(folder)
    staging = folder / STAGING
    is_new = not folder.exists()
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(PRIVATE_FOLDER, parents=True)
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
