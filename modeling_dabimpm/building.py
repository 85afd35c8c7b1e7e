"""Builds a DA-BiMPM from word vectors or around a pre-trained transformer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from tokenizers import Tokenizer, models
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from .configuration_dabimpm import DABiMPMConfig
from .modeling_dabimpm import DABiMPMForPhraseMatching
from .tokenization_dabimpm import DABiMPMTokenizer

UNKNOWN = "[UNK]"
WORD_VECTOR_SPREAD = 0.4  # about that of GloVe, which BiMPM's settings were chosen for

Built = tuple[DABiMPMForPhraseMatching, DABiMPMTokenizer]


def _with_vectors(backend: Tokenizer, unknown: str | None, vectors: Tensor, **settings: Any) -> Built:
    config = DABiMPMConfig(vocab_size=len(vectors), word_size=vectors.shape[1], **settings)
    model = DABiMPMForPhraseMatching(config)
    vectors = vectors - vectors.mean(0)
    with torch.no_grad():
        model.bimpm.encoder.pieces.weight.copy_(vectors * WORD_VECTOR_SPREAD / vectors.std().clamp(min=1e-6))
    return model, DABiMPMTokenizer(tokenizer_object=backend, unk_token=unknown)


def from_word_vectors(words: Sequence[str], vectors: Tensor, **settings: Any) -> Built:
    """A word that the file lacks is cut into the longest words that it has."""
    pieces = {word: index for index, word in enumerate([*words, UNKNOWN])}
    # With every letter at hand as a last resort, one odd character does not lose the whole word.
    for letter in "abcdefghijklmnopqrstuvwxyz0123456789":
        pieces.setdefault(letter, len(pieces))
    blanks = vectors.mean(0).expand(len(pieces) - len(words), -1)
    backend = Tokenizer(models.WordPiece(pieces, unk_token=UNKNOWN, continuing_subword_prefix=""))
    return _with_vectors(backend, UNKNOWN, torch.cat([vectors, blanks]), **settings)


def from_term_vectors(backend: Tokenizer, rows: Tensor, **settings: Any) -> Built:
    """The rows stay as they are, so that their sum is still a phrase's vector."""
    config = DABiMPMConfig(vocab_size=len(rows), word_size=rows.shape[1], term_vectors=True, **settings)
    model = DABiMPMForPhraseMatching(config)
    with torch.no_grad():
        model.bimpm.encoder.pieces.weight.copy_(rows)
    return model, DABiMPMTokenizer(tokenizer_object=backend, unk_token=UNKNOWN, unit="term")


def from_input_embeddings(name_or_path: str, **settings: Any) -> Built:
    """Word vectors averaged from a transformer's input embeddings, so that no word is unknown."""
    tokenizer: Any = AutoTokenizer.from_pretrained(name_or_path)
    vectors = AutoModel.from_pretrained(name_or_path, dtype=torch.float32).get_input_embeddings().weight
    return _with_vectors(tokenizer.backend_tokenizer, tokenizer.unk_token, vectors.detach(), **settings)


def from_transformer(name_or_path: str, **settings: Any) -> Built:
    tokenizer: Any = AutoTokenizer.from_pretrained(name_or_path)
    transformer = AutoModel.from_pretrained(name_or_path, dtype=torch.float32)
    transformer.pooler, transformer.config.name_or_path = None, ""
    model = DABiMPMForPhraseMatching(DABiMPMConfig(transformer.config, **settings))
    model.bimpm.encoder.transformer.load_state_dict(transformer.state_dict())
    longest = min(tokenizer.model_max_length, transformer.config.max_position_embeddings - 2)
    if model.config.cross:  # two phrases must fit
        longest //= 2
    return model, DABiMPMTokenizer(
        tokenizer_object=tokenizer.backend_tokenizer,
        unk_token=tokenizer.unk_token,
        unit="token",
        model_max_length=longest,
    )
