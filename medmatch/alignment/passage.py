"""A sentence, or a window of a long one, with the places where each unit occurs in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from medmatch.alignment import knowledge
from medmatch.alignment.chinese_passage import read_chinese
from medmatch.alignment.phrases import idioms_among
from medmatch.alignment.reading import spellings
from medmatch.alignment.senses import Dictionary, Relation, Role
from medmatch.text.tokens import Token

# How far each kind of token holds two words apart, by `Role`.
DISTANCES = (1.0, 0.2, 0.5, 1.0, 1.0, 3.0)
FEWEST_WORDS_SHOUTED = 4


class Occurrence(NamedTuple):
    """Tokens `first` to `last` stand for a unit, with a weight up to 1."""

    first: int
    last: int
    weight: float
    relation: Relation


class Passage:
    """
    Args:
        heading: How many of the tokens are a label such as "EYES:", which every part of the line may use.
        is_borrowed: Whether that label stands before an earlier sentence.
    """

    def __init__(
        self,
        turn: int,
        tokens: Sequence[Token],
        dictionary: Dictionary,
        heading: int = 0,
        is_borrowed: bool = False,
    ) -> None:
        self.turn, self.tokens = turn, tokens
        self.heading, self.is_borrowed = heading, is_borrowed
        self.words = list(map(dictionary, spellings(tokens, ignore_case=_is_shouted(tokens[heading:]))))
        self.roles = [word.role for word in self.words]
        self.occurrences: dict[str, list[Occurrence]] = defaultdict(list)
        self.inside_words: set[int] = set()  # Chinese characters that do not begin a word
        self._read_english(dictionary)
        if not "".join([token.form for token in tokens]).isascii():
            reading = read_chinese([token.form for token in tokens], dictionary.lexicon)
            self.inside_words = reading.inside_words
            for place, role in reading.roles.items():
                self.roles[place] = role
            for unit, first, last, relation in reading.units:
                self.occurrences[unit].append(Occurrence(first, last, 0.97 if relation else 1.0, relation))
        self.idioms = idioms_among([word.unit for word in self.words])
        self._opposing: dict[str, list[Occurrence]] = {}
        self._offsets = [0.0, *accumulate(DISTANCES[role] for role in self.roles)]

    def _read_english(self, dictionary: Dictionary) -> None:
        occurrences, strings = self.occurrences, dictionary.lexicon.positions
        before = -1  # the word that this one may form a compound with
        for place, word in enumerate(self.words):
            for unit, (weight, relation) in word.senses.items():
                occurrences[unit].append(Occurrence(place, place, weight, relation))
            for unit in word.halves:
                occurrences[unit].append(Occurrence(place, place, 0.9, Relation.DERIVED))
            if word.role is Role.CONTENT and word.senses:
                if before >= 0:
                    first = self.words[before].form
                    joined = first + word.form if first + word.form in strings else first + word.unit
                    if joined in strings:
                        for unit, (weight, _) in dictionary(joined).senses.items():
                            occurrences[unit].append(
                                Occurrence(before, place, 0.97 * weight, Relation.DERIVED)
                            )
                before = place
            elif word.form != "-":
                before = -1

    def distance(self, a: Occurrence, b: Occurrence) -> float:
        """Return how much stands between two occurrences: 0 for neighbours, about 1 for each word."""
        if a.first > b.first:
            a, b = b, a
        return max(0.0, self._offsets[b.first] - self._offsets[a.last + 1])

    def between(self, a: Occurrence, b: Occurrence) -> range:
        return range(min(a.last, b.last) + 1, max(a.first, b.first))

    def opposing(self, unit: str) -> list[Occurrence]:
        """Return the occurrences of what excludes this unit: an opposite, or another number."""
        if unit not in knowledge.opposites() and not knowledge.is_label(unit):
            return []
        if unit not in self._opposing:
            units = self.occurrences.keys() & knowledge.opposites().get(unit, ())
            if knowledge.is_label(unit):
                units |= {other for other in self.occurrences if other.isdigit() and other != unit}
            found = (occurrence for other in units for occurrence in self.occurrences[other])
            self._opposing[unit] = [
                one for one in found if one.relation is Relation.SAME or not unit.isascii()
            ]
        return self._opposing[unit]

    def places_of(self, list_name: str) -> set[int]:
        """Return the places of the words of one of the resources' lists."""
        listed = knowledge.units(list_name).intersection(self.occurrences)
        places: set[int] = set()
        for unit in listed:
            for first, last, _, relation in self.occurrences[unit]:
                if relation is Relation.SAME or not unit.isascii():
                    places.update(range(first, last + 1))
        return places


def _is_shouted(tokens: Sequence[Token]) -> bool:
    """Return whether a sentence is all in capitals, which then mark no acronym."""
    return all(token.text == token.text.upper() for token in tokens) and (
        sum(token.text.isupper() and token.form in knowledge.units("stop_words.txt") for token in tokens) > 0
        and sum(token.text.isupper() for token in tokens) >= FEWEST_WORDS_SHOUTED
    )
