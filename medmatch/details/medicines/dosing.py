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
from medmatch.details.medicines.use import Uses
from medmatch.details.model import Qualified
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
LONGEST_ASIDE = 24  # cues in brackets, as a brand with its maker has


def read_regimens(lines: Lines, uses: Uses) -> None:
    for line in filter(lines.is_stated, lines):
        for mention, (first, last) in line.places.items():
            if (twin := line[first].owners[0]) is not mention:
                mention.attributes |= twin.attributes
            elif "level" not in (line[first - 1].kind, line[last + 1].kind):
                _read_regimen(mention, lines, line, uses.get(mention))
        _share_out(line)


def _read_regimen(mention: Qualified, lines: Lines, line: Line, use: Cue | None) -> None:
    regimen, (first, last) = Regimen(mention), line.places[mention]
    _read_name(regimen, lines.phrases, line, first, last)
    for index in range(_prefix_start(line, first), first):
        if line[index].kind in REGIMEN and not line[index].is_taken:
            regimen.add(line, index)
    regimen.is_time_off = bool(use and use.value == "stopped" and use.start < line[first].start)
    is_all_read = _read_on(regimen, lines, line, _name_end(line, last) + 1, MOST_WORDS)
    if (
        use
        and use.value == "changed"
        and not is_all_read
        and use.start > line[last].start
        and use in line.cues
    ):
        _read_on(regimen, lines, line, line.cues.index(use) + 1, 0)  # "..., but she raised it to 20 mg"
    for following, _ in lines.following(line):
        if not _read_on(regimen, lines, following, 0, 0):
            break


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


def _name_end(line: Line, last: int) -> int:
    """A name that opens a bracket runs to its end: "capecitabine (Xeloda; Roche)"."""
    words = line.sentence.content[line[last].start : line[last].end]
    return _aside_end(line, last) if words.count("(") > words.count(")") else last


def _prefix_start(line: Line, index: int) -> int:
    """Return where the details before a name start: "two 500 mg tablets of"."""
    while (cue := line[index - 1]).kind in REGIMEN | LINKS | {"close"} or cue.value == "taking":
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
            if _is_new_dose(line, index) and not cue.is_taken:
                regimen.change(cue)
            if _is_of_another(line, index) or not (cue.is_taken or regimen.add(line, index)):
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


def _is_of_another(line: Line, index: int) -> bool:
    """Return whether a detail has a noun of its own: "5 mg of ramipril", "2 litres water"."""
    cue, following = line[index], line[line.beyond(index + 1, 1, LINKS)]
    is_fluid = cue.kind == "dose" and cue.quantities[0].dimension == "volume" and line[index + 1].kind == WORD
    return is_fluid or (
        following.kind in (NAME, WORD) and (line[index + 1].kind == "of" or cue.direction == "forward")
    )


def _is_a_later_step(regimen: Regimen, cue: Cue) -> bool:
    """An order to change what was just prescribed is for later: "50 mg, increase to 100 mg in a week"."""
    use = regimen.mention.attributes.get("use")
    is_changed = use is not None and use.value == "changed"
    return cue.kind == "use" and cue.value == "change" and regimen.dose is not None and not is_changed


def _is_new_dose(line: Line, index: int) -> bool:
    before = line[line.beyond(index - 1, -1, LINKS)]
    is_change = before.kind == "to" or (before.kind == "use" and before.value in ("changed", "switched"))
    return is_change and line[index].kind in ("dose", "number")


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
            if amount and amount.over and (dose := other.attributes.get("dose")) and dose.value is None:
                one.attributes["dose"] = replace(dose, value=amount.value)
                other.attributes["dose"] = replace(dose, value=tidy(amount.over))
    if line.first("respectively"):
        amounts = [cue for cue in line.cues if cue.kind == "dose" and doses.is_dose(cue.quantities[0])]
        for mention in mentions:
            mention.attributes.pop("dose", None)
        for mention, cue in zip(mentions, amounts, strict=True) if len(amounts) == len(mentions) else ():
            give(mention, "dose", cue, cue.quantities[0].value, cue.quantities[0].unit)
