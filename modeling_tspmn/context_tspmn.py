"""The head that stands in for medmatch's context rules, where a checkpoint is loaded without them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from .configuration_tspmn import STATUSES
from .processing_tspmn import Window
from .texts_tspmn import Place

SIZE = 64  # of the LSTM's input and states. Part of the format
REACH = 64  # tokens on each side of the evidence: a long list, or a question and its answer


class ContextHead(nn.Module):
    """Gives each token a status. It reads the encoder's input embeddings, so no term affects it.

    A cue can govern a list of any length. A recurrent layer learns that from a few thousand sentences,
    which `WordStatusHead`, on a frozen encoder's states, does not.
    """

    def __init__(self, embedding_size: int) -> None:
        super().__init__()
        self.dense = nn.Linear(embedding_size, SIZE)
        self.lstm = nn.LSTM(SIZE, SIZE, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * SIZE, len(STATUSES))

    def forward(self, embeddings: Tensor) -> Tensor:
        """`[rows, width, embedding]` to `[rows, width, statuses]`."""
        inputs = nn.functional.layer_norm(embeddings.to(self.dense.weight.dtype), embeddings.shape[2:])
        return self.output(self.lstm(self.dense(inputs))[0])


def tokens_at(text: Window, place: Place) -> list[int]:
    """The positions of the tokens that overlap these characters."""
    turn, start, end = place
    return [n for n, at in enumerate(text.places) if at and at[0] == turn and at[1] < end and start < at[2]]


@torch.inference_mode()
def statuses_at(model: Any, text: Window, places: Sequence[Place]) -> list[str]:
    """The status of the words at each of these places of a whole text."""

    @cache
    def read(first: int, end: int) -> Tensor:
        ids = torch.tensor([text.ids[first:end]], device=model.device)
        return model.context_head(model.get_input_embeddings()(ids))[0]

    statuses = []
    for place in places:
        tokens = tokens_at(text, place) or [0]  # a tokenizer may give a token no characters
        first = max(0, tokens[0] - REACH)
        logits = read(first, min(len(text.ids), tokens[-1] + 1 + REACH))
        statuses.append(STATUSES[int(logits[[token - first for token in tokens]].sum(0).argmax())])
    return statuses
