"""One name laid over one passage."""

from __future__ import annotations

from dataclasses import dataclass

from medmatch.alignment.lexicon import Name
from medmatch.alignment.passage import Occurrence, Passage
from medmatch.alignment.senses import Relation, Role
from medmatch.text.document import Span

# Under 1% of the mentions that the verifier would accept lie outside these limits.
LEAST_COVERAGE = 0.74
LEAST_MERIT = 0.69
MOST_GAP_WORDS = 5
REACH = 8.0  # the most distance from a name's rarest word, beyond what the name itself has there

SURE_COVERAGE = 0.95
COST_OF_DISTANCE = 0.04
COST_OF_ORIGIN = 0.002
DISTANCE_TO_HEADING = 1.5
DISTANCE_OF_REORDERING = 0.5


@dataclass(slots=True)
class Alignment:
    """
    Args:
        matches: Where each of the name's units was found, if it was.
        coverage: The share of the name's weight that was found, up to 1.
        merit: A rough measure of fit, for comparing rivals before the verifier has seen them.
        places: The tokens that were matched, in order, without those lent by a heading.
        gaps: The tokens between those that were not.
        is_contiguous: Whether those are all stop words.
        is_sure: Whether the text has the whole name, in one piece.
    """

    name: Name
    passage: Passage
    matches: list[Occurrence | None]
    coverage: float
    merit: float
    places: list[int]
    gaps: list[int]
    is_complete: bool
    is_contiguous: bool
    is_sure: bool

    @property
    def is_verbatim(self) -> bool:
        """Whether the text has the name's own words in the name's own order."""
        if not (self.is_complete and self.is_contiguous):
            return False
        before = self.places[0] - 1
        for match, form in zip(self.matches, self.name.forms, strict=True):
            if match is None or match.relation is not Relation.SAME or match.first <= before:
                return False
            if form.isascii() and self.passage.words[match.first].form != form.lower():
                return False
            before = match.first
        return True

    @property
    def span(self) -> Span:
        tokens = self.passage.tokens
        return Span(self.passage.turn, tuple(dict.fromkeys([tokens[place][:2] for place in self.places])))


def align(name: Name, passage: Passage) -> list[Alignment]:
    """Return the name's alignment around each occurrence of its rarest word in the passage."""
    found = []
    for anchor in name.rarest_first:
        occurrences = passage.occurrences.get(name.units[anchor], ())
        is_past_heading = False
        for centre in occurrences:
            if centre.first >= passage.heading:
                is_past_heading = True
            elif passage.is_borrowed:
                continue
            if alignment := _around(name, passage, anchor, centre):
                found.append(alignment)
        if is_past_heading:
            break
    return found


def _around(name: Name, passage: Passage, anchor: int, centre: Occurrence) -> Alignment | None:
    matches: list[Occurrence | None] = [None] * len(name.units)
    matches[anchor] = centre
    coverage = 1 - (1 - centre.weight) * name.shares[anchor]  # what it can still be
    used = set(range(centre.first, centre.last + 1))
    for position in name.rarest_first:
        if position == anchor:
            continue
        match = matches[position] = _best(passage, name.units[position], centre, position - anchor, used)
        if match is None and position in name.required:
            return None
        coverage -= (1 - match.weight if match else 1) * name.shares[position]
        if coverage < LEAST_COVERAGE:
            return None
        if match:
            used.update(range(match.first, match.last + 1))
    places = sorted(used)
    if places[0] < passage.heading <= places[-1]:
        if centre.first < passage.heading:
            return None  # it is found again, around a word of the sentence itself
        places = [place for place in places if place >= passage.heading]
    return _measured(name, passage, matches, coverage, places)


def _measured(
    name: Name, passage: Passage, matches: list[Occurrence | None], coverage: float, places: list[int]
) -> Alignment | None:
    gaps, gap_words, obstacles = [], 0, 0
    if places[-1] - places[0] >= len(places):
        gaps = sorted(set(range(places[0], places[-1])).difference(places))
        inside = passage.inside_words
        starts = [place for place in gaps if place not in inside or place - 1 in places] if inside else gaps
        roles = list(map(passage.roles.__getitem__, starts))
        gap_words = roles.count(Role.CONTENT)
        obstacles = len(roles) - roles.count(Role.STOP)
    is_complete = None not in matches
    if coverage - COST_OF_DISTANCE * gap_words < LEAST_MERIT or gap_words > (
        MOST_GAP_WORDS if is_complete else 1
    ):
        return None
    merit = coverage - COST_OF_DISTANCE * obstacles - COST_OF_ORIGIN * name.origin
    is_sure = is_complete and not obstacles and coverage >= SURE_COVERAGE
    return Alignment(
        name, passage, matches, coverage, merit, places, gaps, is_complete, not obstacles, is_sure
    )


def _best(passage: Passage, unit: str, centre: Occurrence, offset: int, used: set[int]) -> Occurrence | None:
    """Return the unit's best free occurrence. The name has it `offset` words from the centre."""
    best, most = None, 0.0
    for occurrence in passage.occurrences.get(unit, ()):
        first, last, weight, _ = occurrence
        if (first in used or last in used) and unit not in passage.words[first].halves:
            continue
        if first < passage.heading <= centre.first:
            distance = DISTANCE_TO_HEADING
        else:
            distance = passage.distance(centre, occurrence)
            if distance > REACH + abs(offset):
                continue
            if (first > centre.first) == (offset > 0):  # either close by, or where the name has it
                distance = min(distance + DISTANCE_OF_REORDERING / 2, abs(distance - abs(offset) + 1))
            else:
                distance += DISTANCE_OF_REORDERING
        merit = weight - COST_OF_DISTANCE * distance
        if merit > most:
            best, most = occurrence, merit
    return best
