"""Decides which mentions each cue governs, in one pass forwards and one backwards.

Each pass holds at most one open cue for each field, so its time is linear in the passage's length.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from typing import NamedTuple

from medmatch.context.clauses import Clause, clauses_of
from medmatch.context.passages import Mark, Mention, Passage
from medmatch.context.rules import CUE, JOINTS, Rule

DOUBTS = frozenset({"absent", "ended", "uncertain", "hypothetical"})
# When cues on both sides of a mention disagree, the stronger value wins, and then the nearer cue.
STRENGTH = {"absent": 3, "ended": 2, "uncertain": 1, "hypothetical": 1, "family": 2, "other": 1}
LONGEST_GAP = 40
MARKS_OF_A_REMARK = 8


class Verdict(NamedTuple):
    """A field's value, the words that gave it, and their distance from the mention in tokens."""

    value: str
    cue: str
    retracts: bool = False
    distance: int = 0


Verdicts = dict[str, Verdict]


@dataclass(slots=True)
class OpenCue:
    """A cue whose scope has not ended.

    Args:
        gap: The number of words since the cue, or since the last mention or joint, bar fillers.
        is_fresh: Whether nothing of weight has followed the cue or the last joint.
        is_used: Whether a mention, a verb or a pronoun has followed the cue.
        is_aside: Whether the present item has turned to something else: "no relief | from the pain".
        is_complete: Whether a detail has rounded it off: "no stool for three days".
        opens_a_list: Whether a colon has followed it, after which semicolons part the items.
        joints: The kinds of joint that it has crossed.
    """

    value: str
    text: str
    rule: Rule
    place: int
    gap: int = 0
    is_fresh: bool = True
    is_used: bool = False
    is_aside: bool = False
    is_complete: bool = False
    opens_a_list: bool = False
    joints: frozenset[str] = frozenset()

    def reaches(self) -> bool:
        return not self.is_aside and (self.rule.within is None or self.gap <= self.rule.within)

    def cross(self, joint: str) -> None:
        self.is_aside = self.is_aside and joint == "and"
        self.joints |= {joint}
        self.gap = 0
        self.is_fresh = True


OpenCues = dict[str, OpenCue]


class Scopes(NamedTuple):
    """The verdicts for each mention by its number, and the cues that are open at the passage's end."""

    verdicts: dict[int, Verdicts]
    left_open: OpenCues


def scopes_of(
    passage: Passage, marks: Sequence[Mark], mentions: Sequence[Mention], inherited: Mapping[str, OpenCue]
) -> Scopes:
    """
    Args:
        inherited: The cues of the line that introduces this one.
    """
    verdicts: dict[int, Verdicts] = defaultdict(dict)
    directions = {mark.rule.direction for mark in marks if mark.rule.role == CUE}
    if not directions and not inherited:
        return Scopes(verdicts, {})
    clauses = clauses_of(marks)
    cues = {field: replace(cue, gap=0, is_fresh=True, is_aside=False) for field, cue in inherited.items()}
    if cues or directions != {"backward"}:
        cues = _forwards(passage, marks, mentions, clauses, cues, verdicts)
    if directions - {"forward"}:
        _backwards(passage, marks, mentions, clauses, verdicts)
    _inside(passage, marks, mentions, verdicts)
    return Scopes(verdicts, cues)


