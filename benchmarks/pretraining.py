"""The TSPMN paper's Tables 3 and 4 for both layouts, beside two peers, and the test on unseen terms."""

from __future__ import annotations

import argparse
import math
import random
import tempfile
from dataclasses import replace
from typing import Any

import numpy as np

import dataset_scripts
from benchmarks import slot_baselines
from benchmarks.harness import Store, parser, percent, print_table
from medmatch.calibration import Calibration
from medmatch.languages import CHINESE
from medmatch.metrics.slots import decision_figures, margins_of, truth_of
from medmatch.terminology import Terminology
from medmatch.training import running
from medmatch.training.options import PretrainOptions, SlotOptions
from medmatch.training.pretraining import pretrain
from medmatch.training.self_training import with_soft_labels
from medmatch.training.slot_data import SlotData, load_slot_data
from medmatch.training.slots import BATCH, epochs_of, fit
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.texts_tspmn import Text
from modeling_tspmn.trainer import TermMatchingTrainer

# The objective of pre-training, for each row.
VARIANTS = {
    "TSPMN": "ctd+mmtm",
    "MedBERT": "mlm",
    "without MMTM": "ctd",
    "without pre-training": None,
    "without pre-training or similarity": None,
    "TSPMN, CTD in the mix": "ctd+mmtm",
    "TSPMN, self-trained": "ctd+mmtm",
    "without pre-training, self-trained": None,
}
PEERS = {"BERT classifier": slot_baselines.classifier, "SetFit": slot_baselines.setfit}
COLUMNS = ("1", "2", "5", "full", "unseen", "meddg")


def size_of(flags: argparse.Namespace) -> str:
    return f"{flags.layers}x{flags.steps}x{flags.batch}-{flags.visible}-{flags.rate}"


def starting_point(flags: argparse.Namespace, layout: str, variant: str) -> dict[str, Any]:
    """The options that name the model to fine-tune, which is pre-trained now unless it has been."""
    encoder: dict[str, Any] = {
        "model_name_or_path": CHINESE.encoder,
        "num_layers": flags.layers,
        "layout": layout,
    }
    if (objective := VARIANTS[variant]) is None:
        return encoder | ({"similarity": False} if variant.endswith("similarity") else {})
    corpus = str(flags.data / "dialogues_zh" / "corpus.jsonl.gz")
    dictionary = tuple(map(str, sorted((flags.data / "dictionaries").iterdir())))
    folder = flags.runs / f"pretrained-{layout}-{objective}-{size_of(flags)}"
    if not (folder / "all_results.json").is_file():
        options = PretrainOptions(
            train_file=corpus,
            dictionary=dictionary,
            objective=objective,
            window=flags.window,
            frozen_layers=flags.frozen,
            terms_per_sequence=15,
            visible_share=flags.visible,
            **encoder,
        )
        size = {"max_steps": flags.steps, "per_device_train_batch_size": flags.batch}
        pretrain(options, output_dir=str(folder), learning_rate=flags.rate, **size)
    mix = {"ctd_file": corpus, "dictionary": dictionary} if variant.endswith("mix") else {}
    return {"model_name_or_path": str(folder), **mix}


def data_of(flags: argparse.Namespace, column: str, seed: int) -> SlotData:
    name, shots = "meddg" if column == "meddg" else "msl", int(column) if column.isdigit() else None
    return load_slot_data(SlotOptions(dataset_name=name, data_dir=str(flags.data / name), shots=shots), seed)


def restricted(data: SlotData, terms: list[int]) -> SlotData:
    def only(examples: list[SlotExample]) -> list[SlotExample]:
        return [
            SlotExample(e.text, {n: 1.0 for n, term in enumerate(terms) if term in e.labels})
            for e in examples
        ]

    vocabulary = Terminology(data.terminology[term] for term in terms)
    return SlotData(vocabulary, only(data.train), only(data.validation), only(data.test))


def usual_steps(data: SlotData) -> int:
    return epochs_of(data) * math.ceil(len(data.train) / BATCH)


def tuned(
    flags: argparse.Namespace, options: SlotOptions, data: SlotData, seed: int
) -> tuple[TermMatchingTrainer, float]:
    """A fine-tuned and calibrated model's trainer, and its validation micro-F1."""
    arguments: dict[str, Any] = {"seed": seed, "max_steps": min(flags.tuning_steps, usual_steps(data))}
    with tempfile.TemporaryDirectory() as folder:
        arguments |= {"output_dir": folder, "eval_strategy": "no", "save_strategy": "no"}
        trainer = fit(options, replace(data, test=[]), arguments)
        return trainer, running.restore_calibration(trainer)["eval_micro_f1"]


