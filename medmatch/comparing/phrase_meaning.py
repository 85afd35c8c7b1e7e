"""Compares a phrase with the names that were proposed for it, by their term vectors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from medmatch.terminology import Term
from medmatch.vectors.table import TermVectors, unit

MOST_NAMES = 8  # of a term, for its vector. Further ones hardly move it


class Cosines(NamedTuple):
    """Each is with the phrase, but for `concept_to_term`."""

    to_name: float
    to_preferred_name: float
    to_term: float  # all its names together
    concept_to_term: float  # between the term and the known concept that the phrase is nearest to
    to_concept: float
    to_nothing: float  # the nearest kind of clause that states no problem


def cosines_of(
    vectors: TermVectors, phrases: Sequence[str], proposed: Sequence[Sequence[tuple[Term, str]]]
) -> Iterator[np.ndarray]:
    """Yield a row of `Cosines` for each of a phrase's terms, which come with the name that was found."""
    names = {term.id: term.names[:MOST_NAMES] for own in proposed for term, _ in own}
    distinct = dict.fromkeys(chain(*names.values(), (name for own in proposed for _, name in own)))
    rows, table = {name: row for row, name in enumerate(distinct)}, vectors(list(distinct))
    wholes = {id: table[[rows[name] for name in own]].sum(0) for id, own in names.items()}
    known, queries = vectors.known, vectors(phrases)
    concepts = known.vectors[(queries @ known.vectors.T).argmax(1)]
    nothing = (queries @ known.nothing.T).max(1)
    for phrase, concept, to_nothing, own in zip(queries, concepts, nothing, proposed, strict=True):
        terms = unit(np.reshape([wholes[term.id] for term, _ in own], (-1, len(phrase))))
        found, preferred = table[[rows[name] for _, name in own]], table[[rows[term.term] for term, _ in own]]
        to_names = [one @ phrase for one in (found, preferred, terms)]
        yield np.stack(np.broadcast_arrays(*to_names, terms @ concept, concept @ phrase, to_nothing), 1)
