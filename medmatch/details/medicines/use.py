"""Reads whether each medicine was started, stopped, changed or declined, or is one that harms the patient."""

from __future__ import annotations

from dataclasses import replace

from medmatch.details.cues import NAME, Cue
from medmatch.details.lines import JOINTS, Line, Lines
from medmatch.details.medicines.reach import (
    BETWEEN,
    SWITCHES,
    has_a_cue_after,
    has_an_object,
    named_after,
    named_before,
)
from medmatch.details.medicines.regimen import LINKS, REGIMEN
from medmatch.details.model import Qualified

Uses = dict[Qualified, Cue]  # the cue that speaks last or nearest of each mention

ORDERED = ("started", "stopped", "changed", "change")  # what may be only thought of
DENIED = {
    "started": "untaken",
    "allergy": "no_allergy",
    "reacted": "no_allergy",
}  # any other leaves it `kept`


def read_uses(lines: Lines) -> Uses:
    """Return the cue of each mention that has one. Its value says what the text means by it."""
    uses: Uses = {}
    for line in lines:
        if heading := _heading(lines, line):
            uses |= dict.fromkeys(named_after(lines, line, -1, heading), heading)
        for index, cue in enumerate(line.cues):
            if _is_an_arrow(line, index):
                cue.kind, cue.value = "use", "switched"
            if cue.kind == "use":
                _read_cue(lines, line, index, uses)
        for following, _ in lines.following(line):
            if not _read_following(lines, following, list(line.places), uses):
                break
    return uses


def _is_an_arrow(line: Line, index: int) -> bool:
    """Return whether it leads from one medicine to another, unlike that of "penicillin -> rash"."""
    if line[index].kind != "to" or not line.starts_with(index, "use", "arrows"):
        return False
    return all(line[line.beyond(index + step, step, REGIMEN | LINKS)].kind == NAME for step in (-1, 1))


def _heading(lines: Lines, line: Line) -> Cue | None:
    """Return the cue of the line that introduces a list, or of the question that the line answers."""
    sentences, lead_in = lines.document.sentences, line.sentence.lead_in
    if lead_in is None and not (line.number and sentences[line.number - 1].role != line.sentence.role):
        return None
    above = lines.line_of(lead_in) if lead_in else lines.at(line.number - 1)
    cues = [cue for cue in above.cues if cue.kind == "use" and cue.value != "taking"]
    if above.places or len(cues) != 1 or above.first("if"):
        return None
    if lead_in:
        return None if above.first("not") else cues[0]
    return cues[0] if above.is_question and cues[0].value in ("allergy", "stopped") else None


def _read_cue(lines: Lines, line: Line, index: int, uses: Uses) -> None:
    cue = line[index]
    after = [] if cue.direction == "backward" else list(named_after(lines, line, index, cue))
    before = [] if cue.direction == "forward" else named_before(line, index, bool(after))
    if cue.value in SWITCHES:
        found = _switch(lines, line, index, before, after)
    elif before and (not after or has_a_cue_after(line, after[0]) or cue.value == "allergy"):
        found = dict.fromkeys([one for one in before if one is before[0] or one not in uses], cue)
    else:
        found = dict.fromkeys(after, cue)
    for mention, one in found.items():
        if (meant := _as_meant(line, index, one)) and _outweighs(meant, uses.get(mention)):
            uses[mention] = meant


def _outweighs(cue: Cue, known: Cue | None) -> bool:
    """A later cue wins, unless it says less: "allergic to X, which was stopped", "started X, take two"."""
    if known is None or known.value == "taking":
        return True
    if (known.value, cue.value) == ("kept", "untaken"):  # "ran out, and has not taken it since"
        return False
    if known.value in ("allergy", "reacted"):
        return cue.value in ("started", "reacted")
    return cue.value not in ("taking", "change", "kept")


