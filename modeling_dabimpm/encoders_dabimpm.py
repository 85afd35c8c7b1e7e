"""The phrase encoders: the paper's BiLSTMs, or a pre-trained transformer. Padding ids are -1."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from .configuration_dabimpm import DABiMPMConfig
from .matching_dabimpm import PhraseStates
from .tokenization_dabimpm import CHARACTERS
from .words_dabimpm import bigrams_of, with_words

INPUT_SCALE = 5.0  # gives term vectors about the spread of GloVe, which BiMPM was made for


class BiLSTM(nn.Module):
    """Reads right-padded rows in both directions, never through the padding.

    Reversing each row in place keeps to the fused LSTM kernel, which packed sequences do not.
    """

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(input_size, size, batch_first=True)
        self.backwards = nn.LSTM(input_size, size, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> PhraseStates:
        rows, width = mask.shape
        starts = torch.arange(rows, device=mask.device)[:, None] * width
        last = mask.sum(1, keepdim=True) - 1
        mirror = starts + (last - torch.arange(width, device=mask.device)).clamp(min=0)
        ahead = self.forwards(inputs)[0]
        back = self.backwards(functional.embedding(mirror, inputs.flatten(0, 1)))[0].flatten(0, 1)
        ends = (starts + last)[:, 0]
        final = torch.stack([ahead.flatten(0, 1).index_select(0, ends), back.index_select(0, ends)])
        states = torch.stack([ahead, functional.embedding(mirror, back)])
        return PhraseStates(states * mask[..., None], mask, final)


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

    def forward(self, input_ids: Tensor, piece_ids: Tensor, character_ids: Tensor) -> PhraseStates:
        return self.in_context(input_ids, self.word_vectors(piece_ids), character_ids)

    def in_context(self, input_ids: Tensor, vectors: Tensor, character_ids: Tensor) -> PhraseStates:
        spelt = self.spelling(self.characters(character_ids.clamp(min=0)), character_ids >= 0).final
        words = torch.cat([vectors, spelt[0], spelt[1]], dim=1)  # [words, size]
        inputs = functional.embedding(input_ids.clamp(min=0), self.dropout(words))
        return self.context(inputs, input_ids >= 0)


class TermEncoder(WordEncoder):
    """A word is the sum of its pieces' term vectors, and is passed on beside its state in context."""

    def forward(self, input_ids: Tensor, piece_ids: Tensor, character_ids: Tensor) -> PhraseStates:
        pieces = (piece_ids >= 0).sum(1, keepdim=True)
        vectors = self.word_vectors(piece_ids) * pieces
        words = torch.cat(
            [one.to(vectors.dtype) for one in (vectors, bigrams_of(character_ids), pieces == 1)], 1
        )
        context = self.in_context(input_ids, INPUT_SCALE * vectors, character_ids)
        return with_words(context, functional.embedding(input_ids.clamp(min=0), words))


class TransformerEncoder(nn.Module):
    """The halves of each state stand in for the two directions, and their mean for the final one."""

    def __init__(self, config: DABiMPMConfig) -> None:
        super().__init__()
        self.transformer = AutoModel.from_config(config.encoder_config, dtype=config.dtype)
        self.transformer.pooler = None

    def forward(self, input_ids: Tensor) -> PhraseStates:
        mask = input_ids >= 0
        ids = input_ids.masked_fill(~mask, self.transformer.config.pad_token_id or 0)
        states = self.transformer(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return _in_halves(states, mask)


class CrossEncoder(TransformerEncoder):
    """A transformer that reads both phrases as one sequence. Alone, a phrase is only its tokens' vectors."""

    def __init__(self, config: DABiMPMConfig) -> None:
        super().__init__(config)
        self.summary = nn.Linear(config.encoder_config.hidden_size, 2 * config.hidden_size)

    def forward(self, input_ids: Tensor) -> PhraseStates:
        return _in_halves(self.transformer.get_input_embeddings()(input_ids.clamp(min=0)), input_ids >= 0)

    def read(
        self, p: PhraseStates, q: PhraseStates, swapped: Tensor
    ) -> tuple[PhraseStates, PhraseStates, Tensor]:
        """Return each phrase's states beside the other, and a summary of the pair, `[pairs, 2 * hidden]`.

        Args:
            swapped: `[pairs]`, whether `q` is read first. The two phrases share one `[CLS]`.
        """
        width = p.mask.shape[1]
        vectors = torch.cat([p.states, q.states], dim=2).permute(1, 2, 0, 3).flatten(2)  # [pairs, both, size]
        real = torch.cat([p.mask, q.mask], dim=1)
        columns = torch.arange(real.shape[1], device=real.device)
        second = (columns >= width) != swapped[:, None]
        opening = (columns == 0) | (columns == width)

        # Where each token lies in the sequence. Padding, like the second [CLS], points at the start.
        in_first, in_second = real & ~second, real & second & ~opening
        places = (in_first.long().cumsum(1) - 1) * in_first
        places = places + (in_first.sum(1, keepdim=True) + in_second.long().cumsum(1) - 1) * in_second
        lengths = real.sum(1, keepdim=True) - 1
        slots = columns[: lengths.max()]
        placing = (places[:, None] == slots[:, None]) & (in_first | in_second)[
            :, None
        ]  # [pairs, slots, both]

        inputs = {
            "inputs_embeds": placing.to(vectors.dtype) @ vectors,
            "attention_mask": (slots < lengths).long(),
        }
        if getattr(self.transformer.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = (slots >= in_first.sum(1, keepdim=True)).long()
        sequence = self.transformer(**inputs).last_hidden_state
        states = sequence.gather(1, places[..., None].expand(-1, -1, sequence.shape[2]))
        return (
            _in_halves(states[:, :width], p.mask),
            _in_halves(states[:, width:], q.mask),
            self.summary(sequence[:, 0]),
        )


def _in_halves(states: Tensor, mask: Tensor) -> PhraseStates:
    halves = torch.stack((states * mask[..., None]).chunk(2, dim=2))
    return PhraseStates(halves, mask, halves.sum(2) / mask.sum(1, keepdim=True))


def encoder_of(config: DABiMPMConfig) -> nn.Module:
    if config.encoder_config is None:
        return TermEncoder(config) if config.term_vectors else WordEncoder(config)
    return CrossEncoder(config) if config.cross else TransformerEncoder(config)
