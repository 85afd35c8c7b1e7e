"""Reads numbers with their units: "5,000 units", "39,6 °C", "1-2 tabs", "half a pill", "两周"."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from medmatch.details.tables import files, table
from medmatch.languages import ENGLISH, Language
from medmatch.languages.forms import NEVER

THOUSANDS = r"[1-9]\d{0,2}(?:(?:,\d{3})+|(?: 000)+)(?!\d)(?:\.\d+)?"
DECIMAL_COMMA = r"(?<!\d,)(?:0,\d{1,3}|\d{1,3},\d{1,2})(?![.,/]?\d)"  # unlike the list "1,2,3"
FRACTION = r"(?:\d{1,2} ?)?[¼½¾⅓⅔]|(?:\d )?(?:1/[234]|2/3|3/4)(?![\d/])"
DIGITS = rf"{FRACTION}|{THOUSANDS}|{DECIMAL_COMMA}|\d{{1,12}}(?:[.·．]\d{{1,12}})?|(?<![\w.])\.\d{{1,6}}"
# Dates, times of day, telephone numbers and versions, whose parts are no quantities.
NO_QUANTITY = r"\d+(?P<mark>[/.-])\d+(?:(?P=mark)\d+)+|\d\d?:\d\d(?::\d\d)?(?!\d)|\d{13,}"
POWER = r"[x×*] ?10 ?(?:[\^*e] ?\d\d?|\d\d?(?= ?(?:cells|IU|copies)? ?/)|[²³⁴-⁹¹]{1,2})"  # x10^9
SPACE = r"[^\S\r\n]"
EDGE = r"(?![a-zµμ])"


class Quantity(NamedTuple):
    """A number between two characters.

    Args:
        unit: In its standard spelling, such as `mg/kg`. None if no known unit follows.
        dimension: What the unit's first part measures, as `details/quantities.toml` groups them.
        upper: The other end of a range, of which `value` is the first.
        over: What follows the slash in "182/110", "3/7" or "875/125 mg".
    """

    start: int
    end: int
    value: float
    unit: str | None = None
    dimension: str | None = None
    upper: float | None = None
    over: float | None = None


def quantities(content: str, language: Language, start: int = 0, end: int = sys.maxsize) -> list[Quantity]:
    """Return the quantities among these characters. A number may follow letters, as in "q8h" and "B12".

    >>> [one[2:4] for one in quantities("5,000 IU, 7,8 g/dl, half a tab, 两周", ENGLISH)]
    [(5000, 'unit'), (7.8, 'g/dL'), (0.5, 'tablet'), (2, 'week')]
    """
    return list(_grammar(language).among(content, start, end))


def tidy(number: float) -> float:
    """Return a whole number as an integer, and any other without the noise of arithmetic."""
    return int(number) if number == int(number) else round(number, 6)


def _any_of(words: Iterable[str]) -> str:
    """Return a pattern for the longest of some words. They are grouped by first letter, for speed."""
    rests: dict[str, list[str]] = {}
    for word in sorted(words, key=len, reverse=True):
        rests.setdefault(word[0], []).append(re.escape(word[1:]))
    choices = (f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in rests.items())
    return f"(?:{'|'.join(choices) or NEVER})"


class Grammar:
    """A language's numerals and units, and the pattern that they make."""

    def __init__(self, language: Language) -> None:
        found = files(language, "quantities")
        self.numerals = {word: value for one in found for word, value in one["numerals"].items()}
        self.units = {
            spelling.lower(): (unit, dimension)
            for dimension in dict.fromkeys(name for one in found for name in one["units"])
            for unit, spellings in table(language, "quantities", "units", dimension).items()
            for spelling in (unit, *spellings)
        }
        self.numeral = re.compile(rf"\d+(?:\.\d+)?|{_any_of(self.numerals)}|\w", re.IGNORECASE)
        words = {name: "|".join(one["patterns"][name] for one in found) for name in found[0]["patterns"]}
        self.point, self.half = (re.compile(words[name], re.IGNORECASE) for name in ("point", "half"))
        number, unit = f"{words['number']}|{DIGITS}", _any_of(self.units) + f"(?:(?<![a-z])|{EDGE})"
        divisor = rf"(?: ?/ ?| ?(?:{words['per']}) ?)(?P<amount>\d+(?:\.\d+)?)? ?(?P<divisor>{unit})"
        inverse = rf"[ ·⋅∙•.](?P<inverse>{unit}) ?(?:[-−–]1|⁻¹)(?!\d)"  # "mg·kg−1"
        self.divisor = re.compile(f"{divisor}|{inverse}", re.IGNORECASE)
        self.pattern = re.compile(
            rf"(?={words['start']}|[\d.¼-¾⅓⅔])(?:(?P<skipped>{NO_QUANTITY}|{words['skipped']})"
            rf"|(?P<value>{number})"
            rf"(?:/(?P<over>{DIGITS})| ?(?:[-–—~～]|{words['to']}) ?(?P<upper>{number})"
            rf"(?:/(?P<scale>7|10|12|24|52)(?![\d/]))?)?"
            rf"(?:{SPACE}?(?P<power>{POWER}))?"
            rf"(?:(?:{words['link']}|{SPACE}?|-)(?!{words['no_unit']})"
            rf"(?P<unit>{unit})(?P<half>{words['half']})?)?)",
            re.IGNORECASE,
        )

    def among(self, content: str, start: int, end: int) -> Iterator[Quantity]:
        while match := self.pattern.search(content, start, end):
            start = match.end()
            if match["skipped"]:
                continue
            unit, dimension = self.units.get((match["unit"] or "").lower(), (None, None))
            if match["power"]:
                exponent = re.findall(r"10\D*(\d+)", unicodedata.normalize("NFKC", match["power"]))[0]
                unit, dimension = f"10^{exponent}{unit or ''}", "count"
            while dimension != "time" and (per := self.divisor.match(content, start, end)):
                divisor, start = (
                    self.units.get((per["divisor"] or per["inverse"]).lower(), ("",))[0],
                    per.end(),
                )
                unit = f"{unit or ''}/{per['amount'] or ''}{divisor}"
            value, upper, over = map(
                self.number, (match["value"], match["upper"], match["over"] or match["scale"])
            )
            if value is not None:
                value += 0.5 if match["half"] else 0
                yield Quantity(match.start(), start, value, unit, dimension, upper, over)

    def number(self, text: str | None) -> float | None:
        if text is None:
            return None
        if not re.fullmatch(DIGITS, text):
            return tidy(self._spelt(text.lower()))
        if re.fullmatch(FRACTION, text):
            *whole, top, bottom = re.findall(r"\d+", unicodedata.normalize("NFKC", " ".join(text)))
            return tidy(int("".join(whole) or 0) + int(top) / int(bottom))
        digits = re.sub("[, ]", "", text) if re.fullmatch(THOUSANDS, text) else re.sub("[,·．]", ".", text)
        return tidy(float(digits))

    def _spelt(self, text: str) -> float:
        """Add up numerals, of which one that is larger than all before it multiplies them."""
        whole, *decimals = self.point.split(text, maxsplit=1)
        parts: list[float] = []
        for word in self.numeral.findall(self.half.sub(" 0.5", whole)):
            if (value := float(word) if word[0].isdecimal() else self.numerals.get(word)) is None:
                continue
            smaller = []
            while parts and parts[-1] < value and value % 10 == 0:
                smaller.append(parts.pop())
            parts.append(value * (sum(smaller) or 1))
        digits = (self.numerals.get(word, 0) for word in self.numeral.findall("".join(decimals)))
        return sum(parts) + sum(digit / 10**place for place, digit in enumerate(digits, 1))


@cache
def _grammar(language: Language) -> Grammar:
    return Grammar(language if files(language, "quantities") else ENGLISH)
