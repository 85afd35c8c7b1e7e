"""Makes negatives for positive pairs, on demand: no list of all pairs ever exists."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .tokenization_dabimpm import words_of

Embed = Callable[[list[str]], np.ndarray]


@dataclass(frozen=True)
class Pair:
    """Two phrases of a concept; or, with `label` false, of two. None is a label that is not known."""

    text: str
    text_pair: str
    label: bool | None = True
    concept: str = ""


def spelling(phrase: str) -> str:
    """Phrases with one spelling differ only in case, spacing or punctuation."""
    words = words_of(phrase)
    return " ".join([word for word in words if word.isalnum()] or words)


class Synonyms:
    """Which concepts each phrase is known to name."""

    def __init__(self, positives: Iterable[Pair]) -> None:
        self._concepts: dict[str, set[str]] = defaultdict(set)
        for pair in positives:
            for phrase in (pair.text, pair.text_pair):
                self._concepts[spelling(phrase)].add(pair.concept)

    def of(self, *phrases: str) -> set[str]:
        return set().union(*(self._concepts.get(spelling(phrase), ()) for phrase in phrases))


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
        self.synonyms, self.embed = synonyms, embed

    def _allowed(self, pair: Pair, order: Iterable[int]) -> Iterable[Pair]:
        own = self.synonyms.of(pair.text, pair.text_pair)
        phrases = (self.phrases[index] for index in order)
        return (
            Pair(pair.text, p, False, pair.concept) for p in phrases if own.isdisjoint(self.synonyms.of(p))
        )

    def random(self, pair: Pair, rng: random.Random) -> Pair | None:
        """The paper's kind. None if every other phrase is a synonym."""
        count = len(self.phrases)
        order = (rng.randrange(count) if tries < 8 else tries - 8 for tries in range(count + 8))
        return next(iter(self._allowed(pair, order)), None)

    @cached_property
    def _ngrams(self) -> tuple[Any, Any]:
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), dtype=np.float32)
        return vectorizer, vectorizer.fit_transform(self.phrases).T.tocsr()

    @cached_property
    def _vectors(self) -> np.ndarray:
        assert self.embed is not None
        return self.embed(self.phrases)

    def hard(self, pairs: Sequence[Pair], ranks: Sequence[int]) -> list[Pair | None]:
        """For each pair, the other concept's phrase that is most like its first, or the next ones."""
        result: list[Pair | None] = []
        for start in range(0, len(pairs), 256):
            chunk = pairs[start : start + 256]
            texts = [pair.text for pair in chunk]
            vectorizer, table = self._ngrams
            similarities = (vectorizer.transform(texts) @ table).toarray()
            if self.embed is not None and len(texts) > 1:
                similarities[1::2] = self.embed(texts[1::2]) @ self._vectors.T
            for pair, row, rank in zip(chunk, similarities, ranks[start:], strict=False):
                result.append(self._at_rank(pair, row, rank))
        return result

    def _at_rank(self, pair: Pair, similarities: np.ndarray, rank: int) -> Pair | None:
        found, left = None, similarities.copy()
        while rank >= 0 and left.max() > -np.inf:
            best = int(left.argmax())
            left[best] = -np.inf
            for found in self._allowed(pair, [best]):  # noqa: B007
                rank -= 1
        return found
