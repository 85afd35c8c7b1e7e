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
LONGEST_RUN = 8  # cues, so that time stays linear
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
    """Return the end of the run that starts here."""
    end = index
    while end - index < LONGEST_RUN and (following := _next_in_run(line, end)):
        end = following
    return end + 1


def _next_in_run(line: Line, index: int) -> int | None:
    """A hyphen or "sided" may stand within a run. Another side, or another mention, starts a new one."""
    following = index + 1
    while line[following].kind == "link" and line.words_of(following) in line.words("conditions", "joining"):
        following += 1
    cue, later = line[index], line[following]
    is_new = (later.kind, cue.kind) == ("side", "site") or (
        cue.owners and set(cue.owners).isdisjoint(later.owners)
    )
    return (
        following if later.kind in PLACE and not (is_new and (later.owners or later.kind == "side")) else None
    )


def place_start(line: Line, index: int) -> int:
    """Return the start of the run that holds this cue."""
    for _ in range(LONGEST_RUN):
        before = line.beyond(index - 1, -1, ("link",))
        if line[before].kind in PLACE and _next_in_run(line, before):
            index = before
        else:
            break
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
        sites = sites[:1] if _side_within(line, sites[0]) else sites  # "RLQ abdominal pain"
        start = next(cue.start for cue in run if cue.kind in ("position", "site"))
        value = line.sentence.content[start : sites[-1].start].lower() + sites[-1].value
        give(mention, "site", replace(sites[-1], start=start), value)


def _is_only_a_name(mention: Qualified, line: Line, sites: list[Cue]) -> bool:
    """The "heart" of "heart failure" is no site. The "knee" of "knee pain" is one."""
    is_named = any(mention in cue.owners for cue in sites)
    return is_named and "side" not in mention.attributes and not is_local(mention, line)


def _give_side(mention: Qualified, line: Line, index: int, has_site: bool) -> None:
    for place in range(index, place_end(line, index)):
        cue = line[place]
        if cue.kind == "side" and _is_a_side(line, place, has_site):
            return give(mention, "side", cue, cue.value)
        if side := _side_within(line, cue):
            return give(mention, "side", cue, side)


def _side_within(line: Line, cue: Cue) -> str | None:
    """Return the side that a short form such as "LLQ" holds."""
    written = line.sentence.content[cue.start : cue.end].lower()
    return next((side for side in SIDES if written in line.words("conditions", side)), None)


def _is_a_side(line: Line, index: int, has_site: bool) -> bool:
    """ "Both" needs a body part, and "she left" and "OK, right" are no sides."""
    cue, before = line[index], line[index - 1]
    marked = line[line.beyond(index - 1, -1, ("open",))]
    if not has_site and cue.owners and marked.owners and line.words_of(index) == "l":
        return not marked.quantities or marked.kind == "score"  # a laboratory's mark: "Hb 9.8 (L)"
    if has_site or cue.direction != "forward":
        return has_site or before.kind not in ("subject", "pronoun")
    is_placed = line[line.beyond(index - 1, -1, ("link",))].kind in ("at", "open")
    return cue.value != "both" and (
        is_placed or any(one.owners for one in (before, cue, *line.cues[index + 1 : index + 3]))
    )
