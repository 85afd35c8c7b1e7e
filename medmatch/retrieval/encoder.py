"""Sentence embeddings from a transformer, through an ONNX graph or PyTorch."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tqdm import tqdm

from medmatch.errors import InputError
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.runtime import Graph, cores
from medmatch.retrieval.encoder_graph import cached_graph

TOKENS_PER_BATCH, TOKENS_PER_THREAD = 1536, 256
LONGEST = 256
WEIGHTS_AND_SETTINGS = ("*.safetensors", "*.bin", "config.json", "tokenizer.json", "1_Pooling/*", "graphs/*")

Rows = Sequence[Sequence[int]]


def pool(states: Any, mask: Any, first_token: bool) -> Any:
    """One vector for each row of token states: the first token's, or the mean."""
    weights = mask[..., None].to(states.dtype)
    return states[:, 0] if first_token else (states * weights).sum(1) / weights.sum(1)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class SentenceEncoder:
    """Unit vectors for phrases. A phrase too long for the model is read in pieces, and averaged.

    Args:
        traced: On a CPU, run an ONNX graph of the same weights, which is faster.
    """

    def __init__(self, name_or_path: str | Path, device: str | None = None, traced: bool = True) -> None:
        self.checkpoint, self.device, self.traced = Checkpoint.open(name_or_path), device, traced
        if self.checkpoint.kind in ("tspmn", "dabimpm"):
            raise InputError(
                f"{name_or_path} is a {self.checkpoint.kind} checkpoint, not a sentence encoder. Pass "
                "one such as all-MiniLM-L6-v2, or train one with `medmatch train linker`."
            )
        pooling = self.checkpoint.folder / "1_Pooling" / "config.json"
        modes = json.loads(pooling.read_bytes()) if pooling.is_file() else {}
        self.first_token = bool(modes.get("pooling_mode_cls_token") or modes.get("pooling_mode") == "cls")

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in (
            p for pattern in WEIGHTS_AND_SETTINGS for p in sorted(self.checkpoint.folder.glob(pattern))
        ):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    @cached_property
    def tokenizer(self) -> Tokenizer:
        path = self.checkpoint.folder / "tokenizer.json"  # reading it directly spares importing PyTorch
        tokenizer = (
            Tokenizer.from_file(str(path))
            if path.is_file()
            else self.checkpoint.tokenizer().backend_tokenizer
        )
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        return tokenizer

    @cached_property
    def model(self) -> Any:
        import torch
        from transformers import AutoModel

        model = self.checkpoint.load(AutoModel, dtype=torch.float32, trust_remote_code=False)
        return model.to(self.device or ("cuda" if torch.cuda.is_available() else "cpu"))

    def pool(self, states: Any, mask: Any) -> Any:
        return pool(states, mask, self.first_token)

    def run_model(self, rows: Rows) -> np.ndarray:
        import torch

        device = self.model.device  # loads it outside inference mode, or it could never be trained
        with torch.inference_mode():
            ids, mask = (torch.from_numpy(array).to(device) for array in self.pad(rows))
            states = self.model(input_ids=ids, attention_mask=mask).last_hidden_state
            return self.pool(states, mask).cpu().numpy()

    def run_graph(self, graph: Graph, rows: Rows) -> np.ndarray:
        ids, mask = self.pad(rows)
        return graph(input_ids=ids, attention_mask=mask)[0]

    @cached_property
    def _graph(self) -> Graph | None:
        """An export's graph; or on a CPU one traced into the cache, which later runs open without PyTorch."""
        if exported := Graph.of(self.checkpoint.folder, "embed", threads=1):
            return exported
        if not self.traced or self.device not in (None, "cpu"):
            return None
        return cached_graph(self)

    def _vectors(self, rows: Rows) -> Iterator[np.ndarray]:
        """A batch at a time. Small batches on a thread each keep a graph's work in the CPU's cache."""
        if self._graph is None:
            yield from map(self.run_model, _batches(rows, TOKENS_PER_BATCH))
            return
        with ThreadPoolExecutor(cores()) as threads:
            yield from threads.map(partial(self.run_graph, self._graph), _batches(rows, TOKENS_PER_THREAD))

    def tokenize(self, phrases: Sequence[str]) -> list[list[list[int]]]:
        """Each phrase's pieces, all with the model's opening and closing token."""
        room = min(LONGEST, self.checkpoint.config.get("max_position_embeddings", LONGEST) - 2) - 2
        strings = [phrase.lower().encode(errors="replace").decode() for phrase in phrases]
        return [
            [
                [ids[0], *ids[1:-1][start : start + room], ids[-1]]
                for start in range(0, max(len(ids) - 2, 1), room)
            ]
            for ids in (encoding.ids for encoding in self.tokenizer.encode_batch(strings))
        ]

    def pad(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.checkpoint.config.get("pad_token_id") or 0, np.int64)
        ids[mask] = np.concatenate(rows)
        return ids, mask.astype(np.int64)

    def __call__(self, phrases: Sequence[str], progress: tqdm[Any] | None = None) -> np.ndarray:
        """`[phrases, size]`, for at least one phrase. A repeated phrase is encoded once."""
        rows: dict[tuple[int, ...], int] = {}
        pieces = [[rows.setdefault(tuple(p), len(rows)) for p in own] for own in self.tokenize(phrases)]
        order = sorted(rows, key=len)
        vectors: dict[int, np.ndarray] = {}
        for batch in self._vectors(order):
            start, end = len(vectors), len(vectors) + len(batch)
            vectors.update(zip((rows[row] for row in order[start:end]), batch, strict=True))
            if progress is not None:
                progress.update(len(phrases) * end // len(order) - len(phrases) * start // len(order))
        return unit(np.stack([reduce(np.add, (vectors[row] for row in own)) for own in pieces]))


def _batches(rows: Rows, tokens: int) -> Iterator[Rows]:
    """Rows, which are in order of length, in batches of at most so many tokens once padded."""
    start = 0
    for end, row in enumerate(rows):
        if end > start and (end + 1 - start) * len(row) > tokens:
            yield rows[start:end]
            start = end
    yield rows[start:]
