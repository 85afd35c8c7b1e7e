"""Makes a medicine's status say whether the patient takes it, which is what users filter on."""

from __future__ import annotations

from dataclasses import replace

from medmatch.context import Context
from medmatch.details.cues import WORD, Cue
from medmatch.details.lines import Line, Lines, give
from medmatch.details.medicines.reach import ENDING
from medmatch.details.medicines.use import Uses
from medmatch.details.model import Qualified
from medmatch.text.document import Quote

VALUES = {one: one for one in ("started", "stopped", "changed", "declined", "allergy")}
VALUES |= {"change": "changed", "reacted": "allergy"}
TAKEN = ("taking", "started", "changed", "change", "kept")


def settle(lines: Lines, line: Line, mention: Qualified, cue: Cue | None) -> None:
    """Give a mention its `use`, and the context that follows."""
    given = mention.context
    mention.context = context = _without_stray_cue(line, mention)
    if (
        cue is not None
        and (cue.turn, cue.start) < (mention.span.turn, line.cues[-1].end)
        and not lines.is_stated(line)
    ):
        if cue.value == "stopped" and context.status == "absent":  # "Have you stopped it?" "No."
            mention.context = _taken(context)
    elif cue is not None:
        if (cue.value, cue.direction, context.status) == ("allergy", "backward", "absent"):
            cue = replace(cue, value="no_allergy")
        if cue.value in VALUES:
            give(mention, "use", cue, VALUES[cue.value])
        mention.context = _after_use(line, mention, cue)
    has_ended = cue is not None and cue.value in ENDING and mention.context.retracts
    if mention.proposal.is_corrected or (mention.proposal.status and not has_ended):
        mention.context = given  # A trained head wins over the other rules, and a reviewer over all.


def _after_use(line: Line, mention: Qualified, cue: Cue) -> Context:
    context = mention.context
    words = Quote.of(mention.document.contents[cue.turn], cue.turn, cue.start, cue.end)
    absent = Context("absent", context.subject, "current", context.section, words)
    if cue.value in ENDING:
        return replace(absent, retracts=True, has_ended=cue.value == "stopped")
    if cue.value == "no_allergy":
        return replace(absent, passing=True)
    if cue.value == "considered":
        return replace(context, status="uncertain", time="hypothetical", cue=words)
    if cue.value in TAKEN and context.section == "allergies":
        return replace(context, time="current")
    is_taken = cue.value in TAKEN and context.status != "present" and _is_overruled(line, mention, cue)
    return _taken(context) if is_taken else context


def _taken(context: Context) -> Context:
    time = "current" if context.time == "hypothetical" else context.time
    return Context("present", context.subject, time, context.section)


def _without_stray_cue(line: Line, mention: Qualified) -> Context:
    """A cue may be a finding's, as in "prn for pain" and "after loperamide the diarrhea stopped"."""
    context = mention.context
    is_stray = any(words in (context.cue or "").lower() for words in line.words("use", "stray"))
    is_stray |= context.has_ended and _is_of_a_later_word(line, mention)
    return _taken(context) if is_stray and context.status != "present" else context


def _is_of_a_later_word(line: Line, mention: Qualified) -> bool:
    doubt, later = mention.context.cue, line.cues[line.places[mention][1] :]
    return isinstance(doubt, Quote) and any(
        one.kind in (WORD, "reaction", "verb") and one.end <= doubt.start for one in later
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


def keep_ended(medicines: list[Qualified], uses: Uses) -> None:
    """Once a medicine has ended, merely naming it again does not say that it is taken."""
    ended: set[tuple[int, str]] = set()
    doses: dict[tuple[int, str], object] = {}
    for mention in medicines:
        key, use = (mention.proposal.term, mention.context.subject), uses.get(mention)
        dose = mention.attributes["dose"].value if "dose" in mention.attributes else None
        if mention.context.retracts:
            if dose is not None and doses.get(key, dose) != dose:  # One strength stops, and another goes on.
                mention.context = replace(mention.context, retracts=False)
            else:
                ended.add(key)
        elif key in ended and (use is None or use.value == "kept") and dose is None:
            mention.context = replace(mention.context, passing=True)
        elif mention.context.status == "present" and dose is not None:
            doses[key] = dose
