"""Suits the student and its run to the machine, and says how long the run will take."""

from __future__ import annotations

import logging
import math
import time
from dataclasses import dataclass
from typing import Any

import torch
from transformers import TrainerCallback

from medmatch.models.checkpoints import Checkpoint

logger = logging.getLogger(__name__)

WEIGHTS_ON_A_CPU = 30e6  # in the layers: four of a base encoder's, or all six of MiniLM's
TIMED_STEPS = range(2, 7)  # the first are slower than the rest


@dataclass(frozen=True)
class Size:
    """`layers` is None for all of them."""

    layers: int | None
    steps: int
    batch: int

    @classmethod
    def of(cls, encoder: Checkpoint) -> Size:
        if torch.accelerator.is_available():
            return cls(layers=None, steps=1500, batch=32)
        config = encoder.config
        depth = config.get("num_hidden_layers") or config.get("n_layers") or 0
        width = config.get("hidden_size") or config.get("dim") or 1
        affordable = max(2, int(WEIGHTS_ON_A_CPU / (12 * width**2)))  # a layer has 12 squares of weights
        return cls(affordable if affordable < depth else None, steps=300, batch=16)


class Forecast(TrainerCallback):
    """Times the first steps, and reports what the rest will take.

    Args:
        later_steps: Those of the runs that will follow this one.
    """

    def __init__(self, later_steps: int) -> None:
        self.later_steps = later_steps
        self._times: list[float] = []

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._times.append(time.monotonic())
        if len(self._times) == TIMED_STEPS.stop:
            pace = (self._times[-1] - self._times[TIMED_STEPS.start - 1]) / len(TIMED_STEPS)
            minutes = math.ceil(pace * (state.max_steps - state.global_step + self.later_steps) / 60)
            logger.info("Training will take about %d more minute%s.", minutes, "s" * (minutes != 1))
