"""Reads on from a symptom's name: "in the left knee for a week, and getting worse".

After a comma or an "and", only cues and linking words are read, since any other word starts something else.
"""

from __future__ import annotations

from dataclasses import dataclass

from medmatch.details.conditions.sites import DESCRIBING, PLACE, give_place, is_local, place_end
from medmatch.details.cues import WORD, Cue
from medmatch.details.lines import JOINTS, Line, Lines, give, give_duration
from medmatch.details.model import Qualified

TIMES = frozenset(("duration", "days", "ago"))
PARTING = JOINTS | {"but", "open", "with"}
LINKS = frozenset("link local partly ignore pronoun subject yes asking question onset close at for".split())
PASSED = LINKS | TIMES | PARTING | {"elsewhere"}
DENIED = ("link", "severity", "course", "or", "partly")  # what a "not" reaches over
MODERATE, SEVERE, WORST = 4, 7, 10  # where the grades of a pain score start, and where it ends


@dataclass
class Sequel:
    """Reads what is said of a mention after its name, or in a sentence that goes on about it.

    Args:
        words: How many more unlisted words it may pass. After a comma, none.
        asked: The attribute that the line before asked for.
    """

    mention: Qualified
    lines: Lines
    line: Line
    words: int = 0
    asked: str | None = None
    is_parted: bool = True  # from the name, by a comma or the like
    wants_place: bool = True
    wants_duration: bool = True

    def read(self, index: int = 0) -> bool:
        """Take the details from here on. Return whether the line was all read."""
        line = self.line
        while (cue := line[index]).kind != "edge":
            if cue.owners and self.mention not in cue.owners and cue.kind not in ("link", "duration"):
                return False
            if cue.kind in PLACE:
                index = self._read_place(index)
            elif cue.kind == "not":
                index, self.words = line.beyond(index + 1, 1, DENIED) - 1, 0
            elif not self._passes(index):
                return False
            index += 1
        return True

    def _passes(self, index: int) -> bool:
        kind = self.line[index].kind
        if kind in ("severity", "course", "score", "number"):
            return self._read_grade(index)
        if kind == WORD:
            self.words -= 1
            return self.words >= 0 and not self._may_be_a_medicine(index)
        if kind in TIMES and self.wants_duration and self._is_its_duration(index):
            take(self.mention, self.line, index)
        elif kind in PARTING:
            self.is_parted, self.words = True, 0
        self.wants_place &= kind != "elsewhere"
        return kind in PASSED

    def _may_be_a_medicine(self, index: int) -> bool:
        """A rare word after "on" is one, unless it describes a place: "in the lingular lobe"."""
        line = self.line
        return (
            line[index - 1].kind == "at"
            and self.lines.is_rare(line[index])
            and line[index + 1].kind not in PLACE
        )

    def _read_grade(self, index: int) -> bool:
        cue, following = self.line[index], self.line[index + 1]
        has_noun = following.kind in PLACE | {WORD, "local"} or bool(following.owners)
        is_anothers = self.is_parted and has_noun and not cue.direction  # "cough, worsening renal function"
        if cue.is_taken or cue.direction == "forward" or is_anothers:
            return False
        if cue.kind in ("severity", "course") or self.asked == "severity" or self._is_a_pain_score(cue):
            take(self.mention, self.line, index)
        if cue.kind == "course":  # "Gone for two days" is not how long it lasted.
            self.wants_duration &= cue.value == "worsening" and following.direction == "backward"
        return True

    def _is_a_pain_score(self, cue: Cue) -> bool:
        """A score that names no scale is out of ten only for a finding such as pain."""
        has_scale = len(cue.quantities) > 1 or cue.quantities[0].over is not None
        return cue.kind == "score" and (has_scale or is_local(self.mention, self.lines.holding(self.mention)))

    def _read_place(self, index: int) -> int:
        """A place is its own after "in", or if it stands by itself. Return the run's last cue."""
        line, end = self.line, place_end(self.line, index)
        start = index - self.lines.is_rare(line[index - 1])  # "in the lingular lobe"
        before, after = line[line.beyond(start - 1, -1, ("link",))], line[line.beyond(end, 1, ("link",))]
        is_alone = after.kind in JOINTS | TIMES | {"edge", "close", "score", "elsewhere"} and start == index
        is_near = before.kind in ("open", "comma", "pronoun") or not self.is_parted
        is_near = (
            bool(self.asked) or (is_near and self.mention in line.places) or line.words_of(index - 1) == ":"
        )
        is_free = not line[index].is_taken and (not line[end].owners or self.mention in line[end].owners)
        if self.wants_place and is_free and (before.kind == "at" or (is_alone and is_near)):
            give_place(self.mention, line, index)
        return end - 1

    def _is_its_duration(self, index: int) -> bool:
        line, cue, following = self.line, self.line[index], self.line[index + 1]
        if (cue.is_taken and not cue.owners) or cue.direction == "forward":
            return False
        start = line.beyond(index - 1, -1, DESCRIBING | {"comma", "open", "close", "severity", "score"})
        is_expected = self.asked == "duration" or line[start].kind == "onset"
        if cue.kind == "ago":
            return is_expected or following.kind == "onset"
        is_next = any(one.owners for one in line.cues[max(0, start) : index])
        is_alone = following.kind not in (WORD, "stop") or bool(following.owners)
        is_alone &= (
            line[line.beyond(index + 1, 1, ("link",))].kind != WORD or not self.is_parted or is_expected
        )
        return cue.value != "bare" or (is_alone and (is_expected or is_next))


def take(mention: Qualified, line: Line, index: int) -> None:
    cue = line[index]
    if cue.kind in ("duration", "ago", "days"):
        give_duration(mention, cue, float(cue.value) if cue.kind == "days" else cue.days)
    elif cue.kind == "course":
        is_partial = cue.value == "resolved" and line[line.beyond(index - 1, -1, ("link",))].kind == "partly"
        give(mention, "course", cue, "improving" if is_partial else cue.value)
    elif grade := cue.value if cue.kind == "severity" else _grade(cue):
        give(mention, "severity", cue, grade)


def _grade(cue: Cue) -> str | None:
    """Return the grade of a score out of ten. Of a range, its upper end counts."""
    score, *scale = cue.quantities
    value = score.upper or score.value
    if not 0 < value <= WORST or any(one.value != WORST for one in scale):
        return None
    return "severe" if value >= SEVERE else "moderate" if value >= MODERATE else "mild"
