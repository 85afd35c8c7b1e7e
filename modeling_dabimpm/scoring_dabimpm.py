"""Scores any number of pairs in batches of bounded size, encoding each distinct phrase once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .matching_dabimpm import PhraseStates
from .tokenization_dabimpm import DABiMPMTokenizer

PAIRS_PER_BLOCK, UNITS_PER_BATCH = 8192, 1024  # they bound memory, and change no score

Encode = Callable[..., PhraseStates]
Compare = Callable[[PhraseStates, PhraseStates], Tensor]


def length_batches(lengths: Sequence[int], most: int | None) -> Iterator[list[int]]:
    """Indices, shortest first, in batches whose padded size is bounded."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) == most or (len(batch) + 1) * lengths[index] > UNITS_PER_BATCH):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class Encoded:
    """The states of many phrases, kept without padding."""

    def __init__(self, batches: Sequence[PhraseStates], order: Sequence[int]) -> None:
        self.states = torch.cat([batch.states[:, batch.mask] for batch in batches], dim=1)
        lengths = torch.cat([batch.mask.sum(1) for batch in batches])
        place = torch.tensor(order, device=lengths.device).argsort()
        self.starts, self.lengths = (lengths.cumsum(0) - lengths)[place], lengths[place]
        self.final = torch.cat([batch.final for batch in batches], dim=1)[:, place]

    def select(self, rows: list[int]) -> PhraseStates:
        lengths = self.lengths[rows]
        columns = torch.arange(int(lengths.max()), device=lengths.device)
        mask = columns < lengths[:, None]
        slots = (self.starts[rows, None] + columns) * mask
        states = torch.stack([functional.embedding(slots, half) for half in self.states])
        return PhraseStates(states * mask[..., None], mask, self.final[:, rows])


class PairScorer:
    """Runs a `DABiMPMForPhraseMatching`, or for its two stages `encode` and `compare`, if given."""

    def __init__(
        self,
        model: Any,
        tokenizer: DABiMPMTokenizer,
        encode: Encode | None = None,
        compare: Compare | None = None,
    ) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.encode = encode or model.bimpm.encoder
        self.compare = compare or model.bimpm.compare

    @torch.inference_mode()
    def features(self, pairs: Sequence[tuple[str, str]], batch_size: int | None = None) -> Tensor:
        """The paper's F for each pair. The model must be in evaluation mode."""
        rows = {phrase: row for row, phrase in enumerate(dict.fromkeys(p for pair in pairs for p in pair))}
        units = self.tokenizer.split(list(rows))
        batches = list(length_batches([len(phrase) for phrase in units], batch_size))
        encoded = Encoded(
            [self._encode([units[row] for row in batch]) for batch in batches],
            [row for batch in batches for row in batch],
        )
        sides = [[rows[pair[side]] for pair in pairs] for side in (0, 1)]
        longer = [max(len(units[p]), len(units[q])) for p, q in zip(*sides, strict=True)]
        features = encoded.final.new_empty(len(pairs), 4 * self.model.config.hidden_size)
        for batch in length_batches(longer, batch_size):
            p, q = (encoded.select([side[index] for index in batch]) for side in sides)
            features[batch] = self.compare(p, q).to(features.dtype)
        return features

    def _encode(self, phrases: list[list[Any]]) -> PhraseStates:
        inputs = self.tokenizer.pack(phrases)
        return self.encode(**{name: ids.to(self.model.device) for name, ids in inputs.items()})

    @torch.inference_mode()
    def __call__(self, pairs: Sequence[tuple[str, str]], batch_size: int | None = None) -> list[float]:
        """Each pair's margin: the logit of "the same"."""
        if not self.model.predictor.trained:
            raise ValueError(
                "This model's predictor is untrained, so its scores would be random. Train it with "
                "`medmatch train pairs --model_name_or_path <this model>`."
            )
        margins, was_training = [], self.model.training
        self.model.eval()
        try:
            for start in range(0, len(pairs), PAIRS_PER_BLOCK):
                features = self.features(pairs[start : start + PAIRS_PER_BLOCK], batch_size)
                logits = self.model.predict(features).float()
                margins += (logits[:, 1] - logits[:, 0]).tolist()
        finally:
            self.model.train(was_training)
        return margins
