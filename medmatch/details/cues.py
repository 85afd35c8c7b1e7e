"""Reads a sentence as a row of cues: the phrases of a language's `details/` files, and the words between."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from medmatch.details.model import Qualified
from medmatch.details.quantities import Quantity, quantities, tidy
from medmatch.details.tables import files, table
from medmatch.languages import Language
from medmatch.languages.phrases import Phrases, Words, wordings
from medmatch.languages.tokens import HAN_CHARACTER, Token, folded
from medmatch.text.document import Sentence

WORD, NAME = "word", "name"  # the kinds of cue for a word that no file lists, and for a medicine's own name
DIRECTIONS = ("forward", "backward")
SYMBOLS = "number ratio time period twelfths score amount form times rate measure".split()
DIMENSIONS = dict.fromkeys(("mass", "volume", "activity", "substance"), "amount") | {"form": "form"}
DAYS = {"second": 1 / 86400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "fortnight": 14}
DAYS |= {"month": 30, "year": 365}
# In British shorthand 3/7 is three days. Each denominator has its unit, and the most that it counts.
SHORTHAND = {24: ("hour", 72), 7: ("day", 21), 52: ("week", 52), 12: ("month", 24)}
DOTTED = ("route", "frequency")  # whose short forms may be written with stops, as "b.i.d." is
LONGEST_DOTTED = 3  # letters


class Meaning(NamedTuple):
    kind: str
    value: str = ""
    direction: str = ""


@dataclass(slots=True, eq=False)
class Cue:
    """A phrase between two characters of a turn. The `value` of an unlisted word is its form.

    Args:
        direction: `forward` if it speaks only of what follows, and `backward` of what precedes.
        owners: The mentions that it is a word of.
        is_taken: Whether a mention has it as a detail.
    """

    kind: str
    value: str
    direction: str
    start: int
    end: int
    turn: int
    quantities: Sequence[Quantity] = ()
    owners: tuple[Qualified, ...] = ()
    is_taken: bool = False

    @property
    def days(self) -> float | None:
        """The time that it holds. Of a range, the lower end."""
        return next((one.value * DAYS[one.unit] for one in self.quantities if one.unit in DAYS), None)


@cache
def phrases_of(language: Language, *names: str) -> Phrases[Meaning]:
    """Return the cues of these files and of `grammar.toml`. Of a phrase's meanings, the first holds."""
    lists: dict[str, list[Words]] = {name: [(f"<{name}>",)] for name in SYMBOLS}
    phrases: Phrases[Meaning] = Phrases(frozenset(table(language, "grammar", "words").get("skipped", ())))
    shared = [_lists(found, lists) for found in files(language, "grammar")]
    for name in (*names, "grammar"):
        for found, common in zip(files(language, name), shared, strict=False):
            local = _lists(found, shared[0] | common)
            for meaning, patterns in _meanings(found["cues"]):
                for wording in (one for pattern in patterns for one in wordings(pattern, local)):
                    for spelling in _spellings(wording, meaning):
                        phrases.add(spelling, meaning)
    return phrases


def _lists(found: Mapping[str, Any], known: dict[str, list[Words]]) -> dict[str, list[Words]]:
    lists = dict(known)
    for name, patterns in found.get("lists", {}).items():
        lists[name] = [one for pattern in patterns for one in wordings(pattern, lists)]
    return lists


def _meanings(cues: Mapping[str, Any], *keys: str) -> Iterator[tuple[Meaning, list[str]]]:
    """The keys that lead to a list of phrases are its kind, and perhaps a direction and a value."""
    for key, inner in cues.items():
        if isinstance(inner, dict):
            yield from _meanings(inner, *keys, key)
        else:
            kind, *rest = (*keys, key)
            value = next((one for one in rest if one not in DIRECTIONS), "")
            yield Meaning(kind, value, next((one for one in rest if one in DIRECTIONS), "")), inner


def _spellings(wording: Words, meaning: Meaning) -> Iterator[Words]:
    yield wording
    if meaning.kind in DOTTED and len(wording) == 1 and 1 < len(wording[0]) <= LONGEST_DOTTED:
        dotted = tuple(mark for letter in wording[0] for mark in (letter, "."))
        yield from (dotted, dotted[:-1])


