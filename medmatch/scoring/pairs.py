"""Scores pairs of phrases. By default the verifier weighs the ready DA-BiMPM's margin with their words.

Each phrase is laid over the other as a name, and HPO serves as the dictionary.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, product
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from medmatch.comparing.comparison import Missing, compare
from medmatch.comparing.conflicts import Conflict, conflict_in
from medmatch.comparing.pruning import pruned
from medmatch.languages.tokens import HAN_CHARACTER, simplified, tokenize
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.names import Origin
from medmatch.lexicon.store import open_lexicon
from medmatch.models.trained_matcher import NEVER_TOO_LONG, TrainedMatcher
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.phrases import PhraseReader, Reading, literal_of
from medmatch.proposing.words import Aligner
from medmatch.retrieval.encoder import open_encoder
from medmatch.retrieval.ngrams import spelling
from medmatch.scoring.likeness import Likeness, Phrase
from medmatch.scoring.near_misses import overruled, score_if_respelt
from medmatch.scoring.verifier import shipped_verifier
from medmatch.terminology import TerminologyFile, normalise
from medmatch.vectors.pair_model import shipped_pair_model
from medmatch.vectors.table import shipped_vectors

MOST_IF_CONTRADICTED = 0.05  # not 0, so that such pairs can still be ranked
# Synonyms may differ in a word that looks opposed, as "low thyroid" and "high TSH" do, but never in these.
DECISIVE = {Conflict.NUMBER, Conflict.PREFIX}
CHINESE_NON = "非"  # in running text it also denies, or begins "very", so the shared check leaves it alone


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
        scores = self._by_model(self.trained, pairs, phrases) if self.trained else self._by_verifier(phrases)
        return [self._checked(*found) for found in zip(pairs, phrases, scores, strict=True)]

    def _checked(self, pair: tuple[str, str], phrases: tuple[Phrase, Phrase], score: float) -> float:
        has_words = all(map(spelling, pair))
        if not has_words and not self.trained:
            return 0.0
        if has_words and len({normalise(phrase.spelt_out) for phrase in phrases}) == 1:
            return 1.0
        if has_words and len({normalise(literal_of(phrase.readings).text) for phrase in phrases}) == 1:
            return score_if_respelt(*phrases)
        return round(min(score, MOST_IF_CONTRADICTED) if self._contradict(*phrases) else score, 4)

    def phrases(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[Phrase, Phrase]]:
        texts = list(dict.fromkeys(chain(*pairs)))
        readings = self.reader(texts)
        spelt = map(pruned, self.reader.aligner([one.passage for own in readings for one in own]))
        found = {}
        for text, own in zip(texts, readings, strict=True):
            names = [one.name for _ in own for one in next(spelt) if one.is_whole]
            terms = frozenset(name.term for name in names if name.origin is not Origin.NARROWER)
            found[text] = Phrase(own, self.reader.literal(text)[-1].text, terms)
        return [(found[a], found[b]) for a, b in pairs]

    def _by_verifier(self, pairs: Sequence[tuple[Phrase, Phrase]]) -> list[float]:
        rows = self.features(pairs)
        scores = shipped_verifier().trees["matching"](rows).tolist()
        return [overruled(*found) for found in zip(scores, pairs, rows, strict=True)]

    def _by_model(
        self,
        model: TrainedMatcher,
        pairs: Sequence[tuple[str, str]],
        phrases: Sequence[tuple[Phrase, Phrase]],
    ) -> list[float]:
        """The model also reads a pair with its short forms spelt out, and the higher score counts."""
        scores = [match.score for match in model.match(pairs)]
        spelt = [(a.spelt_out, b.spelt_out) for a, b in phrases]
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
        conflicts |= {Conflict.PREFIX} if a.units ^ b.units == {CHINESE_NON} else set()
        conflicts -= {Conflict.SIDE} if self.trained else set()
        return bool(conflicts & DECISIVE or (conflicts and a.terms.isdisjoint(b.terms)))

    def features(self, pairs: Sequence[tuple[Phrase, Phrase]]) -> list[Likeness]:
        vectors = {}
        for is_spaced, encoder in ((True, self._encoder), (False, self._chinese_encoder)):
            phrases = chain(*(pair for pair in pairs if _is_spaced(*pair) == is_spaced))
            texts = [one.text for phrase in phrases for one in phrase.readings]
            vectors[is_spaced] = dict(zip(texts, encoder(texts) if texts else (), strict=True))
        return [
            self._likeness(a, b, vectors[_is_spaced(a, b)], margins)
            for (a, b), margins in zip(pairs, _margins(pairs), strict=True)
        ]

    def _likeness(
        self, a: Phrase, b: Phrase, vectors: dict[str, np.ndarray], margins: list[float]
    ) -> Likeness:
        ways = list(product(a.readings, b.readings))
        best = max((self._laid(*way) for way in ways), key=lambda both: sorted(one.coverage for one in both))
        missing = np.array([compare(one).missing for one in best if one.matches] or [Missing()])
        cosines = [float(vectors[one.text] @ vectors[other.text]) for one, other in ways]
        texts = [(one.text.lower(), other.text.lower()) for one, other in ways]
        spellings = [fuzz.token_sort_ratio(*both) / 100 for both in texts]
        words, findings, sites, required, rarity, _ = missing.sum(0)
        return Likeness(
            margin=margins[0],
            best_margin=max(margins),
            unknown_words=_unknown_words(a, b),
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


def _margins(pairs: Sequence[tuple[Phrase, Phrase]]) -> list[list[float]]:
    """Return the ready model's margins for each pair: spelt out, as written, and in its last readings."""
    ways = []
    for a, b in pairs:
        texts = [(a.spelt_out, b.spelt_out), *((a.readings[n].text, b.readings[n].text) for n in (0, -1))]
        ways.append([(min(both), max(both)) for both in (tuple(map(simplified, one)) for one in texts)])
    distinct = list(dict.fromkeys(chain(*ways)))
    margins = dict(zip(distinct, shipped_pair_model()(distinct).tolist(), strict=True))
    return [[margins[way] for way in own] for own in ways]


def _unknown_words(a: Phrase, b: Phrase) -> int:
    first, second = ({token.form for token in tokenize(phrase.spelt_out)} for phrase in (a, b))
    words = [word for word in first ^ second if word.isalpha() and not HAN_CHARACTER.match(word)]
    return sum(len(pieces) > 1 for pieces in shipped_vectors().tokenize(words))


def _is_spaced(*phrases: Phrase) -> bool:
    return not any(phrase.readings[0].passage.characters for phrase in phrases)
