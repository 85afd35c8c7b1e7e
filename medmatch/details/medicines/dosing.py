"""Gives each medicine its dose, route, frequency and duration.

It reads outward from the name, over cues and a few ordinary words. A rare word may be a medicine that the
terminology lacks, so nothing beyond one is taken.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from medmatch.details.cues import NAME, WORD, Cue, Meaning
from medmatch.details.lines import Line, Lines, give
from medmatch.details.medicines import doses
from medmatch.details.medicines.regimen import LINKS, PARTING, REGIMEN, Regimen
from medmatch.details.quantities import quantities, tidy
from medmatch.languages.phrases import Phrases
from medmatch.languages.tokens import tokens_between

PASSED = LINKS | {
    "ignore",
    "lapse",
    "yes",
    "asking",
    "question",
    "from",
    "to",
    "pronoun",
    "subject",
    "open",
    "close",
}
GOING_ON = ("taking", "started", "changed", "change", "switched", "switching", "missed")
MOST_WORDS = 3  # ordinary ones between a name and its details
LONGEST_ASIDE = 16  # cues in brackets, as a brand with its maker has


def read_regimens(lines: Lines) -> None:
    for line in lines:
        if not lines.is_stated(line):
            continue
        for mention, (first, last) in line.places.items():
            regimen = Regimen(mention)
            if (twin := line[first].owners[0]) is not mention:
                mention.attributes |= twin.attributes
                continue
            if line[last + 1].kind == "level":
                continue
            _read_name(regimen, lines.table, line, first, last)
            for index in range(_prefix_start(line, first), first):
                if line[index].kind in REGIMEN and not line[index].is_taken:
                    regimen.add(line, index)
            _read_on(regimen, lines, line, last + 1, MOST_WORDS)
            for following, _ in lines.following(line):
                if lines.is_stated(following) and not _read_on(regimen, lines, following, 0, 0):
                    break
        _share_out(line)


def _read_name(regimen: Regimen, table: Phrases[Meaning], line: Line, first: int, last: int) -> None:
    """A product's name may hold its strength, and its form may stand between its words."""
    span, document = regimen.mention.span, regimen.mention.document
    tokens = tokens_between(line.sentence.tokens, line[first].start, line[last].end)
    for places, meaning in table.among([token.form for token in tokens]):
        if meaning.kind == "route" and len(tokens) > len(places):
            regimen.mention.give("route", tokens[places[0]].start, tokens[places[-1]].end, meaning.value)
    for quantity in quantities(line.sentence.content, document.language, span.start, span.end)[:1]:
        if quantity.unit and doses.is_dose(quantity):
            regimen.set_dose(quantity, span.turn)
    for index in range(first + 1, last):
        if line[index].kind in REGIMEN:
            regimen.add(line, index)


def _prefix_start(line: Line, index: int) -> int:
    """Return where the details before a name start: "two 500 mg tablets of"."""
    while (cue := line[index - 1]).kind in REGIMEN | LINKS or cue.value == "taking":
        if cue.is_taken or (
            cue.kind == "duration" and cue.direction == "backward" and line[index].kind != NAME
        ):
            break
        index -= 1
    return index


def _opens_another(lines: Lines, line: Line, index: int) -> bool:
    """Return whether the details that start here stand before another name: "and 5 mg of ramipril"."""
    end = line.beyond(index, 1, REGIMEN | LINKS)
    has_dose = any(cue.kind == "dose" for cue in line.cues[index:end])
    return line[end].kind == NAME or (
        has_dose and line[end - 1].kind != "frequency" and lines.is_rare(line[end])
    )


def _read_on(regimen: Regimen, lines: Lines, line: Line, index: int, words: int) -> bool:
    """Take the details from here on, over this many unlisted words. Return whether the line was all read."""
    while (cue := line[index]).kind != "edge":
        if cue.kind in REGIMEN:
            if _is_new_dose(line, index):
                regimen.restart()
            if line[index + 1].kind == "of" and line[line.beyond(index + 1, 1, LINKS)].kind in (NAME, WORD):
                return False
            if cue.direction == "forward" or not (cue.is_taken or regimen.add(line, index)):
                return False
        elif cue.kind in PARTING or (cue.kind == "use" and cue.value in GOING_ON):
            if _opens_another(lines, line, index + 1) or _is_a_later_step(regimen, cue):
                return False
            words = words if cue.kind == "use" else 0
        elif cue.kind in ("open", "for"):
            index = _aside_end(line, index)
        elif cue.kind == WORD and words and not cue.owners and not lines.is_rare(cue):
            words -= 1
        elif cue.kind not in PASSED:
            return False
        index += 1
    return True


def _is_a_later_step(regimen: Regimen, cue: Cue) -> bool:
    """An order to change what was just prescribed is for later: "50 mg, increase to 100 mg in a week"."""
    return cue.value == "change" and cue.kind == "use" and regimen.dose is not None and _is_started(regimen)


def _is_started(regimen: Regimen) -> bool:
    use = regimen.mention.attributes.get("use")
    return use is None or use.value != "changed"


def _is_new_dose(line: Line, index: int) -> bool:
    before = line[line.beyond(index - 1, -1, LINKS)]
    is_change = before.kind == "to" or (before.kind == "use" and before.value in ("changed", "switched"))
    return is_change and line[index].kind == "dose"


def _aside_end(line: Line, index: int) -> int:
    """Return the last cue of a brand in brackets, or of a reason: "(Lasix)", "for a chest infection"."""
    if line[index].kind == "for":
        end = line.beyond(index + 1, 1, (WORD, "link", "reaction"))
        return end - 1 if end - index <= MOST_WORDS + 2 else index
    for end in range(index + 1, index + LONGEST_ASIDE):
        if line[end].kind == "close":
            return end
        if line[end].kind in ("dose", "route", "frequency", "edge"):
            break
    return index


def _share_out(line: Line) -> None:
    """Give doses in order to "A/B 20/12.5 mg" and to "A and B, 5 mg and 10 mg respectively"."""
    mentions = list(line.places)
    for one, other in pairwise(mentions):
        end, start = line.places[one][1], line.places[other][0]
        if start == end + 2 and line[end + 1].kind == "slash" and not one.attributes.keys() - {"use"}:
            one.attributes.update(other.attributes | one.attributes)
            amount = next((cue.quantities[0] for cue in line.cues[start:] if cue.kind == "dose"), None)
            if (
                amount
                and amount.over
                and "dose" in other.attributes
                and other.attributes["dose"].value == amount.value
            ):
                other.attributes["dose"] = replace(other.attributes["dose"], value=tidy(amount.over))
    if line.first("respectively"):
        amounts = [cue for cue in line.cues if cue.kind == "dose" and doses.is_dose(cue.quantities[0])]
        for mention in mentions:
            mention.attributes.pop("dose", None)
        for mention, cue in zip(mentions, amounts, strict=True) if len(amounts) == len(mentions) else ():
            give(mention, "dose", cue, cue.quantities[0].value, cue.quantities[0].unit)
