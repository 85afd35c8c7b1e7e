"""The ways to put a phrase, and the names that share its words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medmatch.alignment.aligner import Aligner
from medmatch.alignment.classifications import as_said
from medmatch.alignment.lexicon import Lexicon
from medmatch.alignment.wordings import Origin, concepts
from medmatch.linking.comparison import Reading
from medmatch.linking.phrases import spelt_out

AS_WRITTEN, SPELT_OUT, REWORDED = range(3)
NAMES_BY_WORDS = 16


class Proposal(NamedTuple):
    term: int
    name: str
    origin: Origin
    similarity: float
    rank: int


def readings_of(phrase: str, aligner: Aligner) -> list[tuple[int, Reading]]:
    """Return the phrase as written, spelt out, and with a term's name in place of its wording."""
    written = Reading.of(phrase, aligner.dictionary)
    readings = [(AS_WRITTEN, written)]
    if (text := spelt_out(phrase, aligner.dictionary)) != " ".join(phrase.split()):
        readings.append((SPELT_OUT, Reading.of(text, aligner.dictionary)))
    if reworded := _reworded(readings[-1][1], aligner):
        readings.append((REWORDED, Reading.of(reworded, aligner.dictionary)))
    return readings


def _reworded(reading: Reading, aligner: Aligner) -> str | None:
    """Return "old myocardial infarction" for "old heart attack"."""
    (alignments,) = aligner([reading.passage])
    sure = [one for one in alignments if one.is_sure and one.name.origin is not Origin.NARROWER]
    longest = max(sure, key=lambda one: (len(one.places), one.merit), default=None)
    if longest is None or longest.name.origin <= Origin.SYNONYM:
        return None
    terminology, term = aligner.lexicon.terminology, longest.name.term
    if term >= len(terminology):
        name = list(concepts())[term - len(terminology)]
    elif len(longest.places) < len(reading.weights):
        name = as_said(terminology[term].term)
    else:
        return None
    if name.isascii() != longest.name.text.isascii():
        return None
    return f"{reading.text[: longest.span.start]}{name}{reading.text[longest.span.end :]}"


def by_words(reading: Reading, lexicon: Lexicon) -> Iterator[tuple[int, str, Origin]]:
    """Yield the term, text and origin of the names that best cover the phrase and are covered by it."""
    shares, total = lexicon.shares, sum(reading.weights.values())
    names, name_shares, phrase_shares = [], [], []
    for unit, occurrences in reading.passage.occurrences.items():
        if unit in lexicon.positions and total:
            best = max(occurrences, key=lambda one: one.weight)
            row = slice(*shares.indptr[lexicon.positions[unit] :][:2])
            weight = sum(reading.weights.get(place, 0.0) for place in range(best.first, best.last + 1))
            names.append(shares.indices[row])
            name_shares.append(best.weight * shares.data[row])
            phrase_shares.append(np.full(len(names[-1]), best.weight * weight / total))
    if not names:
        return
    numbers, places = np.unique(np.concatenate(names), return_inverse=True)
    of_name, of_phrase = (
        np.bincount(places, np.concatenate(parts)) for parts in (name_shares, phrase_shares)
    )
    fit = of_name * np.minimum(of_phrase, 1.0) * (lexicon.origins[numbers] != Origin.UNLISTED)
    for place in np.argsort(-fit, kind="stable")[:NAMES_BY_WORDS]:
        if fit[place] > 0:
            number = numbers[place]
            yield int(lexicon.terms[number]), lexicon.texts[number], Origin(lexicon.origins[number])
