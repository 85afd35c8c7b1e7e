"""Status, evidence and calibration of trained models."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

import dataset_scripts
from benchmarks.harness import Store, parser, percent, print_table, rate
from benchmarks.slots import RUNS, trained
from medmatch.data.slots import index_labels, public_texts
from medmatch.detection.detector import Detector
from medmatch.models.checkpoints import Checkpoint
from medmatch.results import Evidence, Finding
from modeling_tspmn import SlotFillingPipeline, TSPMNForTermMatching

PRECISION, CHARACTERS_TIMED = 0.95, 2000
REPORTED = ("micro_f1", "calibration_error", "status_macro_f1", "term_status_f1")

Row = dict[str, Any]


def rows_of(flags: argparse.Namespace, name: str, split: str) -> list[Row]:
    return dataset_scripts.load(name, data_dir=flags.data / name)[split].to_list()


def evidence_overlap(rows: Sequence[Row], found: Sequence[list[Finding]]) -> dict[str, float]:
    """Among rightly found terms that have a labelled span."""

    def overlaps(own: Evidence, at: Row) -> bool:
        return at["turn"] == (own.turn or 0) and at["start"] < own.end and own.start < at["end"]

    hits = [
        any(overlaps(finding.evidence, at) for at in spans)
        for row, findings in zip(rows, found, strict=True)
        for finding in findings
        if (
            spans := [
                m for m in row.get("mentions", ()) if m["term"] == finding.term and m["start"] is not None
            ]
        )
    ]
    return {"evidence overlaps": sum(hits) / len(hits)} if hits else {}


def model_figures(flags: argparse.Namespace, run: str) -> dict[str, float]:
    name, results = RUNS[run][0]["dataset_name"], trained(flags, run)
    splits, terms = public_texts(name, str(flags.data / name))
    examples, detector = (
        index_labels(splits["test"], terms),
        Detector(flags.runs / run, min_precision=PRECISION),
    )
    found = detector.detect([example.text for example in examples])
    pairs = zip(examples, found, strict=True)
    sure = [terms.find(f.id) in example.labels for example, own in pairs for f in own if not f.review]
    figures = {name: results[f"test_{name}"] for name in REPORTED if f"test_{name}" in results}
    figures |= {name: value for name, value in results.items() if name.endswith(("by_head", "by_rules"))}
    figures[f"precision at {PRECISION}"] = sum(sure) / len(sure)
    return figures | evidence_overlap(rows_of(flags, name, "test"), found)


def throughput_cost(flags: argparse.Namespace, run: str) -> float:
    """The share of speed lost against bare margins, with no status, evidence or calibration."""
    name, detector = RUNS[run][0]["dataset_name"], Detector(flags.runs / run)
    texts = [row["text"] for row in rows_of(flags, name, "test")]
    texts = texts[: max(2, CHARACTERS_TIMED * len(texts) // len(repr(texts)))]
    checkpoint = Checkpoint.open(flags.runs / run)
    model = checkpoint.load(TSPMNForTermMatching, predicts_status=False)
    bare = SlotFillingPipeline(model, checkpoint.tokenizer())
    names = bare.scorer.processor.encode_names(model.config.terms)
    # In turns, so that a change in the machine's speed touches both.
    rates = [
        (rate(detector.detect, texts), rate(lambda own: bare.scorer(own, [names] * len(own)), texts))
        for _ in range(3)
    ]
    return 1 - max(whole for whole, _ in rates) / max(margins for _, margins in rates)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument(
        "--models", nargs="*", choices=tuple(RUNS), default=["msl-late", "psytar-late", "cmdd-late"]
    )
    given = flags.parse_args()
    for run in given.models:
        results = Store(given.runs, "status").get(run, model_figures, given, run)
        results["throughput lost"] = throughput_cost(given, run)
        print_table(run, list(results), [[percent(value) for value in results.values()]])


if __name__ == "__main__":
    main()