def _forwards(
    passage: Passage,
    marks: Sequence[Mark],
    mentions: Sequence[Mention],
    clauses: Mapping[int, Clause],
    cues: OpenCues,
    verdicts: dict[int, Verdicts],
) -> OpenCues:
    events: list[tuple[int, int, Rule | int]] = [*marks]
    events += [(mention.start, mention.pieces[0][1], mention.number) for mention in mentions]
    events.sort(key=itemgetter(0))
    outside: list[OpenCues] = []
    reached = 0
    for start, end, event in events:
        if cues and start > reached:
            _pass_over(cues, start - reached)
        reached = max(reached, end)
        if isinstance(event, int):
            if cues:
                _govern(cues, verdicts[event], start)
        elif event.role == CUE:
            if event.direction != "backward":
                _open(cues, event, passage.text(start, end), end)
        elif event.role == "opening":
            outside.append({field: replace(cue) for field, cue in cues.items()})
            if _is_a_remark(marks, start):
                cues = {field: cue for field, cue in cues.items() if field != "status"}
        elif event.role == "closing":
            cues = outside.pop() if outside else cues
        elif cues and event.role != "filler":
            clause = clauses.get(start)
            is_semicolon = end == start + 1 and passage.tokens[start].form == ";"
            cues = {
                field: cue
                for field, cue in cues.items()
                if _goes_on(
                    cue, "comma" if is_semicolon and cue.opens_a_list else event.role, clause, end - start
                )
            }
    _pass_over(cues, len(passage.tokens) - reached)
    return cues


def _is_a_remark(marks: Sequence[Mark], opening: int) -> bool:
    """Return whether the bracket that opens here has a verb of its own, so that no denial reaches into it."""
    first = bisect_right(marks, opening, key=attrgetter("start"))
    roles = (mark.rule.role for mark in marks[first : first + MARKS_OF_A_REMARK])
    return next((role for role in roles if role in ("verb", "closing")), None) == "verb"


def _goes_on(cue: OpenCue, role: str, clause: Clause | None, length: int) -> bool:
    """Take a forward cue past a word of grammar, and return whether it is still open."""
    reach = cue.rule.reach
    if reach == "sentence":
        return role != "pronoun"
    if role in JOINTS and clause:
        goes_on = _statement_goes_on(cue, clause) if reach == "statement" else _list_goes_on(cue, clause)
        cue.cross(role)
        return goes_on
    if role == "stop":
        return False
    if reach == "statement":
        goes_on = role != "pronoun" or not cue.is_used or (cue.is_fresh and "or" in cue.joints)
        cue.is_used |= role in ("verb", "pronoun")
        return goes_on
    if role in ("verb", "pronoun", "colon", "close"):
        cue.gap += role == "verb"
        cue.opens_a_list |= role == "colon"
        return cue.is_fresh
    if role == "aside" or (role == "definite" and not cue.is_fresh):
        cue.is_aside = cue.value in DOUBTS
    elif role == "detail":
        cue.is_complete |= not cue.is_fresh
    elif role == "ignore":
        cue.gap += length
    return True


def _list_goes_on(cue: OpenCue, clause: Clause) -> bool:
    if cue.rule.within is not None and cue.gap > cue.rule.within + 2:
        return False
    if clause.joint in ("or", "series"):
        return not clause.has_subject
    if clause.is_statement or (cue.is_fresh and not cue.joints):  # "No, a cough" denies nothing.
        return False
    if clause.is_listed and clause.joint == "comma":
        return True
    if cue.rule.reach == "phrase" or (clause.joint == "comma" and "series" in cue.joints):
        return False
    if cue.value not in ("absent", "ended", "uncertain"):
        return True
    is_first_comma = clause.joint == "comma" and "comma" not in cue.joints
    return not (clause.has_modifier or (is_first_comma and (clause.has_detail or cue.is_complete)))


def _statement_goes_on(cue: OpenCue, clause: Clause) -> bool:
    if not cue.is_used or clause.joint in ("or", "series") or clause.is_listed:
        return True
    return not (clause.is_statement if clause.joint == "comma" else clause.has_subject)


