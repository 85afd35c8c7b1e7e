"""A file or standard input, as bytes and as lines of text, whatever it is packed or encoded in."""

from __future__ import annotations

import codecs
import gzip
import hashlib
import io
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

LONGEST_LINE = 16_000_000
CHUNK = 2**20
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Accents and quotes stand alone or inside a word; Chinese characters come in runs of high bytes.
WESTERN = re.compile(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])|(?<=[a-z])[\x80-\xff]{2}(?=[a-z])")

# A few characters of GB18030 can be valid UTF-8, which makes stray marks of them: 头痛 becomes ͷʹ.
CHINESE_BY_CHANCE = re.compile(r"(?=.*(?<![A-Za-z])[\u0250-\u037f])[\x00-\u07ff]*", re.DOTALL)


class Source:
    """Something to read, as often as needed. `-` is standard input; gzip is undone."""

    def __init__(self, path: str | Path, encoding: str | None = None) -> None:
        self.name = "standard input" if str(path) == "-" else str(path)
        self.path = Path(path).expanduser()
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        self._encoding = encoding
        if str(path) == "-":
            self._spool(sys.stdin.buffer)
        elif self.path.is_dir():
            raise InputError(f"{path} is a folder. Pass a file.")
        elif not self.path.exists():
            raise InputError(f"{path}: no such file. Check the path.")
        elif not self.path.is_file():
            with self.path.open("rb") as pipe:
                self._spool(pipe)

    def _spool(self, pipe: IO[bytes]) -> None:
        """A pipe can be read only once, so it is kept in a private file while it is in use."""
        with tempfile.NamedTemporaryFile(prefix="medmatch-", delete=False) as copy:
            self.path = Path(copy.name)
            weakref.finalize(self, self.path.unlink, missing_ok=True)
            shutil.copyfileobj(pipe, copy)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") as file:
                yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file  # type: ignore[misc]
        except PermissionError as error:
            raise InputError(f"{self.name} may not be read. Check its permissions.") from error
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise InputError(f"{self.name} is a damaged gzip file ({error}). Copy it again.") from error

    def chunks(self) -> Iterator[bytes]:
        with self.binary() as file:
            yield from iter(partial(file.read, CHUNK), b"")

    @cached_property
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
        if self._encoding:
            try:
                name = codecs.lookup(self._encoding).name
            except LookupError as error:
                raise InputError(f"--encoding {self._encoding} is not an encoding.") from error
            return "utf-8-sig" if name == "utf-8" else name
        for mark, name in MARKS.items():
            if self.head.startswith(mark):
                return name
        if b"\0" in self.head:
            even, odd = self.head[::2].count(0), self.head[1::2].count(0)
            if max(even, odd) > 4 * min(even, odd) and (even + odd) * 40 > len(self.head):
                return "utf-16-be" if even > odd else "utf-16-le"
            raise InputError(f"{self.name} has NUL bytes: it is not text, Excel or Parquet. Save it again.")
        if (sample := self._undecodable("utf-8")) is not None:
            return self._legacy_encoding(sample)
        by_chance = len(self.head) < 2**16 and CHINESE_BY_CHANCE.fullmatch(self.head.decode())
        return "gb18030" if by_chance else "utf-8"

    def _undecodable(self, encoding: str) -> bytes | None:
        """The first chunk that this encoding cannot read."""
        decoder, chunk = codecs.getincrementaldecoder(encoding)(), b""
        try:
            for chunk in self.chunks():
                decoder.decode(chunk)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            return chunk
        return None

    def _legacy_encoding(self, sample: bytes) -> str:
        high = sum(byte >= 0x80 for byte in sample)
        damaged = sample.decode("utf-8", "replace").count("\ufffd")
        western = sum(map(len, WESTERN.findall(sample)))
        if western * 2 < high and self._undecodable("gb18030") is None and damaged * 20 > high:
            return "gb18030"
        if damaged * 2 <= high:
            return "utf-8"  # with a few bad bytes, whose line `lines` will name
        return "cp1252" if western * 2 >= high else "gb18030"

    @contextmanager
    def text(self, errors: str = "strict") -> Iterator[TextIO]:
        with self.binary() as file:
            yield io.TextIOWrapper(file, self.encoding, errors)

    def lines(self) -> Iterator[str]:
        """Lines, all ending in `\\n` but perhaps the last."""
        number = 0
        try:
            with self.text("surrogateescape") as text:
                for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 1), ""), 1):
                    if len(line) > LONGEST_LINE:
                        raise InputError(
                            f"{self.name}, line {number}: longer than the limit of "
                            f"{LONGEST_LINE:,} characters. Put each record on a line of its own."
                        )
                    line.encode()  # fails on the bytes that could not be decoded
                    yield line.removeprefix("\ufeff")  # files joined with cat have several marks
        except UnicodeError as error:
            raise InputError(
                f"{self.name}, line {max(number, 1)}: not valid {self.encoding}. Save the file as "
                "UTF-8, or pass --encoding."
            ) from error
