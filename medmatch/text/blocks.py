"""Cuts work into blocks of about equal amounts of text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from modeling_tspmn.texts_tspmn import Text

Item = TypeVar("Item")


def characters_in(text: Text) -> int:
    return len(text) if isinstance(text, str) else sum(len(turn["content"]) for turn in text)


def blocks(items: Iterable[Item], size_of: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Yield runs of items, each ending with the one that brings its size to `limit`.

    >>> list(blocks(["a", "bcd", "e"], len, 3))
    [['a', 'bcd'], ['e']]
    """
    block: list[Item] = []
    size = 0
    for item in items:
        block.append(item)
        size += size_of(item)
        if size >= limit:
            yield block
            block = []
            size = 0
    if block:
        yield block
