"""Scores pairs of phrases: each is laid over the other as a name, and HPO serves as the dictionary."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from medmatch.comparing.comparison import Missing, compare
from medmatch.comparing.conflicts import Conflict, conflict_in
from medmatch.comparing.pruning import pruned
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.names import Origin
from medmatch.lexicon.store import open_lexicon
from medmatch.models.trained_matcher import NEVER_TOO_LONG, TrainedMatcher
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.phrases import PhraseReader, Reading, literal_of
from medmatch.proposing.words import Aligner
from medmatch.retrieval.encoder import open_encoder
from medmatch.retrieval.ngrams import spelling
from medmatch.scoring.verifier import shipped_verifier
from medmatch.terminology import TerminologyFile, normalise

MOST_IF_CONTRADICTED = 0.05  # not 0, so that such pairs can still be ranked
# Synonyms may differ in a word that looks opposed, as "low thyroid" and "high TSH" do, but never in these.
DECISIVE = {Conflict.NUMBER, Conflict.PREFIX}


class Phrase(NamedTuple):
    """The ways to put a phrase, and the terms of HPO or the built-in concepts that it names."""

    readings: list[Reading]
    terms: frozenset[int]


class Likeness(NamedTuple):
    """Each is the same whichever phrase comes first. A "best" one is that of any two ways to put them."""

    cosine: float
    best_cosine: float
    spelling: float
    best_spelling: float
    letters_in_order: float  # the share of the shorter one's that the other has, as a clipped name's are
    least_coverage: float
    most_coverage: float
    words_left: int  # of either phrase, which the other does not explain
    findings_left: int
    sites_left: int
    required_left: int
    rarity_left: float
    rarest_left: float
    fewest_words: int
    name_one_term: bool
    name_two_terms: bool
    is_contradicted: bool
    is_spaced: bool


class MatchScorer:
    """
    Args:
        trained: A DA-BiMPM, which scores in place of the verifier.
        encoder: A sentence encoder or term vectors. By default, those that ship.
        reads_chinese: Whether that encoder is for Chinese pairs too.
    """

    def __init__(
        self,
        trained: TrainedMatcher | None = None,
        encoder: str | Path | None = None,
        device: str | None = None,
        reads_chinese: bool = True,
    ) -> None:
        self.reader, self.trained = PhraseReader(Aligner(open_lexicon(TerminologyFile("hpo")))), trained
        self._encoder = open_encoder(encoder, device)
        self._chinese_encoder = self._encoder if reads_chinese else open_encoder(None)

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        phrases = self.phrases(pairs)
        if self.trained:
            scores = self._by_model(self.trained, pairs)
        else:
            scores = shipped_verifier().trees["matching"](self.features(phrases)).tolist()
        return [self._checked(*found) for found in zip(pairs, phrases, scores, strict=True)]

    def _checked(self, pair: tuple[str, str], phrases: tuple[Phrase, Phrase], score: float) -> float:
        has_words = all(map(spelling, pair))
        if not has_words and not self.trained:
            return 0.0
        if has_words and len({normalise(literal_of(phrase.readings).text) for phrase in phrases}) == 1:
            return 1.0
        return round(min(score, MOST_IF_CONTRADICTED) if self._contradict(*phrases) else score, 4)

    def phrases(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[Phrase, Phrase]]:
        texts = list(dict.fromkeys(chain(*pairs)))
        readings = self.reader(texts)
        spelt = map(pruned, self.reader.aligner([one.passage for own in readings for one in own]))
        found = {}
        for text, own in zip(texts, readings, strict=True):
            names = [one.name for _ in own for one in next(spelt) if one.is_whole]
            terms = frozenset(name.term for name in names if name.origin is not Origin.NARROWER)
            found[text] = Phrase(own, terms)
        return [(found[a], found[b]) for a, b in pairs]

    def _by_model(self, model: TrainedMatcher, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The model also reads a pair with its short forms spelt out, and the higher score counts."""
        scores = [match.score for match in model.match(pairs)]
        spelt = [tuple(self.reader.literal(text)[-1].text for text in pair) for pair in pairs]
        changed = {
            n: (a, b)
            for n, (a, b) in enumerate(spelt)
            if (a, b) != pairs[n] and max(len(a), len(b)) <= NEVER_TOO_LONG
        }
        matches = model.match(list(changed.values())) if changed else []
        for number, match in zip(changed, matches, strict=True):
            scores[number] = max(scores[number], match.score)
        return scores

    def _laid(self, a: Reading, b: Reading) -> list[Candidate]:
        """Return each laid over the other."""
        name_of = self.reader.lexicon.name_of
        return [phrase.under(name_of(Entry(0, name.text, Origin.TERM))) for phrase, name in ((a, b), (b, a))]

    def _contradict(self, a: Phrase, b: Phrase) -> bool:
        """A trained model may have learnt that a side which only one phrase has makes no difference."""
        conflicts = set(map(conflict_in, self._laid(literal_of(a.readings), literal_of(b.readings)))) - {None}
        conflicts -= {Conflict.SIDE} if self.trained else set()
        return bool(conflicts & DECISIVE or (conflicts and a.terms.isdisjoint(b.terms)))

    def features(self, pairs: Sequence[tuple[Phrase, Phrase]]) -> list[Likeness]:
        vectors = {}
        for is_spaced, encoder in ((True, self._encoder), (False, self._chinese_encoder)):
            phrases = chain(*(pair for pair in pairs if _is_spaced(*pair) == is_spaced))
            texts = [one.text for phrase in phrases for one in phrase.readings]
            vectors[is_spaced] = dict(zip(texts, encoder(texts) if texts else (), strict=True))
        return [self._likeness(a, b, vectors[_is_spaced(a, b)]) for a, b in pairs]

    def _likeness(self, a: Phrase, b: Phrase, vectors: dict[str, np.ndarray]) -> Likeness:
        ways = list(product(a.readings, b.readings))
        best = max((self._laid(*way) for way in ways), key=lambda both: sorted(one.coverage for one in both))
        missing = np.array([compare(one).missing for one in best if one.matches] or [Missing()])
        cosines = [float(vectors[one.text] @ vectors[other.text]) for one, other in ways]
        texts = [(one.text.lower(), other.text.lower()) for one, other in ways]
        spellings = [fuzz.token_sort_ratio(*both) / 100 for both in texts]
        words, findings, sites, required, rarity, _ = missing.sum(0)
        return Likeness(
            cosine=cosines[0],
            best_cosine=max(cosines),
            spelling=spellings[0],
            best_spelling=max(spellings),
            letters_in_order=LCSseq.similarity(*texts[0]) / max(1, min(map(len, texts[0]))),
            least_coverage=min(one.coverage for one in best),
            most_coverage=max(one.coverage for one in best),
            words_left=words,
            findings_left=findings,
            sites_left=sites,
            required_left=required,
            rarity_left=rarity,
            rarest_left=missing[:, -1].max(),
            fewest_words=min(reading.passage.content.bit_count() for reading in ways[0]),
            name_one_term=bool(a.terms & b.terms),
            name_two_terms=bool(a.terms and b.terms and a.terms.isdisjoint(b.terms)),
            is_contradicted=self._contradict(a, b),
            is_spaced=_is_spaced(a, b),
        )


def _is_spaced(*phrases: Phrase) -> bool:
    return not any(phrase.readings[0].passage.characters for phrase in phrases)
