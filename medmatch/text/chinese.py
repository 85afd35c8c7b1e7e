"""Chinese words and morphemes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from medmatch import resources
from medmatch.languages import HAN_CHARACTER

LONGEST_MORPHEME = 5
POSITIONS = tuple("上下左右前后双两")


def chinese_words(name: str) -> list[str]:
    """Return the Chinese words of one of the resources' lists."""
    return [word for word in resources.words(name) if HAN_CHARACTER.match(word)]


@cache
def _groups() -> list[list[str]]:
    return [line.split() for line in resources.lines("synonyms.txt") if HAN_CHARACTER.match(line)]


@cache
def _characters() -> dict[int, str]:
    return {ord(word): first for first, *others in _groups() for word in others if len(word + first) == 2}


def standard(characters: str) -> str:
    """Return a string of the same length, with one character for those that are interchangeable.

    >>> standard("偏头疼")
    '偏头痛'
    """
    return characters.translate(_characters())


@cache
def morphemes() -> dict[str, str]:
    """Return the clinical form of each listed morpheme: 腹 for 肚子, and 腹 for itself."""
    lists = (
        "body_parts.txt",
        "neutral.txt",
        "opposites.txt",
        "required.txt",
        "bound_words.txt",
        "normal.txt",
    )
    forms = {standard(word): standard(word) for name in lists for word in chinese_words(name)}
    for first, *others in _groups():
        forms |= dict.fromkeys(map(standard, [first, *others]), standard(first))
    return forms


@cache
def neutral_words() -> frozenset[str]:
    """Return the words whose characters name nothing alone: the 头 of 舌头 is no head, but 下腹 is a 腹."""
    listed = chinese_words("body_parts.txt") + chinese_words("neutral.txt")
    return frozenset(standard(word) for word in listed if not word.startswith(POSITIONS))


def words_in(characters: str) -> list[str]:
    import rjieba

    return rjieba.cut(characters, False)


def units_of(characters: str) -> list[str]:
    """Return a name's morphemes. A word that is not wholly made of listed ones stays whole.

    >>> units_of("肚子疼"), units_of("恶心"), units_of("高血压")
    (['腹', '痛'], ['恶心'], ['高', '血压'])
    """
    if whole := _morphemes_of(standard(characters)):
        return whole
    return [unit for word in _standard_words(characters) for unit in _morphemes_of(word) or [word]]


def _standard_words(characters: str) -> Iterator[str]:
    """Yield jieba's words. Characters that it leaves alone, and that no list knows, stay together."""
    loose = ""
    for word in map(standard, words_in(characters)):
        if len(word) == 1 and word not in morphemes():
            loose += word
            continue
        yield from filter(None, (loose, word))
        loose = ""
    if loose:
        yield loose


def _morphemes_of(word: str) -> list[str] | None:
    units = []
    while word:
        starts = (word[:size] for size in range(min(len(word), LONGEST_MORPHEME), 0, -1))
        longest = next((start for start in starts if start in morphemes()), None)
        if longest is None:
            return None
        units.append(morphemes()[longest])
        word = word[len(longest) :]
    return units
