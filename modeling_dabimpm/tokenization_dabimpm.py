"""Splits phrases into words, and each word into characters and pieces that have a vector."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from transformers import BatchEncoding, PreTrainedTokenizerFast

CHARACTERS, LATIN_1 = 2048, 256  # rows of the table of characters, and those that no two share
LONGEST_PHRASE = 2048  # words or tokens: matching needs memory for the product of two lengths
HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
# A Chinese character is a word, and so is each stretch of an overlong run of letters.
WORD = re.compile(f"[^\\W_{HAN}]{{1,30}}|\\S")
HAN_RUN = re.compile(f"[{HAN}]+")
START = "▁"  # marks the token of term vectors that begins a word


class PhraseTooLongError(ValueError):
    """A phrase has more words or tokens than the encoder can hold."""


def words_of(phrase: str) -> list[str]:
    """
    >>> words_of("Type-2 糖尿病")
    ['type', '-', '2', '糖', '尿', '病']
    """
    phrase = phrase.encode(errors="replace").decode()
    return WORD.findall(unicodedata.normalize("NFKC", phrase).lower())


def character_id(character: str) -> int:
    """Latin-1 has ids of its own and the rest share theirs, so no character is unknown."""
    code = ord(character)
    return code if code < LATIN_1 else LATIN_1 + code % (CHARACTERS - LATIN_1)


def pad(rows: Sequence[Sequence[int]]) -> Tensor:
    """Rows padded with -1."""
    width = max([1, *map(len, rows)])
    return torch.tensor([[*row, *[-1] * (width - len(row))] for row in rows], dtype=torch.long)


class DABiMPMTokenizer(PreTrainedTokenizerFast):
    """Prepares pairs of phrases. A repeated phrase or word appears once in the result.

    ```python
    model(**tokenizer(["latent syphilis"], ["syphilis, latent"])).logits
    ```

    Args:
        unit: `word` for the BiLSTM encoder, or `token` for a transformer. `term` is `word` over term vectors,
            whose own Chinese words are kept whole.
    """

    _auto_class = "AutoTokenizer"

    def __init__(self, *args: Any, unit: str = "word", **kwargs: Any) -> None:
        super().__init__(*args, unit=unit, **kwargs)
        self.unit = unit

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> Any:
        """Read `tokenizer.json` whole, as transformers does for remote code. This runs no code.

        Otherwise a subclass gets only the vocabulary, in a tokenizer that cuts words into letters.
        """
        return super().convert_to_native_format(trust_remote_code=True, **kwargs)

    def _pieces(self, strings: list[str], special_tokens: bool) -> list[list[int]]:
        backend = self.backend_tokenizer
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = True
        return [e.ids for e in backend.encode_batch(strings, add_special_tokens=special_tokens)]

    def _words(self, phrase: str) -> list[str]:
        words = words_of(phrase)
        if self.unit == "word":
            return words
        found = []
        for is_chinese, run in groupby(words, lambda word: bool(HAN_RUN.match(word))):
            own = list(run)
            found += self._chinese_words("".join(own)) if is_chinese else own
        return found

    def _chinese_words(self, run: str) -> list[str]:
        return [token.value for token in self.backend_tokenizer.model.tokenize(run)]

    def split(self, phrases: Sequence[str]) -> list[list[Any]]:
        """Each phrase's words, or token ids: what the encoder gives one state for."""
        units: list[list[Any]]
        if self.unit != "token":
            units, limit = [self._words(phrase) or [""] for phrase in phrases], LONGEST_PHRASE
        else:
            encodable = [phrase.encode(errors="replace").decode() for phrase in phrases]
            units, limit = self._pieces(encodable, True), min(self.model_max_length, LONGEST_PHRASE)
        if (longest := max(map(len, units), default=0)) > limit:
            unit = "token" if self.unit == "token" else "word"
            raise PhraseTooLongError(
                f"Expected a phrase of at most {limit} {unit}s, got one of {longest}. To find "
                "terms in a long text, use `medmatch detect`."
            )
        return units

    def pack(self, phrases: Sequence[Sequence[Any]]) -> dict[str, Tensor]:
        """The encoder's inputs for phrases that `split` returned."""
        if self.unit == "token":
            return {"input_ids": pad(phrases)}
        words: dict[str, int] = {}
        rows = [[words.setdefault(word, len(words)) for word in phrase] for phrase in phrases]
        blanks = {
            self.unk_token_id,
            self.backend_tokenizer.token_to_id(START) if self.unit == "term" else None,
        }
        pieces = [[p for p in own if p not in blanks] for own in self._pieces(list(words), False)]
        return {
            "input_ids": pad(rows),
            "piece_ids": pad(pieces),
            "character_ids": pad([[character_id(c) for c in word or " "] for word in words]),
        }

    def __call__(
        self, text: str | Sequence[str], text_pair: str | Sequence[str] | None = None, **kwargs: Any
    ) -> BatchEncoding:
        """Always padded PyTorch tensors, and never truncated."""
        first = [text] if isinstance(text, str) else list(text)
        if text_pair is None:
            return BatchEncoding(self.pack(self.split(first)))
        second = [text_pair] if isinstance(text_pair, str) else list(text_pair)
        if len(first) != len(second):
            raise ValueError(f"Expected {len(first)} phrases in text_pair, got {len(second)}.")
        rows = {phrase: row for row, phrase in enumerate(dict.fromkeys(first + second))}
        pairs = torch.tensor([[rows[a], rows[b]] for a, b in zip(first, second, strict=True)])
        return BatchEncoding({**self.pack(self.split(list(rows))), "pairs": pairs})
