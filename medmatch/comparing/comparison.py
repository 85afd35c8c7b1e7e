"""Compares a span's words with a name's. Every verifier reads these numbers, which name no term or word.

For "severe pain in the chest" and the name "chest pain", the coverage is 1, the disorder is 1, and
one word is left: "severe", which is a required one.
"""

from __future__ import annotations

from itertools import combinations, starmap
from operator import gt
from typing import NamedTuple

from medmatch.languages import Role
from medmatch.languages.tokens import is_label
from medmatch.lexicon.dictionary import Relation
from medmatch.lexicon.places import between, each, first_of, last_of
from medmatch.proposing.candidate import Candidate


class Agreement(NamedTuple):
    """How the name's words were found. A share is one of the name's weight, in the order of `Relation`."""

    same_share: float
    derived_share: float
    synonym_share: float
    swapped_share: float
    misspelt_share: float
    related_share: float
    inflected_share: float
    heading_share: float
    coverage: float
    weakest: float
    disorder: float  # the share of its pairs of words that the span has the other way round
    is_verbatim: bool
    words_found: int
    findings_found: int  # words that are no body part or the like
    sites_found: int
    rarity_found: float
    rarest_found: float  # its commonness in general use


class Missing(NamedTuple):
    """What the name claims beyond the span."""

    words_missing: int = 0
    findings_missing: int = 0
    sites_missing: int = 0
    required_missing: int = 0
    rarity_missing: float = 0.0
    rarest_missing: float = 0.0


class Left(NamedTuple):
    """What the span says beyond the name: the gaps of a mention, or the rest of a phrase."""

    span_coverage: float = 1.0
    words_left: int = 0
    findings_left: int = 0
    sites_left: int = 0
    required_left: int = 0
    unknown_left: int = 0
    rarity_left: float = 0.0
    rarest_left: float = 0.0
    stop_words_left: int = 0
    conjunctions: int = 0
    commas_left: int = 0
    brackets_left: int = 0
    words_before_conjunction: int = -1
    words_after_conjunction: int = -1


class Named(NamedTuple):
    """What kind of name it is."""

    origin: int
    is_spaced: bool
    acronym_length: int
    characters: int
    synonyms: int


class Comparison(NamedTuple):
    agreement: Agreement
    missing: Missing
    left: Left
    name: Named

    @property
    def row(self) -> tuple[float, ...]:
        """In the order of `COLUMNS`."""
        return self.agreement + self.missing + self.left + self.name


COLUMNS = Agreement._fields + Missing._fields + Left._fields + Named._fields
NONE_MISSING, NONE_LEFT = Missing(), Left()


def compare(candidate: Candidate) -> Comparison:
    name, units = candidate.name, candidate.name.units
    return Comparison(
        _agreement(candidate),
        NONE_MISSING if candidate.is_complete else _missing(candidate),
        _left(candidate) if candidate.left else NONE_LEFT,
        Named(
            origin=name.origin,
            is_spaced=not candidate.span & candidate.passage.characters,
            acronym_length=len(units[0]) if len(units) == 1 and units[0].isupper() else 0,
            characters=sum(map(len, units)),
            synonyms=name.synonyms,
        ),
    )


def _agreement(candidate: Candidate) -> Agreement:
    name, passage, words = candidate.name, candidate.passage, candidate.passage.words
    neutral = passage.language.units("neutral", "body_parts")
    body_parts = passage.language.units("body_parts")
    shares, firsts = [0.0] * len(Relation), []
    inflected = heading = 0.0
    findings = sites = 0
    weakest, rarest = 1.0, 9.0
    for unit, form, share, match in zip(name.units, name.forms, name.shares, candidate.matches, strict=True):
        if match:
            first, _, places, weight, relation = match
            firsts.append(first)
            shares[relation] += share
            inflected += share * (
                not (relation or places & passage.characters) and words[first].form != form.lower()
            )
            heading += share * (not places & candidate.places)
            findings += unit not in neutral
            sites += unit in body_parts
            weakest, rarest = min(weakest, weight), min(rarest, words[first].commonness)
    pairs = len(firsts) * (len(firsts) - 1) // 2
    disorder = 0.0 if firsts == sorted(firsts) else sum(starmap(gt, combinations(firsts, 2))) / pairs
    is_verbatim = candidate.is_sure and weakest == 1 and not (inflected or disorder or heading)
    rarity = name.weight * sum(shares)
    counts = len(firsts), findings, sites, rarity, rarest
    return Agreement._make(
        (*shares, inflected, heading, candidate.coverage, weakest, disorder, is_verbatim, *counts)
    )


def _missing(candidate: Candidate) -> Missing:
    name, units = candidate.name, candidate.passage.language.units
    positions = [position for position, match in enumerate(candidate.matches) if not match]
    rarities = [name.weight * name.shares[position] for position in positions]
    return Missing(
        words_missing=len(positions),
        findings_missing=sum(name.units[n] not in units("neutral", "body_parts") for n in positions),
        sites_missing=sum(name.units[n] in units("body_parts") for n in positions),
        required_missing=sum(n in name.required or name.units[n] == "other" for n in positions),
        rarity_missing=sum(rarities),
        rarest_missing=max(rarities),
    )


def _left(candidate: Candidate) -> Left:
    passage, left = candidate.passage, candidate.left
    content = left & passage.content
    words = [passage.words[place] for place in each(content)]
    rarities = [word.rarity for word in words]
    joints = left & (passage.by_role[Role.CONJUNCTION] | passage.by_role[Role.COMMA])
    around = (between(0, first_of(joints)), ~between(0, last_of(joints))) if joints else ()
    return Left(
        candidate.span_coverage,
        len(words),
        (content & ~passage.listed("neutral", "body_parts")).bit_count(),
        (content & passage.listed("body_parts")).bit_count(),
        (content & passage.listed("required")).bit_count() + sum(is_label(word.unit) for word in words),
        sum(not word.is_known for word in words),
        sum(rarities),
        max(rarities, default=0.0),
        *((left & places).bit_count() for places in passage.by_role[Role.STOP : Role.BREAK]),
        *((content & side).bit_count() for side in around),
    )
