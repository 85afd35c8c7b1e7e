"""Trains TSPMN on MSL in both layouts and on PsyTAR, and reports the test figures."""

from __future__ import annotations

import argparse
import json
import random
from dataclasses import replace
from typing import Any

from benchmarks.harness import parser, percent, print_table
from medmatch.languages import CHINESE
from medmatch.training.options import SlotOptions
from medmatch.training.slot_data import SlotData, load_slot_data
from medmatch.training.slots import train_slots

MSL = {"dataset_name": "msl", "model_name_or_path": CHINESE.encoder}
# `joint` costs over three times as much a text, so it gets fewer epochs and trains half the layers.
SHORT = {"num_train_epochs": 6, "per_device_train_batch_size": 8, "learning_rate": 7e-5, "eval_steps": 0.5}
RUNS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "msl-late": (MSL, {}),
    "msl-joint": ({**MSL, "layout": "joint", "frozen_layers": 6}, SHORT),
    "psytar-late": ({"dataset_name": "psytar"}, {"eval_steps": 0.34}),
    "meddg-late": ({**MSL, "dataset_name": "meddg"}, {}),
    # It goes on from `msl-late`, and is judged on samples: enough for what an export costs.
    "meddg-short": (
        {"dataset_name": "meddg", "frozen_layers": 6, "max_terms": 32},
        {"max_steps": 60, "learning_rate": 8e-5, "eval_strategy": "no"},
    ),
    # Its dialogues have about 600 characters each, so it gets a small backbone and one pass.
    "cmdd-late": (
        {"dataset_name": "cmdd", "num_layers": 2, "window": 160, "max_terms": 32},
        {
            "per_device_train_batch_size": 2,
            "num_train_epochs": 1,
            "learning_rate": 2e-4,
            "eval_strategy": "no",
        },
    ),
}
FIGURES = ("precision", "recall", "micro_f1", "macro_f1", "paper_macro_f1", "accuracy", "calibration_error")


def data_of(flags: argparse.Namespace, run: str) -> SlotData:
    name = RUNS[run][0]["dataset_name"]
    data = load_slot_data(SlotOptions(dataset_name=name, data_dir=str(flags.data / name)), seed=42)
    if run == "meddg-short":
        sample = random.Random(0).sample
        data = replace(data, validation=sample(data.validation, 200), test=sample(data.test, 400))
    return data


def trained(flags: argparse.Namespace, run: str) -> dict[str, float]:
    """The results of a run, which is made now unless it has been."""
    (options, arguments), folder = RUNS[run], flags.runs / run
    if not (folder / "all_results.json").is_file():
        if run == "meddg-short":
            trained(flags, "msl-late")
            options = {**options, "model_name_or_path": str(flags.runs / "msl-late")}
        train_slots(SlotOptions(**options), data_of(flags, run), output_dir=str(folder), **arguments)
    return json.loads((folder / "all_results.json").read_text())


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=tuple(RUNS), default=tuple(RUNS)[:3])
    given = flags.parse_args()
    rows = [[run, *(percent(trained(given, run)[f"test_{name}"]) for name in FIGURES)] for run in given.only]
    print_table("Test set", ["", *FIGURES], rows)


if __name__ == "__main__":
    main()
