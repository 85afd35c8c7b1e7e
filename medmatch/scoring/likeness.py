"""A phrase as `match` reads it, and what the verifier is told of two."""

from __future__ import annotations

from typing import NamedTuple

from medmatch.lexicon.places import each
from medmatch.proposing.phrases import Reading, literal_of


class Phrase(NamedTuple):
    """
    Args:
        spelt_out: With its short forms in full. Unlike its readings, it keeps what look like misspellings.
        terms: Those of HPO or the built-in concepts that it names.
    """

    readings: list[Reading]
    spelt_out: str
    terms: frozenset[int]

    @property
    def units(self) -> frozenset[str]:
        """Its words of substance, or in Chinese its characters."""
        passage = literal_of(self.readings).passage
        return frozenset(passage.words[place].unit for place in each(passage.content))


class Likeness(NamedTuple):
    """Each is the same whichever phrase comes first. A "best" one is that of any two ways to put them."""

    margin: float  # the ready DA-BiMPM's
    best_margin: float
    unknown_words: int  # that one phrase alone has, and the term vectors lack, as they do a misspelling
    cosine: float
    best_cosine: float
    spelling: float
    best_spelling: float
    letters_in_order: float  # the share of the shorter one's that the other has, as a clipped name's are
    least_coverage: float
    most_coverage: float
    words_left: int  # of either phrase, which the other does not explain
    findings_left: int
    sites_left: int
    required_left: int
    rarity_left: float
    rarest_left: float
    fewest_words: int
    name_one_term: bool
    name_two_terms: bool
    is_contradicted: bool
    is_spaced: bool
