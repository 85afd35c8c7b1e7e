"""Sogou's `.scel` dictionaries: a header, a table of syllables, then words grouped by sound."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator

from medmatch.files.source import Source
from medmatch.terminology.model import Term, Terminology

MAGIC = b"\x40\x15\x00\x00"
GROUP_COUNT, SYLLABLE_TABLE = 0x120, 0x1540  # where the format has them


def recognises(source: Source) -> bool:
    return source.suffix == ".scel" or source.head.startswith(MAGIC)


def read(source: Source) -> Terminology:
    return Terminology(Term(word, word) for word in read_scel(b"".join(source.chunks())))


def read_scel(data: bytes) -> Iterator[str]:
    file = io.BytesIO(data)

    def take(size: int) -> bytes:
        if len(taken := file.read(size)) < size:
            raise ValueError("this .scel dictionary is damaged: it ends early. Download it again.")
        return taken

    def number(kind: str = "<H") -> int:
        return struct.unpack(kind, take(struct.calcsize(kind)))[0]

    if take(4) != MAGIC:
        raise ValueError("this is not a Sogou .scel dictionary, or it is damaged. Download it again.")
    file.seek(GROUP_COUNT)
    groups = number("<I")
    file.seek(SYLLABLE_TABLE)
    for _ in range(number("<I")):
        number()  # the syllable's index
        take(number())
    for _ in range(groups):
        words = number()
        take(number())  # the syllables that these words share
        for _ in range(words):
            word = take(number()).decode("utf-16-le", "replace")
            if not word or "\ufffd" in word or min(word) < " ":
                raise ValueError("this .scel dictionary is damaged: a word is not text. Download it again.")
            yield word
            take(number())  # frequency
