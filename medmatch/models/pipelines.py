"""The two pipelines, opened from a checkpoint and run on its ONNX graphs if it has them."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from medmatch.errors import InputError
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import GRAPHS, TRAINED_BY
from medmatch.models.runtime import Graph
from modeling_dabimpm import DABiMPMForPhraseMatching, PhraseMatchingPipeline
from modeling_dabimpm.matching_dabimpm import PhraseStates
from modeling_tspmn import SlotFillingPipeline, TSPMNForTermMatching
from modeling_tspmn.modeling_tspmn import TermMatchingOutput


def slot_filling(name_or_path: str | Path, device: str | None = None, **settings: Any) -> SlotFillingPipeline:
    """Open a TSPMN. On CUDA it runs in bf16, where the card has that. `settings` override its config."""
    checkpoint = Checkpoint.open(name_or_path, "tspmn")
    device = _device(checkpoint, device)
    has_bf16 = device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
    model = checkpoint.load(
        TSPMNForTermMatching, dtype=torch.bfloat16 if has_bf16 else torch.float32, **settings
    )
    _check_trained(checkpoint, model.matching_head)
    graph = Graph.of(checkpoint.folder, "matching")
    run = partial(_match_terms, graph) if graph else None
    return SlotFillingPipeline(model, checkpoint.tokenizer(), run=run, device=device)


def phrase_matching(name_or_path: str | Path, device: str | None = None) -> PhraseMatchingPipeline:
    """Open a DA-BiMPM."""
    checkpoint = Checkpoint.open(name_or_path, "dabimpm")
    model = checkpoint.load(DABiMPMForPhraseMatching)
    _check_trained(checkpoint, model.predictor)
    encode = Graph.of(checkpoint.folder, "encode")
    compare = Graph.of(checkpoint.folder, "compare")
    return PhraseMatchingPipeline(
        model,
        checkpoint.tokenizer(),
        encode=partial(_encode_phrases, encode) if encode else None,
        compare=partial(_compare_phrases, compare) if compare else None,
        device=_device(checkpoint, device),
    )


def pair_inputs(p: PhraseStates, q: PhraseStates) -> dict[str, Tensor]:
    """Name the tensors of both sides, as the `compare` graph does."""
    sides = {"p": vars(p), "q": vars(q)}
    return {f"{side}_{name}": tensor for side in sides for name, tensor in sides[side].items()}


def _check_trained(checkpoint: Checkpoint, head: torch.nn.Module) -> None:
    if not head.trained:
        raise InputError(
            f"{checkpoint.name} has an untrained head, so its scores would be random. Train it with "
            f"`medmatch train {TRAINED_BY[checkpoint.kind]} --model_name_or_path {checkpoint.name}`."
        )


def _device(checkpoint: Checkpoint, wanted: str | None) -> str:
    if (checkpoint.folder / GRAPHS).is_dir():
        return "cpu"  # where graphs run
    return wanted or ("cuda" if torch.cuda.is_available() else "cpu")


def _match_terms(graph: Graph, **inputs: Tensor) -> TermMatchingOutput:
    logits, support, *status = map(torch.from_numpy, graph(**inputs))
    return TermMatchingOutput(logits=logits, support=support, status_logits=status[0] if status else None)


def _encode_phrases(graph: Graph, **inputs: Tensor) -> PhraseStates:
    return PhraseStates(*map(torch.from_numpy, graph(**inputs)))


def _compare_phrases(graph: Graph, p: PhraseStates, q: PhraseStates) -> Tensor:
    return torch.from_numpy(graph(**pair_inputs(p, q))[0])
