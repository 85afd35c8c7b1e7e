"""The phrase encoders: the paper's BiLSTMs, or a pre-trained transformer. Padding ids are -1."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from .configuration_dabimpm import DABiMPMConfig
from .matching_dabimpm import Phrases
from .tokenization_dabimpm import CHARACTERS


class BiLSTM(nn.Module):
    """Reads right-padded rows in both directions, never through the padding.

    Reversing each row in place keeps to the fused LSTM kernel, which packed sequences do not.
    """

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(input_size, size, batch_first=True)
        self.backwards = nn.LSTM(input_size, size, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Phrases:
        rows, width = mask.shape
        starts = torch.arange(rows, device=mask.device)[:, None] * width
        last = mask.sum(1, keepdim=True) - 1
        mirror = starts + (last - torch.arange(width, device=mask.device)).clamp(min=0)
        ahead = self.forwards(inputs)[0]
        back = self.backwards(functional.embedding(mirror, inputs.flatten(0, 1)))[0].flatten(0, 1)
        ends = (starts + last)[:, 0]
        final = torch.stack([ahead.flatten(0, 1).index_select(0, ends), back.index_select(0, ends)])
        states = torch.stack([ahead, functional.embedding(mirror, back)])
        return Phrases(states * mask[..., None], mask, final)


class WordEncoder(nn.Module):
    """Equations 1 and 2. A word is the mean of its pieces' frozen vectors, and its spelling."""

    def __init__(self, config: DABiMPMConfig) -> None:
        super().__init__()
        self.pieces = nn.Embedding(config.vocab_size, config.word_size)
        self.characters = nn.Embedding(CHARACTERS, config.character_size)
        self.spelling = BiLSTM(config.character_size, config.spelling_size)
        self.dropout = nn.Dropout(config.dropout)
        self.context = BiLSTM(config.word_size + 2 * config.spelling_size, config.hidden_size)

    def word_vectors(self, piece_ids: Tensor) -> Tensor:
        real = (piece_ids >= 0)[..., None]
        vectors = functional.embedding(piece_ids.clamp(min=0), self.pieces.weight.detach())
        return (vectors * real).sum(1) / real.sum(1).clamp(min=1)

    def forward(self, input_ids: Tensor, piece_ids: Tensor, character_ids: Tensor) -> Phrases:
        spelt = self.spelling(self.characters(character_ids.clamp(min=0)), character_ids >= 0).final
        words = torch.cat([self.word_vectors(piece_ids), spelt[0], spelt[1]], dim=1)  # [words, size]
        inputs = functional.embedding(input_ids.clamp(min=0), self.dropout(words))
        return self.context(inputs, input_ids >= 0)


class TransformerEncoder(nn.Module):
    """The halves of each state stand in for the two directions, and their mean for the final one."""

    def __init__(self, config: DABiMPMConfig) -> None:
        super().__init__()
        self.transformer = AutoModel.from_config(config.encoder_config, dtype=config.dtype)
        self.transformer.pooler = None

    def forward(self, input_ids: Tensor) -> Phrases:
        mask = input_ids >= 0
        ids = input_ids.masked_fill(~mask, self.transformer.config.pad_token_id or 0)
        states = self.transformer(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        halves = torch.stack((states * mask[..., None]).chunk(2, dim=2))
        return Phrases(halves, mask, halves.sum(2) / mask.sum(1, keepdim=True))
