"""The one check for contradictions. No candidate that fails it is an answer, whichever model scores it."""

from __future__ import annotations

from enum import Enum, auto
from itertools import pairwise

from medmatch.languages import Role
from medmatch.languages.tokens import is_label
from medmatch.lexicon.names import denied_among, denied_units
from medmatch.lexicon.passage import Occurrence, Passage
from medmatch.lexicon.places import between, each, filled
from medmatch.proposing.candidate import Candidate

NEAR = 2.0  # words from a name's other words, within which an opposite takes the place of one that is missing


class Conflict(Enum):
    """What a span says against a name. Each example is a span, and then a name."""

    OPPOSITE = auto()  # low potassium, high potassium; left knee, right knee
    NUMBER = auto()  # third degree burn, first degree burn
    PREFIX = auto()  # non-Hodgkin lymphoma, Hodgkin lymphoma
    DENIAL = auto()  # migraine with aura, migraine without aura
    NORMAL = auto()  # hearing is fine, hearing loss
    SIDE = auto()  # knee pain, left knee pain: the name claims a side that the span lacks


# What no wording or context excuses. The others may be a matter of how one of the two is put.
OUTRIGHT = (Conflict.OPPOSITE, Conflict.NUMBER, Conflict.PREFIX)


def conflict_in(candidate: Candidate) -> Conflict | None:
    name, passage = candidate.name, candidate.passage
    if len(name.units) == 1 and candidate.is_complete and not candidate.left:
        return None
    for position, unit in enumerate(name.units):
        # Numbers differ only if they number the same thing.
        if _is_opposed(candidate, position) and (candidate.places or not is_label(unit)):
            return Conflict.NUMBER if is_label(unit) else Conflict.OPPOSITE
    if _is_reversed(candidate):
        return Conflict.OPPOSITE
    if _differs_on_a_prefix(candidate):
        return Conflict.PREFIX
    if (name.bound or candidate.left) and _differs_on_a_denial(candidate):
        return Conflict.DENIAL
    if candidate.is_complete:
        return None
    if _calls_it_normal(candidate):
        return Conflict.NORMAL
    sides = passage.language.units("sides").intersection(name.units)
    return Conflict.SIDE if sides and sides.isdisjoint(passage.occurrences) else None


def _is_opposed(candidate: Candidate, position: int) -> bool:
    """Return whether an opposite or another number stands in for this unit, or nearer than it does."""
    name, passage, places = candidate.name, candidate.passage, candidate.places
    unit, match = name.units[position], candidate.matches[position]
    if match is None:
        left = (
            passage.words[place].unit
            for place in each(candidate.left & passage.content & ~passage.characters)
        )
        if any(passage.language.are_opposed(unit, other) for other in left):
            return True
    rivals = [
        one for one in passage.opposing(unit) if not one.places & places and one.first >= passage.heading
    ]
    if not rivals or (match is None and any(one.places & candidate.span for one in rivals)):
        return bool(rivals)
    others = [one for one in candidate.matches if one and one is not match and one.places & places]

    def distance(word: Occurrence) -> float:
        return min((passage.distance(word, other) for other in others), default=NEAR)

    limit = distance(match) if match and match.places & places else NEAR
    nearer = (rival for rival in rivals if distance(rival) < limit)
    return any(not (match and _are_listed_together(passage, match, rival)) for rival in nearer)


def _is_reversed(candidate: Candidate) -> bool:
    """Return whether it has two opposed words the other way round, as in "right-to-left shunt"."""
    passage = candidate.passage
    found = [
        pair
        for pair in zip(candidate.name.units, candidate.matches, strict=True)
        if pair[0] in passage.language.opposites
    ]
    return any(
        a
        and b
        and b.last + 1 < a.first
        and second in passage.language.opposites[first]
        and not between(b.last + 1, a.first) & ~passage.stop_words
        for (first, a), (second, b) in pairwise(found)
    )


def _are_listed_together(passage: Passage, a: Occurrence, b: Occurrence) -> bool:
    """Return whether both count, as in "upper and lower lips" or "toes 2, 3 and 4"."""
    inside = each(filled(a.places | b.places) & ~(a.places | b.places))
    words, sites = passage.words, passage.language.units("body_parts")
    joins = any(passage.roles[n] in (Role.CONJUNCTION, Role.COMMA) or words[n].form == "-" for n in inside)
    units = [
        words[n].unit for n in inside if passage.roles[n] is Role.CONTENT or words[n].unit in ("be", "have")
    ]
    return joins and all(unit.isdigit() or {unit, words[a.first].unit} <= sites for unit in units)


def _differs_on_a_prefix(candidate: Candidate) -> bool:
    """A "non-" before a name's last word is left to the context rules: "abdomen non-tender" is a denial."""
    passage, prefixes = candidate.passage, candidate.passage.language.units("negating_words")
    if prefixes.isdisjoint(passage.occurrences):
        pairs = zip(candidate.name.units, candidate.matches[1:], strict=False)
        return bool(candidate.name.bound) and any(unit in prefixes and following for unit, following in pairs)
    free = each(passage.listed("negating_words") & ~candidate.places)
    negated = {place + 1 + (passage.line[place + 1 : place + 2] == "-") for place in free}
    pairs = zip(candidate.name.units[:-1], candidate.matches, strict=False)
    places = ([match] if match else passage.occurrences.get(unit, []) for unit, match in pairs)
    return any(one.first in negated for own in places for one in own)


def _differs_on_a_denial(candidate: Candidate) -> bool:
    """Return whether one is "without" a thing that the other has, or they differ in a denial alone.

    Any other denial may be a way to say that something is lacking: "no appetite" is a loss of appetite.
    """
    name, passage, language = candidate.name, candidate.passage, candidate.passage.language
    negations = language.units("negations", "negating_words")
    free = [passage.words[place].unit for place in each(candidate.left & passage.content)]
    differences = [*free, *candidate.missing]
    if negations.isdisjoint(differences):
        return False
    if negations.issuperset(differences):
        return negations.isdisjoint(free) or negations.isdisjoint(candidate.missing)
    span = each(candidate.span)
    denied = {span[place] for place in denied_among([passage.words[n].unit for n in span], language)}
    pairs = zip(name.units, candidate.matches, strict=True)
    return not language.units("exclusions").isdisjoint(differences) and any(
        (unit in denied_units(name.text, language)) != (match.first in denied)
        for unit, match in pairs
        if match
    )


def _calls_it_normal(candidate: Candidate) -> bool:
    """Return whether the span says that all is well with what the name is about, and lacks its finding."""
    passage, units = candidate.passage, candidate.passage.language.units
    if not (candidate.places and candidate.left & passage.listed("normal")):
        return False
    is_negated = passage.listed("negations", "inability") & between(0, candidate.span.bit_length())
    is_an_illness = units("normal").isdisjoint(candidate.name.units)
    return (
        is_an_illness and not is_negated and not units("neutral", "body_parts").issuperset(candidate.missing)
    )