def _backwards(
    passage: Passage,
    marks: Sequence[Mark],
    mentions: Sequence[Mention],
    clauses: Mapping[int, Clause],
    verdicts: dict[int, Verdicts],
) -> None:
    events: list[tuple[int, int, Rule | int]] = [*marks]
    events += [(mention.pieces[-1][0], mention.end, mention.number) for mention in mentions]
    events.sort(key=itemgetter(0))
    after_asides = _after_asides(events)
    cues: OpenCues = {}
    reached = len(passage.tokens)
    for start, end, event in reversed(events):
        if cues and end < reached:
            _pass_over(cues, reached - end)
        reached = min(reached, start)
        if isinstance(event, int):
            for cue in cues.values():  # "The scan for her headache was negative" denies no headache.
                cue.is_aside = event in after_asides and cue.value == "absent" and not cue.rule.retracts
            _govern(cues, verdicts[event], end)
        elif event.role == CUE:
            if event.direction != "forward":
                _open(cues, event, passage.text(start, end), start)
        elif cues and event.role != "filler":
            clause = clauses.get(start)
            cues = {field: cue for field, cue in cues.items() if _goes_back(cue, event.role, clause)}


def _after_asides(events: Sequence[tuple[int, int, Rule | int]]) -> set[int]:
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


def _goes_back(cue: OpenCue, role: str, clause: Clause | None) -> bool:
    """Take a backward cue past a word of grammar, and return whether it is still open."""
    reach = cue.rule.reach
    if reach == "sentence" and not cue.is_used:  # "..., but it has gone" looks for what "it" is.
        return True
    if role not in JOINTS or clause is None:
        cue.is_fresh &= role != "verb"
        return role not in ("stop", "colon") or (role == "colon" and cue.is_fresh)
    is_appended = cue.is_fresh and not cue.is_used and not cue.joints  # "Pneumonia, resolved"
    is_in_list = role != "comma" or bool(cue.joints - {"comma"})
    if reach == "phrase":
        goes_on = role in ("or", "series") and cue.reaches()
    elif reach == "list":
        goes_on = is_appended or (is_in_list and clause.follows_items) or role in ("or", "series")
    elif reach == "statement":
        goes_on = is_appended or (is_in_list and not clause.is_statement)
    else:
        goes_on = not clause.has_subject and (
            clause.follows_items or (is_in_list and not clause.is_statement)
        )
    cue.cross(role)
    return goes_on


def _inside(
    passage: Passage, marks: Sequence[Mark], mentions: Sequence[Mention], verdicts: dict[int, Verdicts]
) -> None:
    """Apply the status cues between a mention's pieces: "blood pressure is not high"."""
    broken = [mention for mention in mentions if len(mention.pieces) > 1]
    if not broken:
        return
    cues = {mark.start: mark for mark in marks if mark.rule.role == CUE and mark.rule.sets[0][0] == "status"}
    for mention in broken:
        for index in range(max(mention.start, mention.end - LONGEST_GAP), mention.end):
            if (mark := cues.get(index)) and (value := mark.rule.sets[0][1]) in DOUBTS:
                text = passage.text(mark.start, mark.end)
                verdicts[mention.number]["status"] = Verdict(value, text, mark.rule.retracts)


def _open(cues: OpenCues, rule: Rule, text: str, place: int) -> None:
    for field, value in rule.sets:
        held = cues.get(field)
        if held and held.reaches() and _outranks(held, value):
            held.is_fresh = True
        else:
            cues[field] = OpenCue(value, text, rule, place)


def _outranks(held: OpenCue, value: str) -> bool:
    """Return whether an open cue covers a later one: "no sign of possible X", "if X starts today"."""
    if held.value == "absent":
        return value == "uncertain" and held.rule.direction != "backward"
    return held.value == "hypothetical"


def _pass_over(cues: OpenCues, words: int) -> None:
    for cue in cues.values():
        cue.gap += words
        cue.is_fresh &= words == 0


def _govern(cues: OpenCues, verdicts: Verdicts, place: int) -> None:
    for field, cue in cues.items():
        if cue.reaches():
            verdict = Verdict(cue.value, cue.text, cue.rule.retracts, abs(place - cue.place))
            if field not in verdicts or _force(verdict) > _force(verdicts[field]):
                verdicts[field] = verdict
            cue.gap = 0
        cue.is_fresh = False
        cue.is_used = True


def _force(verdict: Verdict) -> tuple[bool, int, int]:
    return verdict.retracts, STRENGTH.get(verdict.value, 0), -verdict.distance
