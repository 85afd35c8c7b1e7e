"""Gives each test's name its own result: the value, range and flag that stand beside it.

The patterns are over the codes of `pieces.py`.
"""

from __future__ import annotations

import re

from medmatch.details.values.acceptance import Acceptance
from medmatch.details.values.model import HIGH, LOW, NORMAL, Flag, Measurement, Value
from medmatch.details.values.pieces import Piece

FLAGS = {"increased": HIGH, "decreased": LOW}
# What may stand between a name and its verb: "on admission", "at 8", "and it".
ASIDE = r"(?:[w@](?:[woSX@p]|V(?=[w]?=V)){0,9}?(?=[=CFIxa,]|(?<=[oS])V)|[,&](?==)|S|\([woS@]{1,4}\))"
# The answer to a question, the next sentence, or the next line of a column.
LATER = r"(?:[wo=p@]{0,8}\?\.w{0,2}|[wo@]{0,4}\.(?==)|[=|]?\.)"
VALUE_AFTER = re.compile(
    rf"N(?:[(|,]?(?P<unit>U)\)?)?(?:{ASIDE}|(?P<later>{LATER}))??(?P<links>[=p@,|(CIFQMtwa]{{0,6}}?)(?P<value>[VZ])(?!=V)"
)
FLAG_AFTER = re.compile(
    rf"N{ASIDE}??(?P<links>[=(|ax]{{0,5}}?|\?\.=?)(?:C?t(?=F))?(?P<flag>M(?!N)|[FIQ](?![pS]*N|[ftDd]|(?<=I)V))"
)
AIMED = re.compile(r"N[ow=]{0,2}[GRDX][=pt]?V")  # "BP goal 130/80"
VALUE_BEFORE = re.compile(r"Vp?N\Z")
# One more detail of a value: its unit, a flag, a centile or a range.
DETAIL = re.compile(
    r"(?P<gap>[(),|=@;]{0,3}?|\.(?=[UM]\.)|[(,]?w)(?:(?P<label>[RF][=,(p]{0,2})(?=V)|(?P<denial>x))?"
    r"(?P<detail>[UZV]|M(?!o)|[FIQ](?![pS]*N|[odftD]))"
)
# A change gives a result only if it says where to: "fell to 121", unlike "fell 12".
BARE_CHANGE = re.compile(r"[CI][pw]?\Z")


