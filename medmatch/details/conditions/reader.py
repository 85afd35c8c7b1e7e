"""Gives each symptom or disease its severity, side, site, course and duration."""

from __future__ import annotations

from medmatch.details.conditions.sequel import Sequel, take
from medmatch.details.conditions.sharing import share
from medmatch.details.conditions.sites import (
    DESCRIBING,
    PLACE,
    condition_phrases,
    give_place,
    is_local,
    place_start,
)
from medmatch.details.cues import WORD
from medmatch.details.lines import JOINTS, Line, Lines
from medmatch.details.model import Kind, Qualified
from medmatch.languages import Role
from medmatch.text.document import Document, Quote

GRADED = ("severity", "course", "duration")  # what a finding that is absent cannot have
MOST_WORDS = 2  # unlisted ones between a name and its detail
LONGEST_PREFIX = 16  # cues that describe a name from before it, so that time stays linear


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
            sequel = Sequel(mention, lines, line, MOST_WORDS, is_parted=False)
            sequel.wants_duration = not _is_treated(mention, line)
            sequel.read(last + 1)
        share(line)
        for mention in line.places:
            _finish(mention, lines, line)


def _finish(mention: Qualified, lines: Lines, line: Line) -> None:
    """Read the sentences that go on about it, and drop what its context does not allow."""
    context = mention.context
    if not lines.is_stated(line):
        _drop(mention, *GRADED)
    for following, asked in lines.following(line):
        if not Sequel(mention, lines, following, asked=asked).read():
            break
    if context.has_ended:
        if "course" not in mention.attributes and isinstance(cue := context.cue, Quote):
            mention.give("course", cue.start, cue.start + len(cue), "resolved", turn=cue.turn)
    elif context.status == "absent":
        _drop(mention, *(("course", "duration") if _denies_a_grade(mention) else GRADED))
    elif context.time == "hypothetical":
        _drop(mention, "course", "duration")


def _denies_a_grade(mention: Qualified) -> bool:
    """ "No severe headache" keeps its severity, since it leaves a milder one open."""
    severity, span = mention.attributes.get("severity"), mention.span
    if severity is None or severity.value == "mild" or severity.turn is not None:
        return False
    return severity.end <= mention.document.quote(span.turn, span.start, span.end).start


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
        if cue.kind == "elsewhere":
            break
        if cue.kind in PLACE:
            give_place(mention, line, place_start(line, index))
        is_graded = cue.kind in ("severity", "score") or (cue.kind in GRADED and not cue.owners)
        is_graded |= cue.kind == "duration" and cue.direction == "backward"
        if is_graded and not _is_denied(line, index):
            take(mention, line, index)


def _is_denied(line: Line, index: int) -> bool:
    return line[line.beyond(index - 1, -1, ("link",))].kind == "not"


def _read_back(mention: Qualified, line: Line, first: int) -> None:
    """Read what describes a name from before it: "a 3-day history of severe left-sided"."""
    language, words = mention.document.language, MOST_WORDS
    index, found = first - 1, []
    while (not (cue := line[index]).owners or cue.kind == "link") and first - index <= LONGEST_PREFIX:
        if cue.kind in ("severity", "course", "score", "days") and cue.direction != "backward":
            found += [index] * (words == MOST_WORDS or (cue.kind, cue.direction) != ("severity", "forward"))
        elif cue.kind == "duration" and (cue.direction == "forward" or (cue.value and _opens(line, index))):
            found.append(index)
            break
        elif cue.kind == "ago" and line[index + 1].kind == "onset":
            found.append(index)
        elif cue.kind == WORD and words and cue.value.isalpha() and language.role(cue.value) is Role.CONTENT:
            words -= 1
        elif cue.kind not in DESCRIBING and cue.kind != "onset" and not _joins_adjectives(line, index, first):
            break
        if cue.kind in PLACE and (words == MOST_WORDS or (words and is_local(mention, line))):
            give_place(mention, line, place_start(line, index))
        index -= 1
    for place in found:
        if not _is_denied(line, place) or (line[place].kind, mention.context.status) == (
            "severity",
            "absent",
        ):
            take(mention, line, place)


def _joins_adjectives(line: Line, index: int, first: int) -> bool:
    """Return whether this is the comma of "a severe, dull ache", unlike those of "cough, mild, fever"."""
    is_opening = (
        line[index - 1].kind == "severity" and not line[line.beyond(index - 2, -1, ("link", "comma"))].owners
    )
    return line[index].kind in ("comma", "and") and index + 1 < first and is_opening


def _opens(line: Line, index: int) -> bool:
    """Return whether a bare time belongs to what follows it, as in "3/7 cough", and not to what precedes."""
    return line[line.beyond(index - 1, -1, ("link",))].kind in ("edge", "with", "subject") or (
        line[index - 1].kind in JOINTS and not line[index - 2].owners
    )


def _is_treated(mention: Qualified, line: Line) -> bool:
    """In "amoxicillin for otitis for 5 days" the time is the medicine's."""
    start = line.beyond(line.places[mention][0] - 1, -1, DESCRIBING)
    earlier = line.cues[: max(0, start)] if line[start].kind == "for" else ()
    return any(one.kind == "treatment" or any(o.kind is Kind.MEDICINE for o in one.owners) for one in earlier)
