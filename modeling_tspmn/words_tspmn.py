"""Term vectors inside a TSPMN: a table of whole words, looked up by the encoder's own token ids."""

from __future__ import annotations

from enum import IntEnum

import torch
from torch import Tensor, nn
from torch.nn import functional

# A word's key is the sum of its ids, each times the multiplier of its place. They are part of the format.
MULTIPLIERS = tuple(pow(48271, place + 5, 2**31 - 1) for place in range(16))


class Piece(IntEnum):
    """What a token is to the words and clauses around it."""

    STARTS = 0
    CONTINUES = 1
    APOSTROPHE = 2  # which joins both of its neighbours, as in "can't"
    ENDS_A_CLAUSE = 3


def key_of(ids: list[int]) -> int:
    return sum((id + 1) * MULTIPLIERS[min(place, len(MULTIPLIERS) - 1)] for place, id in enumerate(ids))


class WordTable(nn.Module):
    """Gives each word its vector, so a checkpoint needs no second tokenizer. None of it is trained.

    The first rows are the encoder's tokens', and serve the words that have no row of their own.

    Attributes:
        vectors, scales: `[rows, size]` in eight bits, and what each row is multiplied by.
        pieces: Each token's `Piece`.
        word_keys, word_rows: `[buckets, ways]`: a hash table of the words that take several tokens.
    """

    vectors: Tensor
    scales: Tensor
    pieces: Tensor
    word_keys: Tensor
    word_rows: Tensor

    def __init__(self, tokens: int, rows: int, size: int, buckets: int, ways: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(rows, size, dtype=torch.int8))
        self.register_buffer("scales", torch.zeros(rows))
        self.register_buffer("pieces", torch.zeros(tokens, dtype=torch.long))
        self.register_buffer("word_keys", torch.zeros(buckets, ways, dtype=torch.long))
        self.register_buffer("word_rows", torch.zeros(buckets, ways, dtype=torch.long))

    def _known(self, ids: Tensor) -> Tensor:
        """A token that was added later is read as the first, which is padding."""
        return ids * (ids < self.pieces.shape[0])

    def starts(self, ids: Tensor) -> Tensor:
        """`[rows, width]`: whether each token is the first of its word."""
        pieces = self.pieces[self._known(ids)]
        follows_one = functional.pad(pieces, (1, 0))[:, :-1] == int(Piece.APOSTROPHE)
        return (pieces == int(Piece.ENDS_A_CLAUSE)) | ((pieces == int(Piece.STARTS)) & ~follows_one)

    def ends_a_clause(self, ids: Tensor) -> Tensor:
        return self.pieces[self._known(ids)] == int(Piece.ENDS_A_CLAUSE)

    def forward(self, ids: Tensor) -> Tensor:
        """`[rows, width]` to `[rows, width, size]`. A word's vector is at its first token."""
        ids = self._known(ids)
        words, columns = self.starts(ids).long().cumsum(1), torch.arange(ids.shape[1], device=ids.device)
        same = (words[:, :, None] == words[:, None]).long()  # [rows, width, width]
        places = (same * (columns < columns[:, None])).sum(2)
        multipliers = torch.tensor(MULTIPLIERS, device=ids.device)[places.clamp(max=len(MULTIPLIERS) - 1)]
        keys = (same * ((ids + 1) * multipliers)[:, None]).sum(2)
        buckets = keys % self.word_keys.shape[0]
        found = ((self.word_keys[buckets] == keys[:, :, None]) * self.word_rows[buckets]).sum(2)
        rows = torch.where(found > 0, found, ids)
        scales = self.scales[rows] * ((found == 0) | (places == 0))
        return self.vectors[rows].to(scales.dtype) * scales[:, :, None]
