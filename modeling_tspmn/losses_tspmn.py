"""The losses of fine-tuning and pre-training."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

IGNORED = -100  # PyTorch's label for a row without one


def matching_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Equation 4, as a mean over terms. A label is the probability that the term is expressed."""
    targets = torch.stack([1 - labels, labels], dim=1).float()
    return functional.cross_entropy(logits.float(), targets)


def labelled_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Mean cross-entropy over the labels that are not `IGNORED`; zero if there is none."""
    total = functional.cross_entropy(logits.float(), labels, ignore_index=IGNORED, reduction="sum")
    return total / (labels != IGNORED).sum().clamp(min=1)


def pretraining_loss(ctd: Tensor, mmtm: Tensor, ctd_weight: float) -> Tensor:
    """Equation 6."""
    return ctd_weight * ctd + (1 - ctd_weight) * mmtm
