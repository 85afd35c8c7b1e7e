"""Gives each symptom or disease its severity, side, site, course and duration.

It reads back over the words that describe a name, and on over what is said of it. After a comma or an "and",
only cues and linking words are read, since any other word starts something else.
"""

from __future__ import annotations

from medmatch.details.conditions.sharing import share
from medmatch.details.conditions.sites import (
    DESCRIBING,
    PLACE,
    condition_phrases,
    give_place,
    place_end,
    place_start,
)
from medmatch.details.cues import WORD, Cue
from medmatch.details.lines import JOINTS, Line, Lines, give, give_duration
from medmatch.details.model import Kind, Qualified
from medmatch.languages import Role
from medmatch.text.document import Document, Quote

GRADED = ("severity", "course", "duration")  # what a finding that is absent cannot have
PASSED = frozenset("link local partly ignore pronoun subject yes asking question onset close at for".split())
PARTING = JOINTS | {"but", "open", "with"}
MOST_WORDS = 2  # unlisted ones between a name and its detail
MODERATE, SEVERE, WORST = 4, 7, 10  # where the grades of a pain score start, and where it ends


def read_conditions(document: Document, mentions: list[Qualified]) -> None:
    conditions = [mention for mention in mentions if mention.kind in (Kind.CONDITION, None)]
    if not conditions:
        return
    others = [mention for mention in mentions if mention.kind not in (Kind.CONDITION, None)]
    lines = Lines(document, condition_phrases(document.language), conditions, others)
    for line in lines:
        for mention, (first, last) in line.places.items():
            _read_name(mention, line, first, last)
            _read_back(mention, line, first)
        for mention, (_, last) in line.places.items():
            _read_on(mention, lines, line, last + 1, MOST_WORDS)
        share(line)
        for mention in line.places:
            _finish(mention, lines, line)


def _finish(mention: Qualified, lines: Lines, line: Line) -> None:
    """Read the sentences that go on about it, and drop what its context does not allow."""
    context = mention.context
    if not lines.is_stated(line):
        _drop(mention, *GRADED)
    for following, asked in lines.following(line):
        if lines.is_stated(following) and not _read_on(mention, lines, following, 0, 0, asked):
            break
    if context.has_ended:
        if "course" not in mention.attributes and isinstance(cue := context.cue, Quote):
            mention.give("course", cue.start, cue.start + len(cue), "resolved", turn=cue.turn)
    elif context.status == "absent":
        _drop(mention, *GRADED)
    elif context.time == "hypothetical":
        _drop(mention, "course", "duration")


def _drop(mention: Qualified, *names: str) -> None:
    for name in names:
        mention.attributes.pop(name, None)


def _read_name(mention: Qualified, line: Line, first: int, last: int) -> None:
    """Read the cues among a name's own words, but not those between an "and" and its next word."""
    is_joined = False
    for index in range(first, last + 1):
        cue = line[index]
        is_joined |= cue.kind in JOINTS and mention not in cue.owners
        if is_joined and mention not in cue.owners:
            continue
        if cue.kind in PLACE:
            give_place(mention, line, place_start(line, index))
        is_graded = cue.kind in ("severity", "score") or (cue.kind in GRADED and not cue.owners)
        if is_graded and not _is_denied(line, index):
            _take(mention, line, index)


def _is_denied(line: Line, index: int) -> bool:
    return line[line.beyond(index - 1, -1, ("link",))].kind == "not"


def _read_back(mention: Qualified, line: Line, first: int) -> None:
    """Read what describes a name from before it: "a 3-day history of severe left-sided"."""
    language, words = mention.document.language, MOST_WORDS
    index, found = first - 1, []
    while not (cue := line[index]).owners or cue.kind == "link":
        if cue.kind in ("severity", "course", "score", "days") and cue.direction != "backward":
            found.append(index)
        elif cue.kind == "duration" and (cue.direction == "forward" or (cue.value and _opens(line, index))):
            found.append(index)
            break
        elif cue.kind == "ago" and line[index + 1].kind == "onset":
            found.append(index)
        elif cue.kind == WORD and words and cue.value.isalpha() and language.role(cue.value) is Role.CONTENT:
            words -= 1
        elif cue.kind not in DESCRIBING and cue.kind != "onset":
            break
        if cue.kind in PLACE and words:
            give_place(mention, line, place_start(line, index))
        index -= 1
    for place in found:
        if not _is_denied(line, place):
            _take(mention, line, place)


