"""Reads a quantity as a result: with its bound, its sign, a second unit, or as a centile."""

from __future__ import annotations

import re
from collections.abc import Iterator

from medmatch.details.quantities import Quantity, quantities, tidy
from medmatch.details.values.model import TITER, Value, span_of
from medmatch.details.values.vocabulary import Vocabulary

UNKNOWN_UNIT = "?"
LOOK_BACK = 25  # characters, which hold "greater than the"
LEAST_SPELT = 10  # "one" and 一 are seldom results
# The larger unit, the pattern for the rest, the smaller unit, and how many of that make the larger.
COMPOUNDS = {"ft": ("rest_ft", "inch", 12), "lb": ("rest_lb", "oz", 16), "stone": ("rest_stone", "lb", 14)}
CENTILE_FIRST = re.compile(r"\bP ?\Z")  # "<P3". Where a P is the pulse, it has been taken as a name
MINUS = re.compile(r"(?:(?<![\w)])[-−–]|(?<![\w)] )(?<![\w)])[-−–] )\Z")
ITEM_NUMBER = re.compile(r"(?<![^\n])\d\d?(?:[.)]\s+(?=\w)|[.)](?=[A-Za-z])|、)")
DILUTION = re.compile(r"(?<![\d:])1 ?[:：] ?((?:2|4|8|16|32|64|128|256|512)0?|100|1000|1024)\b")
FEET, DECADE, SECONDS = re.compile("['’′](?= ?\\d)"), re.compile(r"'?s\b"), re.compile(r" ?s\b")
MILLISECONDS, GRADE = (
    re.compile(r" ?(?:ms|msecs?|milliseconds?)\b"),
    re.compile(r"(?<=(?<![\w/])[1-4])\+(?![/\d-])"),
)
# What is left of a unit that is not known: letters or a slash on the number, or letters with a slash.
REST_OF_UNIT = re.compile(
    r"(?![HL]{1,2}\b)[a-zµμ]+|/\w+| ?[a-zµμ]{1,12} ?[a-z]{0,4}/[^\W\d]+|\^| ?[x×*] ?\d", re.I
)
UNKNOWN_DIVISOR, POWER = re.compile(r"/[^\W\d]"), re.compile(r" +10[\^*eE]\d\d?/\w+")
COUNTS = {"10^9": "10^9/L", "10^12": "10^12/L", "m/uL": "10^6/uL", "m/mm3": "10^6/mm3"}
MOLAR, RANGE_GOES_ON = re.compile(r"(?<=\d) ?([muµμnp])M\b"), re.compile(r"[-–]\d+\b(?!/)")
SHORT_FORM = re.compile(r" (?:[a-z]/[a-z]|and/or)\b")  # "c/o" and "w/o" are no units


def values_in(content: str, turn: int, start: int, end: int, words: Vocabulary) -> Iterator[Value]:
    """Yield the values between two characters, such as two tests' names.

    >>> from medmatch.details.values.vocabulary import ENGLISH, vocabulary
    >>> text = "<0.5 mg/L, 5'10, -2.5 SD, 120 over 80"
    >>> [(one.reported, one.unit) for one in values_in(text, 0, 0, len(text), vocabulary(ENGLISH))]
    [('<0.5', 'mg/L'), (70, 'inch'), (-2.5, 'SD'), ('120/80', None)]
    """
    found, done = quantities(content, words.language, start, end), start
    if others := [*_titers(content, start, end), *_spelt_centiles(content, start, end, words)]:
        found = sorted([*others, *found], key=lambda one: (one.start, -one.end))
    for quantity, following in zip(found, [*found[1:], None], strict=False):
        is_spelt = (
            not content[quantity.start].isdigit() and quantity.value < LEAST_SPELT and not quantity.unit
        )
        if quantity.start < done or ITEM_NUMBER.match(content, quantity.start):
            continue
        if is_spelt and content[quantity.start] != ".":
            continue
        whole = _with_rest(content, quantity, following, end, words)
        yield _with_lead(content, turn, whole, done, words)
        done = whole.end


def _titers(content: str, start: int, end: int) -> Iterator[Quantity]:
    return (Quantity(*one.span(), int(one[1]), TITER) for one in DILUTION.finditer(content, start, end))


def _spelt_centiles(content: str, start: int, end: int, words: Vocabulary) -> Iterator[Quantity]:
    for match in words.pattern("spelt_centile").finditer(content, start, end):
        if number := words.ordinals.get(match[1].lower().replace(" ", "-")):
            yield Quantity(*match.span(), number, "centile")


