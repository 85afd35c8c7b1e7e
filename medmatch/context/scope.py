"""Decides which mentions each cue governs. A sentence's marks and mentions go in, and verdicts come out.

One pass goes forwards and one backwards. Each holds at most one open cue for each field, so its time is
linear in the sentence's length. `reach.py` says where a cue ends.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter

from medmatch.context.clauses import clauses_of
from medmatch.context.model import Mark, Target, Verdict, Verdicts
from medmatch.context.reach import DOUBTS, OpenCue, OpenCues, goes_back, goes_on
from medmatch.languages.rules import CUE, Rule
from medmatch.text.document import Sentence

# When cues on both sides of a mention disagree, the stronger value wins, and then the nearer cue.
STRENGTH = {"absent": 3, "ended": 2, "uncertain": 1, "hypothetical": 1, "family": 2, "other": 1}
# These two only keep time linear.
LONGEST_GAP = 40  # tokens between a mention's pieces
MARKS_OF_A_REMARK = 8

Event = tuple[int, int, Rule | int]  # a mark, or a mention by its number


class Scopes:
    """
    Args:
        inherited: The cues of the line that introduces this one.

    Attributes:
        verdicts: For each mention, by its number.
        left_open: The cues that are open at the sentence's end.
    """

    def __init__(
        self, sentence: Sentence, marks: Sequence[Mark], mentions: Sequence[Target], inherited: OpenCues
    ) -> None:
        self.sentence, self.marks, self.mentions = sentence, marks, mentions
        self.verdicts: dict[int, Verdicts] = defaultdict(dict)
        self.left_open = {
            field: replace(cue, gap=0, is_fresh=True, is_aside=False) for field, cue in inherited.items()
        }
        directions = {mark.rule.direction for mark in marks if mark.rule.role == CUE}
        if directions or inherited:
            self.clauses = clauses_of(marks)
            if inherited or directions != {"backward"}:
                self.left_open = self._forwards(self.left_open)
            if directions - {"forward"}:
                self._backwards()
            self._inside()

    def _forwards(self, cues: OpenCues) -> OpenCues:
        outside: list[OpenCues] = []  # as they were before each open bracket
        reached = 0
        for start, end, event in self._events([(m.start, m.pieces[0][1], m.number) for m in self.mentions]):
            for cue in cues.values():
                cue.pass_over(max(0, start - reached))
            reached = max(reached, end)
            if isinstance(event, int):
                self._govern(cues, event, start)
            elif event.role == CUE:
                if event.direction != "backward":
                    _open(cues, event, self.sentence.text(start, end), end)
            elif event.role == "opening":
                outside.append({field: replace(cue) for field, cue in cues.items()})
                if self._is_a_remark(start):
                    cues.pop("status", None)
            elif event.role == "closing":
                cues = outside.pop() if outside else cues
            elif cues and event.role != "filler":
                cues = self._surviving(cues, Mark(start, end, event))
        for cue in cues.values():
            cue.pass_over(len(self.sentence.tokens) - reached)
        return cues

    def _surviving(self, cues: OpenCues, mark: Mark) -> OpenCues:
        """After a colon, semicolons part the items of a list as commas do."""
        is_semicolon = mark.end == mark.start + 1 and self.sentence.tokens[mark.start].form == ";"
        clause, length = self.clauses.get(mark.start), mark.end - mark.start
        return {
            field: cue
            for field, cue in cues.items()
            if goes_on(cue, "comma" if is_semicolon and cue.opens_a_list else mark.rule.role, clause, length)
        }

    def _backwards(self) -> None:
        events = self._events([(m.pieces[-1][0], m.end, m.number) for m in self.mentions])
        after_asides = _after_asides(events)
        cues: OpenCues = {}
        reached = len(self.sentence.tokens)
        for start, end, event in reversed(events):
            for cue in cues.values():
                cue.pass_over(max(0, reached - end))
            reached = min(reached, start)
            if isinstance(event, int):
                for cue in cues.values():  # "The scan for her headache was negative" denies no headache.
                    cue.is_aside = event in after_asides and cue.value == "absent" and not cue.rule.retracts
                self._govern(cues, event, end)
            elif event.role == CUE:
                if event.direction != "forward":
                    _open(cues, event, self.sentence.text(start, end), start)
            elif cues and event.role != "filler":
                clause = self.clauses.get(start)
                cues = {field: cue for field, cue in cues.items() if goes_back(cue, event.role, clause)}

    def _inside(self) -> None:
        """Apply the status cues between a mention's pieces: "blood pressure is not high"."""
        cues = {
            one.start: one for one in self.marks if one.rule.role == CUE and one.rule.sets[0][0] == "status"
        }
        for mention in self.mentions:
            inside = range(max(mention.start, mention.end - LONGEST_GAP), mention.end)
            for start, end, rule in filter(None, map(cues.get, inside)) if len(mention.pieces) > 1 else ():
                if (value := rule.sets[0][1]) in DOUBTS:
                    verdict = Verdict(value, self.sentence.text(start, end), rule.retracts)
                    self.verdicts[mention.number]["status"] = verdict

    def _events(self, mentions: Sequence[Event]) -> list[Event]:
        return sorted([*self.marks, *mentions], key=itemgetter(0))

    def _is_a_remark(self, opening: int) -> bool:
        """Return whether the bracket that opens here has a verb of its own, so that no denial reaches in."""
        first = bisect_right(self.marks, opening, key=attrgetter("start"))
        roles = (mark.rule.role for mark in self.marks[first : first + MARKS_OF_A_REMARK])
        return next((role for role in roles if role in ("verb", "closing")), None) == "verb"

    def _govern(self, cues: OpenCues, mention: int, place: int) -> None:
        for field, cue in cues.items():
            if cue.reaches():
                verdicts = self.verdicts[mention]
                verdict = Verdict(cue.value, cue.text, cue.rule.retracts, abs(place - cue.place))
                verdicts[field] = max(verdicts.get(field, verdict), verdict, key=_force)
                cue.gap = 0
            cue.is_fresh = False
            cue.is_used = True


def _after_asides(events: Sequence[Event]) -> set[int]:
    """Return the mentions that follow a word such as "for" or "after" in their clause."""
    found = set()
    is_aside = False
    for _, _, event in events:
        if isinstance(event, int):
            if is_aside:
                found.add(event)
        elif event.role in ("aside", "comma", "stop", "verb", "colon"):
            is_aside = event.role == "aside"
    return found


def _open(cues: OpenCues, rule: Rule, text: str, place: int) -> None:
    for field, value in rule.sets:
        held = cues.get(field)
        if held and held.reaches() and held.outranks(value):
            held.is_fresh = True
        else:
            cues[field] = OpenCue(value, text, rule, place)


def _force(verdict: Verdict) -> tuple[bool, int, int]:
    return verdict.retracts, STRENGTH.get(verdict.value, 0), -verdict.distance
