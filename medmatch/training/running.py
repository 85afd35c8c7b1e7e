"""What every recipe does around its `Trainer`: arguments, resuming, saving and pushing."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback, TrainingArguments

from medmatch.errors import InputError, blamed_on
from medmatch.files.atomic import atomic_folder
from medmatch.models.cards import Card
from medmatch.models.hub import push_to_hub
from medmatch.models.kinds import CONFIG_FILE, files_of

RUN_MARK = "run.sha256"
SEED = 42  # the default of `TrainingArguments`
BEST_OF_FIVE = {"eval_strategy": "steps", "eval_steps": 0.2, "load_best_model_at_end": True}


def training_arguments(given: Mapping[str, Any], **defaults: Any) -> TrainingArguments:
    """The user's `TrainingArguments` over a recipe's defaults."""
    if not given.get("output_dir"):
        raise InputError("Pass --output_dir, the folder to save the model in.")
    if Path(given["output_dir"]).is_file():
        raise InputError(f"--output_dir {given['output_dir']} is a file. Pass a folder.")
    on_cpu = not torch.accelerator.is_available()
    settings = {
        "use_cpu": on_cpu,  # without it, the processes of a CPU launch would each train alone
        "dataloader_pin_memory": torch.cuda.is_available(),
        "warmup_steps": 0.1,
        "weight_decay": 0.01,
        "logging_steps": 0.05,
        "save_total_limit": 2,
        "remove_unused_columns": False,
        "ddp_find_unused_parameters": False,
        "accelerator_config": {"dispatch_batches": False},
        "report_to": "none",
        "disable_tqdm": not sys.stderr.isatty(),
        **defaults,
        **given,
        "push_to_hub": False,  # `finish` pushes the final model, and privately
    }
    _save_when_evaluating(settings, given)
    with blamed_on("Training arguments"):
        return TrainingArguments(**settings)


def _save_when_evaluating(settings: dict[str, Any], given: Mapping[str, Any]) -> None:
    """The best checkpoint can be kept only if both happen together, so one flag sets both."""
    if not settings.get("load_best_model_at_end"):
        return
    if "no" in (given.get("eval_strategy"), given.get("save_strategy")):
        settings["load_best_model_at_end"] = False
        return
    for suffix in ("strategy", "steps"):
        settings[f"save_{suffix}"] = given.get(f"save_{suffix}", settings[f"eval_{suffix}"])
        settings[f"eval_{suffix}"] = given.get(f"eval_{suffix}", settings[f"save_{suffix}"])


def prefixed(split: str, figures: Mapping[str, float]) -> dict[str, float]:
    return {f"{split}_{name}": value for name, value in figures.items()}


def update_config(folder: Path, **settings: Any) -> None:
    """Change settings of a saved model."""
    path = folder / CONFIG_FILE
    path.write_text(json.dumps(json.loads(path.read_bytes()) | settings, indent=2))


class _Progress(ProgressCallback):
    """Figures on standard error, with a bar unless that is turned off."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.current_step = 0
        self.training_bar = tqdm(total=state.max_steps, disable=args.disable_tqdm or not args.should_log)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if state.is_world_process_zero:
            figures = (f"{name} {value:.4g}" for name, value in logs.items() if name != "total_flos")
            tqdm.write("  ".join(figures), file=sys.stderr)


class _MarkCheckpoints(TrainerCallback):
    """Marks a checkpoint, once it is whole, with the run that it belongs to."""

    def __init__(self, run: str) -> None:
        self.run = run

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if args.should_save:
            Path(args.output_dir, f"checkpoint-{state.global_step}", RUN_MARK).write_text(self.run)


class _LaterWinsTies(TrainerCallback):
    """A small validation set is often solved early, by weights that have much left to learn."""

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.best_metric is not None:
            state.best_metric -= 1e-9 if args.greater_is_better else -1e-9


class _NoUpdatePastTheEnd(TrainerCallback):
    """Resumed from its last step, a `Trainer` takes one more before it sees that it has finished."""

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.global_step >= state.max_steps:
            kwargs["model"].zero_grad(set_to_none=True)


def train(trainer: Trainer, *identity: Any) -> None:
    """Train, going on from the last whole checkpoint of a run with this same `identity`."""
    args = trainer.args
    run = hashlib.sha256(repr((identity, args.world_size)).encode()).hexdigest()
    for default in (PrinterCallback, ProgressCallback):
        trainer.remove_callback(default)
    trainer.add_callback(_Progress())
    trainer.add_callback(_MarkCheckpoints(run))
    trainer.add_callback(_LaterWinsTies())
    trainer.add_callback(_NoUpdatePastTheEnd())
    marks = Path(str(args.output_dir)).glob(f"checkpoint-*/{RUN_MARK}")
    ours = [mark.parent for mark in marks if mark.read_text() == run]
    last = max(ours, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)
    checkpoint = args.resume_from_checkpoint or (last and str(last))
    if checkpoint and not Path(checkpoint, "trainer_state.json").is_file():
        raise InputError(f"Cannot resume from {checkpoint}: it has no trainer_state.json.")
    if checkpoint and args.should_save:
        print(f"Resuming from {checkpoint}", file=sys.stderr)
    trainer.train(resume_from_checkpoint=checkpoint)


def last_losses(trainer: Trainer) -> dict[str, float]:
    logs = {name: value for entry in trainer.state.log_history for name, value in entry.items()}
    return {name: value for name, value in logs.items() if name.endswith(("_loss", "_runtime"))}


def restore_calibration(trainer: Any) -> dict[str, float]:
    """Give the model the calibration of the weights it ended with; return their validation figures."""
    state = trainer.state
    best = state.best_model_checkpoint if trainer.args.load_best_model_at_end else None
    if best and Path(best).is_dir():
        config = json.loads(Path(best, CONFIG_FILE).read_bytes())
        trainer.model.config.calibration = config["calibration"]
    step = state.best_global_step if best else state.global_step
    figures: dict[str, float] = {}
    for entry in state.log_history:
        if entry["step"] == step:
            figures |= {name: value for name, value in entry.items() if name.startswith("eval_")}
    figures = figures or trainer.evaluate()
    runtime = next(e["train_runtime"] for e in reversed(state.log_history) if "train_runtime" in e)
    return {**figures, "train_runtime": runtime}


def finish(
    trainer: Trainer,
    given: Mapping[str, Any],
    results: Mapping[str, float],
    card: Card,
    save_extras: Callable[[Path], None] | None = None,
) -> dict[str, float]:
    """Save the model with its results and card, all or nothing, and push it if asked."""
    folder = Path(str(trainer.args.output_dir))
    weights = trainer.accelerator.get_state_dict(trainer.model_wrapped)
    if trainer.args.should_save:
        with atomic_folder(folder, files_of(folder)) as staging:
            trainer.accelerator.unwrap_model(trainer.model).save_pretrained(staging, state_dict=weights)
            trainer.processing_class.save_pretrained(staging)
            trainer.state.save_to_json(str(staging / "trainer_state.json"))
            if save_extras:
                save_extras(staging)
            (staging / "all_results.json").write_text(json.dumps(results, indent=2))
            card.write(staging, results, given.get("hub_model_id"))
        push_if_asked(folder, given)
    trainer.accelerator.wait_for_everyone()
    return dict(results)


def push_if_asked(folder: Path, given: Mapping[str, Any]) -> None:
    if given.get("push_to_hub"):
        private = given.get("hub_private_repo") is not False
        push_to_hub(folder, given.get("hub_model_id"), private, given.get("hub_token"))