def _as_meant(line: Line, index: int, cue: Cue) -> Cue | None:
    """Return what a cue comes to after "not" or "if", and beside "today": "don't stop" is to go on taking."""
    rest = [one.kind for one in line.cues[index + 1 : _clause_end(line, index + 1)] if one.kind != "link"]
    before = line[line.beyond(index - 1, -1, ("link",))]
    if cue.value == "sensitive":
        if not _is_of_a_person(line, index):
            return None
        cue = replace(cue, value="allergy")
    is_denied = before.kind == "not" or (cue.direction != "forward" and rest == ["not"])  # "Stopped: no"
    is_weighed = line[line.beyond(index - 1, -1, ("link", "subject", "pronoun"))].kind == "if"
    if cue.value == "taking":
        return None if is_denied or is_weighed else cue
    if is_denied:
        start = before.start if before.kind == "not" else cue.start
        return replace(cue, value=DENIED.get(cue.value, "kept"), start=start)
    is_weighed |= line.first("question") is not None
    has_condition = line[0].kind == "if" or (cue.direction == "forward" and "if" in rest[1:])
    if (is_weighed or has_condition) and cue.value in ORDERED:
        value = "kept" if is_weighed else "taking"
        return replace(cue, value="considered" if cue.value == "started" else value)
    return replace(cue, value="kept") if cue.value == "untaken" and "lapse" in rest else cue


def _is_of_a_person(line: Line, index: int) -> bool:
    """A note's bare "sensitive to" is the patient's, unless a germ could be sensitive to what follows."""
    before = line[line.beyond(index - 1, -1, ("link", "not"))].kind
    rest = line.sentence.content[line[index].end : line.cues[-1].end].lower()
    is_of_a_germ = any(part in rest for part in line.words("use", "antimicrobial"))
    return before == "subject" or (before in ("edge", "comma") and not is_of_a_germ)


def _clause_end(line: Line, index: int) -> int:
    while line[index].kind not in ("comma", "but", "edge", "use", "subject"):
        index += 1
    return index


def _switch(lines: Lines, line: Line, index: int, before: list[Qualified], after: list[Qualified]) -> Uses:
    """One medicine stops and another starts, unless all that changes is a dose or a route."""
    cue = line[index]
    old, new, target = before, after, index
    if cue.value == "replaces":
        old, new = after, before
    elif cue.value == "switching":
        markers = (n for n in range(index + 1, len(line.cues)) if line[n].kind in ("to", "with", "for"))
        target = next(markers, len(line.cues))
        old, new = after, list(named_after(lines, line, target, cue))
    elif origin := next((n for n in range(index + 1, len(line.cues)) if line[n].kind == "from"), None):
        old = list(named_after(lines, line, origin, cue)) or old
        new = [one for one in new if one not in old]
    is_replaced = line[line.beyond(target + 1, 1, LINKS)].kind not in REGIMEN | {"edge"}
    is_same = {one.proposal.term for one in old} == {one.proposal.term for one in new}
    if is_same or not (new or is_replaced or cue.value == "replaces"):
        return dict.fromkeys(old + new, replace(cue, value="changed"))
    stopped, started = replace(cue, value="stopped"), replace(cue, value="started")
    return dict.fromkeys(old, stopped) | dict.fromkeys(new, started)


def _read_following(lines: Lines, line: Line, mentions: list[Qualified], uses: Uses) -> bool:
    """Read "I stopped it" or "Status: discontinued". Return whether the line named nothing else."""
    index = line.beyond(0, 1, BETWEEN | JOINTS | {"yes", "not", "subject", "pronoun", "but", "asking"})
    cue = line[index]
    if cue.kind != "use" or cue.direction == "forward" or cue.value in SWITCHES or has_an_object(line, index):
        return cue.kind == "edge"
    is_heading = line.sentence.tokens[-1].form == ":"
    is_vague = cue.direction != "backward" and line[line.beyond(index - 1, -1, LINKS)].kind == "pronoun"
    is_vague |= cue.value in ("allergy", "reacted") and not line.first("subject")  # "No allergies"
    if not (is_heading or is_vague) and (meant := _as_meant(line, index, cue)):
        uses |= {one: meant for one in mentions if _outweighs(meant, uses.get(one))}
    return False
