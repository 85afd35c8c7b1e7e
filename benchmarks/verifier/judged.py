"""Real consultations and notes, in which a model has judged the HPO terms that were proposed."""

from __future__ import annotations

import csv
from collections import defaultdict
from pathlib import Path

from benchmarks.corpora import Corpus, Labelled, json_lines
from benchmarks.teams import LABELS

VERDICTS = LABELS / "proposals.tsv"
FILES = {"primock57": "consultations.jsonl.gz", "maccrobat": "reports.jsonl.gz"}
COLUMNS = {
    "primock57": ("transcript", "note"),
    "maccrobat": ("text",),
    "mts_dialog": ("dialogue", "section_text"),
}


def texts(data: Path) -> dict[tuple[str, int, str], str]:
    """Return texts by source, row and column: MTS-Dialog's training set, and the others' odd rows.

    The even rows are kept for testing.
    """
    with (data / "mts_dialog" / "MTS-Dialog-TrainingSet.csv").open(encoding="utf-8", newline="") as file:
        rows = {"mts_dialog": list(enumerate(csv.DictReader(file), 1))}
    for source, name in FILES.items():
        rows[source] = list(enumerate(json_lines(data / source / name), 1))[::2]
    return {
        (source, n, column): row[column]
        for source in rows
        for n, row in rows[source]
        for column in COLUMNS[source]
    }


def corpus(data: Path) -> Corpus:
    verdicts: dict[tuple[str, int, str], list[tuple[str, int, int, bool]]] = defaultdict(list)
    with VERDICTS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            verdict = row["id"], int(row["start"]), int(row["end"]), row["verdict"] == "right"
            verdicts[row["source"], int(row["row"]), row["column"]].append(verdict)
    every = texts(data)
    return Corpus("hpo", [Labelled(every[key], set(), verdicts=own) for key, own in verdicts.items()], set())
