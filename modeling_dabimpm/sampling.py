"""The order in which training meets pairs: both domains in each batch, the same on every run."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import torch
from torch.utils.data import Dataset

from .losses_dabimpm import IGNORED
from .negatives import Negatives, Pair
from .shortening import shortened
from .tokenization_dabimpm import DABiMPMTokenizer

RUN, POOL = 16, 512  # couples of a similar length in a row; couples that are sorted together
HARDEST = 3  # a hard negative is one of so many likest phrases, so that passes differ


@dataclass(frozen=True)
class Feed:
    """The pairs of one domain.

    Args:
        negatives: Follows each of `pairs` with a fresh negative. None if `pairs` has its own.
        hard_share: How many of those are hard.
        labelled: If false, no label reaches the model.
        shorten_words: Whether words of labelled pairs are shortened at random.
    """

    pairs: Sequence[Pair]
    domain: int
    negatives: Negatives | None = None
    hard_share: float = 0.0
    labelled: bool = True
    shorten_words: bool = False


class PairStream(Dataset[tuple[Pair, int]]):
    """`length` (pair, domain) items: two from each feed in turn, a small feed repeating.

    An item depends on the seed and its index alone. So any batch of a multiple of `period` items has
    equal shares of each feed, and accumulation or more processes give the gradient of one large batch.

    Args:
        size_of: Pairs of a similar size follow each other. By default it is the longer phrase's characters.
    """

    def __init__(
        self, feeds: Sequence[Feed], length: int, seed: int, size_of: Callable[[Pair], int] | None = None
    ) -> None:
        self._size_of = size_of or _length
        self.feeds, self.length, self.seed = feeds, length, seed
        self.period = 2 * len(feeds)
        self._pool = lru_cache(2 * len(feeds))(self._make_pool)
        self._order = lru_cache(2 * len(feeds))(self._make_order)

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> tuple[Pair, int]:
        couple, place = divmod(index, self.period)
        number = place // 2
        pair = self._pool(number, couple // POOL)[couple % POOL][place % 2]
        feed = self.feeds[number]
        if not feed.labelled:
            pair = replace(pair, label=None)
        elif feed.shorten_words:
            pair = shortened(pair, random.Random(f"{self.seed} shortening {index}"))
        return pair, feed.domain

    def _make_order(self, number: int, epoch: int) -> list[int]:
        count = len(self.feeds[number].pairs)
        return random.Random(f"{self.seed} order {number} {epoch}").sample(range(count), count)

    def _draw(self, number: int, start: int, count: int) -> list[Pair]:
        pairs = self.feeds[number].pairs
        places = (divmod(index, len(pairs)) for index in range(start, start + count))
        return [pairs[self._order(number, epoch)[place]] for epoch, place in places]

    def _make_pool(self, number: int, pool: int) -> list[tuple[Pair, Pair]]:
        feed = self.feeds[number]
        if feed.negatives is None:
            drawn = sorted(self._draw(number, pool * POOL * 2, POOL * 2), key=self._size_of)
            couples = list(zip(drawn[::2], drawn[1::2], strict=True))
        else:
            rng = random.Random(f"{self.seed} negatives {number} {pool}")
            couples = _with_negatives(self._draw(number, pool * POOL, POOL), feed, rng)
            couples.sort(key=lambda couple: max(map(self._size_of, couple)))
        # All feeds take their runs in one order, so that short meets short and little is padded.
        starts = random.Random(f"{self.seed} runs {pool}").sample(range(0, POOL, RUN), POOL // RUN)
        return [couple for start in starts for couple in couples[start : start + RUN]]


def _length(pair: Pair) -> int:
    return max(len(pair.text), len(pair.text_pair))


def _with_negatives(positives: list[Pair], feed: Feed, rng: random.Random) -> list[tuple[Pair, Pair]]:
    assert feed.negatives is not None
    hard = positives[: round(len(positives) * feed.hard_share)]
    negatives = feed.negatives.hard(hard, [rng.randrange(HARDEST) for _ in hard])
    negatives += [feed.negatives.random(pair, rng) for pair in positives[len(hard) :]]
    return [(pair, negative or pair) for pair, negative in zip(positives, negatives, strict=True)]


@dataclass(frozen=True)
class PairCollator:
    tokenizer: DABiMPMTokenizer

    def __call__(self, items: Sequence[tuple[Pair, int]]) -> dict[str, Any]:
        pairs = [pair for pair, _ in items]
        return {
            **self.tokenizer([pair.text for pair in pairs], [pair.text_pair for pair in pairs]),
            "labels": torch.tensor([IGNORED if p.label is None else int(p.label) for p in pairs]),
            "domains": torch.tensor([domain for _, domain in items]),
        }
