"""The layers of a DA-BiMPM over term vectors, on NumPy. Weights have their names in the checkpoint."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

Weights = dict[str, np.ndarray]

# As in `modeling_dabimpm`, which gives their reasons.
EPSILON, BELOW_ANY_COSINE, BIGRAMS, BIGRAM_MIXER, GAIN = 1e-12, -2.0, 127, 31, 3.0


@dataclass(frozen=True)
class Phrases:
    """
    Args:
        states, final: In context, by direction: `[2, phrases, length, size]` and `[2, phrases, size]`.
        vectors, bigrams, is_token: Of each word alone: `[phrases, length, size]`. All are zero at padding.
    """

    states: np.ndarray
    mask: np.ndarray
    final: np.ndarray
    vectors: np.ndarray
    bigrams: np.ndarray
    is_token: np.ndarray

    def __getitem__(self, rows: slice) -> Phrases:
        words = (one[rows] for one in (self.vectors, self.bigrams, self.is_token))
        return Phrases(self.states[:, rows], self.mask[rows], self.final[:, rows], *words)


def _product(inputs: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """One product of two matrices is far quicker than a stack of small ones."""
    return (inputs.reshape(-1, inputs.shape[-1]) @ weight.T).reshape(*inputs.shape[:-1], -1)


def linear(weights: Weights, name: str, inputs: np.ndarray) -> np.ndarray:
    return _product(inputs, weights[f"{name}.weight"]) + weights[f"{name}.bias"]


def bilstm(
    weights: Weights, name: str, inputs: np.ndarray, mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return both directions' states, and their final ones."""
    ahead = _lstm(weights, f"{name}.forwards", inputs, mask)
    back = _lstm(weights, f"{name}.backwards", inputs[:, ::-1], mask[:, ::-1])[:, ::-1]
    return np.stack([ahead, back]), np.stack([ahead[np.arange(len(mask)), mask.sum(1) - 1], back[:, 0]])


def _lstm(weights: Weights, name: str, inputs: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Its memory is wiped at padding, so that it starts afresh where a reversed row does."""
    recurrent = weights[f"{name}.weight_hh_l0"]
    given = _product(inputs, weights[f"{name}.weight_ih_l0"])
    given += weights[f"{name}.bias_ih_l0"] + weights[f"{name}.bias_hh_l0"]
    state = cell = np.zeros((len(inputs), recurrent.shape[1]), np.float32)
    states = []
    for step in range(inputs.shape[1]):
        admit, keep, new, show = np.split(given[:, step] + state @ recurrent.T, 4, axis=1)
        cell = (_gate(keep) * cell + _gate(admit) * np.tanh(new)) * mask[:, step, None]
        state = _gate(show) * np.tanh(cell)
        states.append(state)
    return np.stack(states, 1)


def _gate(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)  # the sigmoid, in the form that NumPy computes fastest


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.square(vectors).sum(-1, keepdims=True).clip(min=EPSILON))


def _sums(products: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.stack([_product(half, np.square(own)) for half, own in zip(products, weights, strict=True)])


def _norms(states: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(_sums(np.square(states), weights).clip(min=EPSILON))


def _perspectives(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _sums(a * b, weights) / _norms(a, weights) / _norms(b, weights)


def _max_pooled(p: Phrases, q: Phrases, weights: np.ndarray) -> np.ndarray:
    own, others = _norms(p.states, weights), _norms(q.states, weights)
    best = np.full_like(own, BELOW_ANY_COSINE)
    for place in range(q.mask.sum(1).max()):
        cosines = _sums(p.states * q.states[:, :, place, None], weights) / own / others[:, :, place, None]
        best = np.where(q.mask[:, place, None, None], np.maximum(best, cosines), best)
    return best


def matched(weights: Weights, p: Phrases, q: Phrases) -> np.ndarray:
    """Return BiMPM's four matchings of each of `p`'s words: `[pairs, length, 2 * 4 * perspectives]`."""
    full, pooled, attentive, max_attentive = weights["matcher.weights"]
    attention = _unit(p.states) @ _unit(q.states).swapaxes(2, 3)  # [2, pairs, p's length, q's length]
    mean = (attention * np.sign(attention.sum(3, keepdims=True))) @ q.states
    best = np.where(q.mask[:, None], attention, BELOW_ANY_COSINE).argmax(3)
    likest = q.states[np.arange(2)[:, None, None], np.arange(len(q.mask))[:, None], best]
    strategies = [
        _perspectives(p.states, q.final[:, :, None], full),
        _max_pooled(p, q, pooled),
        _perspectives(p.states, mean, attentive),
        _perspectives(p.states, likest, max_attentive),
    ]
    return np.concatenate(list(np.concatenate(strategies, 3)), 2)


def bigrams_of(characters: np.ndarray) -> np.ndarray:
    before = np.pad(characters, ((0, 0), (1, 0)))[:, :-1]
    buckets = np.arange(len(characters))[:, None] * BIGRAMS + (before * BIGRAM_MIXER + characters) % BIGRAMS
    counts = np.bincount(buckets[characters >= 0], minlength=len(characters) * BIGRAMS)
    return counts.reshape(-1, BIGRAMS).astype(np.float32)


def compared(weights: Weights, p: Phrases, q: Phrases) -> np.ndarray:
    """Return how each of `p`'s words compares with `q` without its context, and what kind of word it is."""
    directions, lengths = _unit(p.vectors), np.linalg.norm(p.vectors, axis=2, keepdims=True)
    whole_p, whole_q = (_unit(one.vectors.sum(1, keepdims=True)) for one in (p, q))
    meaning = directions @ _unit(q.vectors).swapaxes(1, 2)  # [pairs, p's length, q's length]
    spelling = _unit(p.bigrams) @ _unit(q.bigrams).swapaxes(1, 2)
    tables = meaning, spelling, spelling * (1 - p.is_token * q.is_token.swapaxes(1, 2))
    columns = [
        *(table.max(2, keepdims=True).clip(min=0) for table in tables),
        (directions * whole_q).sum(2, keepdims=True),
        (directions * (whole_p - whole_q)).sum(2, keepdims=True),
        np.broadcast_to((whole_p * whole_q).sum(2, keepdims=True), lengths.shape),
        lengths / lengths.sum(1, keepdims=True).clip(min=EPSILON),
        np.log1p(lengths) / GAIN,
        p.is_token / GAIN,
    ]
    kind = np.tanh(linear(weights, "words.kind", np.concatenate(list(p.states), 2)))
    return np.concatenate([GAIN * np.concatenate(columns, 2), kind], 2)
