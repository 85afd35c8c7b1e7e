"""Walks from a heading down to the billable code that claims no more than was said."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medmatch.alignment import knowledge
from medmatch.alignment.classifications import as_said, is_extension
from medmatch.alignment.reading import denied_units, name_words
from medmatch.alignment.senses import Relation, Word
from medmatch.terminology import Terminology
from medmatch.text.tokens import tokenize
from medmatch.text.words import lemma

COST_OF_CLAIM = 1.5
COST_OF_OTHER = 1.0  # beyond that of any claim
COST_OF_CONTRADICTION = 4.0
COST_OF_DEFAULT = 0.05
BONUS_IF_UNSPECIFIED = 0.2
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
        claimed = frozenset(word.unit for word in name_words(as_said(title))) - knowledge.units(
            "defaults.txt"
        )
        denied = denied_units([lemma(token.form) for token in tokenize(title)])
        optional = frozenset(word.unit for word in name_words(title)) - claimed - denied
        denied -= claimed | knowledge.units("required.txt")  # "without acute X" says nothing of "acute"
        return cls(claimed, optional, denied, "unspecified" in title.lower())


@dataclass(frozen=True)
class Said:
    """The units that some words may stand for, apart from those that they deny."""

    affirmed: frozenset[str]
    denied: frozenset[str]

    @classmethod
    def of(cls, words: Sequence[Word]) -> Said:
        denied = denied_units([word.unit for word in words])
        senses = []
        if later := [word for word in words if word.form in LATER_CARE]:
            is_slow = any(word.unit in denied for word in later) or any(w.form in SLOW for w in words)
            healing = name_words("subsequent encounter " + ("delayed healing" if is_slow else "routine"))
            senses += [(False, word.unit) for word in healing]
            denied -= {word.unit for word in later}
        for word in words:
            close = [unit for unit, (_, relation) in word.senses.items() if relation not in LOOSE]
            senses += [(word.unit in denied, unit) for unit in close]
        return cls(
            *(frozenset(unit for is_denied, unit in senses if is_denied is side) for side in (False, True))
        )


class Coder:
    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology
        self._titles: dict[int, Title] = {}
        self._below: dict[int, list[int]] = {}

    def title(self, term: int) -> Title:
        if term not in self._titles:
            self._titles[term] = Title.of(self.terminology[term].term)
        return self._titles[term]

    def stem(self, term: int) -> int:
        """Return the code without its seventh character."""
        if not is_extension(self.terminology[term], self.terminology):
            return term
        return next(iter(self.terminology.parents(term)), term)

    def sided(self, term: int, said: Said) -> int:
        """Return the heading above a code of unspecified side, if it has one for the side that was said."""
        sides = knowledge.SIDES & said.affirmed
        if sides and self.title(term).is_unspecified and sides.isdisjoint(self.title(term).claimed):
            for parent in self.terminology.parents(term):
                if (
                    self.title(self.stem(self.billable(parent, said))).claimed - self.title(term).claimed
                    == sides
                ):
                    return parent
        return term

    def billable(self, heading: int, said: Said) -> int:
        """Return the code under this heading that fits best; or the term itself, if it is no heading."""
        if self.terminology[heading].billable is not False:
            return heading
        given = self.title(heading).claimed
        if heading not in self._below:
            self._below[heading] = list(self._stems(heading))
        stem = max(self._below[heading], key=lambda term: self._fit(term, given, said))
        if self.terminology[stem].billable is not False:
            return stem
        given = self.title(stem).claimed
        return max(
            self.terminology.children(stem), key=lambda term: self._fit(term, given, said), default=stem
        )

    def claims(self, term: int, heading: int, said: Said) -> frozenset[str]:
        """Return what a code's title claims beyond its heading's, although it was not said."""
        return self.title(term).claimed - self.title(heading).claimed - said.affirmed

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

    def _fit(self, term: int, given: frozenset[str], said: Said) -> float:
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
