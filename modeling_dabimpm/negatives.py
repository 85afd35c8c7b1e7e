"""Makes negatives for positive pairs, on demand: no list of all pairs ever exists."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from .tokenization_dabimpm import words_of

RANDOM_DRAWS = 8  # nearly always enough to miss the synonyms
PAIRS_PER_CHUNK = 256  # bounds the memory of the table of similarities

Embed = Callable[[list[str]], np.ndarray]


@dataclass(frozen=True)
class Pair:
    """Two phrases, and whether they match.

    Args:
        label: None if it is not known.
        concept: The concept that `text` names.
    """

    text: str
    text_pair: str
    label: bool | None = True
    concept: str = ""


def spelling(phrase: str) -> str:
    """Return the phrase without the case, spacing and punctuation that do not change its meaning."""
    words = words_of(phrase)
    return " ".join([word for word in words if word.isalnum()] or words)


class Synonyms:
    """Which concepts each phrase is known to name."""

    def __init__(self, positives: Iterable[Pair]) -> None:
        self._concepts: dict[str, set[str]] = defaultdict(set)
        for pair in positives:
            for phrase in (pair.text, pair.text_pair):
                self._concepts[spelling(phrase)].add(pair.concept)

    def concepts_of(self, phrase: str) -> set[str]:
        return self._concepts.get(spelling(phrase), set())


class Negatives:
    """Replaces a positive pair's second phrase with that of another concept.

    Args:
        positives: The pairs whose second phrases may be drawn: those of one split.
        synonyms: From all splits. A phrase that shares a concept with either side is never drawn.
        embed: Sentence embeddings. With them, every other hard negative is the closest in meaning
            rather than in spelling.
    """

    def __init__(self, positives: Sequence[Pair], synonyms: Synonyms, embed: Embed | None = None) -> None:
        self.phrases = list(dict.fromkeys(pair.text_pair for pair in positives))
        self.synonyms = synonyms
        self.embed = embed

    def random(self, pair: Pair, rng: random.Random) -> Pair | None:
        """Return a random negative, as in the paper, or None if every phrase is a synonym."""
        count = len(self.phrases)
        draws = (rng.randrange(count) for _ in range(RANDOM_DRAWS))
        # If all the draws are synonyms, every phrase is tried in turn.
        return next(self._negatives(pair, chain(draws, range(count))), None)

    def hard(self, pairs: Sequence[Pair], ranks: Sequence[int]) -> list[Pair | None]:
        """Return for each pair a negative whose second phrase resembles the first.

        Args:
            ranks: For each pair, 0 takes the most similar phrase, 1 the next, and so on. Where there
                are too few, the last is taken; where there is none, the result is None.
        """
        negatives = []
        for pair, rank, similarities in zip(pairs, ranks, self._similarities(pairs), strict=True):
            closest = list(islice(self._negatives(pair, _highest_first(similarities)), rank + 1))
            negatives.append(closest[-1] if closest else None)
        return negatives

    def _negatives(self, pair: Pair, order: Iterable[int]) -> Iterator[Pair]:
        """Yield a negative for each phrase, in this order, that is no synonym of either side."""
        concepts = self.synonyms.concepts_of(pair.text) | self.synonyms.concepts_of(pair.text_pair)
        for index in order:
            phrase = self.phrases[index]
            if concepts.isdisjoint(self.synonyms.concepts_of(phrase)):
                yield Pair(pair.text, phrase, label=False, concept=pair.concept)

    def _similarities(self, pairs: Sequence[Pair]) -> Iterator[np.ndarray]:
        """Yield, for each pair, how similar its first phrase is to each of `phrases`."""
        for start in range(0, len(pairs), PAIRS_PER_CHUNK):
            texts = [pair.text for pair in pairs[start : start + PAIRS_PER_CHUNK]]
            vectorizer, phrase_ngrams = self._ngrams
            similarities = (vectorizer.transform(texts) @ phrase_ngrams).toarray()  # [texts, phrases]
            if self.embed is not None and len(texts) > 1:
                similarities[1::2] = self.embed(texts[1::2]) @ self._embeddings.T
            yield from similarities

    @cached_property
    def _ngrams(self) -> tuple[Any, Any]:
        """A TF-IDF vectorizer of character n-grams, and its `[n-grams, phrases]` matrix."""
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), dtype=np.float32)
        return vectorizer, vectorizer.fit_transform(self.phrases).T.tocsr()

    @cached_property
    def _embeddings(self) -> np.ndarray:
        assert self.embed is not None
        return self.embed(self.phrases)


def _highest_first(scores: np.ndarray) -> Iterator[int]:
    """Yield indices by falling score. Only the first few are ever wanted, so this beats sorting."""
    remaining = scores.copy()
    for _ in range(len(remaining)):
        best = int(remaining.argmax())
        remaining[best] = -np.inf
        yield best
