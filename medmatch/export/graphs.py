"""The ONNX graphs of a TSPMN and of a DA-BiMPM."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from medmatch.models.pipelines import pair_inputs
from medmatch.models.tracing import EXAMPLES, trace
from modeling_dabimpm.matching_dabimpm import PhraseStates
from modeling_tspmn.processing_tspmn import TermSequence


def trace_tspmn(pipeline: Any, folder: Path, int8: bool) -> None:
    model, processor = pipeline.model, pipeline.scorer.processor
    terms = processor.encode_terms(EXAMPLES)
    windows = [of_text[0] for of_text in processor.split(EXAMPLES)]
    inputs = processor.pack([TermSequence(window, terms[n:]) for n, window in enumerate(windows)])
    if (term_ids := inputs.pop("term_ids", None)) is not None:
        inputs["lower_term_states"] = model.tspmn.encode_terms(term_ids, inputs["term_mask"]).detach()

    def matching(**inputs: Tensor) -> tuple[Tensor, ...]:
        output = model(**inputs)
        return tuple(output[name] for name in ("logits", "support", "status_logits") if name in output)

    trace(folder / "matching.onnx", model, matching, inputs, int8)


def trace_dabimpm(pipeline: Any, folder: Path, int8: bool) -> None:
    model = pipeline.model.bimpm
    inputs = dict(pipeline.tokenizer(EXAMPLES))

    def encode(**inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(vars(model.encoder(**inputs)).values())

    def compare(**inputs: Tensor) -> Tensor:
        values = list(inputs.values())
        return model.compare(PhraseStates(*values[:3]), PhraseStates(*values[3:]))

    trace(folder / "encode.onnx", model.encoder, encode, inputs, int8)
    with torch.no_grad():
        phrases = model.encoder(**inputs)
    sides = pair_inputs(phrases.select(torch.tensor([0, 1, 2])), phrases.select(torch.tensor([1, 2, 1])))
    trace(folder / "compare.onnx", model, compare, sides, int8=False)  # it is small, and made of cosines
