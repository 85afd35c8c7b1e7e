"""A file, or each file of a folder, as one text."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from medmatch.errors import InputError
from medmatch.files.cells import LONGEST_TEXT
from medmatch.files.rows import Row
from medmatch.files.source import Source, refuse_markup

logger = logging.getLogger(__name__)


class Documents:
    """A row of `file` and `text` for each document, in the order of their paths."""

    header = ("file", "text")

    def __init__(self, path: str, encoding: str | None = None) -> None:
        folder = Path(path).expanduser()
        if path != "-" and folder.is_dir():
            files = _files_under(folder)
            self._sources = {file.relative_to(folder).as_posix(): Source(file, encoding) for file in files}
        else:
            self._sources = {folder.name: Source(path, encoding)}

    @cached_property
    def digest(self) -> str:
        content = [(name, source.digest) for name, source in self._sources.items()]
        return hashlib.sha256(ascii(content).encode()).hexdigest()

    def __iter__(self) -> Iterator[Row]:
        for name, source in self._sources.items():
            yield Row(source.name, {"file": name, "text": _text_of(source)}, {"text": "text"})

    def check_unchanged(self) -> None:
        """Each document is read whole, and checked as it is read."""


def _files_under(folder: Path) -> list[Path]:
    """Return the files at any depth, but for hidden ones such as `.DS_Store`."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be listed ({error.strerror}). Check its permissions.")

    files = []
    hidden = 0
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        hidden += sum(name.startswith(".") for name in [*folders, *names])
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    if hidden:
        logger.info("%s: hidden files and folders are passed over (%d).", folder, hidden)
    return sorted(files)


def _text_of(source: Source) -> str:
    lines: list[str] = []
    length = 0
    for line in source.lines():
        if not lines:
            refuse_markup(line, source.name)
        lines.append(line)
        length += len(line)
        if length > LONGEST_TEXT:
            raise InputError(
                f"{source.name} is longer than the limit of {LONGEST_TEXT:,} characters for a text. "
                "Split it into several files."
            )
    return "".join(lines)
