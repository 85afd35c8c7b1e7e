"""Describes where a mention stands in running text: the words around it, and its rivals for its own."""

from __future__ import annotations

from typing import NamedTuple

from medmatch.languages import Role
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import between, each, first_of, last_of
from medmatch.proposing.candidate import SURE_COVERAGE, Candidate

FAR = 6  # tokens, beyond which a distance tells nothing
NO_RIVAL = 0.5  # the margin when there is none, which no difference of two fits reaches


class Setting(NamedTuple):
    role_before: int
    role_after: int
    rarity_before: float
    rarity_after: float
    is_neutral_before: bool
    is_neutral_after: bool
    other_sites: int  # in its clause
    other_sites_in_heading: int
    distance_to_normal: int
    cuts_a_word: int
    share_of_clause: float


class Margins(NamedTuple):
    """How far its fit is ahead of those of the candidates that share its words."""

    least_margin: float = NO_RIVAL
    most_margin: float = NO_RIVAL  # at its least contested word
    wider_margin: float = NO_RIVAL
    narrower_margin: float = NO_RIVAL
    equal_margin: float = NO_RIVAL
    unclaimed_share: float = 1.0  # of its words, by a sure rival
    rivals: int = 0
    claimed_left: int = 0  # words in its gaps that a sure candidate has
    unlisted_left: int = 0  # those that no whole name shares its own words with, as "back pain" would


def setting_of(candidate: Candidate) -> Setting:
    passage, places = candidate.passage, candidate.places
    first, last, clause = first_of(places), last_of(places), passage.clause_around(places)
    neutral, sites = passage.listed("neutral", "body_parts"), passage.listed("body_parts")
    for match in filter(None, candidate.matches):
        sites &= ~match.places
    normal = each(passage.listed("normal") & clause & ~places)
    (role_before, rarity_before), (role_after, rarity_after) = _at(passage, first - 1), _at(passage, last + 1)
    return Setting(
        role_before,
        role_after,
        rarity_before,
        rarity_after,
        is_neutral_before=bool(neutral << 1 >> first & 1),
        is_neutral_after=bool(neutral >> last + 1 & 1),
        other_sites=(sites & clause).bit_count(),
        other_sites_in_heading=(sites & between(0, passage.heading)).bit_count(),
        distance_to_normal=min([FAR, *(abs(a - b) for a in normal for b in each(places))]) if normal else FAR,
        cuts_a_word=((places ^ places << 1) & passage.inside_words).bit_count(),
        share_of_clause=places.bit_count() / (places | clause & passage.content).bit_count(),
    )


def _at(passage: Passage, place: int) -> tuple[Role, float]:
    """Return a token's role, and its rarity if it is a word of the terminology."""
    if not 0 <= place < len(passage.roles):
        return Role.BREAK, 0.0
    role, word = passage.roles[place], passage.words[place]
    return role, word.rarity * word.is_known if role is Role.CONTENT else 0.0


def margins_of(candidate: Candidate, others: list[Candidate]) -> Margins:
    """`others` are all of its passage's candidates, the fittest first."""
    mine, gaps = candidate.places, candidate.left & candidate.passage.content
    least = most = wider = narrower = equal = NO_RIVAL
    rivals = contested = claimed = listed = 0
    for other in others:
        theirs = other.places
        if other.is_sure and other is not candidate:
            claimed |= theirs
        if theirs & mine and other is not candidate:
            margin = candidate.fit - other.fit
            least = min(least, margin)
            if mine & ~contested and not mine & ~(contested | theirs):
                most = margin
            if theirs == mine:
                equal = min(equal, margin)
            elif not mine & ~theirs:
                wider = min(wider, margin)
            elif not theirs & ~mine:
                narrower = min(narrower, margin)
            rivals, contested = rivals + 1, contested | theirs
            if other.is_complete and other.coverage >= SURE_COVERAGE:
                listed |= theirs
    counts = rivals, (gaps & claimed).bit_count(), (gaps & ~listed).bit_count()
    return Margins(
        least, most, wider, narrower, equal, (mine & ~claimed).bit_count() / mine.bit_count(), *counts
    )
