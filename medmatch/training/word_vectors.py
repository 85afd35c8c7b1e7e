"""Reads GloVe and word2vec files, as text or in word2vec's binary form."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from medmatch.errors import InputError
from medmatch.files.source import Source

HEADER = re.compile(rb"(\d+) (\d+) ?\r?\n")


def _binary(source: Source, count: int, size: int) -> Iterator[tuple[str, np.ndarray]]:
    with source.binary() as file:
        file.readline()
        for number in range(1, count + 1):
            word = b""
            while (byte := file.read(1)) not in (b" ", b""):
                word += byte
            if len(values := file.read(4 * size)) < 4 * size:
                raise InputError(f"{source.name} ends in vector {number} of {count}. Copy it again.")
            yield word.decode(errors="replace").strip(), np.frombuffer(values, "<f4")


def _text(source: Source, size: int | None) -> Iterator[tuple[str, np.ndarray]]:
    has_header = size is not None
    for number, line in enumerate(source.lines(), 1):
        if line.strip() and not (has_header and number == 1):
            size = size or len(line.split()) - 1
            word, *values = line.rstrip().rsplit(" ", size)  # a few of GloVe's words have spaces
            try:
                vector = np.array(values, np.float32).reshape(size or 1)
            except ValueError as error:
                raise InputError(
                    f"{source.name}, line {number}: expected a word and {size or 'some'} numbers, as in "
                    "a GloVe or word2vec file."
                ) from error
            yield word, vector


def read_word_vectors(path: str) -> tuple[list[str], np.ndarray]:
    """Lower-cased words and their vectors. Of a word's spellings the first, the commonest, is kept."""
    source = Source(path, "utf-8")
    header = HEADER.match(source.head)
    if header and (source.suffix == ".bin" or b"\0" in source.head):
        entries = _binary(source, int(header[1]), int(header[2]))
    else:
        entries = _text(source, int(header[2]) if header else None)
    vectors: dict[str, np.ndarray] = {}
    for word, vector in entries:
        vectors.setdefault(word.lower(), vector)
    if not vectors:
        raise InputError(f"{path} has no word vectors. Pass a GloVe or word2vec file.")
    table = np.stack(list(vectors.values()))
    if not np.isfinite(table).all():
        raise InputError(f"{path} has values that are not finite numbers. Mend or remove those rows.")
    return list(vectors), table
