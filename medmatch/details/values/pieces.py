"""Cuts sentences into the pieces that results are made of, each with a one-letter code.

"Sodium fell to 121 (low)" is `NCtV(F)`, so that the grammar of results is a few regular expressions.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from medmatch.details.quantities import quantities
from medmatch.details.values.model import HIGH, LOW, POSITIVE, Analyte, Value, span_of
from medmatch.details.values.names import Named
from medmatch.details.values.numbers import values_in
from medmatch.details.values.ranges import GROWTH_UNITS
from medmatch.details.values.scales import scales
from medmatch.details.values.vocabulary import ATOM, Vocabulary
from medmatch.languages import Role
from medmatch.languages.tokens import folded
from medmatch.text.document import Sentence, Span

# The groups of `[words]` by code. The other codes are N for a name, V for a value, Z for a centile, U for
# a lone unit, M for a mark such as H or ↓, w for a small word, o for any other, and the punctuation.
GROUPS = {
    "F": "high low normal",
    "I": "increased decreased",
    "Q": "positive negative",
    "C": "change",
    "f": "from",
    "t": "to",
    "=": "is is_one",
    "p": "of",
    "@": "at",
    "&": "and",
    "x": "not",
    "y": "respectively",
    "a": "all",
    "R": "reference",
    "G": "target",
    "D": "difference",
    "g": "given",
    "d": "dosing",
    "#": "numbered",
    "k": "clock counted",
    "w": "aside",
    "l": "level",
    "S": "blood urine csf elsewhere",
    "X": "not_the_body",
}
CODES = {group: code for code, groups in GROUPS.items() for group in groups.split()}
PUNCTUATION = dict(zip("([【)]】,;|?", "((())),;|?", strict=True))
MARKS = dict.fromkeys(["H", "HH", "HI", "↑", "⬆"], HIGH) | dict.fromkeys(["L", "LL", "LO", "↓", "⬇"], LOW)
LONE_UNIT = re.compile(
    r"(?<![\w/])(?:[x×*]? ?10[\^*e]?\d\d?/|[a-zµμ]{0,4}/[a-zµμ]|[%°℃]|mmHg|fL\b|kg\b|cm\b|bpm\b)", re.I
)
LONG_TIMES = ("hour", "day", "week", "fortnight", "month", "year")
LONGEST_UNIT = 20  # characters
ARROW = re.compile(r"-+>|=>")


@dataclass(slots=True)
class Piece:
    """
    Args:
        word: A word's group, or what a mark stands for.
        is_level: Whether a name is said to be a level, as in "iron levels" and "serum iron".
    """

    code: str
    span: Span
    word: str = ""
    analyte: Analyte | None = None
    value: Value | None = None
    is_level: bool = False


def pieces_of(sentence: Sentence, names: Sequence[Named], words: Vocabulary) -> list[Piece]:
    """Return a sentence's pieces. The last is a full stop, whatever ends the sentence."""
    done, end = sentence.tokens[0].start, sentence.tokens[-1].end
    has_litres = any(_is_a_volume(name.analyte) for name in names)
    marks = ("hour",) if has_litres else ("hour", "L")
    pieces: list[Piece] = []
    for name in names:
        pieces += _between(sentence, done, name.start, words, marks)
        pieces.append(Piece("N", span_of(sentence.turn, name.start, name.end), analyte=name.analyte))
        done = name.end
    pieces += _between(sentence, done, end, words, marks)
    return [*pieces, Piece(".", span_of(sentence.turn, end, end), sentence.tokens[-1].form)]


def _is_a_volume(analyte: Analyte) -> bool:
    scale = scales().get(analyte.examination.name) if analyte.examination else None
    return scale is not None and not {"L", "mL"}.isdisjoint(scale.units)


def _between(
    sentence: Sentence, start: int, end: int, words: Vocabulary, marks: Container[str]
) -> Iterator[Piece]:
    content, turn = sentence.content, sentence.turn
    for value in values_in(content, turn, start, end, words):
        if value.span.start < start:
            continue
        yield from _words(sentence, start, value.span.start, words)
        yield from _of_value(value, content, marks)
        start = value.span.end
    yield from _words(sentence, start, end, words)


def _of_value(value: Value, content: str, marks: Container[str]) -> Iterator[Piece]:
    """The H and L of "6.4 H" were read as an hour and a litre, which are `marks`."""
    span = value.span
    last = content[span.end - 1]
    if value.unit in marks and last in MARKS and not content[span.end - 2].isalpha():
        number = span_of(span.turn, span.start, span.end - 1 - content[span.end - 2].isspace())
        yield Piece("V", number, value=value._replace(span=number, unit=None))
        yield Piece("M", span_of(span.turn, span.end - 1, span.end), MARKS[last])
    elif value.unit == "+":
        yield Piece("Q", span, POSITIVE)
    elif value.unit in LONG_TIMES or (value.unit == "minute" and value.number == 1):
        yield Piece("w", span)
    else:
        yield Piece("Z" if value.unit in GROWTH_UNITS else "V", span, value=value)


def _words(sentence: Sentence, start: int, end: int, words: Vocabulary) -> Iterator[Piece]:
    atoms = list(ATOM.finditer(sentence.content, start, end))
    forms = [folded(atom[0]) for atom in atoms]
    units = {match.start() for match in LONE_UNIT.finditer(sentence.content, start, end)} if atoms else ()
    for place, atom in enumerate(atoms):
        if (first := atom.start()) < start:
            continue
        if first in units and (unit := _unit_at(sentence, first, end, words)):
            code, word, start = "U", *unit
        elif atom[0] in MARKS:
            code, word, start = "M", MARKS[atom[0]], atom.end()
        elif forms[place] in words.words.root and (found := words.words.at(forms, place)):
            word, start = found[0][1][0].value, atoms[found[0][0] - 1].end()
            code = CODES.get(word, "")
        else:
            word, start = forms[place], atom.end()
            code = "t" if word == ">" and ARROW.match(sentence.content, first - 1) else _code_of(word, words)
        if code:
            yield Piece(code, span_of(sentence.turn, first, start), word)


@lru_cache(2**15)
def _code_of(form: str, words: Vocabulary) -> str:
    if form == "+":
        return "+"
    if not form[0].isalpha():  # a digit here is part of a date or a time of day
        return PUNCTUATION.get(form, "")
    return {Role.CONTENT: "o", Role.BREAK: ";"}.get(words.language.role(form), "w")


def _unit_at(sentence: Sentence, start: int, end: int, words: Vocabulary) -> tuple[str, int] | None:
    """Return a unit that stands apart from its number, as it does in a table, and its end."""
    text = sentence.content[start : min(end, start + LONGEST_UNIT)]
    lead = "1 x" if text.startswith("10") else "1 "
    one = quantities(lead + text, words.language)[0]
    return (one.unit, start + one.end - len(lead)) if one.unit and one.unit not in LONG_TIMES else None
