"""A measurement, and its parts: a test's name, a value and a flag."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from medmatch.terminology.examinations import Examination
from medmatch.text.document import Span

HIGH, LOW, NORMAL = "high", "low", "normal"
POSITIVE, NEGATIVE = "positive", "negative"
BLOOD = "blood"
TITER = "titer"  # the unit of "1:320", whose number is 320


class Analyte(NamedTuple):
    """What a test's name stands for.

    Args:
        key: The name, in the form in which its spellings count as the same. Empty for a value without one.
        examination: None for a test that only the terminology knows.
        needs_value: Whether the name has other senses, as "K" has.
        is_finding: Whether it names the test's finding, as "fever" does in "a fever of 39".
        is_doubtful: Whether it is a mention that may be no test at all.
        in_blood: The examination that it would be, if it were not of another specimen.
    """

    key: tuple[str, ...]
    examination: Examination | None = None
    needs_value: bool = False
    is_finding: bool = False
    is_doubtful: bool = False
    in_blood: Examination | None = None


class Value(NamedTuple):
    """A number as the text has it.

    Args:
        upper: The other end of "120-130".
        over: What follows the slash in "182/110".
        bound: "<" or ">", if the result lies beyond the number.
        is_decimal: Whether it is written with decimals.
    """

    span: Span
    number: float
    unit: str | None = None
    upper: float | None = None
    over: float | None = None
    bound: str = ""
    is_decimal: bool = False

    @property
    def reported(self) -> float | str:
        """A number, or else a string such as "182/110", "<0.01" or "120-130"."""
        if self.unit == TITER:
            return f"{self.bound}1:{self.number}"
        parts = ((self.bound, self.number), ("-", self.upper), ("/", self.over))
        written = "".join(f"{mark}{number}" for mark, number in parts if number is not None)
        return self.number if written == str(self.number) else written

    @property
    def is_range(self) -> bool:
        return bool(self.bound) or self.upper is not None


class Flag(NamedTuple):
    """A word for a result, and the characters that show it."""

    span: Span
    word: str


@dataclass
class Measurement:
    """
    Args:
        span: The test's name. A value that needs no name, such as "39.4 °C", stands for it.
        outcome: Positive or negative.
        reference: The range that the text gives.
        centile: A child's measure as a centile, or in standard deviations.
        has_number: Whether a number stands beside its name, even one that is no result.
        is_unfit: Whether that number cannot be this test's result.
        is_denied: Whether its flag is denied, as in "was not low".
        follows_denial: Whether a negation stands just before it, as in "never had a pulse of 150".
    """

    span: Span
    analyte: Analyte
    specimen: str = BLOOD
    value: Value | None = None
    flag: Flag | None = None
    outcome: Flag | None = None
    reference: Value | None = None
    centile: Value | None = None
    has_number: bool = False
    is_unfit: bool = False
    is_denied: bool = False
    follows_denial: bool = False

    @property
    def name(self) -> str | None:
        """That of its built-in examination."""
        return self.analyte.examination.name if self.analyte.examination else None

    @property
    def stated(self) -> Span | None:
        """The characters that give its result, if any do."""
        part = self.value or self.centile or self.outcome or self.flag
        return part.span if part else None

    @property
    def whole(self) -> Span:
        """Its name, and the parts of its result that are in the same turn."""
        parts = (self, self.value, self.centile, self.flag, self.outcome)
        spans = (part.span for part in parts if part and part.span.turn == self.span.turn)
        return Span(self.span.turn, tuple(sorted({(span.start, span.end) for span in spans})))


def span_of(turn: int, start: int, end: int) -> Span:
    return Span(turn, ((start, end),))


def covering(first: Span, *others: Span) -> Span:
    """Return the characters from the first to the last of those spans that are in the first one's turn."""
    spans = [first, *(one for one in others if one.turn == first.turn)]
    return span_of(first.turn, min(one.start for one in spans), max(one.end for one in spans))
