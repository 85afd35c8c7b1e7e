"""A BERT-family encoder's layers, run on real tokens only.

Linear maps take nearly all of an encoder's time, so states are kept *packed*, as
`[tokens, hidden]`, and are laid out in padded rows only for attention.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Map = Callable[[Tensor], Tensor]

# Their fused attention refuses dropout where no gradient is needed, as in frozen layers.
DEVICES_WITHOUT_FUSED_DROPOUT = ("mps",)


class Packing:
    """Moves values between packed form and padded rows of the given lengths.

    Args:
        mask: `[rows, width]`, where the tokens lie. Without it, rows are padded on the right.
    """

    def __init__(self, lengths: Tensor, mask: Tensor | None = None) -> None:
        if mask is None:
            places = torch.arange(lengths.max(), device=lengths.device)  # type: ignore[call-overload]
            mask = places < lengths[:, None]
        else:
            places = mask.long().cumsum(1) - 1
        self.lengths = lengths
        self.mask = mask.bool()  # [rows, width]
        self.slots = ((lengths.cumsum(0) - lengths)[:, None] + places) * self.mask
        self._real = self.mask.flatten().nonzero()[:, 0]

    def pad(self, packed: Tensor) -> Tensor:
        """`[tokens, size]` to `[rows, width, size]`. Padding repeats a real token: mask it."""
        return functional.embedding(self.slots, packed)

    def pack(self, padded: Tensor) -> Tensor:
        """`[rows, width, ...]` to `[tokens, ...]`."""
        return padded.flatten(0, 1).index_select(0, self._real)


@dataclass(frozen=True)
class Layer:
    """One post-norm transformer layer, whatever its family calls the parts. It owns no weights."""

    query: Map
    key: Map
    value: Map
    attention_output: Map
    attention_norm: Map
    feed_forward: Map
    output_norm: Map
    heads: int
    attention_dropout: float

    @classmethod
    def of_bert(cls, block: Any) -> Layer:
        attention, output = block.attention.self, block.attention.output
        return cls(
            attention.query,
            attention.key,
            attention.value,
            lambda context: output.dropout(output.dense(context)),
            output.LayerNorm,
            lambda states: block.output.dropout(block.output.dense(block.intermediate(states))),
            block.output.LayerNorm,
            attention.num_attention_heads,
            attention.dropout.p if block.training else 0.0,
        )

    @classmethod
    def of_distilbert(cls, block: Any) -> Layer:
        attention = block.attention
        return cls(
            attention.q_lin,
            attention.k_lin,
            attention.v_lin,
            attention.out_lin,
            block.sa_layer_norm,
            block.ffn.ff_chunk,
            block.output_layer_norm,
            attention.n_heads,
            attention.dropout.p if block.training else 0.0,
        )

    def _by_head(self, states: Tensor) -> Tensor:
        rows, width, hidden = states.shape
        return states.reshape(rows, width, self.heads, hidden // self.heads).transpose(1, 2)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor) -> Tensor:
        """Attention over padded rows. `visible` is `[rows, queries or 1, keys]`."""
        queries, keys, values = map(self._by_head, (queries, keys, values))  # [rows, heads, width, size]
        if self.attention_dropout and queries.device.type in DEVICES_WITHOUT_FUSED_DROPOUT:
            scores = queries @ keys.transpose(2, 3) / queries.shape[3] ** 0.5  # [rows, heads, queries, keys]
            weights = scores.masked_fill(visible[:, None] == 0, torch.finfo(scores.dtype).min).softmax(3)
            context = functional.dropout(weights, self.attention_dropout) @ values
        else:
            context = functional.scaled_dot_product_attention(
                queries, keys, values, attn_mask=visible[:, None], dropout_p=self.attention_dropout
            )
        return context.transpose(1, 2).flatten(2)  # [rows, queries, hidden]

    def finish(self, context: Tensor, states: Tensor) -> Tensor:
        """All that follows attention, on packed tokens."""
        states = self.attention_norm(self.attention_output(context) + states)
        return self.output_norm(self.feed_forward(states) + states)

    def remember(self, states: Tensor, packing: Packing) -> Memory:
        """What these tokens offer to the ones that attend to them."""
        return Memory(packing.pad(self.key(states)), packing.pad(self.value(states)), packing.mask)

    def read(self, states: Tensor, packing: Packing, memory: Memory) -> Tensor:
        """The layer's output for these tokens, each row attending to the same row of `memory`."""
        queries = packing.pad(self.query(states))
        context = self.attend(queries, memory.keys, memory.values, memory.mask[:, None])
        return self.finish(packing.pack(context), states)

    def __call__(self, states: Tensor, packing: Packing) -> Tensor:
        return self.read(states, packing, self.remember(states, packing))


@dataclass(frozen=True)
class Memory:
    """Keys and values `[rows, width, hidden]`, and which of them are real."""

    keys: Tensor
    values: Tensor
    mask: Tensor


class TextStates:
    """Rows of tokens taken through the encoder, up to the keys and values of its last layer.

    `lower_states` are padded, as they leave the lower layers. `memories` belong to the `upper` ones.
    """

    def __init__(self, layers: list[Layer], lower_layers: int, states: Tensor, packing: Packing) -> None:
        for layer in layers[:lower_layers]:
            states = layer(states, packing)
        self.lower_states, self.upper = packing.pad(states), layers[lower_layers:]
        self.memories: list[Memory] = []
        for layer in self.upper:
            self.memories.append(layer.remember(states, packing))
            if layer is not self.upper[-1]:
                states = layer.read(states, packing, self.memories[-1])
        self._states, self._packing = states, packing

    def last_inputs(self) -> Tensor:
        """The padded states that enter the last layer."""
        return self._packing.pad(self._states)

    def padded_final_states(self) -> Tensor:
        """The last layer, for every token."""
        return self._packing.pad(self.upper[-1].read(self._states, self._packing, self.memories[-1]))

    def final_states(self, wanted: Tensor) -> Tensor:
        """The last layer, for the tokens of this mask only: `[tokens, hidden]`."""
        readers = self._states[self._packing.slots[wanted.nonzero(as_tuple=True)]]
        if not len(readers):
            return readers
        return self.upper[-1].read(readers, Packing(wanted.sum(1)), self.memories[-1])


def blocks_of(encoder: Any) -> Any:
    """The encoder's own layer modules, lowest first."""
    is_distilbert = encoder.config.model_type == "distilbert"
    return (encoder.transformer if is_distilbert else encoder.encoder).layer


def layers_of(encoder: Any) -> list[Layer]:
    view = Layer.of_distilbert if encoder.config.model_type == "distilbert" else Layer.of_bert
    return [view(block) for block in blocks_of(encoder)]


def embed(encoder: Any, ids: Tensor, positions: Tensor, segments: Tensor) -> Tensor:
    """Embed packed tokens. Encoders without a second segment tell terms by position and `[EOT]`."""
    inputs = {"input_ids": ids[None], "position_ids": positions[None]}
    if hasattr(encoder.embeddings, "token_type_embeddings"):
        inputs["token_type_ids"] = segments.clamp(max=encoder.config.type_vocab_size - 1)[None]
    return encoder.embeddings(**inputs)[0]
