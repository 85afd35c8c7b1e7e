"""Reads where a finding is: a run of words such as "left lower back" gives its side and its site."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from medmatch.details.cues import WORD, Cue, Meaning, phrases_of
from medmatch.details.lines import Line, give
from medmatch.details.model import Qualified
from medmatch.details.tables import table
from medmatch.languages import Language
from medmatch.languages.phrases import Phrases
from medmatch.languages.tokens import tokenize

PLACE = frozenset(("side", "position", "site"))
DESCRIBING = PLACE | {"link", "local", "partly"}
SIDES = ("left", "right", "both")


@cache
def condition_phrases(language: Language) -> Phrases[Meaning]:
    """Return the cues of conditions, with each body part and its plural as a site."""
    phrases = phrases_of(language, "conditions")
    words = table(language, "conditions", "words")
    for part in sorted(language.words("body_parts").difference(words.get("no_site", ()))):
        forms = tuple(token.form for token in tokenize(part))
        plurals = (f"{part}s", f"{part}es", f"{part[:-1]}ies") if len(forms) == 1 else ()
        for wording in (forms, *((one,) for one in plurals if language.forms.singular(one) == part)):
            phrases.add(wording, Meaning("site", part))
    return phrases


def place_end(line: Line, index: int) -> int:
    """Return the end of the run that starts here. A hyphen or "sided" may stand within it."""
    end = index + 1
    while line[following := line.beyond(end, 1, ("link",))].kind in PLACE and following - end <= 2:
        if line[following].kind == "side" and line[end - 1].kind == "site":
            break
        end = following + 1
    return end


def place_start(line: Line, index: int) -> int:
    """Return the start of the run that holds this cue."""
    while line[before := line.beyond(index - 1, -1, ("link",))].kind in PLACE and index < place_end(
        line, before
    ):
        index = before
    return index


def is_local(mention: Qualified, line: Line, is_bare: bool = False) -> bool:
    """Return whether its name has such a word as "swelling"; or, if `is_bare`, has no other word."""
    first, last = line.places[mention]
    kinds = {cue.kind for cue in line.cues[first : last + 1] if mention in cue.owners}
    return "local" in kinds and not (is_bare and kinds & {WORD, "site"})


def give_place(mention: Qualified, line: Line, index: int) -> None:
    """Give the side and site of the run that starts here, where the mention has none."""
    run = line.cues[index : place_end(line, index)]
    sites = [cue for cue in run if cue.kind == "site"]
    if "side" not in mention.attributes:
        _give_side(mention, line, index, bool(sites))
    if sites and "site" not in mention.attributes and not _is_only_a_name(mention, line, sites):
        sites = sites[:1] if _side_within(mention, line, sites[0]) else sites  # "RLQ abdominal pain"
        start = next(cue.start for cue in run if cue.kind in ("position", "site"))
        value = line.sentence.content[start : sites[-1].start].lower() + sites[-1].value
        give(mention, "site", replace(sites[-1], start=start), value)


def _is_only_a_name(mention: Qualified, line: Line, sites: list[Cue]) -> bool:
    """The "heart" of "heart failure" is no site. The "knee" of "knee pain" is one."""
    is_named = all(mention in cue.owners for cue in sites)
    return is_named and "side" not in mention.attributes and not is_local(mention, line)


def _give_side(mention: Qualified, line: Line, index: int, has_site: bool) -> None:
    for place in range(index, place_end(line, index)):
        cue = line[place]
        if cue.kind == "side" and _is_a_side(line, place, has_site):
            return give(mention, "side", cue, cue.value)
        if side := _side_within(mention, line, cue):
            return give(mention, "side", cue, side)


def _side_within(mention: Qualified, line: Line, cue: Cue) -> str | None:
    """Return the side that a short form such as "LLQ" holds."""
    words = table(mention.document.language, "conditions", "words")
    written = line.sentence.content[cue.start : cue.end].lower()
    return next((side for side in SIDES if written in words.get(side, ())), None)


def _is_a_side(line: Line, index: int, has_site: bool) -> bool:
    """ "Both" needs a body part, and "she left" and ", right?" are no sides."""
    if line[index].direction == "forward":
        return has_site
    is_tag = (
        line[index - 1].kind == "comma"
        and line.sentence.tokens[-1].form == "?"
        and index + 2 >= len(line.cues)
    )
    return has_site or not (is_tag or line[index - 1].kind in ("subject", "pronoun"))
