"""A file or standard input, as bytes and as lines of text, whatever it is packed or encoded in."""

from __future__ import annotations

import gzip
import hashlib
import io
import logging
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from medmatch.errors import InputError

logger = logging.getLogger(__name__)

LONGEST_LINE = 16_000_000  # characters. It bounds the memory that a file without line breaks takes
CHUNK = 2**20  # bytes that are read at a time
HEAD = 2**16  # bytes that tell a format. An ontology's header fits in them
ENCODING_SAMPLE = 2**24  # bytes that tell an encoding. chardet examines them in about 0.2 seconds
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
LEGACY = ("cp1252", "gb18030", "big5hkscs", "cp932", "cp949")
# How the files begin that would pass for text, and are not.
MARKED_UP = {
    "an RTF document": re.compile(r"\s*\{\\rtf\d"),
    "a PDF document": re.compile(r"%PDF-\d"),
    "an HTML or XML document": re.compile(r"\s*<(!doctype html|html[\s>]|\?xml\s)", re.IGNORECASE),
}


def refuse_markup(text: str, where: str) -> None:
    for kind, opening in MARKED_UP.items():
        if opening.match(text):
            raise InputError(f"{where} is {kind}, not plain text. Convert it to plain text or CSV.")


class Source:
    """Something to read, as often as needed. `-` is standard input; gzip is undone.

    Args:
        flag_prefix: How the flags for this file begin, such as `--terms-`. Messages name them.
    """

    def __init__(self, path: str | Path, encoding: str | None = None, flag_prefix: str = "--") -> None:
        self.name = "standard input" if str(path) == "-" else str(path)
        self.path = Path(path).expanduser()
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        self.flag_prefix = flag_prefix
        self._given_encoding = encoding
        if str(path) == "-":
            self._spool(sys.stdin.buffer)
        elif self.path.is_dir():
            raise InputError(f"{path} is a folder. Pass a file; `detect --documents` reads a folder.")
        elif not self.path.exists():
            raise InputError(f"{path}: no such file. Check the path.")
        elif not self.path.is_file():
            with self.path.open("rb") as pipe:
                self._spool(pipe)
        self._first_stamp = self._stamp()

    def _spool(self, pipe: IO[bytes]) -> None:
        """A pipe can be read only once, so it is kept in a private file while it is in use."""
        with tempfile.NamedTemporaryFile(prefix="medmatch-", delete=False) as copy:
            self.path = Path(copy.name)
            weakref.finalize(self, self.path.unlink, missing_ok=True)
            shutil.copyfileobj(pipe, copy)

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_size, status.st_mtime_ns

    def check_unchanged(self) -> None:
        if self._stamp() != self._first_stamp:
            raise InputError(f"{self.name} changed during the run. Run again once it is complete.")

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        self.check_unchanged()
        try:
            with self.path.open("rb") as file:
                yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file  # type: ignore[misc]
        except PermissionError as error:
            raise InputError(f"{self.name} may not be read. Check its permissions.") from error
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise InputError(f"{self.name} is a damaged gzip file ({error}). Copy it again.") from error
        self.check_unchanged()

    def chunks(self) -> Iterator[bytes]:
        with self.binary() as file:
            yield from iter(partial(file.read, CHUNK), b"")

    @property
    def head(self) -> bytes:
        with self.binary() as file:
            return file.read(HEAD)

    @cached_property
    def digest(self) -> str:
        with self.binary() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    @cached_property
    def encoding(self) -> str:
        """The encoding that the user gave, or else chardet's answer."""
        flag = f"{self.flag_prefix}encoding"
        if self._given_encoding:
            try:
                "".encode(self._given_encoding)
            except LookupError as error:
                raise InputError(f"{flag} {self._given_encoding} is not an encoding.") from error
            return self._given_encoding

        import chardet

        with self.binary() as file:
            name = chardet.detect(
                file.read(ENCODING_SAMPLE + 1),  # the extra byte shows that the last character may be cut
                max_bytes=ENCODING_SAMPLE,
                include_encodings=("ascii", *UNICODE, *LEGACY),
                compat_names=False,
                no_match_encoding="utf-8",
            )["encoding"]
        if name in LEGACY:
            logger.warning(
                "%s is not UTF-8 and is read as %s. If that is wrong, pass %s.", self.name, name, flag
            )
        return name if name in UNICODE + LEGACY else "utf-8"  # of which ASCII is a part

    def lines(self) -> Iterator[str]:
        """Yield lines, all ending in `\\n` but perhaps the last."""
        number = 0
        try:
            with self.binary() as file:
                text = io.TextIOWrapper(file, self.encoding, "surrogateescape")
                for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 1), ""), 1):
                    self._check_line(line, number)
                    yield line.removeprefix("\ufeff")  # files joined with cat have several marks
        except UnicodeError as error:
            raise InputError(
                f"{self.name}, line {max(number, 1)}: not valid {self.encoding}. Save the file as "
                f"UTF-8, or pass {self.flag_prefix}encoding."
            ) from error

    def _check_line(self, line: str, number: int) -> None:
        if "\0" in line:
            raise InputError(
                f"{self.name}, line {number}: a NUL byte, so this is not text, or is damaged. Save it "
                f"again as UTF-8, or pass {self.flag_prefix}encoding."
            )
        if len(line) > LONGEST_LINE:
            raise InputError(
                f"{self.name}, line {number}: longer than the limit of {LONGEST_LINE:,} characters. "
                "Put each record on a line of its own."
            )
        line.encode()  # fails on the bytes that could not be decoded

    @cached_property
    def first_line(self) -> str:
        """The first line that is not blank, stripped."""
        return next((line.strip() for line in self.lines() if line.strip()), "")