class Results:
    """A run of pieces, and the measurement at each name's place.

    Attributes:
        ends: Where the pieces that belong to each name end.
        taken: The places of the values and flags that belong to a name.
    """

    def __init__(self, acceptance: Acceptance, measurements: dict[int, Measurement]) -> None:
        self.acceptance, self.measurements = acceptance, measurements
        self.pieces, self.codes = acceptance.pieces, acceptance.codes
        self.ends = {place: place + 1 for place in measurements}
        self.taken: set[int] = set()

    def read(self, place: int) -> None:
        """Read the result of the name at this place."""
        after = VALUE_AFTER.match(self.codes, place)
        is_direct = after and "," not in after["links"] and not after["later"]
        if not is_direct and self._takes_value_before(place):
            after = None
        self.measurements[place].has_number |= bool(after or AIMED.match(self.codes, place))
        if after and self._is_linked(after):
            unit = self.pieces[after.start("unit")].word if after["unit"] else None
            if self.give(place, after.start("value"), unit):
                self._flags_among(place, range(*after.span("links")))
                return
        if flag := FLAG_AFTER.match(self.codes, place):
            self._read_flag(place, flag)

    def give(self, place: int, at: int, unit: str | None = None, value: Value | None = None) -> bool:
        """Give a name the value at another place, with its details, if it can be that test's result."""
        measurement, piece = self.measurements[place], self.pieces[at]
        trial = Measurement(measurement.span, measurement.analyte, measurement.specimen, has_number=True)
        if piece.code == "Z":
            trial.centile = piece.value
        elif value := value or piece.value:
            trial.value = value._replace(unit=value.unit or unit)
        end = self._with_details(trial, at + 1)
        if not self.acceptance.accepts(place, trial, at, end):
            return False
        self.measurements[place], self.ends[place] = trial, end
        self.taken.update(range(at, end))
        return True

    def flag_at(self, place: int) -> Flag:
        piece = self.pieces[place]
        return Flag(piece.span, FLAGS.get(piece.word, piece.word))

    def give_flag(self, place: int, at: int) -> bool:
        measurement = self.measurements[place]
        if not self.acceptance.takes_flag(place, measurement, at):
            return False
        if self.codes[at] == "Q":
            measurement.outcome = measurement.outcome or self.flag_at(at)
        else:
            measurement.flag = measurement.flag or self.flag_at(at)
        self.taken.add(at)
        return True

    def _takes_value_before(self, place: int) -> bool:
        match = VALUE_BEFORE.search(self.codes, max(0, place - 2), place + 1)
        if not match or match.start() in self.taken or not self.acceptance.precedes(place, match.start()):
            return False
        is_given = self.give(place, match.start())
        self.ends[place] = place + 1
        return is_given

    def _is_linked(self, match: re.Match[str]) -> bool:
        links, at = match["links"], match.start("value")
        value = self.pieces[at].value
        if at in self.taken or (BARE_CHANGE.search(links) and not (value and value.bound)):
            return False
        if (
            "?" in (match["later"] or "")
            and links
            and self.pieces[at].span.turn == self.pieces[match.start()].span.turn
        ):
            return False  # no answer, since the one who asked goes on
        is_next_ones = re.match(r"Vp?N(?![=(|]*V)", self.codes[at : at + 6])  # "WBC, 80% neutrophils"
        if ("," in links or match["later"]) and (
            is_next_ones or (self.codes[at + 1] == "o" and value and not value.unit)
        ):
            return False
        return (
            "w" not in links
            or self.codes[at] == "Z"
            or bool(value and (value.unit or value.over or value.is_decimal))
        )

    def _flags_among(self, place: int, links: range) -> None:
        """Read the flag of "was high at 12". That of "increased to 12" is a change."""
        for at in links:
            if self.codes[at] in "FMQ" or (self.codes[at] == "I" and self.codes[at + 1] != "t"):
                self.give_flag(place, at)

    def _read_flag(self, place: int, match: re.Match[str]) -> None:
        at, links = match.start("flag"), match["links"]
        measurement = self.measurements[place]
        has_verb = "=" in links or "(" in links
        if at in self.taken or (match["flag"] == "I" and not has_verb):
            return
        is_adjective = self.codes[at + 1] == "o" and match["flag"] in "FIQ"  # "sodium, low back pain"
        if (not is_adjective or (has_verb and self.acceptance.is_measured(measurement))) and self.give_flag(
            place, at
        ):
            measurement.is_denied = "x" in links
            self.ends[place] = max(self.ends[place], at + 1)

    def _with_details(self, measurement: Measurement, end: int) -> int:
        """Read what follows a value and is about it, and return where that ends."""
        while (match := DETAIL.match(self.codes, end)) and self._add_detail(measurement, match):
            end = match.end()
        return end

    def _add_detail(self, measurement: Measurement, match: re.Match[str]) -> bool:
        piece, value = self.pieces[match.start("detail")], measurement.value
        if piece.code == "Z" and not measurement.centile:
            measurement.centile = piece.value
        elif "w" in match["gap"] or value is None:
            return False
        elif piece.code == "U":
            measurement.value = value._replace(unit=value.unit or piece.word)
        elif piece.code == "V":
            return self._add_reference(measurement, match, piece)
        elif piece.code == "M" and not self._is_a_mark(measurement, match):
            return False
        elif piece.code in "FIM" and not measurement.flag and ";" not in match["gap"]:
            measurement.flag, measurement.is_denied = (
                self.flag_at(match.start("detail")),
                bool(match["denial"]),
            )
        else:
            return False
        return True

    def _is_a_mark(self, measurement: Measurement, match: re.Match[str]) -> bool:
        """An L may also be the left arm, or the lymphocytes of "WBC 12, L 15%"."""
        at, examination = match.start("detail"), measurement.analyte.examination
        following = self.pieces[at + 1].value
        is_a_name = "," in match["gap"] or (following and not following.is_range)
        is_of_a_laboratory = not examination or examination.kind == "laboratory"
        return not self.acceptance.text(at).isalpha() or (is_of_a_laboratory and not is_a_name)

    def _add_reference(self, measurement: Measurement, match: re.Match[str], piece: Piece) -> bool:
        """A vital sign's range in brackets is the day's lowest and highest, unless it is called normal."""
        value, reference, label = measurement.value, piece.value, self.pieces[match.start("label")]
        assert value and reference
        if match["label"] and label.code == "F" and label.word != NORMAL:
            measurement.flag = self.flag_at(match.start("label"))
        examination = measurement.analyte.examination
        is_vital = examination is not None and examination.kind != "laboratory"
        is_labelled = match["label"] and (label.code == "R" or label.word == NORMAL)
        if measurement.reference or not reference.is_range or reference.over is not None:
            return False
        if is_labelled or not (is_vital or re.search(r"[=@;]|\A\)?,\Z", match["gap"])):
            measurement.reference = reference
            measurement.value = value._replace(unit=value.unit or reference.unit)
        return bool(measurement.reference)
