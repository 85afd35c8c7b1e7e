"""A candidate: one name laid over one span of a passage. All three jobs compare and score these."""

from __future__ import annotations

from collections.abc import Iterable
from operator import attrgetter

from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.lexicon.dictionary import Relation
from medmatch.lexicon.lexicon import Name
from medmatch.lexicon.passage import Occurrence, Passage
from medmatch.lexicon.places import Places, between, each

SURE_COVERAGE = 0.95  # that of a name whose words are all there, if only as listed synonyms
# `fit` only ranks and prunes. With these, a word in the way costs as much as a loose synonym does.
COST_OF_DISTANCE, COST_OF_ORIGIN = 0.04, 0.002
PART_OF_A_WORD = 0.8  # what a Chinese word counts for, times the share of its characters that a span has


class Candidate:
    """
    Args:
        matches: Where each of the name's units was found, if it was.
        coverage: The share of the name's weight that was found, up to 1.
        places: The tokens of the span that the name accounts for. A heading may lend it others.

    Attributes:
        left: The span's other tokens. Of a Chinese word, only the first character counts.
        is_contiguous: Whether those are all stop words.
        is_sure: Whether the span is the whole name and nothing else.
        fit: A rough score, for comparing rivals before the verifier has seen them.
    """

    __slots__ = (
        *("name", "passage", "matches", "coverage", "places", "span"),
        *("left", "is_complete", "is_contiguous", "is_sure", "fit"),
    )

    def __init__(
        self,
        name: Name,
        passage: Passage,
        matches: list[Occurrence | None],
        coverage: float,
        places: Places,
        span: Places,
    ) -> None:
        self.name, self.passage, self.matches = name, passage, matches
        self.coverage, self.places, self.span = coverage, places, span
        self.left = span & ~places & ~(passage.inside_words & ~(places << 1))
        obstacles = (self.left & ~passage.stop_words).bit_count()
        self.is_complete, self.is_contiguous = None not in matches, not obstacles
        self.is_sure = self.is_complete and not obstacles and coverage >= SURE_COVERAGE
        self.fit = coverage - COST_OF_DISTANCE * obstacles - COST_OF_ORIGIN * name.origin

    @classmethod
    def within(cls, name: Name, passage: Passage, span: Places, implied: Iterable[str] = ()) -> Candidate:
        """Lay a name over a given span, such as a whole phrase or a model's evidence.

        Args:
            implied: Units that the name's term has besides, which explain words of the span but need none.
        """
        matches, places = [], 0
        for unit in [*name.units, *sorted(set(implied).difference(name.units))]:
            free = [
                one
                for one in passage.occurrences.get(unit, ())
                if one.places & span and (not one.places & places or passage.words[one.first].halves)
            ]
            match = max(free, key=attrgetter("weight")) if free else _part_of(unit, passage, span)
            matches.append(match)
            places |= match.places if match else 0
        coverage = sum(share * one.weight for share, one in zip(name.shares, matches, strict=False) if one)
        return cls(name, passage, matches[: len(name.units)], coverage, places, span)

    @property
    def is_whole(self) -> bool:
        """Whether the passage is this name and nothing else."""
        return self.is_sure and not self.passage.content & ~self.places

    @property
    def span_coverage(self) -> float:
        """The share of the span's weight that the name accounts for."""
        words, content = self.passage.words, self.span & self.passage.content
        if not content & ~self.places:
            return float(bool(self.places))
        return sum(words[n].rarity for n in each(content & self.places)) / sum(
            words[n].rarity for n in each(content)
        )

    @property
    def missing(self) -> list[str]:
        return [unit for unit, match in zip(self.name.units, self.matches, strict=True) if not match]


def _part_of(unit: str, passage: Passage, span: Places) -> Occurrence | None:
    """Return the longest part of a Chinese word that the span has, since names run words together."""
    for size in range(len(unit) - 1, (len(unit) - 1) // 2, -1) if HAN_CHARACTER.match(unit) else ():
        for start in range(len(unit) - size + 1):
            first = passage.line.find(unit[start : start + size])
            if first >= 0 and (places := between(first, first + size)) & span:
                weight = PART_OF_A_WORD * size / len(unit)
                return Occurrence(first, first + size - 1, places, weight, Relation.RELATED)
    return None
