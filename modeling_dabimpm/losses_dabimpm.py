"""The losses of DA-BiMPM and of its DDC variant."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

IGNORED = -100  # PyTorch's label for a row without one
SOURCE, TARGET = 0, 1


def reverse_gradient(features: Tensor) -> Tensor:
    """Equations 9 and 10 in one backward pass: what lies below ascends where the rest descends."""
    return 2 * features.detach() - features


def mean_over(values: Tensor, chosen: Tensor) -> Tensor:
    """The mean of the chosen rows; zero if there is none."""
    return chosen.to(values.dtype) @ values / chosen.sum().clamp(min=1)


def matching_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Equation 6, averaged over the labelled pairs of both domains."""
    losses = functional.cross_entropy(logits.float(), labels, ignore_index=IGNORED, reduction="none")
    return mean_over(losses, labels != IGNORED)


def own_labels(logits: Tensor, is_unlabelled: Tensor, share: float) -> Tensor:
    """The model's answers for the surest `share` of the unlabelled pairs that it gives each answer.

    Both answers are kept, in the proportion that the model finds, so no share of matches is assumed.
    """
    margins = (logits[:, 1] - logits[:, 0]).detach().float()
    labels = torch.full_like(is_unlabelled, IGNORED, dtype=torch.long)
    for answer, sureness in enumerate((-margins, margins)):
        given = is_unlabelled & (sureness > 0)
        if given.any():
            labels[given & (sureness >= sureness[given].quantile(1 - share))] = answer
    return labels


def domain_loss(logits: Tensor, domains: Tensor) -> Tensor:
    """Equation 7, as the bracket of equation 8 has it: the sum of each domain's own mean."""
    losses = functional.cross_entropy(logits.float(), domains, reduction="none")
    return mean_over(losses, domains == SOURCE) + mean_over(losses, domains == TARGET)


def objective(matching: Tensor, domain: Tensor, weight: float) -> Tensor:
    """Equation 8."""
    return matching - weight * domain


def mean_discrepancy(features: Tensor, domains: Tensor) -> Tensor:
    """DDC's squared MMD with a linear kernel (Tzeng et al., 2014); zero without both domains."""
    source, target = domains == SOURCE, domains == TARGET
    gap = mean_over(features.float(), source) - mean_over(features.float(), target)
    return gap.square().sum() * (source.any() & target.any())
