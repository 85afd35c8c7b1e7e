"""The ways to put a phrase, and the names that share its words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from medmatch.alignment.aligner import Aligner
from medmatch.alignment.alignment import Alignment
from medmatch.alignment.classifications import as_said
from medmatch.alignment.lexicon import Lexicon
from medmatch.alignment.wordings import Origin, concepts
from medmatch.linking.comparison import Reading
from medmatch.linking.phrases import spelt_out, with_sides
from medmatch.terminology import Terminology

AS_WRITTEN, SPELT_OUT, REWORDED = range(3)
NAMES_BY_WORDS = 12
LEAST_SHARE_OF_BEST_FIT = 0.45
MOST_NAMES_FETCHED = 3000  # by a phrase's rarest words. Its commoner ones only count in the fit


class Proposal(NamedTuple):
    term: int
    name: str
    origin: Origin
    similarity: float
    rank: int


def readings_of(phrases: Sequence[str], aligner: Aligner) -> list[list[tuple[int, Reading]]]:
    """Return each phrase as written, spelt out, and with a term's name in place of its wording."""
    found = []
    for phrase in phrases:
        found.append([(AS_WRITTEN, Reading.of(with_sides(phrase), aligner.dictionary))])
        if (text := spelt_out(phrase, aligner.dictionary)) != " ".join(found[-1][0][1].text.split()):
            found[-1].append((SPELT_OUT, Reading.of(text, aligner.dictionary)))
    fullest = [readings[-1][1] for readings in found]
    wordings = aligner([reading.passage for reading in fullest], only_built_in=True)
    for readings, reading, alignments in zip(found, fullest, wordings, strict=True):
        if reworded := _reworded(reading, alignments, aligner.lexicon.terminology):
            readings.append((REWORDED, Reading.of(reworded, aligner.dictionary)))
    return found


def _reworded(reading: Reading, alignments: list[Alignment], terminology: Terminology) -> str | None:
    """Return "old myocardial infarction" for "old heart attack"."""
    sure = [one for one in alignments if one.is_sure and one.name.origin is not Origin.NARROWER]
    longest = max(sure, key=lambda one: (len(one.places), one.merit), default=None)
    if longest is None:
        return None
    term = longest.name.term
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
    total = sum(reading.weights.values())
    senses = {}  # by position among the lexicon's strings: how surely the phrase has it, and what share it is
    for unit, occurrences in reading.passage.occurrences.items():
        if unit in lexicon.positions and total:
            best = max(occurrences, key=lambda one: one.weight)
            weight = sum(reading.weights.get(place, 0.0) for place in range(best.first, best.last + 1))
            senses[lexicon.positions[unit]] = best.weight, best.weight * weight / total
    numbers = _names_with_rarest(list(senses), lexicon)
    if not len(numbers):
        return
    weights = np.zeros((2, len(lexicon.strings)), np.float32)
    weights[:, list(senses)] = np.transpose(list(senses.values()))
    names = lexicon.name_shares[numbers]
    of_phrase = np.add.reduceat(weights[1].take(names.indices), names.indptr[:-1])
    fit = (names @ weights[0]) * np.minimum(of_phrase, 1.0) * (lexicon.origins[numbers] != Origin.UNLISTED)
    least = LEAST_SHARE_OF_BEST_FIT * fit.max()
    good = np.flatnonzero(fit > least)
    for number in numbers[good[np.argsort(-fit[good], kind="stable")[:NAMES_BY_WORDS]]]:
        yield int(lexicon.terms[number]), lexicon.texts[number], Origin(lexicon.origins[number])


def _names_with_rarest(strings: list[int], lexicon: Lexicon) -> np.ndarray:
    starts, holders = lexicon.shares.indptr, lexicon.shares.indices
    rows = sorted((holders[starts[string] : starts[string + 1]] for string in strings), key=len)
    count = np.searchsorted(np.cumsum([len(row) for row in rows]), MOST_NAMES_FETCHED) + 1
    names = np.sort(np.concatenate([holders[:0], *(row[:MOST_NAMES_FETCHED] for row in rows[:count])]))
    return names[np.diff(names, prepend=-1) > 0]  # several times quicker than np.unique
