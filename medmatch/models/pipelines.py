"""The two pipelines, opened from a checkpoint and run on its ONNX graphs if it has them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch

from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import GRAPHS
from medmatch.models.runtime import Graph
from modeling_dabimpm import DABiMPMForPhraseMatching, PhraseMatchingPipeline
from modeling_dabimpm.matching_dabimpm import Phrases
from modeling_tspmn import SlotFillingPipeline, TSPMNForTermMatching
from modeling_tspmn.modeling_tspmn import TermMatchingOutput


def _placement(checkpoint: Checkpoint, device: str | None) -> tuple[str, torch.dtype]:
    """Graphs run on the CPU. On CUDA, bf16 is used where the card has it."""
    if (checkpoint.folder / GRAPHS).is_dir():
        return "cpu", torch.float32
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    half = device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
    return device, torch.bfloat16 if half and checkpoint.kind == "tspmn" else torch.float32


def slot_filling(name_or_path: str | Path, device: str | None = None) -> SlotFillingPipeline:
    checkpoint = Checkpoint.open(name_or_path, "tspmn")
    device, dtype = _placement(checkpoint, device)
    model = checkpoint.load(TSPMNForTermMatching, dtype=dtype)
    pipeline = SlotFillingPipeline(model, checkpoint.tokenizer(), device=device)
    if graph := Graph.of(checkpoint.folder, "matching"):

        def run(**inputs: Any) -> TermMatchingOutput:
            logits, support, *status = map(torch.from_numpy, graph(**inputs))
            return TermMatchingOutput(None, logits, status[0] if status else None, support)

        pipeline.scorer.run = run
    return pipeline


def phrase_matching(name_or_path: str | Path, device: str | None = None) -> PhraseMatchingPipeline:
    checkpoint = Checkpoint.open(name_or_path, "dabimpm")
    model, device = checkpoint.load(DABiMPMForPhraseMatching), _placement(checkpoint, device)[0]
    pipeline = PhraseMatchingPipeline(model, checkpoint.tokenizer(), device=device)
    encode, compare = (Graph.of(checkpoint.folder, name) for name in ("encode", "compare"))
    if encode and compare:
        pipeline.scorer.encode = lambda **inputs: Phrases(*map(torch.from_numpy, encode(**inputs)))
        pipeline.scorer.compare = lambda p, q: torch.from_numpy(compare(**pair_inputs(p, q))[0])
    return pipeline


def pair_inputs(p: Phrases, q: Phrases) -> dict[str, torch.Tensor]:
    sides = {"p": p, "q": q}
    return {f"{side}_{name}": value for side, own in sides.items() for name, value in vars(own).items()}
