"""The upper layers of the `late` layout, where each term reads itself and the text."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from .layers_tspmn import Layer, Memory, Packing


class PairLayout:
    """Where the tokens of every (window, term) pair lie.

    Args:
        candidates: `[sequences, n]` indices of terms, padded with -1.
        windows: `[sequences]` the window of text that each sequence reads.
        terms: The packing of the batch's distinct terms.
    """

    def __init__(self, candidates: Tensor, windows: Tensor, terms: Packing) -> None:
        real = candidates >= 0
        self.candidates, self.windows, self.terms = candidates, windows, terms
        self.pairs = Packing(real.long().sum(1))  # pairs by sequence
        self.term_of_pair = candidates.flatten()[real.flatten().nonzero()[:, 0]]
        self.by_pair = Packing(terms.lengths[self.term_of_pair])  # tokens by pair
        self.tokens = Packing((terms.lengths[candidates.clamp(min=0)] * real).sum(1))  # by sequence
        width = self.by_pair.mask.shape[1]  # less than the terms' own, if the longest is no candidate
        self.source = self.by_pair.pack(terms.slots[self.term_of_pair][:, :width])  # in the distinct terms
        self.ends = self.by_pair.lengths.cumsum(0) - 1  # each pair's [EOT]
        self.owner = self.by_pair.mask.nonzero()[:, 0]  # each token's pair

    def only(self, kept: Tensor) -> PairLayout:
        """The pairing of just these pairs."""
        candidates = self.candidates.masked_fill(~kept[self.pairs.slots], -1)
        return PairLayout(candidates, self.windows, self.terms)

    def visible(self, readers: Tensor, text_mask: Tensor) -> Tensor:
        """`[sequences, readers, text + term tokens]`: the text, and the reader's own term."""
        own = (readers[:, :, None] == self.owner[self.tokens.slots][:, None]) & self.tokens.mask[:, None]
        text = text_mask[self.windows][:, None].expand(-1, readers.shape[1], -1)
        return torch.cat([text, own], dim=2)


def read_text(
    layers: list[Layer], memories: list[Memory], term_states: Tensor, pairing: PairLayout
) -> Tensor:
    """Take the distinct terms' lower states through the upper layers, to each pair's `[EOT]`."""
    states, source = term_states, pairing.source
    for layer, text in zip(layers, memories, strict=True):
        # The first layer projects each distinct term once; the last computes only what is read.
        last = layer is layers[-1]
        packing = pairing.pairs if last else pairing.tokens
        readers = pairing.ends if last else torch.arange(source.shape[0], device=source.device)
        residual = states.index_select(0, source[readers])
        if last:
            queries = packing.pad(layer.query(residual))
        else:
            queries = functional.embedding(source[packing.slots], layer.query(states))
        slots = source[pairing.tokens.slots]
        keys = functional.embedding(slots, layer.key(states))
        values = functional.embedding(slots, layer.value(states))
        context = layer.attend(
            queries,
            torch.cat([text.keys.index_select(0, pairing.windows), keys], dim=1),
            torch.cat([text.values.index_select(0, pairing.windows), values], dim=1),
            pairing.visible(pairing.owner[readers][packing.slots], text.mask),
        )
        states, source = layer.finish(packing.pack(context), residual), readers
    return states  # [pairs, hidden]


def align(
    term_states: Tensor, text_states: Tensor, words: Tensor, pairing: PairLayout
) -> tuple[Tensor, Tensor]:
    """Find each term token's closest word in the text.

    Args:
        term_states: `[tokens, hidden]` of the distinct terms.
        text_states: `[windows, width, hidden]`.
        words: `[windows, width]`, false at padding and special tokens.

    Returns:
        The mean cosine of a term's tokens with their closest words, `[pairs]`, and each word's
        highest cosine with a token of the term, `[pairs, width]`.
    """
    terms = functional.normalize(term_states, dim=-1)
    text = functional.normalize(text_states, dim=-1).index_select(0, pairing.windows)
    cosines = functional.embedding(pairing.source[pairing.tokens.slots], terms) @ text.transpose(1, 2)
    cosines = cosines.masked_fill(~words[pairing.windows][:, None], -1.0)
    cosines = pairing.by_pair.pad(pairing.tokens.pack(cosines))  # [pairs, term tokens, width]
    columns = torch.arange(cosines.shape[1], device=cosines.device)
    spelt = columns < pairing.by_pair.lengths[:, None] - 1  # every token but [EOT]
    similarity = (cosines.amax(2) * spelt).sum(1) / spelt.sum(1).clamp(min=1)
    return similarity, cosines.masked_fill(~spelt[:, :, None], -1.0).amax(1)
