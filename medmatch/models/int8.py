"""Runs a loaded model's linear layers in eight bits on a CPU, with nothing but PyTorch."""

from __future__ import annotations

import platform

import torch
from torch import Tensor, nn

LARGEST_WEIGHT = 63  # seven bits cannot overflow the 16-bit sums of processors without VNNI
LARGEST_INPUT, ZERO_POINT = 127, 128


class Int8Linear(nn.Module):
    """Each token is scaled by itself. PyTorch's dynamic quantisation scales a whole batch, so that a text's
    scores would depend on the texts beside it."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, self.bias = linear.weight.detach(), linear.bias.detach()
        scales = weight.abs().amax(1).clamp(min=1e-12) / LARGEST_WEIGHT
        packed = torch.ops.onednn.qlinear_prepack((weight / scales[:, None]).round().to(torch.int8), None)
        self.weights = packed, scales, torch.zeros(len(scales), dtype=torch.long)

    def forward(self, states: Tensor) -> Tensor:
        scales = states.abs().amax(-1, keepdim=True).clamp(min=1e-12) / LARGEST_INPUT
        rounded = (states / scales).add_(ZERO_POINT + 0.5).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, ZERO_POINT, *self.weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, products, scales)


def quantise(model: nn.Module) -> None:
    """Replace a model's linear layers, for predicting only. On a GPU or an ARM processor it does nothing."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    if is_x86 and next(model.parameters()).device.type == "cpu":
        for name, module in list(model.named_modules()):
            if isinstance(module, nn.Linear):
                model.set_submodule(name, Int8Linear(module))
