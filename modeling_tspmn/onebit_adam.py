"""The momentum mask that DeepSpeed's 1-bit Adam needs.

After its warm-up, 1-bit Adam freezes each weight's variance and sends only the sign of its momentum.
A sign cannot say zero. So a weight that never had a gradient, such as the embedding of an unused
position, would get a momentum, and be moved by that over a variance of zero.
"""

from __future__ import annotations

from typing import Any

from accelerate.utils.deepspeed import DummyOptim
from transformers import TrainerCallback

DEFAULT_FREEZE_STEP = 100_000  # DeepSpeed's


def freeze_step_of(deepspeed_config: dict[str, Any]) -> int | None:
    """Return the step at which the warm-up ends, or None if the optimizer is not 1-bit Adam."""
    optimizer = deepspeed_config.get("optimizer", {})
    if optimizer.get("type", "").lower() != "onebitadam":
        return None
    return optimizer.get("params", {}).get("freeze_step", DEFAULT_FREEZE_STEP)


def with_a_group_for_each_weight(optimizer: DummyOptim) -> DummyOptim:
    """DeepSpeed takes one mask for each group, in the shape of the group's weights."""
    groups = [{"params": [weight]} for weight in optimizer.params]
    return DummyOptim(groups, optimizer.lr, optimizer.weight_decay)


class MomentumMask(TrainerCallback):
    """Once the warm-up has ended, masks the momentum of each weight that had no gradient in it."""

    def __init__(self, freeze_step: int) -> None:
        self.freeze_step = freeze_step

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        optimizer = kwargs["optimizer"]
        for group in optimizer.param_groups:
            (weight,) = group["params"]
            moments = optimizer.state.get(weight, {})
            if moments.get("step", 0) >= self.freeze_step and "exp_avg_mask" not in group:
                group["exp_avg_mask"] = moments["exp_avg_sq"] > 0
