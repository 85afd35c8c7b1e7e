"""The concepts that each concept may be taken for: its siblings, parents, children and nearest neighbours."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from medmatch.languages import ENGLISH
from medmatch.training.vectors.sources import Synonymy
from medmatch.vectors.table import TermVectors, unit

WORD = re.compile(r"[^\W_]+")
NEIGHBOURS = 8
MOST_NAMES = 6  # of a concept, for its vector
PROBABLY_ONE_CONCEPT = 0.9  # a cosine. The sources name some concepts so differently that they stay apart
CONCEPTS_PER_BLOCK = 1024  # bounds the memory of the table of cosines


@lru_cache(2**19)
def stems_of(phrase: str) -> frozenset[str]:
    """
    >>> stems_of("Stones of the kidney") == stems_of("kidney stone")
    True
    """
    words = WORD.findall(phrase.lower().replace("'s", ""))
    return frozenset(map(_stem, words)) - {"of", "the", "in"}


@lru_cache(2**17)
def _stem(word: str) -> str:
    return ENGLISH.forms.stem(word)


class Relatives:
    """Each method takes and returns positions among `concepts`."""

    def __init__(self, concepts: Sequence[Synonymy], vectors: TermVectors) -> None:
        self.concepts = concepts
        self.forms = [frozenset(map(stems_of, concept.names)) for concept in concepts]
        self._with_id = {id: number for number, concept in enumerate(concepts) for id in concept.ids}
        self._under: dict[str, list[int]] = defaultdict(list)
        for number, concept in enumerate(concepts):
            for parent in concept.parents:
                self._under[parent].append(number)
        texts = [" ".join(concept.names[:MOST_NAMES]) for concept in concepts]
        self._vectors = unit(vectors.sums(vectors.tokenize(texts)))
        self._neighbours = _nearest(self._vectors)

    def parents(self, number: int) -> list[int]:
        known = (self._with_id[id] for id in self.concepts[number].parents if id in self._with_id)
        return self._distinct(number, list(known))

    def children(self, number: int) -> list[int]:
        return self._distinct(number, [one for id in self.concepts[number].ids for one in self._under[id]])

    def siblings(self, number: int) -> list[int]:
        """Return the likest of them."""
        others = np.array([one for id in self.concepts[number].parents for one in self._under[id]], int)
        order = np.argsort(-self._vectors[others] @ self._vectors[number], kind="stable")
        return self._distinct(number, others[order[: NEIGHBOURS + 1]].tolist())

    def neighbours(self, number: int) -> list[int]:
        return self._distinct(number, self._neighbours[number])

    def _distinct(self, number: int, others: list[int]) -> list[int]:
        """Concepts that share a name may be one."""
        return [other for other in others if self.forms[number].isdisjoint(self.forms[other])]


def _nearest(vectors: np.ndarray) -> list[list[int]]:
    table, found = torch.from_numpy(vectors), []
    for block in table.split(CONCEPTS_PER_BLOCK):
        cosines, others = (block @ table.T).topk(min(NEIGHBOURS + 1, len(table)))
        found += [own[low].tolist() for own, low in zip(others, cosines < PROBABLY_ONE_CONCEPT, strict=True)]
    return found
