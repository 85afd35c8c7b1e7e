"""Passes a detail along a list of findings, where it is said of them all."""

from __future__ import annotations

from itertools import pairwise

from medmatch.details.conditions.sites import (
    DESCRIBING,
    is_local,
)
from medmatch.details.lines import JOINTS, Line
from medmatch.details.model import Qualified


def share(line: Line) -> None:
    """Pass a detail along a list: "3 days of cough and fever", "pain and swelling in the left knee"."""
    pairs = [(one, other, _joint(line, one, other)) for one, other in pairwise(line.places)]
    for one, other, joint in pairs:
        if line.places[one] == line.places[other]:  # as the nausea and the vomiting of "N/V" have
            other.attributes |= one.attributes
        elif joint:
            _pass_on(line, one, other, is_before=True, has_place=joint == "comma")
    has_and = False
    for one, other, joint in reversed(pairs):
        has_and = bool(joint) and (has_and or joint != "comma")
        if has_and:
            _pass_on(line, other, one, is_before=False)


def _joint(line: Line, one: Qualified, other: Qualified) -> str | None:
    """Return what joins two neighbours in a list, or None if more stands between them."""
    between = line.cues[line.places[one][1] + 1 : line.places[other][0]]
    kinds = {cue.kind for cue in between} - DESCRIBING - {"severity"}
    if one.context.status != other.context.status or not kinds <= JOINTS | {"with"}:
        return None
    return "comma" if kinds == {"comma"} else "and"


def _pass_on(
    line: Line, giver: Qualified, taker: Qualified, is_before: bool, has_place: bool = False
) -> None:
    """Share the details that stand before the first of two, or after the second."""
    edge = giver.document.quote(giver.span.turn, giver.span.start, giver.span.end)
    has_place |= not {"side", "site"}.isdisjoint(taker.attributes)
    for name, attribute in giver.attributes.items():
        is_outside = (
            attribute.start < edge.start + len(edge)
            if is_before
            else attribute.start >= edge.start + len(edge)
        )
        is_shared = name == "duration" or (name == "course" and not is_before)
        is_shared |= name in ("side", "site") and not has_place and is_local(taker, line, is_bare=True)
        if is_outside and is_shared:
            taker.attributes.setdefault(name, attribute)
