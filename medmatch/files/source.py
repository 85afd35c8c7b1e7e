"""A file or standard input, as bytes and as lines of text, whatever it is packed or encoded in."""

from __future__ import annotations

import codecs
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
from typing import IO, TextIO

from medmatch.errors import InputError

logger = logging.getLogger(__name__)

LONGEST_LINE = 16_000_000
CHUNK = 2**20
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
LEGACY = ("cp1252", "gb18030", "big5hkscs", "cp932", "cp949")
LEAST_CONFIDENCE = 0.005  # chardet gives one word of Big5 0.008, and UTF-8 with a broken byte 0.001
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
            return file.read(2**16)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()

    @cached_property
    def encoding(self) -> str:
        """The encoding that the user gave, else chardet's answer, else UTF-8."""
        flag = f"{self.flag_prefix}encoding"
        if self._given_encoding:
            try:
                "".encode(self._given_encoding)
            except LookupError as error:
                raise InputError(f"{flag} {self._given_encoding} is not an encoding.") from error
            name = codecs.lookup(self._given_encoding).name
            return "utf-8-sig" if name == "utf-8" else name

        import chardet

        sample = next((chunk for chunk in self.chunks() if not chunk.isascii()), self.head)
        guess = chardet.detect(
            sample, max_bytes=CHUNK, include_encodings=("ascii", *UNICODE, *LEGACY), compat_names=False
        )
        if guess["encoding"] in (None, "ascii") or guess["confidence"] < LEAST_CONFIDENCE:
            return "utf-8"
        name = str(guess["encoding"])
        if name in LEGACY and not sample.isascii():
            logger.warning(
                "%s is not UTF-8 and is read as %s. If that is wrong, pass %s.", self.name, name, flag
            )
        return name

    @contextmanager
    def text(self, errors: str = "strict") -> Iterator[TextIO]:
        with self.binary() as file:
            yield io.TextIOWrapper(file, self.encoding, errors)

    def lines(self) -> Iterator[str]:
        """Yield lines, all ending in `\\n` but perhaps the last."""
        number = 0
        try:
            with self.text("surrogateescape") as text:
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
