"""Batches for fine-tuning and pre-training."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain

import torch
from torch import Tensor

from .losses_tspmn import IGNORED
from .processing_tspmn import TermIds, TermSequence, TSPMNProcessor, Window
from .sampling import MaskedText, Sampler
from .texts_tspmn import Place, Term, Text


@dataclass(frozen=True)
class SlotExample:
    """A text with its terms, as indices into the vocabulary.

    Args:
        labels: The probability that each term is expressed: 1 for a label, or a teacher's score.
            Terms that are not listed have 0.
        statuses: Indices into `STATUSES`, for the terms whose status is known.
        evidence: The turn, start and end of the words that a teacher based its labels on.
    """

    text: Text
    labels: Mapping[int, float]
    statuses: Mapping[int, int] = field(default_factory=dict)
    evidence: Sequence[Place] = ()


class TermMatchingCollator:
    """Matches each text against the whole vocabulary, or a sample if it exceeds `max_terms`.

    A sample holds all of the text's own terms. The rest come from a pool that the batch shares,
    so that few terms need encoding: the other texts' terms, terms spelt like them, and any.
    Samples depend on the seed and the batch alone, so a resumed run draws the same ones.

    Args:
        rehearsal: Draws CTD examples for a batch of the given size, which join it.
    """

    def __init__(
        self,
        processor: TSPMNProcessor,
        terms: Sequence[Term],
        max_terms: int = 32,
        seed: int = 0,
        rehearsal: Callable[[int, random.Random], list[MaskedText]] | None = None,
    ) -> None:
        self.rehearsal = rehearsal
        self.processor, self.max_terms, self.seed = processor, max_terms, seed
        names = processor.encode_names(terms)
        ends = accumulate(names.counts)
        self._names = [names.ids[end - count : end] for end, count in zip(ends, names.counts, strict=True)]
        self.terms = [own[0] for own in self._names]
        self._with_token: dict[int, list[int]] = defaultdict(list)
        for index, term in enumerate(self.terms):
            for token in set(term[:-1]):
                self._with_token[token].append(index)

    def _lookalike(self, term: int, rng: random.Random) -> int:
        tokens = self.terms[term][:-1]
        return rng.choice(self._with_token[rng.choice(tokens)]) if tokens else term

    def _named(self, terms: list[int], windows: list[Window], rng: random.Random) -> list[TermIds]:
        """One name for each term: half the time the one likest the text, as prediction finds; else any."""
        tokens = {token for window in windows for token in window.ids}

        def choose(names: list[TermIds]) -> TermIds:
            if len(names) > 1 and rng.random() < 0.5:
                return rng.choice(names)
            return max(names, key=lambda name: len(tokens.intersection(name)) / len(name))

        return [choose(self._names[term]) for term in terms]

    def candidates(self, examples: Sequence[SlotExample], rng: random.Random) -> list[list[int]]:
        everything = range(len(self.terms))
        if len(everything) <= self.max_terms:
            return [list(everything)] * len(examples)
        own = [[term for term, label in e.labels.items() if label >= 0.5] for e in examples]
        if self.processor.layout == "joint":
            return [self._whole_groups(terms, rng) for terms in own]
        lookalikes = [[self._lookalike(term, rng) for term in terms * 2] for terms in own]
        pool = sorted(set(rng.sample(everything, self.max_terms)).union(*own, *lookalikes))
        result = []
        for terms, alike in zip(own, lookalikes, strict=True):
            wanted = max(self.max_terms, len(terms) + self.max_terms // 2)
            ranked = dict.fromkeys([*terms, *alike, *rng.sample(pool, len(pool))])
            result.append(sorted(list(ranked)[:wanted]))
        return result

    @cached_property
    def _groups(self) -> list[range]:
        return list(self.processor.group(self.terms))

    def _whole_groups(self, own: list[int], rng: random.Random) -> list[int]:
        """`joint` reads a term among its group, so it trains on the groups that it predicts on."""
        chosen = {group for group in self._groups if any(term in group for term in own)}
        wanted = max(len(chosen) + 1, self.max_terms // len(self._groups[0]))
        for group in rng.sample(self._groups, min(wanted, len(self._groups))):
            if len(chosen) < wanted:
                chosen.add(group)
        return sorted(chain.from_iterable(chosen))

    def __call__(self, examples: Sequence[SlotExample]) -> dict[str, Tensor]:
        texts = [example.text for example in examples]
        rng = random.Random(repr((self.seed, texts)))
        candidates = self.candidates(examples, rng)
        masked = self.rehearsal(len(examples), rng) if self.rehearsal else []
        windows = self.processor.split(texts)
        names = [self._named(terms, own, rng) for terms, own in zip(candidates, windows, strict=True)]
        inputs = self.processor.pair(
            windows + [[m.window] for m in masked], names + [m.terms for m in masked]
        )
        pairs = [(e, term) for e, terms in zip(examples, candidates, strict=True) for term in terms]
        ctd = [label for text in masked for label in text.labels]
        statuses = [example.statuses.get(term, IGNORED) for example, term in pairs]
        return {
            **inputs,
            "labels": torch.tensor([float(e.labels.get(term, 0)) for e, term in pairs] + ctd),
            "status_labels": torch.tensor(statuses + [IGNORED] * len(ctd)),
        }


@dataclass(frozen=True)
class PreTrainingCollator:
    """Samples and masks the items of a `CorpusStream`, seeded by their serial numbers."""

    processor: TSPMNProcessor
    sampler: Sampler
    seed: int = 0

    def __call__(self, items: Sequence[tuple[int, Text]]) -> dict[str, Tensor]:
        rng = random.Random(f"{self.seed} {items[0][0]}")
        examples = self.sampler([text for _, text in items], rng)
        with_terms = [example for example in examples if example.terms]
        if not with_terms:
            inputs = self.processor.pack_windows([example.window for example in examples])
            return with_token_labels(inputs, [(1, example) for example in examples])
        # One sequence a text: terms that would not fit in it are not asked about.
        kept = [next(self.processor.group(example.terms)).stop for example in with_terms]
        rows = list(zip(with_terms, kept, strict=True))
        sequences = [TermSequence(example.window, example.terms[:count]) for example, count in rows]
        starts = zip(map(self.processor.text_start, sequences), with_terms, strict=True)
        labels = torch.tensor([label for example, count in rows for label in example.labels[:count]])
        return {**with_token_labels(self.processor.pack(sequences), list(starts)), "labels": labels}


def with_token_labels(inputs: dict[str, Tensor], rows: list[tuple[int, MaskedText]]) -> dict[str, Tensor]:
    labels = torch.full_like(inputs["input_ids"], IGNORED)
    for row, (start, example) in zip(labels, rows, strict=True):
        row[start : start + len(example.token_labels)] = torch.tensor(example.token_labels)
    return {**inputs, "token_labels": labels}
