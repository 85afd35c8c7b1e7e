"""Reads the medicines under a heading of allergies, and the reaction that each allergy causes."""

from __future__ import annotations

from dataclasses import replace

from medmatch.details.cues import WORD, Cue
from medmatch.details.lines import JOINTS, Line, Lines
from medmatch.details.medicines.regimen import LINKS
from medmatch.details.medicines.use import Uses
from medmatch.details.model import Kind, Qualified
from medmatch.languages.tokens import tokenize

LEADING = LINKS | {"open", "causing", "pronoun", "subject", "with", "comma", "use", "to", "yes", "asking"}


def listed_allergens(lines: Lines, uses: Uses) -> Uses:
    """Return the section's heading as the cue of each medicine in it, unless that is said to be taken."""
    found: Uses = {}
    for line in lines:
        section = line.sentence.section
        if section is None or section.name != "allergies":
            continue
        end = section.start + len(section.heading)
        heading = Cue("use", "allergy", "forward", section.start, end, line.sentence.turn)
        for mention, (first, last) in line.places.items():
            ends = (line.first("tolerated"), line.first("no_allergy"))
            is_tolerated = any(cue and cue.start < line[first].start for cue in ends)
            is_prescribed = line[line.beyond(last + 1, 1, LINKS | {"dose", "route"})].kind == "frequency"
            is_silent = mention not in uses or uses[mention].value in ("stopped", "untaken")
            if is_silent and not (is_tolerated or is_prescribed or line[last + 1].kind == "tolerated"):
                found[mention] = heading if mention.context.status != "absent" else uses.get(mention, heading)
    return found


def read_reactions(lines: Lines, uses: Uses) -> None:
    for line in lines:
        for mention, (_, last) in line.places.items():
            if "use" not in mention.attributes or mention.attributes["use"].value != "allergy":
                continue
            if uses[mention].value == "reacted":
                _give_named(mention, lines, uses[mention])
            elif not _give(mention, line, last + 1):
                for following, _ in lines.following(line):
                    if _give(mention, following, 0) or (following.first(WORD) and not following.is_question):
                        break


def _give_named(mention: Qualified, lines: Lines, cue: Cue) -> None:
    """Give the reaction that a cue such as "anaphylaxis to" holds."""
    tokens = tokenize(mention.document.contents[cue.turn], cue.start, cue.end)
    for start in range(len(tokens)):
        for end, senses in lines.phrases.at([token.form for token in tokens], start):
            if senses[0].value.kind == "reaction":
                words = " ".join(token.form for token in tokens[start:end])
                return mention.give(
                    "reaction", tokens[start].start, tokens[end - 1].end, words, turn=cue.turn
                )


def _is_reaction(cue: Cue) -> bool:
    return (
        cue.kind == "reaction"
        or (cue.value, cue.direction) == ("reacted", "backward")
        or (cue.kind == WORD and any(one.kind is Kind.CONDITION for one in cue.owners))
    )


def _give(mention: Qualified, line: Line, index: int) -> bool:
    """Give the list of reactions that starts here, or after "causes". Return whether there is one."""
    while line[index].kind in LEADING and not _is_reaction(line[index]):
        index += 1
    if not _is_reaction(line[index]) or line.is_question:
        return False
    start = end = index
    while _is_reaction(line[index]) or line[index].kind in JOINTS | {"link", "causing"}:
        end = index if _is_reaction(line[index]) else end
        index += 1
    if line[start - 1].kind == "open":  # "Allergic to codeine (rash)" reports no rash of today.
        for other in {one for cue in line.cues[start : end + 1] for one in cue.owners}:
            other.context = replace(other.context, time="past")
    words = line.sentence.content[line[start].start : line[end].end]
    mention.give("reaction", line[start].start, line[end].end, words.lower(), turn=line.sentence.turn)
    return True
