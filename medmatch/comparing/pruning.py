"""Chooses among the candidates that a passage's words spell, leaving those worth a verifier's time.

Of "chest pain", "pain" and "flank pain" over the words "chest pain", the first explains the others away.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

from medmatch.comparing.conflicts import conflict_in
from medmatch.lexicon.claims import unsupported_claims
from medmatch.lexicon.names import Origin
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import Places, between, each, first_of, last_of
from medmatch.proposing.candidate import Candidate

EXACT = 0.995  # a coverage. Only another exact candidate displaces an exact one; the verifier judges the rest
BONUS_PER_WORD = 0.01  # in fit, which only breaks near ties towards the longer
CLEAR_LEAD = 0.025  # in fit: that of a name's own words over their synonyms
WIDE_GAP = 2  # words
EVERYDAY = 4.5  # a Zipf frequency, as of "cold" and "flat"


def pruned(candidates: list[Candidate]) -> list[Candidate]:
    """Return each term's best candidate in each place, unless it is refused or explained."""
    best: list[Candidate] = []
    sure: list[Candidate] = []
    taken: dict[int, Places] = defaultdict(int)  # by term
    exactly: dict[int, Places] = defaultdict(int)
    claimed = 0
    for candidate in sorted(candidates, key=_rank):
        places, term = candidate.places, candidate.name.term
        rivals = exactly if candidate.is_sure and candidate.coverage >= EXACT else taken
        if rivals[term] & places or (not places & ~claimed and _is_explained(candidate, sure)):
            continue
        if _is_no_mention(candidate) or conflict_in(candidate):
            continue
        best.append(candidate)
        rivals[term] |= places
        taken[term] |= places
        if candidate.is_sure:
            sure.append(candidate)
            claimed |= places
    return [one for one in best if not (one.passage.inside_words and _cuts_another_name(one, sure))]


def _rank(candidate: Candidate) -> tuple[int, float]:
    """Sure candidates come first, the longest leading, so that they can explain the others."""
    words = candidate.places.bit_count()
    return -words * candidate.is_sure, -candidate.fit - BONUS_PER_WORD * words


def _is_explained(candidate: Candidate, sure: list[Candidate]) -> bool:
    """Return whether sure candidates, which have all of this one's words, make better sense of them."""
    passage, places, units = candidate.passage, candidate.places, candidate.name.units
    if not passage.inside_words and (candidate.left & passage.content).bit_count() >= WIDE_GAP:
        return True
    for other in sure:
        if places & ~other.places or other.coverage < EXACT <= candidate.coverage:
            continue
        is_shorter = places != other.places
        if other.name.origin is not Origin.UNLISTED:
            if is_shorter or not candidate.is_complete or candidate.fit < other.fit - CLEAR_LEAD:
                return True
        elif is_shorter and units != other.name.units[-len(units) :]:
            return len(units) == 1  # "irritable bowel" is no irritability; "ear pain" is a pain
    return False


def _cuts_another_name(candidate: Candidate, sure: list[Candidate]) -> bool:
    """Return whether a Chinese name takes half of a word that another name has whole, and goes on past it."""
    places = candidate.places
    edges = (n for n in (first_of(places), last_of(places) + 1) if candidate.passage.inside_words >> n & 1)
    pairs = [between(edge - 1, edge + 1) for edge in edges]
    return any(not pair & ~other.places and places & ~other.places for pair in pairs for other in sure)


def _is_no_mention(candidate: Candidate) -> bool:
    passage = candidate.passage
    return (
        _names_no_finding(candidate)
        or _lies_in_an_idiom(candidate)
        or is_a_service(passage, last_of(candidate.places) + 1)
        or _has_loose_bound_word(candidate)
        or _scrambles_a_word(candidate)
        or _takes_an_amount_for_a_label(candidate)
        or _is_the_examiners(candidate)
        or is_only_the_bare_name(candidate)
    )


def _names_no_finding(candidate: Candidate) -> bool:
    """Return whether all that matched is a body part, a heading or an everyday word, not the name itself."""
    name, passage, language = candidate.name, candidate.passage, candidate.passage.language
    found = [(unit, match) for unit, match in zip(name.units, candidate.matches, strict=True) if match]
    if len(found) > 1:
        found = [pair for pair in found if pair[0] not in language.units("stop_words")] or found
        if len(found) > 1:
            return False
    ((unit, match),) = found
    neutral = language.units("neutral", "body_parts")
    if not candidate.is_complete:
        return unit in neutral
    if unit in language.words("ambiguous") and unit.isupper() and name.origin is not Origin.TERM:
        return True
    word = passage.words[match.first]
    if match.places & passage.characters or passage.tokens[match.first].form in name.text.lower().split():
        return False
    if len(name.units) > 1:  # "the runs" are not "the run"
        return name.text.endswith("s")
    is_uninflected = word.form == unit and name.forms[0].endswith("ing")  # a club is no clubbing
    return word.unit in neutral or (word.commonness > EVERYDAY and bool(match.relation or is_uninflected))


def _lies_in_an_idiom(candidate: Candidate) -> bool:
    """A name that is the whole idiom is still found, since a terminology may list "hearing aid"."""
    for idiom in candidate.passage.idioms:
        if idiom & candidate.places:
            is_telling = (
                candidate.name.origin <= Origin.SYNONYM or candidate.places.bit_count() > idiom.bit_count()
            )
            if idiom & ~candidate.span or not (is_telling and candidate.is_complete):
                return True
    return False


def is_a_service(passage: Passage, place: int) -> bool:
    """Return whether a word such as "clinic" stands here, and is no heading."""
    return bool(passage.listed("services") >> place & 1) and passage.line[place + 1 : place + 2] != ":"


def _has_loose_bound_word(candidate: Candidate) -> bool:
    """Return whether a negation or particle is out of its place, as in "no change in appetite"."""
    for position in candidate.name.bound:
        for a, b in pairwise(filter(None, candidate.matches[max(0, position - 1) : position + 2])):
            if a.first > b.first or between(a.last + 1, b.first) & ~candidate.passage.stop_words:
                return True
    return False


def _scrambles_a_word(candidate: Candidate) -> bool:
    """Return whether a Chinese name's units are out of order, and one of them is part of another word."""
    cuts = candidate.passage.inside_words & candidate.places & ~(candidate.places << 1)
    return bool(cuts) and (matches := [*filter(None, candidate.matches)]) != sorted(matches)


def _takes_an_amount_for_a_label(candidate: Candidate) -> bool:
    """Return whether the name has just one half of an amount: "diabetes, 2 years", or the mg of "33 mg"."""
    passage = candidate.passage
    measures = passage.listed("measures") & (candidate.places | candidate.places << 1) & ~1
    halves = (
        candidate.places >> place - 1 & 3
        for place in each(measures)
        if passage.tokens[place - 1].form[0].isdigit()
    )
    return any(half != 3 for half in halves)


def _is_the_examiners(candidate: Candidate) -> bool:
    """Return whether the name's verb of sensing is passive: "sounds were heard" is not hearing sounds."""
    verb, *others = filter(None, candidate.matches)
    is_passive = candidate.passage.tokens[verb.first].form in candidate.passage.language.words("sensed")
    return is_passive and any(other.first < verb.first for other in others)


def is_only_the_bare_name(candidate: Candidate) -> bool:
    """Return whether the span is the name less a word such as "recurrent", which the text lacks."""
    if candidate.is_complete:
        return False
    passage, missing = candidate.passage, candidate.missing
    return len(unsupported_claims(missing, passage.occurrences, passage.language)) == len(set(missing))
