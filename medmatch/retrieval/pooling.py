"""From a transformer's token states to one vector for each phrase."""

from __future__ import annotations

from pathlib import Path

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers.modeling_utils import load_state_dict

from medmatch.errors import InputError
from medmatch.models.sentence_modules import SentenceModules


class Pooling(nn.Module):
    """An encoder's poolings, and the dense layers after them, which are never trained here."""

    def __init__(self, modules: SentenceModules, folder: Path) -> None:
        super().__init__()
        self.poolings = modules.poolings
        self.size = modules.size
        self.dense = nn.Sequential()
        for layer in modules.dense:
            self.dense.append(_load_linear(folder / layer.weights))
            if layer.tanh:
                self.dense.append(nn.Tanh())
        self.requires_grad_(False)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """`[phrases, length, hidden]`, right-padded, to `[phrases, size]`."""
        pooled = torch.cat([_pool(mode, states, mask) for mode in self.poolings], dim=1)
        return self.dense(pooled)[:, : self.size]


def _pool(mode: str, states: Tensor, mask: Tensor) -> Tensor:
    if mode == "cls":
        return states[:, 0]
    if mode == "max":
        return states.masked_fill(mask[..., None] == 0, -torch.inf).amax(1)
    weights = mask[..., None].to(states.dtype)
    counts = weights.sum(1)
    return (states * weights).sum(1) / (counts if mode == "mean" else counts.sqrt())


def _load_linear(path: Path) -> nn.Linear:
    try:
        stored = load_state_dict(str(path))
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Copy it again.") from error
    weights = {name.removeprefix("linear."): tensor for name, tensor in stored.items()}
    outputs, inputs = weights["weight"].shape
    linear = nn.Linear(inputs, outputs, bias="bias" in weights)
    linear.load_state_dict(weights)
    return linear
