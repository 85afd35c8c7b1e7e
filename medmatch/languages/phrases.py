"""Phrases as rule files write them, and a trie that finds them among a sentence's words."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import pairwise, product
from math import prod
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

from medmatch.errors import InputError
from medmatch.languages.tokens import tokenize

START, END = "^", "$"
NUMBER, YEAR = "<number>", "<year>"
MOST_WORDINGS = 50_000  # of one pattern, which bounds the time that a user's file takes to read
MOST_SKIPPED = 3  # words inside one phrase, as in "has not really ever had"
SYNTAX = re.compile(r"\\.|\{\w+\}|<number>|<year>|[()\[\]|^$]|[^\\{<()\[\]|^$]+|.", re.DOTALL)
WORDLESS = {(), (START,), (END,), (START, END)}
CLOSING = {"(": ")", "[": "]"}

Words = tuple[str, ...]
Lists = Mapping[str, Sequence[Words]]
Node = dict[str, Any]  # the next words, and under "" the meanings of the phrase that ends here
Value = TypeVar("Value")


def wordings(pattern: str, lists: Lists, spelling: Callable[[str], str] = str) -> list[Words]:
    """Return each wording of a pattern: `(a|b)` is a choice, `[a]` is optional and `{name}` is a list.

    >>> wordings("no [{kind}] (sign|trace)", {"kind": [("new",)]})
    [('no', 'new', 'sign'), ('no', 'new', 'trace'), ('no', 'sign'), ('no', 'trace')]
    """
    symbols = iter(SYNTAX.findall(pattern))

    def choice(closing: str) -> list[Words]:
        found: list[Words] = []
        steps: list[Sequence[Words]] = []
        while (symbol := next(symbols, "")) != closing:
            if symbol in ("", ")", "]"):
                raise InputError("its brackets do not pair. Put a backslash before one that is text.")
            if symbol == "|":
                found += _joined(steps)
                steps = []
            elif symbol in CLOSING:
                steps.append(choice(CLOSING[symbol]) + [()] * (symbol == "["))
            else:
                steps.append(_plain(symbol, lists, spelling))
        return found + _joined(steps)

    found = choice("")
    if not WORDLESS.isdisjoint(found):
        raise InputError("expected at least one word that is not optional.")
    return found


def _plain(symbol: str, lists: Lists, spelling: Callable[[str], str]) -> Sequence[Words]:
    if symbol in (START, END, NUMBER, YEAR):
        return [(symbol,)]
    if symbol.startswith("{"):
        if symbol[1:-1] not in lists:
            raise InputError(f"expected the name of a list in braces, one of {', '.join(sorted(lists))}.")
        return lists[symbol[1:-1]]
    return [tuple(spelling(token.form) for token in tokenize(symbol.removeprefix("\\")))]


def _joined(steps: Sequence[Sequence[Words]]) -> list[Words]:
    if prod(map(len, steps)) > MOST_WORDINGS:
        raise InputError(f"it has more than {MOST_WORDINGS:,} wordings. Give it fewer choices.")
    return [sum(choices, ()) for choices in product(*steps)]


class Sense(NamedTuple, Generic[Value]):
    """What a phrase means, and whether it must open or close a clause to mean that."""

    value: Value
    opens: bool
    closes: bool


class Phrases(Generic[Value]):
    """A trie of words.

    Args:
        skipped: Words that may stand inside any phrase, as "entirely" does in "cannot be entirely excluded".
    """

    def __init__(self, skipped: Container[str] = ()) -> None:
        self.root: Node = {}
        self.skipped = skipped

    def senses(self, wording: Words) -> list[Sense[Value]]:
        """Return the list that holds a phrase's meanings, making it if need be."""
        node = self.root
        for word in wording:
            if word != START and word != END:
                node = node.setdefault(word, {})
        return node.setdefault("", [])

    def add(self, wording: Words, value: Value) -> None:
        senses = self.senses(wording)
        sense = Sense(value, wording[0] == START, wording[-1] == END)
        if sense not in senses:
            senses.append(sense)

    def at(self, words: Sequence[str | None], start: int) -> list[tuple[int, list[Sense[Value]]]]:
        """Return the end and the meanings of each phrase that starts here, longest first."""
        found: list[tuple[int, list[Sense[Value]]]] = []
        if node := self.root.get(words[start]):  # type: ignore[arg-type]
            if "" in node:
                found.append((start + 1, node[""]))
            self._follow(node, words, start + 1, MOST_SKIPPED, found)
        return sorted(found, key=itemgetter(0), reverse=True) if len(found) > 1 else found

    def among(self, words: Sequence[str]) -> Iterator[tuple[range, Value]]:
        """Yield the places and the meaning of the longest phrase that starts at each word."""
        for start, (word, following) in enumerate(pairwise([*words, ""])):
            if (node := self.root.get(word)) and (following in node or "" in node):
                for end, senses in self.at(words, start)[:1]:
                    yield range(start, end), senses[0].value

    def _follow(
        self, node: Node, words: Sequence[str | None], index: int, skips: int, found: list[tuple[int, Any]]
    ) -> None:
        if index == len(words) or (word := words[index]) is None:
            return
        if child := node.get(word):
            if "" in child:
                found.append((index + 1, child[""]))
            self._follow(child, words, index + 1, skips, found)
        if skips and word in self.skipped:
            self._follow(node, words, index + 1, skips - 1, found)
