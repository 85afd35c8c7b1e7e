"""Arrays and strings that are mapped from a safetensors file, so that opening it reads none of them."""

from __future__ import annotations

import json
import mmap
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeVar, overload

import numpy as np
from safetensors.numpy import save_file

from medmatch.files.checksums import checksummed_file

Arrays = Mapping[str, np.ndarray]
KINDS = {"F": "f", "I": "i", "U": "u"}  # safetensors' letter for a kind of number, and NumPy's
PREFIX = 8  # bytes at the start of a safetensors file, which give its header's length
Item = TypeVar("Item")


def save_arrays(arrays: Arrays, path: Path, metadata: Mapping[str, str] | None = None) -> None:
    """Write the file atomically, with the checksum that `is_intact` asks for."""
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with checksummed_file(path) as scratch:
        save_file(contiguous, scratch, dict(metadata) if metadata else None)


def map_arrays(path: Path) -> dict[str, np.ndarray]:
    """Return a file's arrays, read-only. Each of safetensors' own loaders for NumPy copies them."""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    first = PREFIX + int.from_bytes(content[:PREFIX], "little")
    header = json.loads(content[PREFIX:first])
    header.pop("__metadata__", None)
    arrays = {}
    for name, entry in header.items():
        kind = entry["dtype"]
        dtype = np.dtype(bool if kind == "BOOL" else f"<{KINDS[kind[0]]}{int(kind[1:]) // 8}")
        start, end = entry["data_offsets"]
        flat = np.frombuffer(content, dtype, (end - start) // dtype.itemsize, first + start)
        arrays[name] = flat.reshape(entry["shape"])
    return arrays


class LazyList(Sequence[Item]):
    """A read-only list whose items are decoded when they are asked for."""

    @abstractmethod
    def _item(self, position: int) -> Item: ...

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        positions = range(len(self))[index]
        return self._item(positions) if isinstance(positions, int) else list(map(self._item, positions))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LazyList | list) and list(self) == list(other)


class Strings(LazyList[str]):
    """A list of strings over two arrays.

    >>> arrays = Strings.of(["fever", "发烧"]).to_arrays("names")
    >>> Strings.from_arrays(arrays, "names")[1]
    '发烧'
    """

    def __init__(self, content: np.ndarray, starts: np.ndarray) -> None:
        self._content = content
        self._starts = starts

    @classmethod
    def of(cls, strings: Iterable[str]) -> Strings:
        if isinstance(strings, Strings):
            return strings
        encoded = [string.encode(errors="surrogatepass") for string in strings]
        starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), starts)

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> Strings:
        return cls(arrays[f"{name}.content"], arrays[f"{name}.starts"])

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.content": self._content, f"{name}.starts": self._starts}

    def __len__(self) -> int:
        return len(self._starts) - 1

    def _item(self, position: int) -> str:
        encoded = self._content[self._starts[position] : self._starts[position + 1]]
        return encoded.tobytes().decode(errors="surrogatepass")

    def __iter__(self) -> Iterator[str]:
        content = self._content.data
        for start, end in pairwise(self._starts.data):
            yield str(content[start:end], "utf-8", "surrogatepass")
