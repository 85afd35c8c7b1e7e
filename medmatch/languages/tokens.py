"""Cuts a string into words, numbers, Chinese characters and marks, with exact offsets."""

from __future__ import annotations

import re
import sys
import unicodedata
from bisect import bisect_left
from functools import cache, lru_cache
from typing import Any, NamedTuple

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
HAN_CHARACTER = re.compile(f"[{HAN}]")
LETTER = rf"(?:[^\W_{HAN}]|[\u0300-\u036f\u00ad])"
TOKEN = re.compile(
    rf"""
      [A-Za-z](?:/[A-Za-z])+(?!{LETTER})        # N/V/D, h/o
    | \d+\.\d+
    | {LETTER}+(?:['’][A-Za-z]{{1,2}}(?![A-Za-z]))?
    | [^\s\u200b-\u200f\ufeff]                  # a Chinese character or a mark
    """,
    re.VERBOSE,
)
LONGEST_ACRONYM = 6  # letters, as in NSTEMI
MARKS = str.maketrans({"’": "'", "。": ".", "–": "-", "—": "-", "‐": "-", "−": "-", "\u00ad": None})


class Token(NamedTuple):
    """`text` is `content[start:end]`, and `form` is what `folded` makes of it."""

    start: int
    end: int
    text: str
    form: str


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplified(text: str) -> str:
    """Return a text in simplified Chinese, with a question mark for any character that UTF-8 lacks."""
    if text.isascii():
        return text
    text = text.encode(errors="replace").decode()
    return _simplifier().convert(text) if HAN_CHARACTER.search(text) else text


@lru_cache(2**17)
def folded(text: str) -> str:
    """Return a token in lower case, at normal width, without accents, and in simplified Chinese.

    >>> [folded(text) for text in ("Ménière’s", "頭", "，", "Ⅱ")]
    ["meniere's", '头', ',', 'ii']
    """
    if text.isascii():
        return text.lower()
    if HAN_CHARACTER.match(text):
        return _simplifier().convert(unicodedata.normalize("NFKC", text))
    letters = unicodedata.normalize("NFKD", text.translate(MARKS)).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).strip() or text


def tokenize(content: str, start: int = 0, end: int = sys.maxsize) -> list[Token]:
    """
    >>> [token.form for token in tokenize("c/o N/V, can't eat; 38.5 頭痛")]
    ['c/o', 'n/v', ',', "can't", 'eat', ';', '38.5', '头', '痛']
    """
    matches = TOKEN.finditer(content, start, end)
    return [Token(match.start(), match.end(), text := match[0], folded(text)) for match in matches]


def tokens_between(tokens: list[Token], start: int, end: int) -> list[Token]:
    """Return those of a string's tokens that start within these characters."""
    return tokens[bisect_left(tokens, (start,)) : bisect_left(tokens, (end,))]


def acronym_of(text: str) -> str | None:
    """Return a short token that has more capitals than its first, without a plural's ending.

    >>> [acronym_of(text) for text in ("UTIs", "T2DM", "N/V", "Cold", "HEADACHE")]
    ['UTI', 'T2DM', 'N/V', None, None]
    """
    letters = text.removesuffix("'s").removesuffix("s")
    is_acronym = not text.islower() and len(letters) <= LONGEST_ACRONYM and sum(map(str.isupper, letters)) > 1
    return letters.upper() if is_acronym else None


@lru_cache(2**16)
def is_label(unit: str) -> bool:
    """Return whether a unit numbers or letters a thing, as in "type 2", "C5" and "vitamin D"."""
    return unit.isascii() and (len(unit) == 1 or any(map(str.isdigit, unit)))
