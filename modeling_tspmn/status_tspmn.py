"""A term's status from the words that support it, and from every window of a long text."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from .configuration_tspmn import STATUSES

# Chosen, not fitted. Stored weights were trained with them, so they are part of the format.
SHARPNESS = 20.0  # of the softmax over cosines that picks a term's evidence
DECAY = 0.7  # of a neighbour's weight, for each token between
FEATURES = 128  # of each word


def surroundings(words: Tensor) -> Tensor:
    """`[rows, 4, width, width]`: weights over a token itself, its turn before it and after it, and its role.

    Args:
        words: `[rows, width]`, false at the role token that opens each turn.
    """
    places = torch.arange(words.shape[1], device=words.device)
    ahead, turns = places - places[:, None], (~words).long().cumsum(1)
    same_turn = (turns[:, :, None] == turns[:, None]).float()
    near = same_turn * DECAY ** ahead.abs().float()
    parts = [same_turn * (ahead == 0), near * (ahead < 0), near * (ahead > 0), same_turn * ~words[:, None]]
    weights = torch.stack(parts, dim=1)
    return weights / weights.sum(3, keepdim=True).clamp(min=1e-6)


class WordStatusHead(nn.Module):
    """Gives every word a status, from what surrounds it. A term gets that of its evidence.

    A term's `[EOT]` would have to learn where the term is mentioned before it could learn what is
    said there. This head has the denial, the doubt and the speaker in view from the first step.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(hidden, elementwise_affine=False)
        self.dense = nn.Linear(hidden, 4 * FEATURES)
        self.output = nn.Linear(FEATURES, len(STATUSES))

    def forward(self, states: Tensor, words: Tensor, support: Tensor, rows: Tensor) -> Tensor:
        """`[pairs, statuses]`, for pairs with this `support` in these `rows` of `states`."""
        parts = torch.stack(self.dense(self.norm(states)).split(FEATURES, dim=2), dim=1)
        features = (surroundings(words).to(parts.dtype) @ parts).sum(1)  # [rows, width, FEATURES]
        by_word = self.output(nn.functional.gelu(features)).index_select(0, rows)
        return ((SHARPNESS * support.detach()).softmax(1)[:, :, None] * by_word).sum(1)


def window_weights(logits: Tensor) -> Tensor:
    """`[pairs, 1]`: a window weighs as much as it is likely to express the term, and never nothing."""
    return logits.detach().float().softmax(1)[:, 1:] + 1e-30


def mean_of_windows(status_logits: Tensor, logits: Tensor, pair_index: Tensor) -> Tensor:
    """One row for each (text, term)."""
    weights = window_weights(logits)
    totals = weights.new_zeros(int(pair_index.max()) + 1, 1).index_add(0, pair_index, weights)
    weighted = status_logits * (weights / totals[pair_index]).to(status_logits.dtype)
    return weighted.new_zeros(len(totals), weighted.shape[1]).index_add(0, pair_index, weighted)
