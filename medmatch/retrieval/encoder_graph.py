"""A sentence encoder as an ONNX graph: tracing it, checking it, and keeping it in the cache."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from medmatch.files.cache import made_once
from medmatch.files.checksums import checksummed_file, is_intact
from medmatch.models.runtime import Graph

if TYPE_CHECKING:
    from medmatch.retrieval.encoder import SentenceEncoder

logger = logging.getLogger(__name__)

# The last is longer than a local attention window, which a traced mask would lose.
CHECKED_ON = ("a", "one phrase that is much longer than those", "pain in the chest " * 50)
TRACED_BY = ("torch", "transformers", "onnxruntime")
TOLERANCE = 1e-3  # above the rounding of single precision, and far below what a lost mask changes


def trace_encoder(encoder: SentenceEncoder, path: Path, int8: bool = False) -> None:
    """Write the encoder and its pooling as a graph."""
    import torch

    from medmatch.models.tracing import EXAMPLES, trace

    model, pooling = encoder.model, encoder.pooling

    def embed(input_ids: Any, attention_mask: Any) -> Any:
        bias = (1.0 - attention_mask[:, None, None].float()) * -1e9  # 0 after the softmax
        return pooling(model(input_ids=input_ids, attention_mask=bias)[0], attention_mask)

    ids, mask = map(torch.from_numpy, encoder.pad(_first_pieces(encoder, EXAMPLES)))
    attention = model.config._attn_implementation
    model.set_attn_implementation("eager")
    try:
        inputs = {"input_ids": ids, "attention_mask": mask}
        trace(path, torch.nn.ModuleList([model, pooling]), embed, inputs, int8)
    finally:
        model.set_attn_implementation(attention)


def cached_graph(encoder: SentenceEncoder) -> Graph | None:
    """None where there is a GPU, without the onnx extra, or for a model that does not trace faithfully."""
    if not all(map(find_spec, ("onnx", "onnxruntime"))):
        return None
    return made_once(f"graphs/{encoder.digest[:32]}.onnx", _intact_graph, partial(_new_graph, encoder))


def _first_pieces(encoder: SentenceEncoder, phrases: Sequence[str]) -> list[list[int]]:
    return [pieces[0] for pieces in encoder.tokenize(phrases)]


def _intact_graph(path: Path) -> Graph | None:
    return Graph(path, threads=1) if is_intact(path) else None


def _new_graph(encoder: SentenceEncoder, path: Path) -> Graph | None:
    """Trace the encoder and check the result. A failure is remembered until a library changes."""
    import torch

    failure = path.with_suffix(".failed")
    versions = " ".join(map(version, TRACED_BY)).encode()
    if torch.cuda.is_available() or (failure.is_file() and failure.read_bytes() == versions):
        return None
    if path.exists():
        logger.warning("The graph %s is damaged, and will be traced again.", path)
    rows = _first_pieces(encoder, CHECKED_ON)
    expected = encoder.run_model(rows)
    try:
        with checksummed_file(path) as scratch:
            trace_encoder(encoder, scratch)
            graph = Graph(scratch, threads=1)
            np.testing.assert_allclose(encoder.run_graph(graph, rows), expected, atol=TOLERANCE)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # the exporter's and the runtime's errors share no base class
        logger.debug("%s stays with PyTorch: %s", encoder.checkpoint.name, error)
        failure.write_bytes(versions)
        return None
    return graph
