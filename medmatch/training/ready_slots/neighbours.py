"""Hard negatives: the terms that are easily taken for one, and those that may be right after all."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import product

from medmatch.languages import ENGLISH
from medmatch.lexicon.concepts import concepts, widening
from medmatch.lexicon.names import name_words
from medmatch.retrieval.neighbours import best_of_each
from medmatch.vectors.table import TermVectors

NEAREST = 12
SAME_MEANING = 0.8  # a cosine, from which two names are more often one concept than two


class Neighbours:
    """Each of some terms' siblings, and the terms that the vectors put nearest to it."""

    def __init__(self, names: Sequence[str], parents: Sequence[Sequence[str]], vectors: TermVectors) -> None:
        self.vectors, self.parents = vectors(names), parents
        self.children: dict[str, list[int]] = defaultdict(list)
        for term, own in enumerate(parents):
            for parent in own:
                self.children[parent].append(term)

    def group(self, term: int, size: int, rng: random.Random) -> list[int]:
        """Return this term, and then others. Up to half of those to choose from are its siblings."""
        (nearest,) = best_of_each(self.vectors[term : term + 1] @ self.vectors.T, NEAREST).tolist()
        siblings = self.children[rng.choice(self.parents[term])] if self.parents[term] else []
        others = sorted({*nearest, *rng.sample(siblings, min(len(siblings), NEAREST))} - {term})
        return [term, *rng.sample(others, min(len(others), size - 1))]


@cache
def _units(name: str) -> frozenset[str]:
    return frozenset(word.unit for word in name_words(name))


def is_doubtful(name: str, other: str, cosine: float) -> bool:
    """Return whether a text that expresses one term may express the other: it is broader, or the same."""
    own, others = _units(name), _units(other)
    if others <= own or (name in concepts() and other in widening(name)):
        return True
    return cosine >= SAME_MEANING and not any(
        ENGLISH.are_opposed(a, b) for a, b in product(own - others, others - own)
    )


@cache
def _opposed_words() -> dict[str, list[str]]:
    """Each pole of an axis stands by its first word, which is its plainest."""
    opposed: dict[str, list[str]] = defaultdict(list)
    for line in ENGLISH.lines("opposites"):
        poles = [pole.split() for pole in line.split("|")]
        for pole in poles:
            for word in pole:
                opposed[word] += [other[0] for other in poles if other is not pole]
    return dict(opposed)


def opposites_of(name: str, synonyms: Sequence[str] = ()) -> list[str]:
    """Return the name with each of its words turned into an opposite, unless a synonym has that too.

    >>> opposites_of("weight gain")
    ['weight loss']
    """
    words, said = name.lower().split(), set(" ".join(synonyms).lower().split())
    return [
        " ".join([*words[:place], opposite, *words[place + 1 :]])
        for place, word in enumerate(words)
        for opposite in _opposed_words().get(word, ())
        if opposite not in said
    ]
