"""A sentence encoder as an ONNX graph: tracing it, checking it, and keeping it in the cache."""

from __future__ import annotations

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from medmatch.errors import InputError
from medmatch.files.atomic import atomic_file
from medmatch.files.cache import made_once
from medmatch.models.runtime import Graph

if TYPE_CHECKING:
    from medmatch.retrieval.encoder import SentenceEncoder

logger = logging.getLogger(__name__)

CHECKED_ON = ("a", "one phrase that is much longer than those")


def trace_encoder(encoder: SentenceEncoder, path: Path, int8: bool = False) -> None:
    """Write the encoder and its pooling as a graph."""
    import torch

    from medmatch.models.tracing import EXAMPLES, trace

    model = encoder.model

    def embed(input_ids: Any, attention_mask: Any) -> Any:
        bias = (1.0 - attention_mask[:, None, None].float()) * -1e9
        return encoder.pool(model(input_ids=input_ids, attention_mask=bias)[0], attention_mask)

    ids, mask = map(torch.from_numpy, encoder.pad([own[0] for own in encoder.tokenize(EXAMPLES)]))
    attention = model.config._attn_implementation
    model.set_attn_implementation("eager")
    try:
        trace(path, model, embed, {"input_ids": ids, "attention_mask": mask}, int8)
    finally:
        model.set_attn_implementation(attention)


def cached_graph(encoder: SentenceEncoder) -> Graph | None:
    """None where there is a GPU, or for an architecture that does not trace faithfully."""
    return made_once(f"graphs/{encoder.digest[:32]}.onnx", _whole_graph, partial(_checked_graph, encoder))


def _whole_graph(path: Path) -> Graph | None:
    try:
        return Graph(path, threads=1)
    except InputError:
        return None


def _checked_graph(encoder: SentenceEncoder, path: Path) -> Graph | None:
    import torch

    if torch.cuda.is_available():
        return None
    rows = [own[0] for own in encoder.tokenize(CHECKED_ON)]
    expected = encoder.run_model(rows)
    try:
        with atomic_file(path) as scratch:
            trace_encoder(encoder, scratch)
            graph = Graph(scratch, threads=1)
            np.testing.assert_allclose(encoder.run_graph(graph, rows), expected, atol=1e-3)
    except OSError:
        raise
    except Exception as error:  # the exporter's and the runtime's errors share no base class
        logger.debug("%s stays with PyTorch: %s", encoder.checkpoint.name, error)
        return None
    return graph
