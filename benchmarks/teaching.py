"""The climb from string matching to a TSPMN that is taught with no labels, and then given more and more."""

from __future__ import annotations

import argparse
import random
from dataclasses import replace
from functools import cache
from typing import Any

from matplotlib.figure import Figure

import dataset_scripts
from benchmarks import corpora
from benchmarks.detection import string_matching
from benchmarks.harness import Store, parser, percent, print_table
from dataset_scripts import psytar
from medmatch import Detector
from medmatch.data.slots import index_labels, public_texts, sample_shots
from medmatch.training.corpus import wording
from medmatch.training.options import TeachOptions
from medmatch.training.teaching import teach
from medmatch.training.teaching.materials import Materials

SHOTS = {"1 shot": 1, "5 shots": 5}
ROWS = {"30 rows": 30, "100 rows": 100, "all rows": None}
ALONE = ", no validation set"
CELLS = (*SHOTS, *ROWS, f"30 rows{ALONE}", f"100 rows{ALONE}")


@cache
def materials_of(data: Any, name: str) -> Materials:
    """The unlabelled texts are MSL's weakly labelled queries, or the sentences of PsyTAR's training posts."""
    splits, terms = public_texts(name, str(data / name))
    train, validation, test = (
        index_labels(splits[split], terms) for split in ("train", "validation", "test")
    )
    if name == "msl":
        texts = list(dataset_scripts.load("msl", "weak", data / name)["train"]["text"])
    else:
        sentences, _ = psytar.read(str(data / name / "PsyTAR_dataset.xlsx"))
        texts = [text for sentence, text in sentences.items() if psytar.split_of(sentence) == "train"]
    held_out = {wording(example.text) for example in [*validation, *test]}
    texts = [text for text in texts if wording(text) not in held_out]
    return Materials(Detector(terms=terms), texts, train, validation, test)


def taught(flags: argparse.Namespace, name: str) -> dict[str, float]:
    materials = replace(materials_of(flags.data, name), train=[], validation=[])
    # The student's own figure is reported either way. PsyTAR's is blended, as it is by default.
    options = TeachOptions(num_layers=flags.layers, use_student=name == "msl")
    return teach(options, materials, output_dir=str(flags.runs / f"{name}-taught"))


def tuned(flags: argparse.Namespace, name: str, cell: str, seed: int) -> float:
    """As in the paper, the validation set is kept whole for the threshold, unless the cell does without."""
    materials = materials_of(flags.data, name)
    if cell in SHOTS:
        rows = sample_shots(materials.train, SHOTS[cell], seed)
    else:
        rows = random.Random(seed).sample(materials.train, len(materials.train))[
            : ROWS[cell.removesuffix(ALONE)]
        ]
    materials = replace(
        materials, train=rows, validation=[] if cell.endswith(ALONE) else materials.validation
    )
    options = TeachOptions(
        model_name_or_path=str(flags.runs / f"{name}-taught"), only_tune=True, use_student=True
    )
    return teach(options, materials, output_dir=str(flags.runs / f"{name}-tuned"), seed=seed)[
        "student_micro_f1"
    ]


def climb(flags: argparse.Namespace, name: str, cells: list[str]) -> dict[str, list[float]]:
    store, corpus = Store(flags.runs, "teaching"), corpora.load(flags.data, name, "test")
    matched = string_matching(corpus.terms)([one.text for one in corpus.texts])
    first = store.get(f"{name}, taught", taught, flags, name)
    figures = {
        "string matching": [corpora.figures(matched, corpus.texts)["micro_f1"]],
        "no labels": [first["teacher_micro_f1"]],
        "taught": [first["student_micro_f1"]],
    }
    for cell in cells:
        seeds = range(flags.seeds if cell in SHOTS else 1)
        figures[cell] = [
            store.get(f"{name}, {cell}, {seed}", tuned, flags, name, cell, seed) for seed in seeds
        ]
    return figures


def plot(figures: dict[str, list[float]]) -> Figure:
    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    steps = {name: 100 * values[0] for name, values in figures.items() if name not in SHOTS}
    alone = {name.removesuffix(ALONE): steps.pop(name) for name in list(steps) if name.endswith(ALONE)}
    axes.plot(list(steps), list(steps.values()), "o-", label="threshold from the validation set, if labelled")
    axes.plot(list(alone), list(alone.values()), "s", label="threshold by cross-validation")
    for name, value in steps.items():
        axes.annotate(f"{value:.1f}", (name, value), (0, 6), textcoords="offset points", ha="center")
    axes.set(ylabel="micro-F1 on MSL's test set", ylim=(50, 100))
    axes.legend(loc="lower right")
    return figure


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=("msl", "psytar"), default=("msl", "psytar"))
    flags.add_argument("--cells", nargs="*", choices=CELLS, default=CELLS, help="MSL's labelled cells")
    flags.add_argument("--seeds", type=int, default=3, help="of the few-shot cells")
    flags.add_argument("--layers", type=int, help="of the student (default: what suits the machine)")
    given = flags.parse_args()
    if given.layers:
        given.runs /= f"{given.layers}-layers"
        given.runs.mkdir(parents=True, exist_ok=True)
    for name in given.only:
        figures = climb(given, name, given.cells if name == "msl" else [])
        print_table(
            name, ["", "test micro-F1"], [[step, percent(values)] for step, values in figures.items()]
        )
        if name == "msl":
            plot(figures).savefig(given.runs / "climb.png", dpi=100)


if __name__ == "__main__":
    main()
