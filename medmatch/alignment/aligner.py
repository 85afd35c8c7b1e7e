"""Proposes every name that a document's words might spell."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from operator import attrgetter

import numpy as np
from scipy import sparse

from medmatch.alignment.alignment import LEAST_COVERAGE, Alignment, align
from medmatch.alignment.lexicon import Lexicon, Name
from medmatch.alignment.passage import Passage
from medmatch.alignment.passages import passages_of
from medmatch.alignment.senses import Dictionary
from medmatch.alignment.sifting import sifted
from medmatch.text.document import Document

LEAST_OVERLAP = 32  # tokens
PASSAGES_PER_PRODUCT = 128
NEARLY_WHOLE = 0.97  # a coverage
WEIGHT = attrgetter("weight")

CoveredName = tuple[int, int, float]  # its number, its term, and its coverage by the whole passage


class Aligner:
    """
    Args:
        abbreviations: Long forms by short form, in any case.
    """

    def __init__(self, lexicon: Lexicon, abbreviations: Mapping[str, str] | None = None) -> None:
        self.lexicon = lexicon
        self.dictionary = Dictionary(lexicon)
        self.abbreviations = {short.lower(): long for short, long in (abbreviations or {}).items()}
        self._overlap = max(LEAST_OVERLAP, 2 * int(np.diff(lexicon.starts).max()))
        self._names: dict[int, Name] = {}

    def passages(self, document: Document) -> Iterator[Passage]:
        return passages_of(document, self.dictionary, self.abbreviations, self._overlap)

    def __call__(self, passages: Sequence[Passage], only_built_in: bool = False) -> Iterator[list[Alignment]]:
        """Yield each passage's best alignments, which no contrast refuses."""
        shares = self.lexicon.built_in_shares if only_built_in else self.lexicon.shares
        for start in range(0, len(passages), PASSAGES_PER_PRODUCT):
            block = passages[start : start + PASSAGES_PER_PRODUCT]
            for passage, names in zip(block, self._covered_names(block, shares), strict=True):
                yield sifted(self._alignments(passage, names))

    def _alignments(self, passage: Passage, names: list[CoveredName]) -> list[Alignment]:
        """Once a term is surely found, its names that lack a word are not tried."""
        alignments = []
        settled = set()
        for number, term, coverage in names:
            if term not in settled or coverage >= NEARLY_WHOLE:
                for alignment in align(self._names.get(number) or self._name(number), passage):
                    alignments.append(alignment)
                    if alignment.is_sure:
                        settled.add(term)
        return alignments

    def _name(self, number: int) -> Name:
        name = self._names[number] = self.lexicon.name(number)
        return name

    def _covered_names(
        self, passages: Sequence[Passage], shares: sparse.csr_matrix
    ) -> list[list[CoveredName]]:
        """Return the names that have enough of their words anywhere in each passage, the fullest first."""
        positions = self.lexicon.positions
        columns, weights, starts = [], [], [0]
        for passage in passages:
            for unit, occurrences in passage.occurrences.items():
                if unit in positions:
                    columns.append(positions[unit])
                    weights.append(max(map(WEIGHT, occurrences)))
            starts.append(len(columns))
        found = sparse.csr_matrix((weights, columns, starts), (len(passages), len(positions)), np.float32)
        coverage = found @ shares  # [passages, names]
        covered = np.flatnonzero(coverage.data >= LEAST_COVERAGE)
        rows, names = coverage.indptr.searchsorted(covered, "right") - 1, coverage.indices[covered]
        possible = self._have_required_words(found, rows, names)
        rows, names, sums = rows[possible], names[possible], coverage.data[covered[possible]].round(4)
        order = np.lexsort((names, -sums, rows))
        fields = (names[order], self.lexicon.terms[names[order]], sums[order])
        listed = list(zip(*(field.tolist() for field in fields), strict=True))
        bounds = rows.searchsorted(np.arange(len(passages) + 1))
        return [listed[start:end] for start, end in pairwise(bounds)]

    def _have_required_words(
        self, found: sparse.csr_matrix, rows: np.ndarray, names: np.ndarray
    ) -> np.ndarray:
        required = self.lexicon.required[names]  # [pairs, strings]
        pairs = np.repeat(np.arange(len(names)), np.diff(required.indptr))
        present = np.repeat(np.arange(found.shape[0]), np.diff(found.indptr)) * found.shape[1] + found.indices
        is_missing = ~np.isin(rows[pairs] * found.shape[1] + required.indices, present)
        return np.bincount(pairs[is_missing], minlength=len(names)) == 0
