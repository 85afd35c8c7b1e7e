"""One medicine's dose, route, frequency and duration, as its cues add up."""

from __future__ import annotations

from dataclasses import replace

from medmatch.details.cues import NAME, WORD, Cue
from medmatch.details.lines import JOINTS, Line, give, give_duration
from medmatch.details.medicines import doses
from medmatch.details.model import Qualified
from medmatch.details.quantities import Quantity

REGIMEN = frozenset(("dose", "number", "route", "frequency", "duration"))
LINKS = frozenset(("link", "of", "each"))
PARTING = JOINTS | {"with", "but"}
LEAST_BARE_DOSE = 10  # A smaller number with no unit or frequency may number a list's next item.


class Regimen:
    """Collects one mention's cues, and gives it the attributes that they come to."""

    def __init__(self, mention: Qualified) -> None:
        self.mention = mention
        self.dose: Quantity | None = None
        self.turn = mention.span.turn  # the dose's
        self.is_time_off = False  # whether a time is spent without it: "off lithium for a month"
        self.is_total = False  # whether the dose is already a count times a strength

    def add(self, line: Line, index: int) -> bool:
        """Take a cue. Return False if it starts another regimen, as a second dose does."""
        cue, attributes = line[index], self.mention.attributes
        if cue.kind in ("dose", "number"):
            return self._add_dose(line, index)
        if cue.kind == "frequency":
            self._add_frequency(line, index)
        elif cue.kind == "duration":
            is_an_interval = cue.value == "bare" and (cue.days or 0) < 1  # "30 minutes before food"
            is_an_interval |= cue.value == "bare" and line.starts_with(index + 1, "medicines", "relative")
            give_duration(self.mention, cue, None if is_an_interval or self.is_time_off else cue.days)
        elif "route" not in attributes:
            give(self.mention, "route", cue, cue.value)
        return True

    def change(self, cue: Cue) -> None:
        """Forget the dose and frequency from which it was changed. A bare number keeps the old unit."""
        if cue.kind == "number" and self.dose is not None:
            cue.kind = "dose"
            cue.quantities = [cue.quantities[0]._replace(unit=self.dose.unit, dimension=self.dose.dimension)]
        if cue.kind == "dose":
            self.dose, self.is_total = None, False
            for name in ("dose", "frequency"):
                self.mention.attributes.pop(name, None)

    def set_dose(self, dose: Quantity, turn: int) -> None:
        self.dose, self.turn = dose, turn
        self.mention.give("dose", dose.start, dose.end, None if dose.over else dose.value, dose.unit, turn)

    def _add_dose(self, line: Line, index: int) -> bool:
        cue = line[index]
        dose = doses.plain(cue.quantities[0])
        if cue.value == "AUC":
            dose = dose._replace(start=cue.start, unit=cue.value)
        if dose.upper is not None and line[index - 1].kind == "from":  # "from 5 to 10 mg"
            dose = dose._replace(start=line[index - 1].start, value=dose.upper)
        if not doses.is_dose(dose) or (cue.kind == "number" and not self._is_bare_dose(line, index)):
            return True
        if self.dose is None:
            self.set_dose(dose, cue.turn)
        elif self._add_later_in_the_day(line, index):
            return False
        elif not self._multiply(self.dose, dose, line, index):
            return (
                doses.is_count(dose) and not doses.is_count(self.dose) and not self.is_total
            )  # a pack's size
        cue.is_taken = True
        return True

    def _multiply(self, known: Quantity, dose: Quantity, line: Line, index: int) -> bool:
        """Make one dose of a count and a strength, if these are such. "1 g (2 tablets)" only restates it."""
        total = doses.times_strength(dose, known) or doses.times_strength(known, dose)
        if total is None or self.is_total:
            return False
        if line[index - 1].kind == "open" and line[index + 1].kind == "close":
            total = known if doses.is_count(dose) else dose
        elif line[index].turn != self.turn:
            total = total._replace(start=dose.start, end=dose.end)
        self.set_dose(total, self.turn if total is known else line[index].turn)
        self.is_total = True
        return True

    def _add_later_in_the_day(self, line: Line, index: int) -> bool:
        """Count the second dose of "10 mg in the morning and 5 mg at night", if this is one."""
        known, later = self.mention.attributes.get("frequency"), line[line.beyond(index + 1, 1, LINKS)]
        is_daily = later.kind == "frequency" and later.value == "1" and not later.quantities
        if is_second := bool(known and known.value == 1 and is_daily and line[index - 1].kind == "and"):
            give(self.mention, "frequency", later, 2)
        return is_second

    def _is_bare_dose(self, line: Line, index: int) -> bool:
        """A number with no unit is a dose in "metoprolol 25 bid", "take two" and "two 5 mg tablets"."""
        before, after = line[line.beyond(index - 1, -1, LINKS)], line[line.beyond(index + 1, 1, LINKS)]
        value = line[index].quantities[0].value
        if after.kind in ("route", "frequency"):
            return True
        if after.kind == "dose" or (line[index + 1].kind == NAME and before.kind == "use"):
            is_numbered = line.sentence.content[line[index].end : after.start].strip() == "."  # a list's item
            is_numbered |= line.starts_with(line.beyond(index + 1, 1, LINKS) + 1, "medicines", "repeated")
            return before.kind not in (WORD, NAME) and not is_numbered and self.dose is None
        if after.kind not in PARTING and after.kind != "edge":
            return False
        if self.dose is not None:
            return before.value == "taking"
        is_listed = self.mention.context.section == "medications" or line.first("use") is not None
        return is_listed and before.kind in (NAME, "to") and LEAST_BARE_DOSE <= value <= 1000

    def _add_frequency(self, line: Line, index: int) -> None:
        cue, known = line[index], self.mention.attributes.get("frequency")
        if cue.value == "as_needed":
            if known and self.mention not in line.places:
                return
            is_next = line[index - 1].kind == "frequency"
            give(self.mention, "frequency", replace(cue, start=line[index - is_next].start), None)
            return
        beside = (
            line[line.beyond(index - 1, -1, LINKS | {"route"})],
            line[line.beyond(index + 1, 1, ("link", "use"))],
        )
        if cue.value == "period" and not any(one.kind in ("dose", "number") for one in beside):
            return
        times = doses.times_a_day(cue)
        is_finer = known and known.value == 1 and (times or 0) > 1 and line[index - 1].kind not in PARTING
        if times is None or (known and cue.value != "divided" and not is_finer):  # "every day, 2 puffs twice"
            return
        give(self.mention, "frequency", cue, times)
        if self.dose and times > 1 and (cue.value == "divided" or (self.dose.unit or "").endswith("/day")):
            self.set_dose(doses.divided(self.dose, times), cue.turn)
