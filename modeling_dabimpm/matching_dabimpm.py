"""BiMPM's four ways to match each position of a phrase against another (Wang et al., 2017).

States are `[2, pairs, length, size]`, forward direction first, and zero at padding. Weights are
`[2, perspectives, size]`.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

EPSILON = 1e-12  # the least squared norm, as padding has none
BELOW_ANY_COSINE = -2.0
STRATEGIES = 4  # full, max-pooling, attentive and max-attentive


@dataclass(frozen=True)
class PhraseStates:
    """Context states, which of them are real, and each direction's final state `[2, pairs, size]`."""

    states: Tensor
    mask: Tensor
    final: Tensor

    def select(self, rows: Tensor) -> PhraseStates:
        mask = self.mask.index_select(0, rows)
        width = mask.sum(1).max()
        states = self.states[:, :, :width].index_select(1, rows)
        return PhraseStates(states, mask[:, :width], self.final.index_select(1, rows))

    def to(self, dtype: torch.dtype) -> PhraseStates:
        return PhraseStates(self.states.to(dtype), self.mask, self.final.to(dtype))


def _weighted_sums(products: Tensor, weights: Tensor) -> Tensor:
    """Scaling both vectors by a row of weights scales their elementwise product by its square."""
    sums = products.flatten(1, 2) @ weights.square().transpose(1, 2)
    return sums.reshape(2, products.shape[1], products.shape[2], weights.shape[1])


def _inverse_norms(states: Tensor, weights: Tensor) -> Tensor:
    return _weighted_sums(states.square(), weights).clamp(min=EPSILON).rsqrt()


def perspectives(a: Tensor, b: Tensor, weights: Tensor) -> Tensor:
    """The cosine of `a` and `b` under each weighting: `[2, pairs, length, perspectives]`."""
    return _weighted_sums(a * b, weights) * _inverse_norms(a, weights) * _inverse_norms(b, weights)


def cosines(p: PhraseStates, q: PhraseStates) -> Tensor:
    """`[2, pairs, p's length, q's length]`, zero at padding."""
    a, b = (s * s.square().sum(3, keepdim=True).clamp(min=EPSILON).rsqrt() for s in (p.states, q.states))
    return a @ b.transpose(2, 3)


def full_matching(p: PhraseStates, q: PhraseStates, weights: Tensor) -> Tensor:
    """Against the other phrase's final state."""
    return perspectives(p.states, q.final[:, :, None], weights)


def max_pooling_matching(p: PhraseStates, q: PhraseStates, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Against every state, keeping each perspective's maximum. One table serves both phrases."""
    scaled = p.states[:, :, :, None] * weights.square()[:, None, None]  # [2, pairs, i, k, size]
    table = (scaled.flatten(2, 3) @ q.states.transpose(2, 3)).reshape(*scaled.shape[:4], -1)
    table = table * _inverse_norms(p.states, weights)[..., None]
    table = table * _inverse_norms(q.states, weights).transpose(2, 3)[:, :, None]  # [2, pairs, i, k, j]
    for_p = table.masked_fill(~q.mask[:, None, None], BELOW_ANY_COSINE).max(4).values
    for_q = table.masked_fill(~p.mask[:, :, None, None], BELOW_ANY_COSINE).max(2).values
    return for_p, for_q.transpose(2, 3)


def attentive_matching(p: PhraseStates, q: PhraseStates, attention: Tensor, weights: Tensor) -> Tensor:
    """Against the cosine-weighted mean state."""
    # A cosine ignores length, so of the division by the weights' sum only its sign matters.
    mean = (attention * attention.sum(3, keepdim=True).sign()) @ q.states
    return perspectives(p.states, mean, weights)


def max_attentive_matching(p: PhraseStates, q: PhraseStates, attention: Tensor, weights: Tensor) -> Tensor:
    """Against the single most similar state."""
    best = attention.masked_fill(~q.mask[:, None], BELOW_ANY_COSINE).argmax(3, keepdim=True)
    return perspectives(p.states, q.states.gather(2, best.expand_as(p.states)), weights)


class Matcher(nn.Module):
    """Equation 3. Its eight weight matrices serve P against Q and Q against P alike."""

    def __init__(self, size: int, perspectives: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.empty(STRATEGIES, 2, perspectives, size))

    def forward(self, p: PhraseStates, q: PhraseStates) -> tuple[Tensor, Tensor]:
        """The matching vectors of each phrase: `[pairs, length, 2 * 4 * perspectives]`.

        They are computed in at least float32. In fp16 `EPSILON` is zero, and padding would give NaN.
        """
        dtype = torch.promote_types(self.weights.dtype, torch.float32)
        p, q, weights = p.to(dtype), q.to(dtype), self.weights.to(dtype)
        with torch.autocast(weights.device.type, enabled=False):
            attention = cosines(p, q)
            pooled_p, pooled_q = max_pooling_matching(p, q, weights[1])
            for_p = _matching_vectors(p, q, attention, pooled_p, weights)
            for_q = _matching_vectors(q, p, attention.transpose(2, 3), pooled_q, weights)
        return for_p.to(self.weights.dtype), for_q.to(self.weights.dtype)


def _matching_vectors(
    p: PhraseStates, q: PhraseStates, attention: Tensor, pooled: Tensor, weights: Tensor
) -> Tensor:
    strategies = [
        full_matching(p, q, weights[0]),
        pooled,
        attentive_matching(p, q, attention, weights[2]),
        max_attentive_matching(p, q, attention, weights[3]),
    ]
    return torch.cat(strategies, dim=3).permute(1, 2, 0, 3).flatten(2)
