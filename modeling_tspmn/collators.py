"""Batches for fine-tuning: which terms each text is matched against, and their labels."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from .modeling_tspmn import IGNORED
from .processing_tspmn import TSPMNProcessor
from .texts_tspmn import Text


@dataclass(frozen=True)
class SlotExample:
    """A text with its terms, as indices into the vocabulary.

    Args:
        labels: The probability that each term is expressed: 1 for a label, or a teacher's score.
            Terms that are not listed have 0.
        statuses: Indices into `STATUSES`, for the terms whose status is known.
    """

    text: Text
    labels: Mapping[int, float]
    statuses: Mapping[int, int] = field(default_factory=dict)


class TermMatchingCollator:
    """Matches each text against the whole vocabulary, or a sample if it exceeds `max_terms`.

    A sample holds all of the text's own terms. The rest come from a pool that the batch shares,
    so that few terms need encoding: the other texts' terms, terms spelt like them, and any.
    Samples depend on the seed and the batch alone, so a resumed run draws the same ones.
    """

    def __init__(
        self, processor: TSPMNProcessor, terms: Sequence[str], max_terms: int = 32, seed: int = 0
    ) -> None:
        self.processor, self.max_terms, self.seed = processor, max_terms, seed
        self.terms = processor.encode_terms(terms)
        self._with_token: dict[int, list[int]] = defaultdict(list)
        for index, term in enumerate(self.terms):
            for token in set(term[:-1]):
                self._with_token[token].append(index)

    def _lookalike(self, term: int, rng: random.Random) -> int:
        tokens = self.terms[term][:-1]
        return rng.choice(self._with_token[rng.choice(tokens)]) if tokens else term

    def candidates(self, examples: Sequence[SlotExample]) -> list[list[int]]:
        everything = range(len(self.terms))
        if len(everything) <= self.max_terms:
            return [list(everything)] * len(examples)
        rng = random.Random(repr((self.seed, [example.text for example in examples])))
        own = [[term for term, label in e.labels.items() if label >= 0.5] for e in examples]
        lookalikes = [[self._lookalike(term, rng) for term in terms * 2] for terms in own]
        pool = sorted(set(rng.sample(everything, self.max_terms)).union(*own, *lookalikes))
        result = []
        for terms, alike in zip(own, lookalikes, strict=True):
            wanted = max(self.max_terms, len(terms) + self.max_terms // 2)
            ranked = dict.fromkeys([*terms, *alike, *rng.sample(pool, len(pool))])
            result.append(sorted(list(ranked)[:wanted]))
        return result

    def __call__(self, examples: Sequence[SlotExample]) -> dict[str, Tensor]:
        candidates = self.candidates(examples)
        inputs = self.processor.pair(
            self.processor.split([example.text for example in examples]),
            [[self.terms[term] for term in terms] for terms in candidates],
        )
        pairs = [(e, term) for e, terms in zip(examples, candidates, strict=True) for term in terms]
        return {
            **inputs,
            "labels": torch.tensor([float(e.labels.get(term, 0)) for e, term in pairs]),
            "status_labels": torch.tensor([e.statuses.get(term, IGNORED) for e, term in pairs]),
        }
