"""Compares two phrases word by word, without context: by term vectors and by spelling.

The paper's matcher sees only what the BiLSTM has learnt to pass on. With these comparisons beside it, a
model over term vectors starts level with their cosine, and learns the difference.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_dabimpm import DABiMPMConfig
from .matching_dabimpm import EPSILON, PhraseStates

BIGRAMS = 127  # buckets for pairs of characters. With `is_token`, an even number of columns
BIGRAM_MIXER = 31  # above the number of letters, so that few of their pairs share a bucket
COMPARISONS = 9  # for each word, in `_comparisons`
GAIN = 3.0  # they are few among many matching values, and would otherwise be learnt from last


class Words(NamedTuple):
    """Each is `[phrases, length, size]`. `is_token` is 1 for a word that has a vector of its own."""

    vectors: Tensor
    bigrams: Tensor
    is_token: Tensor


def unit(vectors: Tensor) -> Tensor:
    return vectors * vectors.square().sum(-1, keepdim=True).clamp(min=EPSILON).rsqrt()


def bigrams_of(character_ids: Tensor) -> Tensor:
    """Count each word's pairs of characters, the first being paired with nothing: `[words, BIGRAMS]`."""
    before = functional.pad(character_ids, (1, 0))[:, :-1]
    buckets = ((before * BIGRAM_MIXER + character_ids) % BIGRAMS).masked_fill(character_ids < 0, -1)
    return (buckets[..., None] == torch.arange(BIGRAMS, device=buckets.device)).sum(1)


def with_words(context: PhraseStates, words: Tensor) -> PhraseStates:
    """Let half of each word's columns travel with either direction's state."""
    halves = torch.stack((words * context.mask[..., None]).chunk(2, dim=2))
    return PhraseStates(torch.cat([context.states, halves], dim=3), context.mask, context.final)


class WordComparison(nn.Module):
    """Adds to a word's matching vector how it compares with the other phrase, and what kind of word it is."""

    def __init__(self, config: DABiMPMConfig) -> None:
        super().__init__()
        self.hidden_size = config.hidden_size
        self.kind = nn.Linear(2 * config.hidden_size, config.perspectives)
        self.size = COMPARISONS + config.perspectives

    def context_of(self, phrases: PhraseStates) -> PhraseStates:
        return PhraseStates(phrases.states[..., : self.hidden_size], phrases.mask, phrases.final)

    def _words_of(self, phrases: PhraseStates) -> Words:
        halves = phrases.states[..., self.hidden_size :].detach().float()  # nothing in them is learnt
        words = torch.cat([halves[0], halves[1]], dim=2)
        return Words(words[..., : -BIGRAMS - 1], words[..., -BIGRAMS - 1 : -1], words[..., -1:])

    def forward(self, p: PhraseStates, q: PhraseStates) -> Tensor:
        """Return `[pairs, p's length, size]`."""
        with torch.autocast(p.states.device.type, enabled=False):  # in fp16 `EPSILON` is zero
            compared = _comparisons(self._words_of(p), self._words_of(q))
        context = self.context_of(p).states
        kind = torch.tanh(self.kind(torch.cat([context[0], context[1]], dim=2)))
        return torch.cat([GAIN * compared.to(kind.dtype), kind], dim=2)


def _comparisons(p: Words, q: Words) -> Tensor:
    """Padding is all zeros, and no best cosine counts as less than that, so padding changes nothing."""
    directions, lengths = unit(p.vectors), p.vectors.square().sum(2, keepdim=True).sqrt()
    whole_p, whole_q = (unit(one.vectors.sum(1, keepdim=True)) for one in (p, q))
    meaning = directions @ unit(q.vectors).transpose(1, 2)  # [pairs, p's length, q's length]
    spelling = unit(p.bigrams) @ unit(q.bigrams).transpose(1, 2)
    may_be_misspelt = 1 - p.is_token * q.is_token.transpose(1, 2)
    columns = [
        *(
            table.amax(2, keepdim=True).clamp(min=0)
            for table in (meaning, spelling, spelling * may_be_misspelt)
        ),
        (directions * whole_q).sum(2, keepdim=True),
        (directions * (whole_p - whole_q)).sum(2, keepdim=True),
        (whole_p * whole_q).sum(2, keepdim=True).expand_as(lengths),
        lengths / lengths.sum(1, keepdim=True).clamp(min=EPSILON),
        torch.log(1 + lengths) / GAIN,
        p.is_token / GAIN,
    ]
    return torch.cat(columns, dim=2)
