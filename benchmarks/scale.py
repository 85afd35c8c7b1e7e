"""Time and memory of whole commands, as terminologies, inputs and corpora grow tenfold."""

from __future__ import annotations

import argparse
import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import parser, print_table
from medmatch.terminology import load_terminology

Rows = Iterator[list[Any]]


def cost(folder: Path, *arguments: object) -> list[float]:
    """Seconds and peak gigabytes of one command, with an index cache in `folder`."""
    command, start = [sys.executable, "-m", "medmatch", *map(str, arguments)], time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, env={**os.environ, "MEDMATCH_CACHE": str(folder)}
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return [time.perf_counter() - start, usage.ru_maxrss / 1e6]


def icd(flags: argparse.Namespace, folder: Path) -> Rows:
    for step in ("index ICD-10-CM and link a phrase", "link a phrase again"):
        yield [step, *cost(folder, "link", "heart attack", "--terms", "icd10cm")]


def growth(flags: argparse.Namespace, folder: Path) -> Rows:
    """The terms are HPO's names with repeated endings, so only those names are encoded at either size."""
    names = [term.term for term in load_terminology("hpo")]
    for count in (flags.terms, 10 * flags.terms):
        variants = (divmod(number, len(names)) for number in range(count))
        terms = folder / f"{count}.jsonl"
        with terms.open("w") as file:
            for variant, name in variants:
                print(json.dumps({"term": names[name] + f", variant {variant}" * bool(variant)}), file=file)
        for step in (f"index {count:,} terms and link a phrase", "link a phrase again"):
            yield [step, *cost(folder, "link", "pain", "--terms", terms)]
    rows, terms = folder / "rows.txt", folder / f"{flags.terms}.jsonl"
    for count in (flags.rows, 10 * flags.rows):
        rows.write_text("\n".join(random.Random(0).choices(names, k=count)))
        files = ("--terms", terms, "--input", rows, "--output", folder / "out.csv")
        yield [f"link {count:,} rows", *cost(folder, "link", *files)]


def corpus(flags: argparse.Namespace, folder: Path) -> Rows:
    dictionaries = sorted((flags.data / "dictionaries").iterdir())
    for copies in (1, 10):
        with (folder / "corpus.jsonl").open("wb") as joined:
            for _ in range(copies):
                with gzip.open(flags.data / "dialogues_zh" / "corpus.jsonl.gz") as original:
                    shutil.copyfileobj(original, joined)
        data = ("--train_file", folder / "corpus.jsonl", "--dictionary", *dictionaries)
        brief = ("--num_layers", 1, "--max_steps", 2, "--per_device_train_batch_size", 8)
        figures = cost(folder, "pretrain", *data, *brief, "--output_dir", folder / str(copies))
        yield [f"read {copies} x the corpus and pre-train two steps", *figures]


def main() -> None:
    parts = {part.__name__: part for part in (icd, growth, corpus)}
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=tuple(parts), default=tuple(parts))
    flags.add_argument("--terms", type=int, default=70_000)
    flags.add_argument("--rows", type=int, default=2000)
    given = flags.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in given.only:
            print_table(name, ["", "seconds", "peak GB"], list(parts[name](given, Path(folder))))


if __name__ == "__main__":
    main()
