"""`train slots` on 50 of each test team's messages, tested on the rest, beside the ready TSPMN and SetFit."""

from __future__ import annotations

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks import corpora, slot_baselines, teams
from benchmarks.harness import Store, parser, percent, print_table
from medmatch import Detector, load_terminology
from medmatch.calibration import Calibration
from medmatch.data.splits import hold_out
from medmatch.languages import ENGLISH
from medmatch.metrics.slots import truth_of
from medmatch.training import running
from medmatch.training.options import SlotOptions
from medmatch.training.slot_data import SlotData
from medmatch.training.slots import epochs_of, train_slots
from modeling_tspmn.collators import SlotExample

LABELLED = 50


def split(corpus: corpora.Corpus) -> tuple[SlotData, list[corpora.Labelled]]:
    """Return the labelled messages, divided as `train slots` divides a file, and the rest."""
    terms, texts = load_terminology(corpus.terms), random.Random(0).sample(corpus.texts, len(corpus.texts))
    rows = [
        SlotExample(one.text, dict.fromkeys(terms.positions(sorted(one.ids), "labels"), 1.0))
        for one in texts[:LABELLED]
    ]
    train, validation = hold_out(rows, lambda row: repr(row.text), running.SEED, "messages")
    return SlotData(terms, train, validation, []), texts[LABELLED:]


def by_setfit(data: SlotData, texts: Sequence[str]) -> list[list[str]]:
    """It has MiniLM and as many steps as the TSPMN, and sets its threshold on the same texts."""
    steps = epochs_of(data) * -(-len(data.train) // slot_baselines.BATCH)
    margins = slot_baselines.setfit(data, None, steps, running.SEED, ENGLISH.encoder)
    calibration = Calibration.fit(margins(data.validation), truth_of(data.validation, len(data.terminology)))
    found = calibration(margins([SlotExample(text, {}) for text in texts])) >= calibration.threshold
    return [[data.terminology.ids[term] for term in np.flatnonzero(row).tolist()] for row in found]


def answers(flags: argparse.Namespace, number: int, data: SlotData, texts: Sequence[str]) -> dict[str, list]:
    folder = flags.runs / f"ready-tuned-{number}"
    train_slots(SlotOptions(), data, output_dir=str(folder), save_total_limit=1)
    detectors = {
        "default": Detector(terms=data.terminology),
        "--model ready": Detector("ready", data.terminology),
        "fine-tuned": Detector(folder),
        "fine-tuned, with --shortlist 0": Detector(folder, shortlist=0),
    }
    return {
        name: [[one.id for one in found if one.is_affirmed] for found in detector.detect(texts)]
        for name, detector in detectors.items()
    }


def main() -> None:
    flags = parser(__doc__).parse_args()
    store, tested = Store(flags.runs, "ready-tuning"), []
    found: dict[str, list[list[str]]] = defaultdict(list)
    for number, (data, rest) in enumerate(map(split, teams.for_testing())):
        texts = [one.text for one in rest]
        for name, own in store.get(f"team {number}", answers, flags, number, data, texts).items():
            found[name] += own
        found["SetFit"] += store.get(f"team {number}, SetFit", by_setfit, data, texts)
        tested += rest
    rows = [[name, *map(percent, corpora.figures(own, tested).values())] for name, own in found.items()]
    print_table(f"With {LABELLED} labelled messages", ["", "precision", "recall", "micro-F1"], rows)


if __name__ == "__main__":
    main()
