"""What a reviewer's rows gain. The gold labels of training texts play the reviewer."""

from __future__ import annotations

import json
import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import corpora
from benchmarks.harness import parser, percent, print_table
from medmatch import Detector
from medmatch.cli import main as medmatch
from medmatch.terminology import load_terminology

SIZES = (10, 25, 50, 100)
SEEDS = 3
LEAST_OVERLAP = 0.5

Row = dict[str, Any]


def sheet(corpus: corpora.Corpus, *flags: str) -> list[Row]:
    """Return the rows with a finding that the command writes for the corpus."""
    with tempfile.TemporaryDirectory() as folder:
        texts, terms, output = (Path(folder, name) for name in ("texts.json", "terms.json", "sheet.json"))
        texts.write_text(json.dumps([labelled.text for labelled in corpus.texts]))
        if corpus.terms != "hpo":
            terms.write_text(json.dumps([term.to_dict() for term in load_terminology(corpus.terms)]))
            flags += ("--terms", str(terms))
        if medmatch(
            ["detect", "--input", str(texts), "--output", str(output), "--shape", "findings", *flags]
        ):
            raise SystemExit(1)
        return [row for row in json.loads(output.read_bytes()) if row["id"]]


def reviewed(row: Row, gold: corpora.Labelled) -> Row:
    """A wrong row gets the term that the annotators gave much the same words, if there is one.

    A row gets no verdict if its term is labelled, but at other words.
    """
    if row["id"] in gold.ids:
        spans = gold.spans.get(row["id"], [(row["start"], row["end"])])
        is_there = any(start < row["end"] and row["start"] < end for start, end in spans)
        return row | {"verdict": "right" if is_there else None}
    for id, spans in gold.spans.items():
        for start, end in spans:
            shared = min(end, row["end"]) - max(start, row["start"])
            if shared >= LEAST_OVERLAP * (max(end, row["end"]) - min(start, row["start"])):
                return row | {"verdict": "wrong", "correct_id": id}
    return row | {"verdict": "wrong"}


def without_conflicts(rows: list[Row]) -> list[Row]:
    """Labels of whole texts can disagree on one sentence, which a reviewer would be told of and settle."""
    return list({(row["sentence"].lower(), row["evidence"].lower()): row for row in rows}.values())


def gains(data: Path, name: str, split: str) -> list[list[str]]:
    train, test = corpora.load(data, name, "train"), corpora.load(data, name, split)
    detector = Detector(terms=test.terms)

    def micro_f1(rows: list[Row]) -> float:
        verdicts = without_conflicts([reviewed(row, train.texts[row["row"] - 1]) for row in rows])
        found = detector.with_corrections(verdicts).detect([labelled.text for labelled in test.texts])
        return corpora.figures(([finding.id for finding in own] for own in found), test.texts)["micro_f1"]

    chosen, everything = sheet(train, "--review", str(max(SIZES))), sheet(train)
    at_random = [micro_f1(random.Random(seed).sample(everything, max(SIZES))) for seed in range(SEEDS)]
    figures = [micro_f1(chosen[:size]) for size in (0, *SIZES)]
    return [[name, *map(percent, figures), percent(statistics.mean(at_random))]]


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument(
        "--only", nargs="+", default=("psytar", "case_reports"), choices=("psytar", "case_reports")
    )
    flags.add_argument("--split", default="test", choices=("validation", "test"), help="PsyTAR has both")
    given = flags.parse_args()
    rows = []
    for name in given.only:
        rows += gains(given.data, name, given.split)
    header = ["", "no review", *(f"{size} chosen" for size in SIZES), f"{max(SIZES)} at random"]
    print_table(f"Micro-F1 on the {given.split} texts", header, rows)


if __name__ == "__main__":
    main()
