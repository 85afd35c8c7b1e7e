"""Trains TSPMN on MSL in both layouts and on PsyTAR, and reports the test figures."""

from __future__ import annotations

import argparse
import json
from typing import Any

from benchmarks.harness import parser, percent, print_table
from medmatch.languages import CHINESE_ENCODER
from medmatch.training.options import SlotOptions
from medmatch.training.slots import train_slots

MSL = {"dataset_name": "msl", "model_name_or_path": CHINESE_ENCODER}
# `joint` costs over three times as much a text, so it gets half the epochs and trains half the layers.
SHORT = {"num_train_epochs": 4, "per_device_train_batch_size": 8, "learning_rate": 7e-5, "eval_steps": 0.5}
RUNS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "msl-late": (MSL, {}),
    "msl-joint": ({**MSL, "layout": "joint", "frozen_layers": 6}, SHORT),
    "psytar-late": (
        {"dataset_name": "psytar"},
        {"num_train_epochs": 3, "learning_rate": 1.5e-4, "eval_steps": 0.34},
    ),
    "meddg-late": ({**MSL, "dataset_name": "meddg"}, {}),
    "cmdd-late": ({**MSL, "dataset_name": "cmdd"}, {}),
}
FIGURES = ("precision", "recall", "micro_f1", "macro_f1", "paper_macro_f1", "accuracy", "calibration_error")


def trained(flags: argparse.Namespace, run: str) -> dict[str, float]:
    """The results of a run, which is made now unless it has been."""
    (options, arguments), folder = RUNS[run], flags.runs / run
    if not (folder / "all_results.json").is_file():
        data_dir = str(flags.data / options["dataset_name"])
        train_slots(SlotOptions(data_dir=data_dir, **options), output_dir=str(folder), **arguments)
    return json.loads((folder / "all_results.json").read_text())


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=tuple(RUNS), default=tuple(RUNS)[:3])
    given = flags.parse_args()
    rows = [[run, *(percent(trained(given, run)[f"test_{name}"]) for name in FIGURES)] for run in given.only]
    print_table("Test set", ["", *FIGURES], rows)


if __name__ == "__main__":
    main()
