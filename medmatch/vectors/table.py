"""A table with a vector for each token, which turns phrases into vectors on NumPy alone.

Its folder is laid out as Model2Vec's are, so `StaticModel.from_pretrained` gives the same vectors.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse
from tokenizers import Tokenizer

from medmatch import resources
from medmatch.errors import InputError
from medmatch.files.checksums import checksum
from medmatch.languages.tokens import simplified
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import CONCEPTS_FILE, CONFIG_FILE, VECTORS_TYPE
from medmatch.vectors.known import KnownConcepts

FORMAT_VERSION = 1
FOLDER = resources.FOLDER / "vectors"
START = "▁"  # marks a token that begins a word
ROWS_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


@dataclass(frozen=True, eq=False)
class TermVectors:
    """Unit vectors for English and Chinese phrases. Those that mean the same have a high cosine.

    >>> hives, urticaria, invoice = shipped_vectors()(["hives", "urticaria", "an invoice"])
    >>> bool(hives @ urticaria > 0.7 > 0.3 > hives @ invoice)
    True

    Args:
        rows: `[tokens, size]`, in eight bits.
        weights: What each row is multiplied by.
        folder: Where it was read from.
    """

    tokenizer: Tokenizer
    rows: np.ndarray
    weights: np.ndarray
    folder: Path | None = None

    @classmethod
    def rounded(cls, tokenizer: Tokenizer, rows: np.ndarray) -> TermVectors:
        weights = np.abs(rows).max(1).clip(min=1e-9) / np.iinfo(np.int8).max
        return cls(tokenizer, np.round(rows / weights[:, None]).astype(np.int8), weights.astype(np.float32))

    @classmethod
    def read(cls, name_or_path: str | Path) -> TermVectors:
        checkpoint = Checkpoint.open(name_or_path, "vectors")
        version = checkpoint.config.get("medmatch_format_version")
        if version is None:
            raise InputError(
                f"{name_or_path} is a Model2Vec model, but no term vectors. See `medmatch train vectors`."
            )
        if version != FORMAT_VERSION:
            raise InputError(
                f"Expected term vectors of format version {FORMAT_VERSION}, but {name_or_path} has "
                f"{version}. Upgrade medmatch."
            )
        try:
            arrays = load_file(checkpoint.folder / ROWS_FILE)
            tokenizer = Tokenizer.from_file(str(checkpoint.folder / TOKENIZER_FILE))
            KnownConcepts.read(checkpoint.folder)
        except Exception as error:  # tokenizers raises nothing narrower
            raise InputError(
                f"The term vectors {name_or_path} are damaged ({error}). Copy them again."
            ) from error
        return cls(tokenizer, arrays["embeddings"], arrays["weights"], checkpoint.folder)

    def write(self, folder: Path) -> None:
        config = {"model_type": VECTORS_TYPE, "normalize": True, "medmatch_format_version": FORMAT_VERSION}
        (folder / CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n")
        (folder / ROWS_FILE).write_bytes(save({"embeddings": self.rows, "weights": self.weights}))
        self.tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)

    @cached_property
    def digest(self) -> str:
        """Changes with anything that the vectors depend on."""
        assert self.folder is not None
        return b"".join(
            checksum(self.folder / name) for name in (ROWS_FILE, TOKENIZER_FILE, CONCEPTS_FILE)
        ).hex()

    @cached_property
    def known(self) -> KnownConcepts:
        assert self.folder is not None
        return KnownConcepts.read(self.folder)

    def tokenize(self, phrases: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(list(map(simplified, phrases)))]

    def row_of(self, word: str) -> int | None:
        """Return a folded word's token if it is just one, as most are. That is quicker than `tokenize`."""
        return self.tokenizer.token_to_id(START + word) if word.isalpha() else None

    def sums(self, tokens: Sequence[Sequence[int]]) -> np.ndarray:
        """Return `[lists, size]`: the sum of each list's rows. The longer it is, the more its words tell."""
        used, columns = np.unique(np.fromiter(chain.from_iterable(tokens), np.intp), return_inverse=True)
        starts = np.cumsum([0, *map(len, tokens)])
        counts = sparse.csr_matrix((self.weights[used][columns], columns, starts), (len(tokens), len(used)))
        return counts @ self.rows[used].astype(np.float32)

    def __call__(self, phrases: Sequence[str]) -> np.ndarray:
        """Return `[phrases, size]`. A phrase with no known token gets zeros."""
        return unit(self.sums(self.tokenize(phrases)))


@cache
def shipped_vectors() -> TermVectors:
    return TermVectors.read(FOLDER)