def _with_rest(
    content: str, one: Quantity, following: Quantity | None, end: int, words: Vocabulary
) -> Quantity:
    """Take in what follows a quantity and is part of it."""
    if one.unit is None and (feet := FEET.match(content, one.end, end)):
        one = one._replace(unit="ft", end=feet.end())
    if one.unit in COMPOUNDS:
        pattern, unit, count = COMPOUNDS[one.unit]
        if (rest := words.pattern(pattern).match(content, one.end, end)) and float(rest[1]) < count:
            return one._replace(value=tidy(one.value * count + float(rest[1])), unit=unit, end=rest.end())
    if one.unit == "°" and following and (rest := words.pattern("rest_degrees").match(content, one.end, end)):
        return one._replace(value=tidy(one.value + following.value / 10), end=rest.end())
    if molar := MOLAR.search(content, one.start, min(end, one.end + 4)):
        return one._replace(unit=f"{molar[1].replace('µ', 'u').replace('μ', 'u')}mol/L", end=molar.end())
    if one.over is not None and RANGE_GOES_ON.match(content, one.end, end):  # "80-100/40-60"
        return one._replace(unit=UNKNOWN_UNIT)
    if one.unit is not None:
        if one.unit in ("g", "mg") and content.startswith("%", one.end):
            return one._replace(unit=f"{one.unit}/dL", end=one.end + 1)
        is_cut = UNKNOWN_DIVISOR.match(content, one.end, end)
        return one._replace(unit=UNKNOWN_UNIT if is_cut else COUNTS.get(one.unit, one.unit))
    joint = words.pattern("over").match(content, one.end)
    if following and one.over is None and (joint or content[one.end : following.start].strip() == "/"):
        shared = following.unit if following.upper is None else UNKNOWN_UNIT
        return one._replace(over=following.value, unit=shared, end=following.end)
    return _with_unit(content, one, end, words)


def _with_unit(content: str, one: Quantity, end: int, words: Vocabulary) -> Quantity:
    """Read the units that only results have, and notice any that is not known."""
    if centile := words.pattern("centile").match(content, one.end):
        return one._replace(unit="centile", end=centile.end())
    if deviations := words.pattern("deviations").match(content, one.end):
        sign = -1 if deviations["below"] else 1
        return one._replace(value=sign * one.value, unit="SD", end=deviations.end())
    if power := POWER.match(content, one.end, end):  # written without its "x"
        return one._replace(
            unit=quantities(f"1 x{power[0].lstrip()}", words.language)[0].unit, end=power.end()
        )
    if (tens := DECADE.match(content, one.end, end)) and one.value % 10 == 0 and one.value >= 50:
        return one._replace(upper=(one.upper or one.value) + 9, end=tens.end())
    for pattern, unit in ((MILLISECONDS, "ms"), (SECONDS, "second"), (GRADE, "+")):
        if rest := pattern.match(content, one.end, end):
            return one._replace(unit=unit, end=rest.end())
    if not SHORT_FORM.match(content, one.end) and (rest := REST_OF_UNIT.match(content, one.end, end)):
        return one._replace(unit=UNKNOWN_UNIT, end=rest.end())
    return one


def _with_lead(content: str, turn: int, one: Quantity, least: int, words: Vocabulary) -> Value:
    """Take in what comes before a quantity: a sign, "Z-score" or a bound."""
    start, number, unit, bound = one.start, one.value, one.unit, ""
    least = max(least, start - LOOK_BACK)
    if minus := MINUS.search(content, least, start):
        start, number = minus.start(), -abs(number)
    elif content[start - 1 : start] == "+" and start > least:
        start -= 1
    elif unit is None and (letter := CENTILE_FIRST.search(content, least, start)):
        start, unit = letter.start(), "centile"
    lead = content[least:start].rstrip()
    for name, mark in (("z_score", ""), ("below", "<"), ("above", ">")):
        last = [*words.pattern(name).finditer(content, least, start)][-1:]
        if last and last[0].end() >= least + len(lead) and (mark or unit is None):
            start, bound, unit = last[0].start(), mark, unit if mark else "SD"
            break
    is_decimal = bool(re.search(r"\d[.,·]\d\d?(?!\d)", content[one.start : one.end]))
    return Value(span_of(turn, start, one.end), number, unit, one.upper, one.over, bound, is_decimal)
