"""Finds the medicines that a cue such as "stopped" speaks of: a list after it or before it, or an "it"."""

from __future__ import annotations

from collections.abc import Iterator

from medmatch.details.cues import NAME, WORD, Cue
from medmatch.details.lines import JOINTS, Line, Lines
from medmatch.details.medicines.regimen import LINKS, REGIMEN
from medmatch.details.model import Qualified
from medmatch.languages.tokens import tokens_between

ENDING = ("stopped", "declined", "allergy", "reacted", "untaken")
SWITCHES = ("switched", "switching", "replaces")
BETWEEN = LINKS | REGIMEN | {"ignore", "lapse", "from"}  # what may stand between a cue and its medicine
BRACKETS = frozenset(("open", "close"))
OBJECTS = (WORD, NAME, "reaction")
LONGEST_REASON = 6  # cues, as in "for a urinary tract infection"
FURTHEST = 30  # cues from a medicine to the "but I stopped it" that speaks of it


def named_after(lines: Lines, line: Line, index: int, cue: Cue) -> Iterator[Qualified]:
    """Yield the medicines of the list that follows a cue. An unlisted medicine may be among them."""
    index = line.beyond(index + 1, 1, BETWEEN | {"pronoun"} | ({"to"} if cue.value == "changed" else set()))
    index += line[index].value == "taking"
    has_dose = is_joined = False
    while (one := line[index]).kind != "edge":
        if one.kind == NAME:
            if _leaves_the_list(line, index, is_joined, may_have_dose=has_dose or cue.value not in ENDING):
                return
            yield from one.owners
            is_joined = False
        elif one.kind in JOINTS and _follows_an_item(line, index, cue):
            is_joined = True
        elif one.kind in ("open", "for"):
            index = _aside_end(line, index)
        elif one.kind in REGIMEN:
            has_dose = True
        elif one.kind not in BETWEEN and not _is_an_item(lines, line, index, cue):
            return
        index += 1


def _follows_an_item(line: Line, index: int, cue: Cue) -> bool:
    """Return whether a comma or an "and" is in a list, unlike that of "stopped, and aspirin continues"."""
    before = line.beyond(index - 1, -1, BETWEEN)
    if line[before] is not cue:
        return True
    is_unfinished = line.words_of(before).rpartition(" ")[2] in line.words("use", "unfinished")
    return is_unfinished and line[index].kind == "comma"


def _leaves_the_list(line: Line, index: int, is_joined: bool, may_have_dose: bool) -> bool:
    """A later name starts a statement if it has a verb, or the first dose: "stop A, B 20 mg daily"."""
    following = line[line.beyond(index + 1, 1, LINKS)].kind
    is_prescribed = following in ("dose", "frequency") and not may_have_dose
    return following == "level" or (is_joined and (following == "verb" or is_prescribed))


def _is_an_item(lines: Lines, line: Line, index: int, cue: Cue) -> bool:
    """Return whether a word is one of a list's things: any allergen, or what may be an unlisted medicine."""
    if cue.value == "allergy":
        is_listed = line[line.beyond(index, 1, (WORD,))].kind in JOINTS | {NAME, "open"}
        return line[index].kind in ("yes", "reaction") or (line[index].kind == WORD and is_listed)
    following = line[line.beyond(index + 1, 1, REGIMEN | LINKS | {WORD})].kind
    is_listed = following in ("and", "or") or line[index + 1].kind == NAME or line[index - 1].kind in JOINTS
    return is_listed and lines.is_rare(line[index]) and not line[index].owners


def _aside_end(line: Line, index: int) -> int:
    """Return the last cue of what stands in brackets or after "for", unless that holds a medicine."""
    ends = ("close",) if line[index].kind == "open" else JOINTS
    for end in range(index + 1, index + 2 * LONGEST_REASON):
        if line[end].kind in ends:
            return end - (line[end].kind != "close")
        if line[end].kind in (NAME, "use", "edge"):
            break
    return index


def named_before(line: Line, index: int, has_list_after: bool) -> list[Qualified]:
    """Return the medicines of the list that a cue follows, nearest first."""
    cue = line[index]
    if cue.value not in SWITCHES and not has_list_after and has_an_object(line, index):
        return []
    place = line.beyond(
        index - 1, -1, LINKS if cue.value == "reacted" else BETWEEN | BRACKETS | {"not", "to"}
    )
    if line[place].kind != NAME:
        place = -1 if has_list_after and cue.value not in SWITCHES else _antecedent(line, index)
        return list(line[place].owners)
    found: list[Qualified] = []
    has_and = False
    while line[place].kind == NAME:
        found += line[place].owners
        start = line.beyond(place - 1, -1, BETWEEN | {"close"})
        has_and |= line[start].kind in ("and", "slash", "or")
        if line[start].kind != "open" and not (has_and and line[start].kind in JOINTS):
            break
        place = line.beyond(start - 1, -1, BETWEEN | BRACKETS)
    return found


def has_an_object(line: Line, index: int) -> bool:
    """Return whether a verb acts on something else, as in "aspirin stopped the pain"."""
    cue, following = line[index], line[line.beyond(index + 1, 1, ("link",))]
    if cue.direction == "backward" or cue.value == "allergy" or following.kind not in OBJECTS:
        return False
    first = tokens_between(line.sentence.tokens, cue.end, following.end)[:1]
    adverbial = line.words("use", "adverbial")
    return not any(token.form in adverbial or token.form[0].isdigit() for token in first)


def has_a_cue_after(line: Line, mention: Qualified) -> bool:
    """In "A stopped B started", the second cue shows that both look back."""
    following = line[line.beyond(line.places[mention][1] + 1, 1, BETWEEN)]
    return following.kind == "use" and following.direction != "forward" and following.value not in SWITCHES


def _antecedent(line: Line, index: int) -> int:
    """Return the place of the medicine that a later clause speaks of: "X made me ill, so I stopped"."""
    cue = line[index]
    start = line.beyond(index - 1, -1, BETWEEN | {"not", "subject", "pronoun", "if"})
    kinds = {one.kind for one in line.cues[start + 1 : index]}
    is_sure = cue.direction == "backward" or "subject" in kinds or cue.value in ("declined", "switched")
    if cue.value in ("allergy", "reacted") and "subject" not in kinds:
        return -1
    if line[start].kind in OBJECTS:  # "X for gout was stopped"
        reason = line.beyond(start, -1, (WORD, "link", "reaction", "close"))
        if not (is_sure and line[reason].kind in ("for", "open") and start - reason <= LONGEST_REASON):
            return -1
    elif line[start].kind not in JOINTS | {"but", "open", "stop"} or cue.value == "taking":
        return -1
    if cue.value == "change" and line[start].kind == "but":  # "then increase" is for later
        return -1
    for place in range(start, max(-1, start - FURTHEST), -1):
        if line[place].kind == NAME:
            return place
        one = line[place]
        may_be_meant = one.owners or one.kind == "reaction" or (one.kind == WORD and "pronoun" in kinds)
        if may_be_meant and not is_sure:  # as in "aspirin for the bleeding, which stopped"
            break
    return -1
