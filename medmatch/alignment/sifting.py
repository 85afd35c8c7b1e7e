"""Chooses among a passage's alignments, leaving those that are worth a verifier's time."""

from __future__ import annotations

from collections import defaultdict

from medmatch.alignment.alignment import Alignment
from medmatch.alignment.contrasts import is_refused
from medmatch.alignment.senses import Role
from medmatch.alignment.wordings import Origin

BONUS_PER_WORD = 0.01
WIDE_GAP = 2  # words
CLEAR_LEAD = 0.025  # in merit
EXACT = 0.995  # a coverage. Only another exact alignment displaces an exact one; the verifier judges the rest


def sifted(alignments: list[Alignment]) -> list[Alignment]:
    """Return each term's best alignment in each place, unless it is refused or explained."""
    best = []
    taken: dict[tuple[int, bool], set[int]] = defaultdict(set)  # places, by term and by being exact
    sure: dict[int, list[Alignment]] = defaultdict(list)  # by place
    for alignment in sorted(alignments, key=_rank):
        places = alignment.places
        rivals = taken[alignment.name.term, alignment.coverage >= EXACT and alignment.is_sure]
        if (
            not rivals.isdisjoint(places)
            or _is_explained(alignment, sure[places[0]])
            or _is_scattered_over_others(alignment, sure)
            or is_refused(alignment)
        ):
            continue
        best.append(alignment)
        rivals.update(places)
        taken[alignment.name.term, False].update(places)
        if alignment.is_sure:
            for place in places:
                sure[place].append(alignment)
    return [alignment for alignment in best if not _cuts_another_name(alignment, sure)]


def _rank(alignment: Alignment) -> tuple[int, float]:
    """Sure alignments come first, the longest leading, so that they can explain the others."""
    words = len(alignment.places)
    return -words * alignment.is_sure, -alignment.merit - BONUS_PER_WORD * words


def _cuts_another_name(alignment: Alignment, sure: dict[int, list[Alignment]]) -> bool:
    """Return whether a Chinese name takes half of a word that another name has whole, and goes on past it."""
    places, inside = alignment.places, alignment.passage.inside_words
    for own, outer in ((places[0], places[0] - 1), (places[-1], places[-1] + 1)) if inside else ():
        others = (set(other.places) for other in sure.get(outer, ()) if max(own, outer) in inside)
        if any(own in other and not other.issuperset(places) for other in others):
            return True
    return False


def _is_scattered_over_others(alignment: Alignment, sure: dict[int, list[Alignment]]) -> bool:
    """Return whether its words lie far apart, and each is part of a name that stands whole."""
    roles = alignment.passage.roles
    if (
        len(alignment.gaps) < WIDE_GAP
        or alignment.passage.inside_words
        or not all(map(sure.get, alignment.places))
    ):
        return False
    return [roles[place] for place in alignment.gaps].count(Role.CONTENT) >= WIDE_GAP


def _is_explained(alignment: Alignment, sure: list[Alignment]) -> bool:
    """Return whether a sure alignment has all of this one's words, and makes better sense of them."""
    for other in sure:
        if other.coverage < EXACT <= alignment.coverage or not set(alignment.places).issubset(other.places):
            continue
        is_shorter = len(alignment.places) < len(other.places)
        if other.name.origin is not Origin.UNLISTED:
            if is_shorter or not alignment.is_complete or alignment.merit < other.merit - CLEAR_LEAD:
                return True
        elif is_shorter and alignment.name.units != other.name.units[-len(alignment.name.units) :]:
            return (
                len(alignment.name.units) == 1
            )  # "irritable bowel" is no irritability; "ear pain" is a pain
    return False
