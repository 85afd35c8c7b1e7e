"""Reads the details of medicines, and makes their status say whether the patient takes them."""

from __future__ import annotations

from dataclasses import replace

from medmatch.context import Context
from medmatch.details.cues import WORD, Cue, phrases_of
from medmatch.details.lines import Line, Lines, give
from medmatch.details.medicines.allergies import listed_allergens, read_reactions
from medmatch.details.medicines.doses import is_dose
from medmatch.details.medicines.dosing import read_regimens
from medmatch.details.medicines.reach import ENDING
from medmatch.details.medicines.regimen import LINKS
from medmatch.details.medicines.use import Uses, read_uses
from medmatch.details.model import Kind, Qualified
from medmatch.details.tables import table
from medmatch.text.document import Document, Quote

VALUES = {one: one for one in ("started", "stopped", "changed", "declined", "allergy")}
VALUES |= {"change": "changed", "reacted": "allergy"}
TAKEN = ("taking", "started", "changed", "change", "kept")


def _lines(document: Document, mentions: list[Qualified], kind: Kind | None) -> Lines:
    read = [mention for mention in mentions if mention.kind is kind]
    others = [mention for mention in mentions if mention.kind is not kind]
    return Lines(document, phrases_of(document.language, "medicines", "use"), read, others)


def _recognise(lines: Lines) -> None:
    """A term of no known kind is a medicine where it has a dose, is taken, or is listed among them."""
    verbs = table(lines.document.language, "use", "words").get("medicinal", ())
    for line in lines:
        for mention, (first, last) in line.places.items():
            before, after = (
                line[line.beyond(first - 1, -1, LINKS)],
                line[line.beyond(last + 1, 1, LINKS | {"open"})],
            )
            has_dose = any(one.kind == "dose" and is_dose(one.quantities[0]) for one in (before, after))
            words = line.sentence.content[before.start : before.end].lower() if before.kind == "use" else ""
            is_said = before.value == "allergy" or any(verb in words for verb in verbs)
            is_listed = mention.context.section == "medications" and before.kind not in ("for", WORD)
            if has_dose or is_said or is_listed:
                mention.kind = Kind.MEDICINE


def read_medicines(document: Document, mentions: list[Qualified]) -> None:
    if any(mention.kind is None for mention in mentions):
        _recognise(_lines(document, mentions, None))
    medicines = [mention for mention in mentions if mention.kind is Kind.MEDICINE]
    if not medicines:
        return
    lines = _lines(document, mentions, Kind.MEDICINE)
    uses = read_uses(lines)
    uses |= listed_allergens(lines, uses)
    for line in lines:
        for mention in line.places:
            _settle(lines, line, mention, uses.get(mention))
    read_regimens(lines, uses)
    read_reactions(lines, uses)
    _keep_ended(medicines, uses)


def _settle(lines: Lines, line: Line, mention: Qualified, cue: Cue | None) -> None:
    """Give a mention its `use`, and the context that follows from it."""
    mention.context = context = _without_stray_cue(mention)
    if context.has_ended and _is_of_a_later_word(line, mention):  # "after loperamide the diarrhea stopped"
        mention.context = context = Context("present", context.subject, context.time, context.section)
    if cue is None:
        return
    words = Quote.of(mention.document.contents[cue.turn], cue.turn, cue.start, cue.end)
    if cue.turn == mention.span.turn and cue.start < line.cues[-1].end and not lines.is_stated(line):
        if cue.value == "stopped" and context.status == "absent":  # "Have you stopped it?" "No."
            mention.context = replace(context, status="present", has_ended=False, retracts=False)
        return
    if cue.value == "allergy" and cue.direction == "backward" and context.status == "absent":
        cue = replace(cue, value="no_allergy")
    if cue.value in VALUES:
        give(mention, "use", cue, VALUES[cue.value])
    if cue.value in ENDING or cue.value == "no_allergy":
        has_ended = cue.value == "stopped"
        retracts = cue.value != "no_allergy"
        mention.context = Context(
            "absent", context.subject, "current", context.section, words, retracts, not retracts, has_ended
        )
    elif cue.value == "considered":
        mention.context = replace(context, status="uncertain", time="hypothetical", cue=words)
    elif cue.value in TAKEN and context.section == "allergies":
        mention.context = replace(context, time="current")
    elif cue.value in TAKEN and context.status != "present" and _is_overruled(line, mention, cue):
        time = "current" if context.time == "hypothetical" else context.time
        mention.context = Context("present", context.subject, time, context.section)


def _without_stray_cue(mention: Qualified) -> Context:
    """ "As needed" and "prophylaxis" put a finding in doubt, but a medicine beside them is really taken."""
    context = mention.context
    stray = table(mention.document.language, "use", "words").get("stray", ())
    if context.status != "present" and any(word in (context.cue or "").lower() for word in stray):
        return Context("present", context.subject, "current", context.section)
    return context


def _is_of_a_later_word(line: Line, mention: Qualified) -> bool:
    doubt, later = mention.context.cue, line.cues[line.places[mention][1] :]
    return isinstance(doubt, Quote) and any(
        one.kind in (WORD, "reaction") and one.end <= doubt.start for one in later
    )


def _is_overruled(line: Line, mention: Qualified, cue: Cue) -> bool:
    """Return whether a denial or doubt is about something else, as in "no fever on ibuprofen"."""
    doubt = mention.context.cue
    if cue.value == "kept" or not isinstance(doubt, Quote) or doubt.turn != cue.turn:
        return cue.value == "kept"
    if doubt.start >= cue.start:
        return doubt.start < cue.end and doubt.start + len(doubt) > cue.start and cue.value == "taking"
    between = [one for one in line.cues if doubt.start + len(doubt) <= one.start < cue.start]
    is_condition = any(one.kind == "if" and one.start <= doubt.start < one.end for one in line.cues)
    return not is_condition and any(one.kind in (WORD, "reaction") and one.owners for one in between)


def _keep_ended(medicines: list[Qualified], uses: Uses) -> None:
    """Once a medicine has ended, merely naming it again does not say that it is taken."""
    ended: dict[tuple[int, str], Qualified] = {}
    doses: dict[tuple[int, str], object] = {}
    for mention in medicines:
        key, use = (mention.proposal.term, mention.context.subject), uses.get(mention)
        dose = mention.attributes["dose"].value if "dose" in mention.attributes else None
        if mention.context.retracts:
            if dose is not None and doses.get(key, dose) != dose:  # One strength stops, and another goes on.
                mention.context = replace(mention.context, retracts=False)
            else:
                ended[key] = mention
        elif key in ended and (use is None or use.value == "kept") and dose is None:
            mention.context = replace(mention.context, passing=True)
        elif mention.context.status == "present" and dose is not None:
            doses[key] = dose
