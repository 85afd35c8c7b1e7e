"""Lays a name's words over a whole phrase's, and says what is left over on either side."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from medmatch.alignment import knowledge
from medmatch.alignment.coding import Said
from medmatch.alignment.passage import Occurrence, Passage
from medmatch.alignment.reading import denied_units, name_words, shared_form
from medmatch.alignment.senses import Dictionary, Relation, Role
from medmatch.alignment.wordings import concept_forms, finding_roots
from medmatch.text.tokens import tokenize
from medmatch.text.words import lemma, root

RARITY_IF_UNKNOWN = 0.7
RARITY_OF_A_CHARACTER = 0.4
WEIGHT_OF_PARTIAL_WORD = 0.8  # of a Chinese word, for the share of its characters that the phrase has
HEAD_COMES_FIRST = re.compile(r",| (?:of|in|on|to|with|from) ")


@dataclass(frozen=True)
class Reading:
    """One way to put a phrase. `weights` has the rarity of each word of substance, by its place."""

    text: str
    passage: Passage
    weights: dict[int, float]
    said: Said

    @classmethod
    def of(cls, text: str, dictionary: Dictionary) -> Reading:
        passage, rarity = Passage(0, tokenize(text), dictionary), dictionary.lexicon.rarity
        weights = {}
        for place, word in enumerate(passage.words):
            if passage.roles[place] is Role.CONTENT:
                weights[place] = (
                    rarity.get(word.unit, RARITY_IF_UNKNOWN) if word.senses else RARITY_OF_A_CHARACTER
                )
        return cls(text, passage, weights, Said.of(passage.words))


class Comparison(NamedTuple):
    name_coverage: float
    phrase_coverage: float
    same_share: float  # of the name, found as it is spelt
    name_words: int
    phrase_words: int
    name_words_missing: int
    name_findings_missing: int  # words that are no body part or the like
    name_sites_missing: int
    name_required_missing: int
    rarest_missing: float
    phrase_words_left: int
    phrase_findings_left: int
    phrase_sites_left: int
    phrase_required_left: int
    phrase_unknown_left: int
    rarest_left: float
    is_in_order: bool


@lru_cache(2**16)
def _parsed(name: str) -> tuple[list[str], frozenset[str]]:
    units = list(dict.fromkeys(word.unit for word in name_words(name)))
    return units, denied_units([lemma(token.form) for token in tokenize(name)])


def compare(
    reading: Reading,
    name: str,
    rarity: dict[str, float],
    implied: frozenset[str] = frozenset(),
    wants_a_condition: bool = True,
) -> Comparison | None:
    """Return None if they contradict each other.

    Args:
        implied: Units that the name's term has besides, which explain words of the phrase but need none.
        wants_a_condition: Whether None is also returned for a phrase that names no condition.
    """
    units, denied = _parsed(name)
    passage = reading.passage
    explained: dict[int, float] = {}
    found: dict[str, Occurrence] = {}
    for unit in [*units, *implied.difference(units)]:
        free = [
            one
            for one in passage.occurrences.get(unit, ())
            if one.first not in explained or passage.words[one.first].halves
        ]
        if best := max(free, key=lambda one: one.weight, default=None) or _partial(passage, unit):
            found[unit] = best
            explained |= dict.fromkeys(range(best.first, best.last + 1), best.weight)
    missing = [unit for unit in units if unit not in found]
    left = [place for place in reading.weights if place not in explained]
    if not units or _contradict(reading, missing, left) or _differ_on_denial(reading, units, denied):
        return None
    if wants_a_condition and _names_no_condition(reading, name, missing, left):
        return None
    if implied:  # a classification's title, which needs no word for what a coder assumes
        assumed = knowledge.units("defaults.txt").intersection(missing)
        units, missing = ([unit for unit in own if unit not in assumed] or own for own in (units, missing))
        missing = [unit for unit in missing if unit not in assumed]
    weights = {unit: rarity.get(unit, RARITY_IF_UNKNOWN) for unit in units}
    matched = [(weights[unit], found[unit]) for unit in units if unit in found]
    others = [passage.words[place].unit for place in left]
    neutral, sites, required = (
        knowledge.neutral(),
        knowledge.units("body_parts.txt"),
        knowledge.units("required.txt"),
    )
    return Comparison(
        name_coverage=sum(weight * one.weight for weight, one in matched) / sum(weights.values()),
        phrase_coverage=sum(weight * explained.get(place, 0) for place, weight in reading.weights.items())
        / max(sum(reading.weights.values()), 1e-6),
        same_share=sum(weight for weight, one in matched if one.relation is Relation.SAME)
        / sum(weights.values()),
        name_words=len(units),
        phrase_words=len(reading.weights),
        name_words_missing=len(missing),
        name_findings_missing=sum(unit not in neutral for unit in missing),
        name_sites_missing=sum(unit in sites for unit in missing),
        name_required_missing=sum(
            unit in required or unit == "other" or knowledge.is_label(unit) for unit in missing
        ),
        rarest_missing=max((weights[unit] for unit in missing), default=0.0),
        phrase_words_left=len(left),
        phrase_findings_left=sum(unit not in neutral for unit in others),
        phrase_sites_left=sum(unit in sites for unit in others),
        phrase_required_left=sum(unit in required or knowledge.is_label(unit) for unit in others),
        phrase_unknown_left=sum(unit not in rarity for unit in others),
        rarest_left=max((reading.weights[place] for place in left), default=0.0),
        is_in_order=[one for _, one in matched] == sorted(one for _, one in matched),
    )


def _partial(passage: Passage, unit: str) -> Occurrence | None:
    """Return the longest part of a Chinese word that the phrase has, since names run words together."""
    if unit.isascii() or len(unit) < 2:
        return None
    line = "".join(token.form if len(token.form) == 1 else " " for token in passage.tokens)
    for size in range(len(unit) - 1, (len(unit) - 1) // 2, -1):
        for start in range(len(unit) - size + 1):
            if (first := line.find(unit[start : start + size])) >= 0:
                weight = WEIGHT_OF_PARTIAL_WORD * size / len(unit)
                return Occurrence(first, first + size - 1, weight, Relation.RELATED)
    return None


def _contradict(reading: Reading, missing: list[str], left: list[int]) -> bool:
    """Return whether the name has a side that the phrase lacks, or the opposite of one of its words."""
    passage = reading.passage
    for unit in missing:
        if unit in knowledge.SIDES or any(rival.first in left for rival in passage.opposing(unit)):
            return True
        if unit.isascii() and any(knowledge.are_opposed(unit, passage.words[place].unit) for place in left):
            return True
    return False


def _names_no_condition(reading: Reading, name: str, missing: list[str], left: list[int]) -> bool:
    """Return whether the phrase is a medicine, or only qualifies the name, as a food does its allergy."""
    words = reading.passage.words
    if left:
        return left[-1] == len(words) - 1 > 0 and words[-1].unit in knowledge.units("dose_forms.txt")
    lacks_finding = not finding_roots().isdisjoint(map(root, missing))
    last = lemma(name.lower().split()[-1])
    lacks_head = (
        last in missing and last in knowledge.units("body_parts.txt") and not HEAD_COMES_FIRST.search(name)
    )
    return (lacks_finding or lacks_head) and shared_form(reading.text) not in concept_forms()


def _differ_on_denial(reading: Reading, units: list[str], denied: frozenset[str]) -> bool:
    """Return whether one says "with" a thing that the other is "without"."""
    said = reading.said
    affirmed = set(units) - denied
    return bool(
        denied & said.affirmed - affirmed - said.denied or affirmed & said.denied - denied - said.affirmed
    )
