"""Sentence embeddings from a transformer, through an ONNX graph or PyTorch."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tokenizers import Tokenizer

from medmatch.errors import InputError
from medmatch.files.checksums import checksum
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import CONFIG_FILE, GRAPHS, PICKLES, SAFETENSORS, TOKENIZER, matching_files
from medmatch.models.runtime import Graph, cores
from medmatch.models.sentence_modules import SentenceModules
from medmatch.retrieval.encoder_graph import cached_graph
from medmatch.vectors.table import TermVectors, shipped_vectors, unit

if TYPE_CHECKING:
    from medmatch.retrieval.pooling import Pooling

TOKENS_PER_BATCH = 1536  # for PyTorch, whose overhead for each batch is the greater
TOKENS_PER_THREAD = 256  # for a graph, whose work then stays in the CPU's cache
LONGEST_PIECE = 256  # tokens, which is all that sentence-transformers gives MiniLM

Rows = Sequence[Sequence[int]]


class SentenceEncoder:
    """Unit vectors for phrases, as sentence-transformers gives them.

    A phrase too long for the model is not cut off, but read in pieces and averaged.

    Args:
        traced: On a CPU, run an ONNX graph of the same weights, which is faster.
    """

    def __init__(self, name_or_path: str | Path, device: str | None = None, traced: bool = True) -> None:
        self.checkpoint = Checkpoint.open(name_or_path)
        self.modules = SentenceModules.read(self.checkpoint)
        self.device = device
        self.traced = traced

    def copy_to(self, folder: Path) -> None:
        """Save a copy that has the same vectors and digest, whatever its folder is called."""
        self.checkpoint.copy_to(folder)
        self.modules.write(self.checkpoint, folder)

    @cached_property
    def digest(self) -> str:
        """Changes with anything that the vectors depend on."""
        folder = self.checkpoint.folder
        weights = SAFETENSORS if matching_files(folder, SAFETENSORS) else PICKLES
        dense = [layer.weights for layer in self.modules.dense]
        digest = hashlib.sha256(repr(self.modules).encode())
        for path in matching_files(folder, (CONFIG_FILE, *TOKENIZER, *weights, *dense, f"{GRAPHS}/*.onnx")):
            digest.update(checksum(folder / path))
        return digest.hexdigest()

    @cached_property
    def tokenizer(self) -> Tokenizer:
        tokenizer = _stored_tokenizer(self.checkpoint.folder) or self.checkpoint.tokenizer().backend_tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        is_special = tokenizer.encode("a").special_tokens_mask
        if sum(is_special) != 2 or not (is_special[0] and is_special[-1]):
            raise self.checkpoint.unsupported("a tokenizer with no opening or no closing token")
        return tokenizer

    @cached_property
    def model(self) -> Any:
        import torch

        return self.checkpoint.transformer().to(
            self.device or ("cuda" if torch.cuda.is_available() else "cpu")
        )

    @cached_property
    def pooling(self) -> Pooling:
        from medmatch.retrieval.pooling import Pooling

        return Pooling(self.modules, self.checkpoint.folder).to(self.model.device)

    def run_model(self, rows: Rows) -> np.ndarray:
        import torch

        model, pooling = self.model, self.pooling  # loaded in inference mode, they could never be trained
        with torch.inference_mode():
            ids, mask = (torch.from_numpy(array).to(model.device) for array in self.pad(rows))
            states = model(input_ids=ids, attention_mask=mask).last_hidden_state
            return pooling(states, mask).cpu().numpy()

    def run_graph(self, graph: Graph, rows: Rows) -> np.ndarray:
        ids, mask = self.pad(rows)
        return graph(input_ids=ids, attention_mask=mask)[0]

    @cached_property
    def _graph(self) -> Graph | None:
        """An export's graph; or on a CPU one traced into the cache, which later runs open without PyTorch."""
        if exported := Graph.of(self.checkpoint.folder, "embed", threads=1):
            return exported
        return cached_graph(self) if self.traced and self.device in (None, "cpu") else None

    def _vectors(self, rows: Rows) -> list[np.ndarray]:
        """Return the vectors of each batch of rows, which are in order of length."""
        if self._graph is None:
            return list(map(self.run_model, _batches(rows, TOKENS_PER_BATCH)))
        with ThreadPoolExecutor(cores()) as threads:
            return list(threads.map(partial(self.run_graph, self._graph), _batches(rows, TOKENS_PER_THREAD)))

    def tokenize(self, phrases: Sequence[str]) -> list[list[list[int]]]:
        """Each phrase's pieces, all with the model's opening and closing token."""
        positions = self.checkpoint.config.get("max_position_embeddings", LONGEST_PIECE)
        room = min(LONGEST_PIECE, positions - 2) - 2  # RoBERTa's positions start at 2
        strings = [(self.modules.prompt + phrase).encode(errors="replace").decode() for phrase in phrases]
        if self.modules.lower_case:
            strings = [string.lower() for string in strings]
        return [_pieces(encoding.ids, room) for encoding in self.tokenizer.encode_batch_fast(strings)]

    def pad(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.checkpoint.config.get("pad_token_id") or 0, np.int64)
        ids[mask] = np.concatenate(rows)
        return ids, mask.astype(np.int64)

    def __call__(self, phrases: Sequence[str]) -> np.ndarray:
        """`[phrases, size]`, for at least one phrase. A repeated phrase is encoded once."""
        tokenized = [list(map(tuple, pieces)) for pieces in self.tokenize(phrases)]
        rows = sorted(dict.fromkeys(chain.from_iterable(tokenized)), key=len)
        vectors = dict(zip(rows, chain.from_iterable(self._vectors(rows)), strict=True))
        return unit(np.array([sum(vectors[piece] for piece in pieces) for pieces in tokenized]))


Encoder = TermVectors | SentenceEncoder


def open_encoder(model: str | Path | None, device: str | None = None) -> Encoder:
    """Return a sentence encoder, a trained linker's, or term vectors: by default those that ship."""
    if model is None:
        return shipped_vectors()
    is_table = Checkpoint.open(model).kind == "vectors"
    return TermVectors.read(model) if is_table else SentenceEncoder(model, device)


def _stored_tokenizer(folder: Path) -> Tokenizer | None:
    """Read tokenizer.json directly, which spares importing PyTorch.

    Return None if there is none, or if transformers would overrule its casing.
    """
    path, settings = folder / "tokenizer.json", folder / "tokenizer_config.json"
    if not path.is_file():
        return None
    try:
        tokenizer = Tokenizer.from_file(str(path))
        stated = json.loads(settings.read_bytes()).get("do_lower_case") if settings.is_file() else None
    except Exception as error:  # tokenizers raises nothing narrower
        raise InputError(f"The tokenizer in {folder} is damaged ({error}). Copy it again.") from error
    stored = getattr(tokenizer.normalizer, "lowercase", None)
    return tokenizer if None in (stated, stored) or stated == stored else None


def _pieces(ids: list[int], room: int) -> list[list[int]]:
    opening, *words, closing = ids
    return [[opening, *words[start : start + room], closing] for start in range(0, len(words) or 1, room)]


def _batches(rows: Rows, tokens: int) -> Iterator[Rows]:
    """Rows, which are in order of length, in batches of at most so many tokens once padded."""
    start = 0
    for end, row in enumerate(rows):
        if end > start and (end + 1 - start) * len(row) > tokens:
            yield rows[start:end]
            start = end
    yield rows[start:]
