"""The `Trainer` subclass for DA-BiMPM."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from accelerate.utils import gather_object
from torch.utils.data import SequentialSampler
from transformers import Trainer

from .losses_dabimpm import IGNORED, matching_loss, own_labels
from .negatives import Pair
from .scoring_dabimpm import PairScorer

TRANSFORMER_SLOWDOWN = 0.1  # of BiMPM's learning rate, which would wreck pre-trained weights
SELF_TRAINING_FROM = 0.3  # of the run: before it, the model's answers are little better than chance
TRUSTED_SHARES = (0.5, 0.9)  # at that point and at the end. Chosen, not fitted


@dataclass(frozen=True)
class Adaptation:
    """`kind` is `adversarial`, `mmd` or None. With `ramp`, the weight grows from 0 to `weight`.

    With `self_training`, the model also learns from its own answers on unlabelled pairs.
    """

    kind: str | None = None
    weight: float = 0.5
    ramp: bool = False
    self_training: bool = False

    def weight_at(self, progress: float) -> float:
        """The schedule of Ganin et al. (2016)."""
        return self.weight * (2 / (1 + math.exp(-10 * progress)) - 1 if self.ramp else 1)

    def trusted_share_at(self, progress: float) -> float:
        """Return the share of its answers that the model learns from: none at first, and then ever more."""
        if not self.self_training or progress < SELF_TRAINING_FROM:
            return 0.0
        first, last = TRUSTED_SHARES
        return first + (last - first) * (progress - SELF_TRAINING_FROM) / (1 - SELF_TRAINING_FROM)


class PhraseMatchingTrainer(Trainer):
    """Trains on a `PairStream`, and logs the matching, domain and joint losses apart.

    Args:
        measure: Turns pairs and their margins into named figures.
    """

    loss_is_scaled_for_ga = False
    optimizer: Any
    control: Any

    def __init__(
        self,
        model: Any,
        *args: Any,
        adaptation: Adaptation,
        measure: Callable[[Sequence[Pair], list[float]], dict[str, float]],
        **kwargs: Any,
    ) -> None:
        # Distributed training waits for a gradient of every weight that asks for one.
        model.discriminator.requires_grad_(adaptation.kind == "adversarial")
        if model.config.encoder_config is None:
            model.bimpm.encoder.pieces.requires_grad_(False)
        else:
            model.bimpm.encoder.transformer.get_input_embeddings().requires_grad_(False)
        super().__init__(model, *args, **kwargs)
        self.model_accepts_loss_kwargs = False
        self.adaptation, self.measure = adaptation, measure
        self._losses: list[dict[str, torch.Tensor]] = []
        if self.args.n_gpu > 1:
            raise ValueError("Several GPUs need one process each: use `accelerate launch`.")

    def _get_train_sampler(self, train_dataset: Any = None) -> SequentialSampler:
        return SequentialSampler(self.train_dataset)

    def create_optimizer(self, model: Any = None) -> Any:
        """A pre-trained transformer learns more slowly than the new layers above it."""
        if self.optimizer is None:
            weights = [(n, w) for n, w in (model or self.model).named_parameters() if w.requires_grad]
            groups = [
                {"params": [w for name, w in weights if ".transformer." not in name]},
                {
                    "params": [w for name, w in weights if ".transformer." in name],
                    "lr": self.args.learning_rate * TRANSFORMER_SLOWDOWN,
                },
            ]
            optimizer, settings = self.get_optimizer_cls_and_kwargs(self.args)
            self.optimizer = optimizer(groups, weight_decay=self.args.weight_decay, **settings)
        return self.optimizer

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        progress = self.state.global_step / max(self.state.max_steps, 1)
        weight = self.adaptation.weight_at(progress)
        outputs = model(**inputs, adaptation=self.adaptation.kind, adaptation_weight=weight)
        total, losses = outputs.loss, dict(outputs.losses)
        if self.adaptation.self_training:
            share = self.adaptation.trusted_share_at(progress)
            labels = own_labels(outputs.logits, (inputs["labels"] == IGNORED) & (share > 0), share)
            losses["self_training"] = matching_loss(outputs.logits, labels)
            total = total + losses["self_training"]
        self._losses.append({name: loss.detach() for name, loss in losses.items()})
        return (total, outputs) if return_outputs else total

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs and self._losses:
            for name in self._losses[0]:
                mean: Any = torch.stack([losses[name] for losses in self._losses]).mean()
                logs[f"{name}_loss"] = self.accelerator.reduce(mean, "mean").item()
            self._losses.clear()
        super().log(logs, start_time)

    def score(self, pairs: Sequence[Pair]) -> list[float]:
        """Every pair's margin, in order, with the work shared among the processes."""
        scorer = PairScorer(self.accelerator.unwrap_model(self.model), self.processing_class)
        with self.accelerator.split_between_processes(list(pairs)) as share:
            margins = scorer([(pair.text, pair.text_pair) for pair in share])
        return list(gather_object(margins))[: len(pairs)]

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        pairs: Any = eval_dataset or self.eval_dataset
        figures = self.measure(pairs, self.score(pairs))
        metrics = {f"{metric_key_prefix}_{name}": figure for name, figure in figures.items()}
        self.log(metrics.copy())
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics
