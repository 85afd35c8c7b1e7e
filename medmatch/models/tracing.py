"""Traces a function of tensors into an ONNX graph, and quantises that."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from medmatch.models.runtime import import_onnxruntime

# Of unequal lengths, so that tracing takes every branch that padding needs.
EXAMPLES = ["a b c d e", "b c", "d"]


class _Traceable(torch.nn.Module):
    """A function of named tensors, as the module of positional ones that tracing wants."""

    def __init__(self, owner: torch.nn.Module, function: Callable[..., Any], names: Sequence[str]) -> None:
        super().__init__()
        self.owner, self.function, self.names = owner, function, names

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(**dict(zip(self.names, inputs, strict=True)))


def trace(
    path: Path, model: Any, function: Callable[..., Any], inputs: Mapping[str, Tensor], int8: bool
) -> None:
    path.parent.mkdir(exist_ok=True)
    axes = {name: {axis: f"{name}_{axis}" for axis in range(value.dim())} for name, value in inputs.items()}
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # Sizes here depend on the data, which the tracing exporter follows and torch.export does not.
        traceable = _Traceable(model, function, list(inputs)).eval()
        torch.onnx.export(
            traceable, tuple(inputs.values()), path, input_names=list(inputs), dynamic_axes=axes, dynamo=False
        )
    if int8:
        import_onnxruntime()
        from onnxruntime.quantization import quantize_dynamic

        logging.disable(logging.WARNING)  # the quantiser advises on the root logger
        try:
            # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
            quantize_dynamic(path, path, ["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