def weak_texts(flags: argparse.Namespace, seed: int) -> list[Text]:
    """MSL's weakly labelled queries, without their labels. None is a validation or test query."""
    texts = list(dataset_scripts.load("msl", "weak", data_dir=str(flags.data / "msl"))["train"]["text"])
    return random.Random(seed).sample(texts, min(flags.unlabelled, len(texts)))


def tspmn(flags: argparse.Namespace, layout: str, variant: str, column: str, seed: int) -> dict[str, float]:
    """For `unseen`, a third of the terms is withheld from training and validation, and tested alone."""
    data = tested = data_of(flags, column, seed)
    if column == "unseen":
        terms = range(len(data.terminology))
        data, tested = (
            restricted(data, [t for t in terms if (t % 3 == seed % 3) == own]) for own in (False, True)
        )
    options = SlotOptions(**starting_point(flags, layout, variant))
    trainer, validation = tuned(flags, options, data, seed)
    if variant.endswith("self-trained"):
        data = replace(data, train=with_soft_labels(trainer, data.train, weak_texts(flags, seed)))
        trainer, validation = tuned(flags, options, data, seed)
    tested_terms = [term.to_dict() for term in tested.terminology]
    calibration = Calibration.from_dict(trainer.model.config.calibration)

    def figures(examples: list[SlotExample]) -> dict[str, float]:
        found = calibration(margins_of(trainer.score(examples, tested_terms))) >= calibration.threshold
        return decision_figures(found, truth_of(examples, len(tested_terms)))

    if column == "unseen":  # for choosing among settings; the run itself never saw these labels
        validation = figures(tested.validation)["micro_f1"]
    return figures(tested.test) | {"validation": validation}


def peer(flags: argparse.Namespace, name: str, column: str, seed: int) -> dict[str, float]:
    data = data_of(flags, column, seed)
    steps, terms = min(flags.peer_steps, usual_steps(data)), len(data.terminology)
    margins = PEERS[name](data, flags.layers, steps, seed)
    calibration = Calibration.fit(margins(data.validation), truth_of(data.validation, terms))
    return decision_figures(
        np.asarray(calibration(margins(data.test)) >= calibration.threshold), truth_of(data.test, terms)
    )


def applies(system: str, column: str) -> bool:
    """Peers have a fixed set of labels, and only MSL has unlabelled texts."""
    return column != ("unseen" if system in PEERS else "meddg" if system.endswith("self-trained") else None)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--layers", type=int, default=12, help="of bert-base-chinese")
    flags.add_argument("--steps", type=int, default=1800, help="of pre-training")
    flags.add_argument("--batch", type=int, default=96, help="of pre-training")
    flags.add_argument("--window", type=int, default=112, help="of pre-training, in tokens")
    flags.add_argument("--visible", type=float, default=0.2, help="the share of terms left unmasked")
    flags.add_argument("--rate", type=float, default=8e-5, help="the learning rate of pre-training")
    flags.add_argument("--frozen", type=int, default=0, help="layers that pre-training leaves alone")
    flags.add_argument("--tuning_steps", type=int, default=10_000, help="at most, of fine-tuning TSPMN")
    flags.add_argument("--peer_steps", type=int, default=10_000, help="at most, of training a peer")
    flags.add_argument("--unlabelled", type=int, default=10_000, help="texts for self-training")
    flags.add_argument("--seeds", type=int, default=3)
    flags.add_argument("--layouts", nargs="+", choices=("late", "joint"), default=("late", "joint"))
    flags.add_argument("--variants", nargs="*", choices=tuple(VARIANTS), default=tuple(VARIANTS))
    flags.add_argument("--peers", nargs="*", choices=tuple(PEERS), default=tuple(PEERS))
    flags.add_argument("--columns", nargs="+", choices=COLUMNS, default=COLUMNS, help="numbers are shots")
    given = flags.parse_args()
    store = Store(given.runs, f"pretraining-{size_of(given)}-{given.tuning_steps}")
    systems: list[tuple[Any, ...]] = [(tspmn, layout, v) for layout in given.layouts for v in given.variants]
    systems += [(peer, name) for name in given.peers]
    for figure in ("micro_f1", "paper_macro_f1", "accuracy"):
        rows = []
        for measure, *names in systems:
            runs = (
                [
                    store.get(f"{names} {column} {seed}", measure, given, *names, column, seed)
                    for seed in range(given.seeds)
                ]
                if applies(names[-1], column)
                else []
                for column in given.columns
            )
            rows.append(
                [", ".join(names), *(percent(run[figure] for run in own) if own else "" for own in runs)]
            )
        print_table(f"Test {figure}, {given.layers} layers", ["", *given.columns], rows)


if __name__ == "__main__":
    main()
