"""`Trainer` subclasses for fine-tuning and pre-training a TSPMN."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch
from accelerate.utils import gather_object
from accelerate.utils.deepspeed import DummyOptim
from torch import Tensor
from transformers import Trainer

from .collators import SlotExample
from .onebit_adam import MomentumMask, freeze_step_of, with_a_group_for_each_weight
from .scoring_tspmn import Scorer, Scores
from .texts_tspmn import Term

HEAD_SPEEDUP = 3  # times the encoder's learning rate, as the heads start from nothing


class TSPMNTrainer(Trainer):
    """Logs each part of the loss, and trains the heads faster than the encoder."""

    loss_is_scaled_for_ga = False
    optimizer: Any
    control: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.model_accepts_loss_kwargs = False
        self._parts: dict[str, list[Tensor]] = defaultdict(list)
        if self.args.n_gpu > 1:
            raise ValueError(
                "Several GPUs need one process each: start training with `accelerate launch`, or "
                "pick one with CUDA_VISIBLE_DEVICES."
            )

    def create_optimizer(self, model: Any = None) -> Any:
        if self.optimizer is None:
            model = model or self.model
            decayed, groups = set(self.get_decay_parameter_names(model)), defaultdict(list)
            for name, weight in model.named_parameters():
                if weight.requires_grad:
                    groups["_head." in name, name in decayed].append(weight)
            optimizer, settings = self.get_optimizer_cls_and_kwargs(self.args, model)
            parameters = [
                {
                    "params": weights,
                    "lr": self.args.learning_rate * (HEAD_SPEEDUP if head else 1),
                    "weight_decay": self.args.weight_decay if decay else 0.0,
                }
                for (head, decay), weights in groups.items()
            ]
            self.optimizer = optimizer(parameters, **settings)
        elif isinstance(self.optimizer, DummyOptim):  # DeepSpeed is about to make the one in its config
            self._mask_momentum()
        return self.optimizer

    def _mask_momentum(self) -> None:
        freeze_step = freeze_step_of(self.accelerator.state.deepspeed_plugin.deepspeed_config)
        if freeze_step is not None:
            self.optimizer = with_a_group_for_each_weight(self.optimizer)
            self.add_callback(MomentumMask(freeze_step))

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**inputs)
        for name, part in outputs.losses.items():
            self._parts[name].append(part.detach())
        return (outputs.loss, outputs) if return_outputs else outputs.loss

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            for name, parts in sorted(self._parts.items()):
                mean: Any = self.accelerator.reduce(torch.stack(parts).mean(), "mean")
                logs[f"{name}_loss"] = mean.item()
            self._parts.clear()
        super().log(logs, start_time)


class TermMatchingTrainer(TSPMNTrainer):
    """Fine-tunes on `SlotExample`s, and evaluates as the pipeline predicts: on every term.

    Args:
        terms: The vocabulary that the examples' labels index.
        measure: Turns examples and their scores into named figures. Evaluating needs it.
    """

    def __init__(
        self,
        *args: Any,
        terms: Sequence[Term],
        measure: Callable[[Sequence[SlotExample], list[Scores]], dict[str, float]] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.terms, self.measure = terms, measure

    def score(self, examples: Sequence[SlotExample], terms: Sequence[Term] | None = None) -> list[Scores]:
        """Every example's scores, in order, with the work shared among the processes.

        Args:
            terms: Another vocabulary than the one trained on.
        """
        processor: Any = self.processing_class
        with self.accelerator.split_between_processes(list(examples)) as share:
            texts = [example.text for example in share]
        with self.accelerator.autocast():
            scorer = Scorer(self.accelerator.unwrap_model(self.model), processor)
            scores = scorer(texts, [processor.encode_names(terms or self.terms)] * len(texts))
        return list(gather_object(scores))[: len(examples)]

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        examples: Any = self.eval_dataset if eval_dataset is None else eval_dataset
        if self.measure is None:
            raise ValueError("Expected a `measure` to evaluate with.")
        figures = self.measure(examples, self.score(examples))
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in figures.items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics


class PreTrainingTrainer(TSPMNTrainer):
    """Pre-trains on a `CorpusStream`. `ctd_weight` is equation 6's lambda; 1 leaves MMTM out."""

    def __init__(self, *args: Any, ctd_weight: float = 0.9, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.ctd_weight = ctd_weight

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return super().compute_loss(model, {**inputs, "ctd_weight": self.ctd_weight}, *args, **kwargs)