def _opens(line: Line, index: int) -> bool:
    """Return whether a bare time belongs to what follows it, as in "3/7 cough", and not to what precedes."""
    return line[line.beyond(index - 1, -1, ("link",))].kind in ("edge", "with", "subject") or (
        line[index - 1].kind in JOINTS and not line[index - 2].owners
    )


def _read_on(
    mention: Qualified, lines: Lines, line: Line, index: int, words: int, asked: str | None = None
) -> bool:
    """Take the details from here on, over this many unlisted words. Return whether the line was all read."""
    is_parted, has_place, has_duration = not words, True, not _is_treated(mention, line)
    while (cue := line[index]).kind != "edge":
        if cue.owners and mention not in cue.owners and cue.kind != "link":
            return False
        if cue.kind in PLACE:
            end = place_end(line, index)
            if has_place and _is_its_place(mention, line, index, end, is_parted and not asked):
                give_place(mention, line, index)
            index = end - 1
        elif cue.kind in ("severity", "course", "score", "number"):
            if cue.is_taken or cue.direction == "forward" or (is_parted and _describes_another(line, index)):
                return False
            if cue.kind != "number" or asked == "severity":
                _take(mention, line, index)
            has_duration &= cue.kind != "course" or (
                cue.value == "worsening" and line[index + 1].direction == "backward"
            )
        elif cue.kind in ("duration", "days", "ago"):
            if has_duration and not cue.is_taken and _is_its_duration(line, index, words, asked):
                _take(mention, line, index)
        elif cue.kind == "not":
            index = line.beyond(index + 1, 1, ("link", "severity", "course", "or", "partly")) - 1
            words = 0
        elif cue.kind in PARTING:
            is_parted, words = True, 0
        elif cue.kind == "elsewhere":
            has_place = False
        elif cue.kind == WORD and words and not (lines.is_rare(cue) and line[index - 1].kind == "at"):
            words -= 1
        elif cue.kind not in PASSED:
            return False
        index += 1
    return True


def _is_treated(mention: Qualified, line: Line) -> bool:
    """In "amoxicillin for otitis for 5 days" the time is the medicine's."""
    if mention not in line.places:
        return False
    start = line.beyond(line.places[mention][0] - 1, -1, DESCRIBING)
    earlier = line.cues[: max(0, start)] if line[start].kind == "for" else ()
    return any(one.kind == "treatment" or any(o.kind is Kind.MEDICINE for o in one.owners) for one in earlier)


def _describes_another(line: Line, index: int) -> bool:
    """Return whether an adjective has a noun of its own after it, as in "cough, worsening renal function"."""
    following = line[index + 1]
    return line[index].direction != "backward" and (
        following.kind in PLACE | {WORD, "local"} or bool(following.owners)
    )


def _is_its_place(mention: Qualified, line: Line, index: int, end: int, is_parted: bool) -> bool:
    """A place is a finding's after "in", and otherwise if it stands right after it or by itself."""
    before, after = line[line.beyond(index - 1, -1, ("link",))], line[end]
    if line[index].is_taken or (after.owners and mention not in after.owners):
        return False
    if before.kind == "at":
        return True
    is_alone = after.kind not in (WORD, "local", "severity", "not")
    return is_alone and (
        mention in before.owners
        or before.kind in ("open", "comma", "edge", "pronoun")
        or (not is_parted and before.kind != WORD)
    )


def _is_its_duration(line: Line, index: int, words: int, asked: str | None) -> bool:
    cue = line[index]
    if cue.kind == "ago":
        return (
            asked == "duration"
            or line[line.beyond(index - 1, -1, ("link",))].kind == "onset"
            or line[index + 1].kind == "onset"
        )
    if cue.value != "bare":
        return cue.direction != "forward"
    start = line.beyond(index - 1, -1, DESCRIBING | {"comma", "open", "close", "severity", "score"})
    is_next = line[start].kind == "onset" or any(one.owners for one in line.cues[max(0, start) : index])
    is_alone = (line[index + 1].kind not in (WORD, "stop") or bool(line[index + 1].owners)) and line[
        index + 1
    ].value != "bare"
    return is_alone and (asked == "duration" or is_next)


def _take(mention: Qualified, line: Line, index: int) -> None:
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
