"""Proposes every name that a passage's words might spell, in any order and across small gaps.

In "pain in the neck and back", the words spell "neck pain", "back pain" and "pain".
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from medmatch.languages import UNKNOWN, Role
from medmatch.languages.tokens import tokens_between
from medmatch.lexicon.dictionary import HALF, Dictionary
from medmatch.lexicon.lexicon import Lexicon, Name
from medmatch.lexicon.names import Origin
from medmatch.lexicon.passage import Occurrence, Passage, passages_of
from medmatch.lexicon.places import Places, filled
from medmatch.proposing.candidate import COST_OF_DISTANCE, Candidate
from medmatch.text.document import Document, Span

# Under 1% of the mentions that the verifier would accept lie outside these limits; half are wrong.
LEAST_COVERAGE, LEAST_FIT, MOST_GAP_WORDS = 0.79, 0.77, 3
REACH = 5.0  # the most distance from a name's rarest word, beyond what the name itself has there
NEARLY_WHOLE = 0.97  # the coverage from which another name of a term that is already found is tried
LEAST_OVERLAP = 32  # tokens between a long sentence's windows: the longest name with its gaps
NEARBY = 40  # characters on either side of a mention that may give its side, stage or complication
PASSAGES_PER_BLOCK = 128
DISTANCE_TO_HEADING, DISTANCE_OF_REORDERING = 1.5, 0.5  # in words. They only choose among a unit's places

CoveredName = tuple[int, int, float]  # its number, its term, and its coverage by the whole passage


class Aligner:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self.dictionary = lexicon, Dictionary(lexicon)
        self._overlap = max(LEAST_OVERLAP, 2 * int(np.diff(lexicon.starts).max()))

    def passages(self, document: Document) -> Iterator[Passage]:
        return passages_of(document, self.dictionary, self._overlap)

    def passage_at(self, document: Document, span: Span) -> Passage:
        """Return the words around a span, within its sentence."""
        sentence = document.sentence_at(span)
        words = tokens_between(sentence.words, span.start - NEARBY, span.end + NEARBY) if sentence else []
        return Passage(words, self.dictionary, document.language, span.turn)

    def __call__(
        self, passages: Sequence[Passage], shares: sparse.csr_matrix | None = None
    ) -> Iterator[list[Candidate]]:
        """Yield each passage's candidates. `shares` may be the lexicon's with only some names."""
        for start in range(0, len(passages), PASSAGES_PER_BLOCK):
            block = passages[start : start + PASSAGES_PER_BLOCK]
            covered = self._covered_names(block, self.lexicon.shares if shares is None else shares)
            yield from map(self._candidates, block, covered)

    def _candidates(self, passage: Passage, names: list[CoveredName]) -> list[Candidate]:
        """Once a term is surely found, its names that lack a word are not tried."""
        candidates, settled = [], set()
        for number, term, coverage in names:
            if term not in settled or coverage >= NEARLY_WHOLE:
                name = self.lexicon.name(number)
                if name.origin <= Origin.SYNONYM or passage.language is not UNKNOWN:
                    for candidate in _aligned(name, passage):
                        candidates.append(candidate)
                        if candidate.is_sure:
                            settled.add(term)
        return candidates

    def _covered_names(
        self, passages: Sequence[Passage], shares: sparse.csr_matrix
    ) -> list[list[CoveredName]]:
        """Return the names that have enough of their words anywhere in each passage, the fullest first."""
        positions = self.lexicon.positions
        columns, weights, starts = [], [], [0]
        for passage in passages:
            for unit, places in passage.occurrences.items():
                if unit in positions:
                    columns.append(positions[unit])
                    weights.append(
                        places[0].weight if len(places) == 1 else max(one.weight for one in places)
                    )
            starts.append(len(columns))
        found = sparse.csr_matrix((weights, columns, starts), (len(passages), len(positions)), np.float32)
        coverage = found @ shares  # [passages, names]
        covered = np.flatnonzero(coverage.data >= LEAST_COVERAGE)
        rows, names = coverage.indptr.searchsorted(covered, "right") - 1, coverage.indices[covered]
        required = self.lexicon.required[names]  # [pairs, strings]
        possible = np.asarray(required.multiply(found[rows] > 0).sum(1) >= (required > 0).sum(1)).ravel()
        rows, names, sums = rows[possible], names[possible], coverage.data[covered[possible]].round(4)
        order = np.lexsort((names, -sums, rows))
        fields = (names[order], self.lexicon.terms[names[order]], sums[order])
        listed = list(zip(*(field.tolist() for field in fields), strict=True))
        return [listed[start:end] for start, end in pairwise(rows.searchsorted(np.arange(len(passages) + 1)))]


def _aligned(name: Name, passage: Passage) -> list[Candidate]:
    """Return the name laid out around each occurrence of its rarest word that is not just in a heading."""
    found = []
    for anchor in name.rarest_first:
        centres = passage.occurrences.get(name.units[anchor], ())
        for centre in centres:
            is_own = centre.first >= passage.heading or not passage.is_borrowed
            if is_own and (candidate := _around(name, passage, anchor, centre)):
                found.append(candidate)
        if centres and centres[-1].first >= passage.heading:
            break
    return found


def _around(name: Name, passage: Passage, anchor: int, centre: Occurrence) -> Candidate | None:
    """Only a name whose words are all there, and none as a loose equivalent, may have other words between."""
    matches: list[Occurrence | None] = [None] * len(name.units)
    matches[anchor], places = centre, centre.places
    coverage = 1 - (1 - centre.weight) * name.shares[anchor]  # what it can still be
    for position in name.rarest_first:
        if position != anchor:
            match = matches[position] = _best(
                passage, name.units[position], centre, position - anchor, places
            )
            coverage -= (1 - match.weight if match else 1) * name.shares[position]
            if coverage < LEAST_COVERAGE or (match is None and position in name.required):
                return None
            places |= match.places if match else 0
    if passage.heading and 0 != (own := places >> passage.heading << passage.heading) != places:
        if centre.first < passage.heading:
            return None  # it is found again, around a word of the sentence itself
        places = own
    candidate = Candidate(name, passage, matches, coverage, places, filled(places))
    if candidate.is_contiguous:
        return candidate
    is_close = candidate.is_complete and min(match.weight for match in matches if match) >= HALF
    is_short = candidate.fit >= LEAST_FIT and (candidate.left & passage.content).bit_count() <= MOST_GAP_WORDS
    return candidate if is_close and is_short and not candidate.left & passage.by_role[Role.BREAK] else None


def _best(passage: Passage, unit: str, centre: Occurrence, offset: int, used: Places) -> Occurrence | None:
    """Return the unit's best free occurrence. The name has it `offset` words from the centre."""
    best, most = None, 0.0
    for occurrence in passage.occurrences.get(unit, ()):
        first, _, places, weight, _ = occurrence
        if places & used and unit not in passage.words[first].halves:
            continue
        if first < passage.heading <= centre.first:
            distance = DISTANCE_TO_HEADING
        elif (distance := passage.distance(centre, occurrence)) > REACH + abs(offset):
            continue
        elif (first > centre.first) == (offset > 0):  # either close by, or where the name has it
            distance = min(distance + DISTANCE_OF_REORDERING / 2, abs(distance - abs(offset) + 1))
        else:
            distance += DISTANCE_OF_REORDERING
        if (fit := weight - COST_OF_DISTANCE * distance) > most:
            best, most = occurrence, fit
    return best
