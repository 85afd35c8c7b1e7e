"""The context rules at labelled spans: status and time on NegEx, beside medspaCy, and status on CMDD."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dataset_scripts
from benchmarks.harness import parser, percent, print_table
from medmatch.context import Context, qualify, representative
from medmatch.metrics.slot_filling import per_term
from medmatch.text.document import Span
from medmatch.text.reader import Reader
from modeling_tspmn import STATUSES

Row = dict[str, Any]
STAND_ALONE = "a checkpoint's context head"


def rows_of(flags: argparse.Namespace, name: str, split: str) -> list[Row]:
    return dataset_scripts.load(name, data_dir=flags.data / name)[split].to_list()


def by_rules(text: Any, mentions: Sequence[Row]) -> list[Context]:
    spans = [Span(mention["turn"], ((mention["start"], mention["end"]),)) for mention in mentions]
    document = Reader()(text)
    return qualify(document, list(map(document.located, spans)))


def stand_alone(model: str) -> Any:
    """The pipeline as a user without medmatch has it, from the checkpoint's own code."""
    from transformers import pipeline

    return pipeline("medical-slot-filling", model=model, trust_remote_code=True)


def by_head(fill: Any, text: Any, mention: Row) -> str:
    return fill.statuses(text, [(mention["turn"], mention["start"], mention["end"])])[0]


def by_medspacy(python: str, rows: Sequence[Row]) -> list[Context]:
    command = [python, "-I", str(Path(__file__).with_name("medspacy_peer.py"))]
    output = subprocess.check_output(command, input=json.dumps(rows), text=True)
    return [Context(**fields) for fields in json.loads(output)]


def f1_scores(found: Sequence[str], wanted: Sequence[str], classes: Sequence[str]) -> list[float]:
    figures = per_term([[value] for value in found], [[value] for value in wanted], ())
    return [figures[name]["f1"] for name in classes]


def negex(flags: argparse.Namespace) -> None:
    """Each system is given the concept's span. One that cannot be located counts as present and current."""
    rows = sorted(rows_of(flags, "negex", flags.negex_split), key=lambda row: not row["mentions"])
    located = [row for row in rows if row["mentions"]]
    systems = {
        "medmatch": [by_rules(row["text"], row["mentions"])[0] for row in located],
    }
    if flags.english_model:
        fill = stand_alone(flags.english_model)
        systems[STAND_ALONE] = [Context(by_head(fill, row["text"], row["mentions"][0])) for row in located]
        systems[f"{STAND_ALONE}, given only the concept's name"] = [
            Context(fill(row["text"], terms=[row["mentions"][0]["term"]], threshold=0)[0]["status"])
            for row in located
        ]
    if flags.medspacy:
        systems["medspaCy"] = by_medspacy(flags.medspacy, located)
    statuses = [row["labels"][0]["status"] for row in rows]
    times = [row["time"] for row in rows]
    table = []
    for system, contexts in systems.items():
        contexts += [Context()] * (len(rows) - len(located))
        scores = f1_scores([context.status for context in contexts], statuses, ["absent"])
        scores += f1_scores([context.time for context in contexts], times, ["past", "hypothetical"])
        cells = list(map(percent, scores))
        table.append([system, *([cells[0], "", ""] if STAND_ALONE in system else cells)])  # it reads no time
    print_table(f"NegEx {flags.negex_split}: F1", ["", "absent", "past", "hypothetical"], table)


def cmdd(flags: argparse.Namespace) -> None:
    """A symptom's label is that of its last mention. Each system is given the labelled spans."""
    found: dict[str, list[str]] = defaultdict(list)
    wanted = []
    fill = flags.chinese_model and stand_alone(flags.chinese_model)
    for row in rows_of(flags, "cmdd", flags.cmdd_split):
        mentions = [mention for mention in row["mentions"] if mention["start"] is not None]
        contexts: dict[str, list[Context]] = defaultdict(list)
        for mention, context in zip(mentions, by_rules(row["text"], mentions), strict=True):
            contexts[mention["term"]].append(context)
        for term, last in {mention["term"]: mention for mention in row["mentions"]}.items():
            if last["status"] and last["start"] is not None:
                wanted.append(last["status"])
                entry = contexts[term][representative(contexts[term])]
                found["medmatch, the term's entry"].append(entry.status)
                found["medmatch, at the last mention"].append(contexts[term][-1].status)
                if fill:
                    found[f"{STAND_ALONE}, at the last mention"].append(by_head(fill, row["text"], last))
    table = []
    for system, statuses in found.items():
        scores = f1_scores(statuses, wanted, STATUSES)
        table.append([system, *map(percent, scores), percent(sum(scores) / len(scores))])
    print_table(f"CMDD {flags.cmdd_split}: F1", ["", *STATUSES, "macro"], table)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument(
        "--medspacy", nargs="?", const=sys.executable, metavar="PYTHON", help="one that has medspaCy"
    )
    flags.add_argument("--english_model", help="a TSPMN, whose context head is measured on NegEx")
    flags.add_argument("--chinese_model", help="likewise, on CMDD")
    flags.add_argument("--negex_split", choices=("train", "test"), default="test")
    flags.add_argument("--cmdd_split", choices=("train", "validation", "test"), default="test")
    given = flags.parse_args()
    negex(given)
    cmdd(given)


if __name__ == "__main__":
    main()
