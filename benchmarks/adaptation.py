"""The DA-BiMPM paper's Table 4 on MIMIC's short titles, with self-training; and a matcher from HPO alone."""

from __future__ import annotations

import argparse
import random
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.harness import Store, parser, percent, print_table
from medmatch.data.pairs import Domain, own_domain, public_positives, public_target
from medmatch.languages import ENGLISH
from medmatch.training import running
from medmatch.training.options import PairOptions
from medmatch.training.pairs import figures_of, fit, train_pairs

ROWS: dict[str, dict[str, Any]] = {
    "BiMPM, source only": {"method": "source"},
    "self-training": {"method": "source", "self_training": True},
    "DA-BiMPM, unsupervised": {"method": "unsupervised"},
    "self-training and the adversary": {"method": "unsupervised", "self_training": True},
    "DDC, unsupervised": {"method": "ddc"},
    "source only, with shortened words": {"method": "source", "shorten_words": True},
    "BiMPM, target only": {"method": "target"},
    "BiMPM, source and target": {"method": "both"},
    "DA-BiMPM, supervised": {"method": "adversarial"},
}
VALIDATED = 1000  # pairs
EVALUATIONS = 4


@cache
def domains(data: Path) -> tuple[Domain, Domain]:
    """Return the target and the source, with random negatives as in the paper."""
    target = public_target(public_positives("mimic_titles", str(data / "mimic3_demo")), 0, "random")
    source = own_domain("icd10cm", public_positives("icd10cm", str(data / "icd10cm")), None, [], "random", 42)
    sample = random.Random(0).sample
    return (
        replace(target, validation=sample(target.validation, VALIDATED)),
        replace(source, validation=sample(source.validation, VALIDATED)),
    )


def run(flags: argparse.Namespace, row: str, seed: int) -> dict[str, Any]:
    """A row with no target labels takes its last weights, since only those labels could choose others."""
    target, source = domains(flags.data)
    options = PairOptions(negatives="random", model_name_or_path=ENGLISH.encoder, **ROWS[row])
    folder = flags.runs / "adapting"
    shutil.rmtree(folder, ignore_errors=True)
    arguments = {
        "output_dir": str(folder),
        "max_steps": flags.steps,
        "eval_steps": 1 / EVALUATIONS,
        "seed": seed,
    }
    arguments["load_best_model_at_end"] = options.method in ("target", "both", "adversarial")
    trainer = fit(options, target, None if options.method == "target" else source, arguments)
    running.restore_calibration(trainer)
    figures = {
        split: figures_of(trainer, getattr(target, split))["accuracy"] for split in ("validation", "test")
    }
    return figures | {
        "curve": [log["eval_accuracy"] for log in trainer.state.log_history if "eval_accuracy" in log]
    }


def from_hpo(flags: argparse.Namespace, encoder: str) -> float:
    start = ENGLISH.encoder if encoder == "lstm" else None  # the ready model has learnt from all of HPO
    options = PairOptions(terms="hpo", negatives="hard", encoder=encoder, model_name_or_path=start)
    return train_pairs(options, output_dir=str(flags.runs / f"hpo-{encoder}"))["test_accuracy"]


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--steps", type=int, default=700, help="of 64 pairs")
    flags.add_argument("--seeds", type=int, default=3)
    flags.add_argument("--rows", type=int, nargs="*", default=range(len(ROWS)), help="by their place, from 0")
    flags.add_argument(
        "--hpo", nargs="*", default=("lstm", "transformer"), help="the encoders to train on HPO"
    )
    given = flags.parse_args()
    store, table = Store(given.runs, f"adaptation-{given.steps}"), []
    for row in (list(ROWS)[place] for place in given.rows):
        runs = [store.get(f"{row}, {seed}", run, given, row, seed) for seed in range(given.seeds)]
        figures = [percent(one[split] for one in runs) for split in ("validation", "test")]
        table.append([row, *figures, " ".join(map(percent, runs[0]["curve"]))])
    print_table(
        "MIMIC, fold 0: accuracy", ["", "validation", "test", "its own validation, over one run"], table
    )
    rows = [
        [encoder, percent(store.get(f"hpo, {encoder}", from_hpo, given, encoder))] for encoder in given.hpo
    ]
    print_table("HPO: held-out synonyms against siblings and contrasts", ["", "accuracy"], rows)


if __name__ == "__main__":
    main()