def cues_in(
    sentence: Sentence, language: Language, phrases: Phrases[Meaning], names: Sequence[tuple[int, int]] = ()
) -> list[Cue]:
    """Return the cues that cover a sentence, each the longest that starts at its word.

    Args:
        names: Characters that are each one cue of the kind `NAME`, whatever their words. They are in order.
    """
    words, found = _words(sentence, language, names)
    forms = [word.form for word in words]
    cues, index, turn, root = [], 0, sentence.turn, phrases.root
    while index < len(words):
        form, end, meaning = forms[index], index + 1, None
        if form in root:
            end, meaning = _longest(phrases, forms, index)
        held = [found[one.start] for one in words[index:end] if one.start in found] if found else ()
        kind, value, direction = meaning or (NAME if form == f"<{NAME}>" else WORD, form, "")
        cues.append(Cue(kind, value, direction, words[index].start, words[end - 1].end, turn, held))
        index = end
    return cues


def _longest(phrases: Phrases[Meaning], forms: list[str], start: int) -> tuple[int, Meaning | None]:
    for end, senses in phrases.at(forms, start):
        for sense in senses if len(senses) == 1 else sorted(senses, key=lambda one: not one.closes):
            if (
                not sense.closes
                or end == len(forms)
                or not (forms[end][-1].isalnum() or forms[end][0] == "<")
            ):
                return end, sense.value
    return start + 1, None


def _words(
    sentence: Sentence, language: Language, names: Sequence[tuple[int, int]]
) -> tuple[list[Token], dict[int, Quantity]]:
    """Return the tokens, with a symbol for each quantity and name; and the quantities by their start."""
    tokens, content = sentence.tokens, sentence.content
    words: list[Token] = []
    found: dict[int, Quantity] = {}
    done = tokens[0].start
    for start, end in (*names, (tokens[-1].end,) * 2):
        for quantity in quantities(content, language, done, start):
            if quantity.unit or not HAN_CHARACTER.match(content, quantity.start):  # or it is part of a word
                symbol, found[quantity.start] = _symbol(quantity, content)
                words += _clipped(tokens, done, quantity.start)
                words.append(Token(quantity.start, done := quantity.end, "", f"<{symbol}>"))
        words += _clipped(tokens, done, start)
        words += [Token(start, end, "", f"<{NAME}>")] * (start < end)
        done = end
    return words, found


def _clipped(tokens: list[Token], start: int, end: int) -> list[Token]:
    """Return the tokens among some characters. One that reaches beyond them is cut: the "q" of "q8h"."""
    first = bisect_right(tokens, start, key=attrgetter("end"))
    inside = tokens[first : bisect_right(tokens, (end,), first)] if start < end else []
    for place in (0, -1) if inside else ():
        token = inside[place]
        if token.start < start or token.end > end:
            text = token.text[max(0, start - token.start) : end - token.start]
            inside[place] = Token(max(start, token.start), min(end, token.end), text, folded(text))
    return inside


def _symbol(quantity: Quantity, content: str) -> tuple[str, Quantity]:
    """Return the word that stands for a quantity in the files, and the quantity as it is then meant."""
    unit = quantity.unit or ""
    if quantity.over is not None and not unit:
        period, most = SHORTHAND.get(int(quantity.over), (None, 0))
        if quantity.value <= most and period:
            return "twelfths" if period == "month" else "time", quantity._replace(unit=period, over=None)
        return "score" if quantity.over == 10 else "ratio", quantity
    if quantity.dimension == "time":
        is_period = quantity.value == 1 and not content[quantity.start].isdigit()
        return "period" if is_period else "time", quantity
    if unit.startswith("mU") and "M" in content[quantity.start : quantity.end]:  # "4 MU" are millions
        return "amount", quantity._replace(
            value=tidy(quantity.value * 10**6), upper=None, unit=f"unit{unit[2:]}"
        )
    count, slash, period = unit.partition("/")
    if count in ("time", "dose") or (not count and period in DAYS):
        return "rate" if slash else "times", quantity
    return DIMENSIONS.get(quantity.dimension or "", "measure" if unit else "number"), quantity
