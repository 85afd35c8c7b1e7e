"""Decides whether a value or a flag that stands beside a test's name is that test's result."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from medmatch.details.values.model import NORMAL, Measurement, Value
from medmatch.details.values.pieces import Piece
from medmatch.details.values.scales import UNBOUNDED, Scale, scales
from medmatch.details.values.units import is_concentration
from medmatch.details.values.vocabulary import Vocabulary

AIM = re.compile(r"G[^.;,()]{0,10}\Z|G[^.;()]{0,3}(?:N[=p]?V[,&]+){1,5}\Z")  # "target BP 130/80, HR 60"
HEADED_AIMS = re.compile(r"G[ol]?=[^.]*\Z")  # "Critical values: K <2.5; Na <120"
GIVEN = re.compile(r"g[wSo]?\Z")
PRESCRIBED = re.compile(r"g[^.;,]*\Z")
SERIES = re.compile(r"\|*V(?!p?N(?![=(|]*V))")  # a second value, unless it is the next name's
NAME_AND_VALUE = re.compile(r"N[=|]?V")
LOOK_BACK, NEAR = 30, 12  # pieces
RARE = 3.2  # a Zipf frequency below which a word before a salt, such as "docusate", may be a medicine
LEAST_SATURATION = 61  # percent. "Oxygen 60%" is what the patient is given


@dataclass
class Acceptance:
    """
    Args:
        in_lists: The places of the values that a list gives one to each name.
    """

    pieces: list[Piece]
    codes: str
    contents: list[str]
    words: Vocabulary
    measurements: dict[int, Measurement]
    in_lists: set[int] = field(default_factory=set)

    def text(self, place: int) -> str:
        span = self.pieces[place].span
        return self.contents[span.turn][span.start : span.end]

    def sentence_at(self, place: int) -> str:
        """Return a piece's sentence, or as much of a long one as is near it."""
        least = max(0, place - LOOK_BACK)
        first = max(least, self.codes.rfind(".", least, place) + 1)
        last = place + len(self.codes[place : place + LOOK_BACK].partition(".")[0]) - 1
        span = self.pieces[first].span
        return self.contents[span.turn][span.start : self.pieces[last].span.end]

    def takes(self, place: int, value: Value) -> bool:
        measurement = self.measurements[place]
        scale = scale_of(measurement)
        return scale is not None and scale is not UNBOUNDED and scale.takes(value)

    def is_measured(self, measurement: Measurement) -> bool:
        examination = measurement.analyte.examination
        return not measurement.analyte.is_doubtful and (not examination or scale_of(measurement) is not None)

    def precedes(self, place: int, at: int) -> bool:
        """Return whether a value may be that of the name after it: "39.4 temp", but not "3 BP checks"."""
        value = self.pieces[at].value
        assert value
        is_marked = (
            value.unit or value.is_decimal or value.over or self.measurements[place].analyte.is_finding
        )
        return (
            bool(is_marked)
            and self.text(place) not in self.words.listed["gases"]
            and self.codes[place + 1] not in "dD"
        )

    def accepts(self, place: int, measurement: Measurement, at: int, end: int) -> bool:
        """Return whether the value at a place, whose details end at another, is a name's result."""
        scale, value = scale_of(measurement), measurement.value
        if scale is None or self._is_an_aim(place) or self._is_a_threshold(place, measurement, at):
            return False
        if not scale.is_growth:
            measurement.centile = None
        if value is None:
            return measurement.centile is not None
        if value.number < 0 and not scale.takes(value):  # the dash of "Na -121"
            measurement.value = value = value._replace(number=-value.number)
        is_ranged = scale is UNBOUNDED and measurement.reference and value.unit == measurement.reference.unit
        is_fit = (is_ranged or scale.takes(value)) and self._is_a_test(place, measurement, value, end)
        self.measurements[place].is_unfit = not is_fit
        is_result = is_fit and (value.unit or self._is_bare(place, measurement, end))
        return bool(is_result) and not self._is_one_of_a_series(scale, value, at, end)

    def is_of_surroundings(self, place: int) -> bool:
        return bool(self.words.pattern("surroundings").search(self.sentence_at(place)))

    def takes_flag(self, place: int, measurement: Measurement, at: int) -> bool:
        analyte, piece = measurement.analyte, self.pieces[at]
        if self._is_an_aim(place) or analyte.is_finding or self.codes[place + 1] == "d":
            return False
        if measurement.value:
            return True
        if self.text(place).lower() in self.words.need_number or GIVEN.search(self._before(min(place, at))):
            return False
        if len(self.text(place)) == 1 and self.codes[place + 1] == "," and self.codes[place - 1] not in ",&":
            return False  # the spoken "K, that's high"
        examination = analyte.examination
        if piece.code == "Q":
            return not examination or examination.kind not in ("vital", "measure")
        if examination and examination.kind in ("imaging", "bedside") and examination.name not in scales():
            return piece.word == "normal"
        # "Insulin was increased" tells of a dose.
        may_be_given = (
            analyte.is_doubtful or self.text(place).lower().split()[0] in self.words.listed["medicines"]
        )
        return piece.code != "I" or not may_be_given or self.pieces[place].is_level

    def _before(self, place: int) -> str:
        return self.codes[max(0, place - LOOK_BACK) : place]

    def _is_an_aim(self, place: int) -> bool:
        return bool(AIM.search(self._before(place)))

    def _is_a_threshold(self, place: int, measurement: Measurement, at: int) -> bool:
        """Return whether a bound is one in advice: "paracetamol when temp > 38"."""
        value = measurement.value
        if not (value and value.is_range) or measurement.reference:
            return False
        if place and self.pieces[place - 1].word == NORMAL:  # "a normal pulse is 60 to 100"
            return True
        if self.codes[at - 1] == "(":
            return False
        if HEADED_AIMS.search(self._before(place)):
            return True
        if not value.bound:
            return bool(PRESCRIBED.search(self._before(place)) or self.codes[at + 1] == "g")
        return bool(self.words.pattern("advice").search(self.sentence_at(at)))

    def _is_one_of_a_series(self, scale: Scale, value: Value, at: int, end: int) -> bool:
        """Of a table's columns for several days, nothing tells which is the latest."""
        match = (
            SERIES.match(self.codes, end)
            if "(" not in self.codes[at:end] and at not in self.in_lists
            else None
        )
        other = self.pieces[match.end() - 1].value if match else None
        is_alike = other is not None and other.unit in (None, value.unit) and not other.is_range
        return bool(
            other and is_alike and scale.takes(other) and (other.over is None) == (value.over is None)
        )

    def _is_a_test(self, place: int, measurement: Measurement, value: Value, end: int) -> bool:
        """Return whether a name that has other senses means the test, beside this value."""
        text, analyte = self.text(place), measurement.analyte
        if text in self.words.listed["gases"]:
            return (
                value.number >= LEAST_SATURATION
                and self.codes[place - 1] not in "gw"
                and self.codes[end] != "d"
            )
        if measurement.name == "Body temperature" and analyte.needs_value and _is_cold(value):
            return value.is_decimal or (len(text) > 1 and not self.is_of_surroundings(place))
        if text.lower() in self.words.listed["uncompounded"] and self.codes[place - 1] in "oN":
            return False
        if analyte.is_doubtful or (not analyte.examination and analyte.needs_value):
            is_linked = not value.unit and self.codes[place + 1] in "=p" and analyte.is_doubtful
            is_marked = measurement.reference or measurement.flag or self.pieces[place].is_level
            return bool(is_concentration(value.unit) or is_marked or is_linked)
        if len(text) == 1 and text.isalpha() and text.lower() != text.upper():
            return self._has_company(place, text) or (text.isupper() and bool(value.unit or value.is_decimal))
        return True

    def _has_company(self, place: int, letter: str) -> bool:
        """Return whether another test and its number are near. A small letter needs a longer name there."""
        pairs = NAME_AND_VALUE.finditer(self.codes, max(0, place - NEAR), place + NEAR)
        others = (self.text(pair.start()) for pair in pairs if pair.start() != place)
        return any(letter.isupper() or len(other) > 1 for other in others)

    def _is_bare(self, place: int, measurement: Measurement, end: int) -> bool:
        """Return whether a number without a unit is a result, and no dose or count of something else."""
        if measurement.reference or measurement.flag:
            return True
        following, forms = self.pieces[end], self.words.language.forms
        is_plural = following.code == "o" and forms.singular(following.word) != following.word
        if following.code == "d" or (is_plural and following.word not in self.words.listed["verbs"]):
            return False
        examination, previous = measurement.analyte.examination, self.pieces[place - 1]
        if (examination and examination.kind != "laboratory") or self.pieces[place].is_level:
            return True
        is_salt = previous.code == "o" and self.text(place) in self.words.listed["salts"]
        is_joined = previous.span.end == self.pieces[place].span.start
        return not GIVEN.search(self._before(place)) and not (
            is_salt and (is_joined or forms.commonness(previous.word) < RARE)
        )


def _is_cold(value: Value) -> bool:
    """Return whether a temperature could be a room's, in °C or in °F."""
    return value.number < 35 or 45 < value.number < 95


def scale_of(measurement: Measurement) -> Scale | None:
    """Return None for an examination whose result is no number."""
    return scales().get(measurement.name) if measurement.name else UNBOUNDED
