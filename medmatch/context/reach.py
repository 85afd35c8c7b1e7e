"""How far an open cue reaches: whether it survives each word of grammar that it meets.

In "no cough, wheeze or rash, but she is pale", the denial crosses the comma and the "or", and ends at "but".
"""

from __future__ import annotations

from dataclasses import dataclass

from medmatch.context.clauses import Clause
from medmatch.languages.rules import JOINTS, Rule

DOUBTS = frozenset({"absent", "ended", "uncertain", "hypothetical"})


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

    def pass_over(self, words: int) -> None:
        self.gap += words
        self.is_fresh &= words == 0

    def outranks(self, value: str) -> bool:
        """Return whether it covers a later cue: "no sign of possible X", "if X starts today"."""
        if self.value == "absent":
            return value == "uncertain" and self.rule.direction != "backward"
        return self.value == "hypothetical"

    def cross(self, joint: str) -> None:
        self.is_aside = self.is_aside and joint == "and"
        self.joints |= {joint}
        self.gap = 0
        self.is_fresh = True


OpenCues = dict[str, OpenCue]  # by field


def goes_on(cue: OpenCue, role: str, clause: Clause | None, length: int) -> bool:
    """Take a forward cue past a word of grammar, and return whether it is still open."""
    reach = cue.rule.reach
    if reach == "sentence":
        return role != "pronoun"
    if role in JOINTS and clause:
        is_open = _statement_goes_on(cue, clause) if reach == "statement" else _list_goes_on(cue, clause)
        cue.cross(role)
        return is_open
    if role == "stop":
        return False
    if reach == "statement":
        is_open = role != "pronoun" or not cue.is_used or (cue.is_fresh and "or" in cue.joints)
        cue.is_used |= role in ("verb", "pronoun")
        return is_open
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


def goes_back(cue: OpenCue, role: str, clause: Clause | None) -> bool:
    """Take a backward cue past a word of grammar, and return whether it is still open."""
    reach = cue.rule.reach
    if reach == "sentence" and not cue.is_used:  # "..., but it has gone" looks for what "it" is.
        return True
    if role not in JOINTS or clause is None:
        cue.is_fresh &= role != "verb"
        cue.gap += cue.rule.within == 0 and role in ("aside", "definite")  # "fainted during the test"
        return role not in ("stop", "colon") or (role == "colon" and cue.is_fresh)
    is_appended = cue.is_fresh and not cue.is_used and not cue.joints  # "Pneumonia, resolved"
    is_in_list = role != "comma" or bool(cue.joints - {"comma"})
    if reach == "phrase":
        is_open = role in ("or", "series") and cue.reaches()
    elif reach == "list":
        is_open = is_appended or (is_in_list and clause.follows_items) or role in ("or", "series")
    elif reach == "statement":
        is_open = is_appended or (is_in_list and not clause.is_statement)
    else:
        is_open = not clause.has_subject and (
            clause.follows_items or (is_in_list and not clause.is_statement)
        )
    cue.cross(role)
    return is_open
