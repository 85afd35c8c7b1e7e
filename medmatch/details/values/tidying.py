"""Takes out the pieces that only stand between a test and its result, and settles the unclear ones."""

from __future__ import annotations

import re
from collections.abc import Iterator

from medmatch.details.values.model import POSITIVE, Analyte, covering, span_of
from medmatch.details.values.pieces import Piece

# The group `out` of each is taken out.
PASSED_OVER = [
    r"(?P<out>#V|V?k|#)",  # "day 3", "6 am"
    r"(?P<out>fV(?:\([^()N]{1,6}\))?[wo@]{0,4}[,C]?)(?=tV)",  # "from 140 to 121"
    r"(?P<out>V)(?=C?tV)",  # "140 → 121"
    r"N(?P<out>\(o{1,4}\))",  # "CRP (an acute phase protein)"
    r"o(?P<out>\()(?=N\))",  # "a long form (CRP)"
    r"N(?P<out>\()\(N\)",  # "ejection fraction [(EF) 30%]"
    r"(?<![(V])N(?P<out>\))(?=[=pV])",
    r"(?P<out>l)",
    r"N=?(?P<out>\(V{1,2}\))(?=V)",  # "HR: [88-132] 120", the day's range and then the last reading
]
LEVEL = re.compile(r"(?:(?<=lp)|(?<=S))N|N(?=l)")
NAMED_TWICE = re.compile(r"N(\(N\)|&?N)")
TO = re.compile(r"[\d.,]+ ?[^\W\d]+ ?(?=\d)")  # a word, and no dash, between two numbers
LAST_HOUR = 24


def codes_of(pieces: list[Piece]) -> str:
    return "".join(piece.code for piece in pieces)


def tidied(pieces: list[Piece], contents: list[str]) -> list[Piece]:
    pieces = list(_settled(pieces, contents))
    for match in LEVEL.finditer(codes_of(pieces)):
        pieces[match.start()].is_level = True
    for pattern in PASSED_OVER:
        out = {
            place for match in re.finditer(pattern, codes_of(pieces)) for place in range(*match.span("out"))
        }
        pieces = [piece for place, piece in enumerate(pieces) if place not in out] if out else pieces
    for match in reversed(list(NAMED_TWICE.finditer(codes_of(pieces)))):
        first, second = pieces[match.start()], pieces[match.start() + match[0].rindex("N")]
        if _are_the_same(first, second, is_bracketed="(" in match[0]):
            known = first if first.analyte and first.analyte.examination else second
            whole = Piece(
                "N", covering(first.span, pieces[match.end() - 1].span), analyte=known.analyte, is_level=True
            )
            pieces[match.start() : match.end()] = [whole]
    return pieces


def _are_the_same(first: Piece, second: Piece, is_bracketed: bool) -> bool:
    """Return whether two names are of one test, as in "alanine transaminase (ALT)"."""
    assert first.analyte and second.analyte
    a, b = first.analyte.examination, second.analyte.examination
    if first.analyte.is_finding or second.analyte.is_finding:
        return False
    return a is b if a and b else is_bracketed


def _settled(pieces: list[Piece], contents: list[str]) -> Iterator[Piece]:
    """Yield the pieces, with those that their neighbours explain recoded."""
    codes = f" {codes_of(pieces)}  "
    for place, piece in enumerate(pieces):
        before, after, span, value = codes[place], codes[place + 2], piece.span, piece.value
        if piece.code == "+":  # "protein +", unlike "Na + K"
            yield Piece("Q", span, POSITIVE) if before in "N=" and after not in "NVo" else Piece("&", span)
        elif piece.code == "k" and not _is_counted(pieces[place - 1], piece):
            yield Piece("w", span)
        elif piece.code == "#" and after != "V":
            yield Piece("o", span)
        elif piece.word == "blood" and after in "Q+" and before in ",&=;.Q":  # of a dipstick
            yield Piece("N", span, analyte=Analyte(("blood",), needs_value=True))
        elif (
            value
            and value.upper is not None
            and (before == "f" or (before == "C" and value.upper < value.number))
        ):
            yield from _two_values(piece, contents[span.turn])
        else:
            yield piece


def _is_counted(number: Piece, word: Piece) -> bool:
    """Return whether a number is the hour of "6 am" or the age of "40 yo", unlike that of "BP 132/80 am"."""
    value = number.value
    if not value or value.unit or value.over or word.span.start > number.span.end + 1:
        return False
    return word.word != "clock" or value.number <= LAST_HOUR


def _two_values(piece: Piece, content: str) -> Iterator[Piece]:
    """The "140 to 121" of "fell from 140 to 121" is no range."""
    span, value = piece.span, piece.value
    assert value and value.upper is not None
    yield piece
    if to := TO.match(content, span.start, span.end):
        last = span_of(span.turn, to.end(), span.end)
        yield Piece("t", last)
        yield Piece("V", last, value=value._replace(span=last, number=value.upper, upper=None))
