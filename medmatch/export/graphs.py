"""Traces the models into ONNX graphs, and quantises those."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from medmatch.errors import InputError
from medmatch.export.runtime import INSTALL
from medmatch.pipelines import pair_inputs
from medmatch.retrieval.encoder import SentenceEncoder, pool
from modeling_dabimpm.matching_dabimpm import Phrases
from modeling_tspmn.processing_tspmn import TermSequence

# Of unequal lengths, so that tracing takes every branch that padding needs.
EXAMPLES = ["a b c d e", "b c", "d"]


class _Traceable(torch.nn.Module):
    """A function of named tensors, as the module of positional ones that tracing wants."""

    def __init__(self, owner: torch.nn.Module, function: Callable[..., Any], names: Sequence[str]) -> None:
        super().__init__()
        self.owner, self.function, self.names = owner, function, names

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(**dict(zip(self.names, inputs, strict=True)))


def _trace(
    path: Path, model: Any, function: Callable[..., Any], inputs: Mapping[str, Tensor], int8: bool
) -> None:
    try:
        from onnxruntime.quantization import quantize_dynamic
    except ImportError as error:
        raise InputError(INSTALL) from error
    path.parent.mkdir(exist_ok=True)
    axes = {name: {axis: f"{name}_{axis}" for axis in range(value.dim())} for name, value in inputs.items()}
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # Sizes here depend on the data, which the tracing exporter follows and torch.export does not.
        traceable = _Traceable(model, function, list(inputs)).eval()
        torch.onnx.export(
            traceable, tuple(inputs.values()), path, input_names=list(inputs), dynamic_axes=axes, dynamo=False
        )
    if int8:
        logging.disable(logging.WARNING)  # the quantiser advises on the root logger
        try:
            # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
            quantize_dynamic(path, path, ["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)


def trace_tspmn(pipeline: Any, folder: Path, int8: bool) -> None:
    model, processor = pipeline.model, pipeline.scorer.processor
    terms = processor.encode_terms(EXAMPLES)
    windows = [own[0] for own in processor.split(EXAMPLES)]
    inputs = processor.pack([TermSequence(window, terms[n:]) for n, window in enumerate(windows)])
    if (term_ids := inputs.pop("term_ids", None)) is not None:
        inputs["lower_term_states"] = model.tspmn.encode_terms(term_ids, inputs["term_mask"]).detach()

    def matching(**inputs: Tensor) -> tuple[Tensor, ...]:
        output = model(**inputs)
        return tuple(output[name] for name in ("logits", "support", "status_logits") if name in output)

    _trace(folder / "matching.onnx", model, matching, inputs, int8)


def trace_dabimpm(pipeline: Any, folder: Path, int8: bool) -> None:
    model, inputs = pipeline.model.bimpm, dict(pipeline.tokenizer(EXAMPLES))

    def compare(**inputs: Tensor) -> Tensor:
        values = list(inputs.values())
        return model.compare(Phrases(*values[:3]), Phrases(*values[3:]))

    _trace(
        folder / "encode.onnx",
        model.encoder,
        lambda **i: tuple(vars(model.encoder(**i)).values()),
        inputs,
        int8,
    )
    with torch.no_grad():
        phrases = model.encoder(**inputs)
    sides = pair_inputs(phrases.select(torch.tensor([0, 1, 2])), phrases.select(torch.tensor([1, 2, 1])))
    _trace(folder / "compare.onnx", model, compare, sides, int8=False)  # it is small, and made of cosines


def trace_encoder(encoder: SentenceEncoder, folder: Path, int8: bool) -> None:
    ids, mask = map(torch.from_numpy, encoder.pad([own[0] for own in encoder.tokenize(EXAMPLES)]))
    encoder.model.set_attn_implementation("eager")

    def embed(input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        bias = (1.0 - attention_mask[:, None, None].float()) * -1e9
        states = encoder.model(input_ids=input_ids, attention_mask=bias)[0]
        return pool(states, attention_mask, encoder.first_token)

    _trace(folder / "embed.onnx", encoder.model, embed, {"input_ids": ids, "attention_mask": mask}, int8)
