"""The checks that refuse an alignment, however much of the name it covers."""

from __future__ import annotations

from itertools import pairwise

from medmatch import resources
from medmatch.alignment import knowledge
from medmatch.alignment.alignment import Alignment
from medmatch.alignment.passage import Occurrence, Passage
from medmatch.alignment.senses import Relation, Role
from medmatch.alignment.wordings import Origin

NEAR = 2.0  # a distance
EVERYDAY = 4.5  # a Zipf frequency, as of "cold" and "flat"
LIST_ROLES = (Role.CONJUNCTION, Role.COMMA)


def is_refused(alignment: Alignment) -> bool:
    return (
        _names_no_finding(alignment)
        or _lies_in_an_idiom(alignment)
        or is_a_service(alignment.passage, alignment.places[-1] + 1)
        or _has_loose_bound_word(alignment)
        or _scrambles_a_word(alignment)
        or _takes_an_amount_for_a_label(alignment)
        or _is_contradicted(alignment)
        or _reaches_over_without(alignment)
    )


def _names_no_finding(alignment: Alignment) -> bool:
    """Return whether all that matched is a body part, a heading or an everyday word, not the name itself."""
    name, passage = alignment.name, alignment.passage
    found = [(unit, match) for unit, match in zip(name.units, alignment.matches, strict=True) if match]
    found = [pair for pair in found if pair[0] not in knowledge.units("stop_words.txt")] or found
    if len(found) > 1:
        return False
    ((unit, match),) = found
    if not alignment.is_complete:
        return unit in knowledge.neutral()
    if unit in resources.words("ambiguous.txt") and name.origin is not Origin.TERM:
        return True
    word, form = passage.words[match.first], passage.tokens[match.first].form
    if not unit.isascii() or form in name.text.lower().split():
        return False
    if len(name.units) > 1:  # "the runs" are not "the run"
        return name.text.endswith("s")
    is_uninflected = word.form == unit and name.forms[0].endswith("ing")  # a club is no clubbing
    is_another_word = match.relation is not Relation.SAME or is_uninflected
    return word.unit in knowledge.neutral() or (word.commonness > EVERYDAY and is_another_word)


def _lies_in_an_idiom(alignment: Alignment) -> bool:
    """A name that is the whole idiom is still found, since a terminology may list "hearing aid"."""
    name, places = alignment.name, alignment.places
    for idiom in alignment.passage.idioms:
        if any(place in idiom for place in places):
            is_whole = places[0] <= idiom.start and idiom.stop - 1 <= places[-1]
            is_telling = name.origin <= Origin.SYNONYM or len(places) > len(idiom)
            if not (is_whole and is_telling and alignment.is_complete):
                return True
    return False


def is_a_service(passage: Passage, place: int) -> bool:
    """Return whether a word such as "clinic" stands here, and is no heading."""
    words = passage.words
    if place == len(words) or words[place].unit not in knowledge.units("services.txt"):
        return False
    return place + 1 == len(words) or words[place + 1].form != ":"


def _has_loose_bound_word(alignment: Alignment) -> bool:
    """Return whether a negation or particle is out of its place, as in "no change in appetite"."""
    matches, passage = alignment.matches, alignment.passage
    for position in alignment.name.bound:
        neighbours = [match for match in matches[max(0, position - 1) : position + 2] if match]
        for before, after in pairwise(neighbours):
            if before.first > after.first:
                return True
            if any(passage.roles[place] is not Role.STOP for place in passage.between(before, after)):
                return True
    return False


def _scrambles_a_word(alignment: Alignment) -> bool:
    """Return whether a Chinese name's units are out of order, and one of them is part of another word."""
    inside = alignment.passage.inside_words
    matches = [match for match in alignment.matches if match] if inside else []
    is_cut = any(match.first in inside and match.first - 1 not in alignment.places for match in matches)
    return is_cut and matches != sorted(matches)


def _takes_an_amount_for_a_label(alignment: Alignment) -> bool:
    """Return whether the name's number is one that counts something else, as in "diabetes, 2 years"."""
    words, measures = alignment.passage.words, knowledge.units("measures.txt")
    for unit, match in zip(alignment.name.units, alignment.matches, strict=True):
        after = match.last + 1 if match and unit.isdigit() else len(words)
        if after < len(words) and words[after].unit in measures and after not in alignment.places:
            return True
    return False


def _reaches_over_without(alignment: Alignment) -> bool:
    return any(alignment.passage.words[place].unit == "without" for place in alignment.gaps)


def _is_contradicted(alignment: Alignment) -> bool:
    """Return whether the text puts an opposite, another number or "normal" where the name has its word."""
    name, passage = alignment.name, alignment.passage
    if len(name.units) == 1:
        return False
    for position, unit in enumerate(name.units):
        rivals = passage.opposing(unit)
        if not rivals:
            continue
        others = (alignment.matches[other] for other in name.rarest_first if other != position)
        centre = next((other for other in others if other and other.first in alignment.places), None)
        if centre is None:
            continue
        match = alignment.matches[position]
        limit = passage.distance(match, centre) if match and match.first in alignment.places else NEAR
        for rival in rivals:
            is_free = rival.first >= passage.heading and rival.first not in alignment.places
            is_nearer = is_free and passage.distance(rival, centre) < limit
            if is_nearer and not (match and _are_listed_together(passage, match, rival)):
                return True
    return False


def _are_listed_together(passage: Passage, a: Occurrence, b: Occurrence) -> bool:
    """Return whether both count, as in "upper and lower lips" or "toes 2, 3 and 4"."""
    between, parts = passage.between(a, b), knowledge.units("body_parts.txt")
    joins = [passage.roles[place] in LIST_ROLES or passage.words[place].form == "-" for place in between]
    words = [
        passage.words[place]
        for place in between
        if passage.roles[place] is Role.CONTENT or passage.words[place].unit in ("be", "have")
    ]
    return any(joins) and all(
        word.unit.isdigit() or {word.unit, passage.words[a.first].unit} <= parts for word in words
    )
