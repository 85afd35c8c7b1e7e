"""Describes where a mention stands in running text: the words around it, and its rivals for its own."""

from __future__ import annotations

from typing import NamedTuple

from medmatch.languages import Role
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import between, first_of, last_of
from medmatch.proposing.candidate import Candidate

NEAR_NORMAL = 3  # tokens to a word such as "normal", as in "hearing was quite normal"
NO_RIVAL = 0.5  # the margin when there is none, which no difference of two fits reaches


class Setting(NamedTuple):
    role_before: int
    rarity_before: float
    role_after: int
    rarity_after: float
    other_sites: int  # in its clause
    is_near_normal: bool
    cuts_a_word: int
    share_of_clause: float


class Margins(NamedTuple):
    """How far its fit is ahead of those of the candidates that share its words."""

    least_margin: float
    most_margin: float  # at its least contested word
    wider_margin: float
    narrower_margin: float
    unclaimed_share: float  # of its words, by a sure rival
    rivals: int


def setting_of(candidate: Candidate) -> Setting:
    passage, places = candidate.passage, candidate.places
    first, last, clause = first_of(places), last_of(places), passage.clause_around(places)
    others, near = clause & ~places, between(max(0, first - NEAR_NORMAL), last + 1 + NEAR_NORMAL)
    return Setting(
        *_at(passage, first - 1),
        *_at(passage, last + 1),
        other_sites=(passage.listed("body_parts") & others).bit_count(),
        is_near_normal=bool(passage.listed("normal") & others & near),
        cuts_a_word=((places ^ places << 1) & passage.inside_words).bit_count(),
        share_of_clause=places.bit_count() / (places | clause & passage.content).bit_count(),
    )


def _at(passage: Passage, place: int) -> tuple[Role, float]:
    """Return a token's role, and its rarity if it is a word of the terminology."""
    if not 0 <= place < len(passage.roles):
        return Role.BREAK, 0.0
    role, word = passage.roles[place], passage.words[place]
    return role, 0.0 if role or not word.is_known else word.rarity


def margins_of(candidate: Candidate, others: list[Candidate]) -> Margins:
    """`others` are all of its passage's candidates, the fittest first."""
    uncontested = unclaimed = mine = candidate.places
    least = most = wider = narrower = NO_RIVAL
    rivals = [other for other in others if other.places & mine and other is not candidate]
    for other in rivals:
        margin, theirs = candidate.fit - other.fit, other.places
        least, most = min(least, margin), margin if uncontested and not uncontested & ~theirs else most
        uncontested &= ~theirs
        unclaimed &= ~(theirs * other.is_sure)
        if theirs != mine and not mine & ~theirs:
            wider = min(wider, margin)
        elif theirs != mine and not theirs & ~mine:
            narrower = min(narrower, margin)
    return Margins(least, most, wider, narrower, unclaimed.bit_count() / mine.bit_count(), len(rivals))
