"""Compares a phrase with the names that were proposed for it, by their term vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from medmatch.terminology import Term
from medmatch.vectors.table import TermVectors, unit

MOST_NAMES = 8  # of a term, for its vector


class Meaning(NamedTuple):
    """Cosines with the phrase, but for `concept_to_term`."""

    to_name: float
    to_preferred_name: float
    to_term: float  # all its names together
    concept_to_term: float  # between the term and the known concept that the phrase is nearest to
    to_concept: float
    to_nothing: float  # the nearest kind of clause that states no problem


def meanings_of(
    vectors: TermVectors, phrases: Sequence[str], proposed: Sequence[Sequence[tuple[Term, str]]]
) -> list[list[Meaning]]:
    """Return a `Meaning` for each phrase's terms, each of which comes with the name that was found."""
    names = list(
        dict.fromkeys(
            text for own in proposed for term, name in own for text in (name, *term.names[:MOST_NAMES])
        )
    )
    rows, table = {name: row for row, name in enumerate(names)}, vectors(names)
    terms = {term.id: term for own in proposed for term, _ in own}
    wholes = {
        id: unit(table[[rows[name] for name in term.names[:MOST_NAMES]]].sum(0)) for id, term in terms.items()
    }
    known, found = vectors.known, []
    for phrase, own in zip(vectors(phrases), proposed, strict=True):
        concept = known.vectors[(known.vectors @ phrase).argmax()]
        shared = float(concept @ phrase), float((known.nothing @ phrase).max())
        three = [(table[rows[name]], table[rows[term.term]], wholes[term.id]) for term, name in own]
        stacked = np.array(three, np.float32).reshape(len(own), 3, len(phrase))  # [names, 3, size]
        cosines = zip((stacked @ phrase).tolist(), (stacked[:, 2] @ concept).tolist(), strict=True)
        found.append([Meaning._make([*to_phrase, to_concept, *shared]) for to_phrase, to_concept in cosines])
    return found
