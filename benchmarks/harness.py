"""What the benchmarks share: flags, a store of finished measurements, timing and tables."""

from __future__ import annotations

import argparse
import json
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from medmatch.files.atomic import atomic_file


def parser(description: str | None) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description)
    data = os.environ.get("MEDMATCH_DATA")
    flags.add_argument(
        "--data", type=Path, default=data, required=not data, help="a folder for each data set"
    )
    flags.add_argument("--runs", type=Path, default="runs", help="where models and measurements are kept")
    return flags


class Store:
    """Measurements by name, saved as each is made. Delete the file to measure again."""

    def __init__(self, runs: Path, name: str) -> None:
        self.path = runs / f"{name}.json"

    @property
    def cells(self) -> dict[str, Any]:
        """Read anew each time, so that two commands can fill one store."""
        return json.loads(self.path.read_text()) if self.path.is_file() else {}

    def get(self, name: str, measure: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        if name not in self.cells:
            print(f"Measuring {name}", file=sys.stderr)
            result = measure(*arguments, **named)
            with FileLock(self.path.with_suffix(".lock")), atomic_file(self.path) as scratch:
                scratch.write_text(json.dumps(self.cells | {name: result}, indent=1))
        return self.cells[name]


def train_briefly(model: Any, collator: Any, examples: Any, learning_rate: float, batch: int) -> None:
    """One silent pass over a baseline's examples, in their order."""
    from torch.utils.data import SequentialSampler
    from transformers import Trainer

    from medmatch.training.running import training_arguments

    class InOrder(Trainer):
        def _get_train_sampler(self, train_dataset: Any = None) -> Any:
            return SequentialSampler(examples)

    with tempfile.TemporaryDirectory() as folder:
        given = {"output_dir": folder, "save_strategy": "no", "logging_strategy": "no", "num_train_epochs": 1}
        args = training_arguments(given, learning_rate=learning_rate, per_device_train_batch_size=batch)
        trainer = InOrder(model, args, collator, examples)
        trainer.model_accepts_loss_kwargs = False
        trainer.callback_handler.callbacks[1:] = []
        trainer.train()


def rate(work: Callable[[Sequence[Any]], Any], items: Sequence[Any], repeats: int = 1) -> float:
    """Items a second: the best of `repeats`, after a warm-up on the first item."""
    work(items[:1])
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(items)
        seconds.append(time.perf_counter() - start)
    return len(items) / min(seconds)


def peak_gigabytes() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def percent(shares: float | Iterable[float]) -> str:
    """A share; or the mean of several, with their standard deviation."""
    values = [100 * share for share in (shares if isinstance(shares, Iterable) else [shares])]
    spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.1f}{spread}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    cells = (
        [f"{c:.{0 if c >= 100 else 1 if c >= 10 else 2}f}" if isinstance(c, float) else str(c) for c in line]
        for line in lines
    )
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in cells), sep="\n", flush=True)
