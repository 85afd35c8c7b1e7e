"""The table while it is trained, and its loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Trainer

from medmatch.languages import ENGLISH
from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.vectors.table import START

SHARPNESS = 14.0
COSINE_OF_NOTHING = 0.35  # a text must be nearer than this to its term, and farther from all if it has none
MOST_PARTS = 5
PACE_OF_PROJECTION = 0.1
DROPPED = 0.1


def parts_of(token: str) -> list[str]:
    """Return the token and what it shares with others, so that all forms of a word learn from each.

    >>> parts_of("▁vomited"), parts_of("头晕")
    (['▁vomited', 'vomit-'], ['头晕', '头', '晕'])
    """
    if HAN_CHARACTER.match(token):
        return list(dict.fromkeys([token, *token]))[:MOST_PARTS]
    forms, is_word = ENGLISH.forms, token.startswith(START) and token != START
    return [token, f"{forms.root(forms.stem(forms.lemma(token[1:])))}-"] if is_word else [token]


class TableOfTokens(nn.Module):
    """A token's row is a projection of what an encoder makes of it, plus a learnt row for each of its parts.

    The projection carries what is learnt over to the words that no training text has.

    Args:
        readings: `[tokens, the encoder's size]`, each as long as its token should weigh at first.
    """

    readings: Tensor
    axes: Tensor
    parts: Tensor

    def __init__(self, tokens: Sequence[str], readings: np.ndarray, size: int) -> None:
        super().__init__()
        self.register_buffer("readings", torch.from_numpy(readings), persistent=False)
        axes = torch.linalg.svd(self.readings, full_matrices=False).Vh[:size].T
        self.register_buffer("axes", axes.contiguous())
        numbers = {"": 0}
        parts = [[numbers.setdefault(part, len(numbers)) for part in parts_of(token)] for token in tokens]
        padded = [own + [0] * (MOST_PARTS - len(own)) for own in parts]
        self.register_buffer("parts", torch.tensor(padded), persistent=False)
        self.projection = nn.Parameter(torch.zeros_like(self.axes))
        self.learnt = nn.Parameter(torch.zeros(len(numbers), axes.shape[1]))

    def rows(self, tokens: Tensor) -> Tensor:
        readings = self.readings[tokens]
        projected = readings @ (self.axes + PACE_OF_PROJECTION * self.projection)
        learnt = functional.embedding_bag(self.parts[tokens], self.learnt, mode="sum", padding_idx=0)
        return projected + learnt * readings.norm(dim=1, keepdim=True).sqrt()  # common words move least

    def forward(self, input_ids: Tensor, offsets: Tensor) -> Tensor:
        """Return a unit vector for each text, whose tokens begin at its offset."""
        tokens, places = input_ids.unique(return_inverse=True)
        kept = (
            (torch.rand(len(places), device=places.device) >= DROPPED * self.training).float().clamp(min=0.01)
        )
        sums = functional.embedding_bag(
            places, self.rows(tokens), offsets, mode="sum", per_sample_weights=kept
        )
        return functional.normalize(sums, dim=1)


def quiz_losses(texts: Tensor, terms: Tensor, answers: Tensor) -> Tensor:
    """Return each text's cross-entropy over the terms and "none of them". Any right answer counts."""
    cosines = functional.pad(texts @ terms.T, (0, 1), value=COSINE_OF_NOTHING)  # [texts, terms + 1]
    is_right = torch.cat([answers, ~answers.any(1, keepdim=True)], 1)
    logits = SHARPNESS * cosines
    return logits.logsumexp(1) - logits.masked_fill(~is_right, -torch.inf).logsumexp(1)


class VectorTrainer(Trainer):
    loss_is_scaled_for_ga = False

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Tensor:
        sizes = [size for answers in inputs["answers"] for size in answers.shape]
        vectors = model(inputs["input_ids"], inputs["offsets"]).split(sizes)
        losses = map(quiz_losses, vectors[::2], vectors[1::2], inputs["answers"])
        return torch.cat(list(losses)).mean()
