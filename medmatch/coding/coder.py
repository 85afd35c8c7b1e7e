"""Walks from a heading down to the billable code that claims no more than was said."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from medmatch.languages import ENGLISH
from medmatch.lexicon.classifications import as_said, is_extension
from medmatch.lexicon.dictionary import Relation, Word
from medmatch.lexicon.names import denied_among, denied_units, name_words
from medmatch.terminology import Terminology

# What a title's word costs, where one that agrees gains 1. They put a coder's priorities in order: never
# contradict; claim nothing, least of all "other"; then prefer "unspecified", and the fewest assumptions.
COST_OF_CONTRADICTION = 4.0
COST_OF_CLAIM = 1.5
COST_OF_OTHER = 1.0
BONUS_IF_UNSPECIFIED = 0.2
COST_OF_DEFAULT = 0.05
# Words that put an injury past its first treatment, and so decide its seventh character.
LATER_CARE = frozenset({"healing", "nonunion", "malunion", "aftercare"})
SLOW = frozenset({"delayed", "slow", "slowly", "poor", "poorly", "not", "non"})
LOOSE = (Relation.SWAP, Relation.RELATED)


@dataclass(frozen=True)
class Title:
    """The units that a title claims, those that it may have besides, and those that it rules out."""

    claimed: frozenset[str]
    optional: frozenset[str]
    denied: frozenset[str]
    is_unspecified: bool

    @classmethod
    def of(cls, title: str) -> Title:
        claimed = frozenset(word.unit for word in name_words(as_said(title))) - ENGLISH.units("defaults")
        denied = denied_units(title, ENGLISH)
        optional = frozenset(word.unit for word in name_words(title)) - claimed - denied
        denied -= claimed | ENGLISH.units("required")  # "without acute X" says nothing of "acute"
        return cls(claimed, optional, denied, "unspecified" in title.lower())

    def contradicts(self, said: Said) -> bool:
        has_it = self.denied & said.affirmed - self.claimed - said.denied
        return bool(
            has_it or self.claimed & said.denied - said.affirmed - self.denied - ENGLISH.units("required")
        )

    def explains(self, said: Said) -> frozenset[str]:
        """Return the units of a phrase that it accounts for, whichever of the code's names was found."""
        return (
            self.claimed
            | self.optional
            | self.denied & said.denied
            | ({"without", "not"} if self.denied else set())
        )


@dataclass(frozen=True)
class Said:
    """The units that some words may stand for, apart from those that they deny."""

    affirmed: frozenset[str]
    denied: frozenset[str]

    @classmethod
    def of(cls, words: Sequence[Word]) -> Said:
        denied = {words[place].unit for place in denied_among([word.unit for word in words], ENGLISH)}
        senses: dict[bool, set[str]] = {False: set(), True: set()}
        if later := [word for word in words if word.form in LATER_CARE]:
            is_slow = any(word.unit in denied for word in later) or any(w.form in SLOW for w in words)
            healing = name_words("subsequent encounter " + ("delayed healing" if is_slow else "routine"))
            senses[False].update(word.unit for word in healing)
            denied -= {word.unit for word in later}
        for word in words:
            senses[word.unit in denied].update(
                unit for unit, (_, how) in word.senses.items() if how not in LOOSE
            )
        return cls(frozenset(senses[False]), frozenset(senses[True]))


class Code(NamedTuple):
    """A billable code, the heading under which it was found, and what it claims beyond that and the text."""

    term: int
    heading: int
    claims: int


class Coder:
    """For "Heart failure" and the words "chronic diastolic heart failure", it gives I50.32."""

    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology
        self.title = cache(lambda term: Title.of(terminology[term].term))
        self._below = cache(lambda heading: list(self._stems(heading)))

    def __call__(self, term: int, said: Said) -> Code:
        heading = self._sided(self.stem(term), said)
        code = self._billable(heading, said)
        return Code(
            code, heading, len(self.title(code).claimed - self.title(heading).claimed - said.affirmed)
        )

    def stem(self, term: int) -> int:
        """Return the code without its seventh character."""
        if not is_extension(self.terminology[term], self.terminology):
            return term
        return next(iter(self.terminology.parents(term)), term)

    def _sided(self, term: int, said: Said) -> int:
        """Return the heading above a code of unspecified side, if it has one for the side that was said."""
        sides, title = ENGLISH.units("sides") & said.affirmed, self.title(term)
        if sides and title.is_unspecified and sides.isdisjoint(title.claimed):
            for parent in self.terminology.parents(term):
                if self.title(self.stem(self._billable(parent, said))).claimed - title.claimed == sides:
                    return parent
        return term

    def _billable(self, term: int, said: Said) -> int:
        """Go down to the stem that fits best, and then to its best seventh character."""
        for below in (self._below, self.terminology.children):
            if self.terminology[term].billable is False:
                term = max(below(term), key=partial(self._fit, self.title(term).claimed, said), default=term)
        return term

    def _stems(self, heading: int) -> Iterator[int]:
        """Yield the codes below that are billable, or need only a seventh character to be."""
        waiting, seen = [heading], {heading}
        for term in waiting:
            children = [child for child in self.terminology.children(term) if child not in seen]
            if (
                self.terminology[term].billable is False
                and children
                and self.stem(children[0]) == children[0]
            ):
                waiting += children
                seen.update(children)
            else:
                yield term

    def _fit(self, given: frozenset[str], said: Said, term: int) -> float:
        title = self.title(term)
        claimed = title.claimed - given
        unsaid = claimed - said.affirmed
        agreed = len((claimed | title.optional) & said.affirmed) + len(title.denied & said.denied)
        contradicted = len(title.denied & said.affirmed - given) + len(claimed & said.denied)
        return (
            agreed
            - COST_OF_CLAIM * len(unsaid)
            - COST_OF_OTHER * ("other" in unsaid)
            - COST_OF_CONTRADICTION * contradicted
            - COST_OF_DEFAULT * len(title.optional - said.affirmed)
            + BONUS_IF_UNSPECIFIED * title.is_unspecified
        )
