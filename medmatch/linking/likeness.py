"""Says whether two phrases mean the same, with no training: by their words, and by an encoder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from medmatch import languages
from medmatch.alignment.aligner import Aligner
from medmatch.alignment.store import open_lexicon
from medmatch.alignment.wordings import Origin
from medmatch.linking.comparison import Comparison, Reading, compare
from medmatch.linking.phrases import with_signs
from medmatch.linking.proposals import readings_of
from medmatch.results import Match
from medmatch.retrieval.encoder import open_encoder
from medmatch.retrieval.ngrams import spelling
from medmatch.terminology import TerminologyFile, normalise
from medmatch.verifier import shipped_verifier

PAIRS_PER_BLOCK = 1024
COMPARISONS = str.maketrans(dict.fromkeys(">≥↑", " high ") | dict.fromkeys("<≤↓", " low "))
MOST_IF_CONTRADICTED = 0.05
NOTHING_SHARED = Comparison._make([0] * len(Comparison._fields))


class Phrase(NamedTuple):
    """The ways to put a phrase, their embeddings, and the terms of HPO or the wordings that it names."""

    readings: list[Reading]
    vectors: np.ndarray
    terms: frozenset[int]


class Features(NamedTuple):
    """Each is the same whichever phrase comes first."""

    cosine: float
    best_cosine: float  # of any two ways to put them
    spelling: float
    best_spelling: float
    letters_in_order: float  # the share of the shorter one's that the other has, as a clipped name's are
    least_coverage: float
    most_coverage: float
    words_left: int  # of either phrase, which the other does not explain
    findings_left: int
    sites_left: int
    required_left: int
    rarest_left: float
    fewest_words: int
    name_one_term: bool
    name_two_terms: bool
    is_contradicted: bool
    is_chinese: bool


class Likeness:
    """HPO serves as the dictionary of medical words.

    Args:
        encoder: A sentence encoder or term vectors. By default, those that ship.
        reads_chinese: Whether that encoder is for Chinese pairs too.
    """

    def __init__(
        self, encoder: str | Path | None = None, device: str | None = None, reads_chinese: bool = True
    ) -> None:
        self.aligner = Aligner(open_lexicon(TerminologyFile("hpo")))
        given = open_encoder(encoder, device)
        self._encoders = {
            False: given,
            True: given if reads_chinese else open_encoder(None),
        }  # by being Chinese

    def match(self, pairs: Sequence[tuple[str, str]]) -> list[Match]:
        verifier = shipped_verifier()
        scores = [float(normalise(a) == normalise(b) and bool(spelling(a))) for a, b in pairs]
        different = [n for n, pair in enumerate(pairs) if all(map(spelling, pair)) and not scores[n]]
        for start in range(0, len(different), PAIRS_PER_BLOCK):
            block = different[start : start + PAIRS_PER_BLOCK]
            rows = self.features([pairs[number] for number in block])
            for number, row, score in zip(
                block, rows, verifier.trees["matching"](rows).tolist(), strict=True
            ):
                scores[number] = round(min(score, MOST_IF_CONTRADICTED) if row.is_contradicted else score, 4)
        return [Match(score >= verifier.calibrations["matching"].threshold, score) for score in scores]

    def features(self, pairs: Sequence[tuple[str, str]]) -> list[Features]:
        rows: dict[tuple[str, str], Features] = {}
        for is_chinese in (False, True):
            some = [pair for pair in pairs if languages.is_chinese([pair]) == is_chinese]
            phrases = self._phrases([a for a, _ in some] + [b for _, b in some], is_chinese) if some else {}
            rows |= {(a, b): self._features(phrases[a], phrases[b], is_chinese) for a, b in some}
        return [rows[pair] for pair in pairs]

    def _phrases(self, texts: Sequence[str], is_chinese: bool) -> dict[str, Phrase]:
        distinct = list(dict.fromkeys(texts))
        in_words = [with_signs(text).translate(COMPARISONS) for text in distinct]
        ways = [[reading for _, reading in own] for own in readings_of(in_words, self.aligner)]
        all_ways = [reading.text for readings in ways for reading in readings]
        vectors = dict(zip(all_ways, self._encoders[is_chinese](all_ways), strict=True))
        return {
            text: Phrase(readings, np.stack([vectors[one.text] for one in readings]), self._terms(readings))
            for text, readings in zip(distinct, ways, strict=True)
        }

    def _terms(self, readings: list[Reading]) -> frozenset[int]:
        terms = set()
        for reading, alignments in zip(
            readings, self.aligner([one.passage for one in readings]), strict=True
        ):
            whole = [one for one in alignments if one.is_sure and set(reading.weights) <= set(one.places)]
            terms |= {one.name.term for one in whole if one.name.origin is not Origin.NARROWER}
        return frozenset(terms)

    def _features(self, a: Phrase, b: Phrase, is_chinese: bool) -> Features:
        """They contradict each other only if they do however they are put."""
        comparisons = []
        for first in a.readings:
            for second in b.readings:
                comparisons.append([self._compared(first, second), self._compared(second, first)])
        agreeing = [[one, other] for one, other in comparisons if one and other]
        best = max(
            agreeing, key=lambda both: sorted(one.name_coverage for one in both), default=[NOTHING_SHARED] * 2
        )
        cosines = a.vectors @ b.vectors.T
        texts = [[reading.text.lower() for reading in phrase.readings] for phrase in (a, b)]
        return Features(
            cosine=cosines[0, 0],
            best_cosine=cosines.max(),
            spelling=fuzz.token_sort_ratio(texts[0][0], texts[1][0]) / 100,
            best_spelling=max(fuzz.token_sort_ratio(one, other) for one in texts[0] for other in texts[1])
            / 100,
            letters_in_order=LCSseq.similarity(texts[0][0], texts[1][0])
            / max(1, min(len(own[0]) for own in texts)),
            least_coverage=min(one.name_coverage for one in best),
            most_coverage=max(one.name_coverage for one in best),
            words_left=sum(one.name_words_missing for one in best),
            findings_left=sum(one.name_findings_missing for one in best),
            sites_left=sum(one.name_sites_missing for one in best),
            required_left=sum(one.name_required_missing for one in best),
            rarest_left=max(one.rarest_missing for one in best),
            fewest_words=min(len(phrase.readings[0].weights) for phrase in (a, b)),
            name_one_term=bool(a.terms & b.terms),
            name_two_terms=bool(a.terms and b.terms and a.terms.isdisjoint(b.terms)),
            is_contradicted=not agreeing and a.terms.isdisjoint(b.terms),
            is_chinese=is_chinese,
        )

    def _compared(self, phrase: Reading, name: Reading) -> Comparison | None:
        return compare(phrase, name.text, self.aligner.lexicon.rarity, wants_a_condition=False)
