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
FIRST_ANSWER = """
import sys, time
from medmatch.retrieval.retriever import Retriever
retriever = Retriever(sys.argv[1], sys.argv[2] or None)
retriever(["heart attack"], 5, 0.3)
"""
MANY_ANSWERS = f"""{FIRST_ANSWER}
phrases = open(sys.argv[3], encoding="utf-8").read().splitlines()
start = time.perf_counter()
retriever(phrases, 5, 0.3)
print(len(phrases) / (time.perf_counter() - start))
"""


def run(folder: Path, *arguments: object) -> tuple[list[float], bytes]:
    """Run Python with a cache in `folder`. Return its seconds, CPU seconds and peak GB, and its output."""
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output, env={**os.environ, "MEDMATCH_CACHE": str(folder)})
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(status, command)
        figures = [time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6]
        output.seek(0)
        return figures, output.read()


def cost(folder: Path, *arguments: object) -> list[float]:
    return run(folder, "-m", "medmatch", *arguments)[0]


def retrieval_cost(folder: Path, terms: object, encoder: object = "") -> list[float]:
    return run(folder, "-c", FIRST_ANSWER, terms, encoder)[0]


def icd(flags: argparse.Namespace, folder: Path) -> Rows:
    for step in ("index ICD-10-CM and link a phrase", "link a phrase again"):
        yield [step, *cost(folder, "link", "heart attack", "--terms", "icd10cm")]
    yield ["only retrieve for a phrase", *retrieval_cost(folder, "icd10cm")]


def _made_up(folder: Path, flags: argparse.Namespace) -> tuple[Path, Path, Path]:
    """Return the terms, encoder and phrases. Another process makes them, lest its memory be counted."""
    if not (folder / "phrases.txt").is_file():
        run(folder, "-m", "benchmarks.made_up", folder, flags.names, flags.rows)
    return folder / "terms.csv", folder / "encoder", folder / "phrases.txt"


def million(flags: argparse.Namespace, folder: Path) -> Rows:
    """Retrieval alone among distinct names, with a tiny encoder whose vectors have the default's size."""
    terms, encoder, phrases = _made_up(folder, flags)
    for step in (f"index {flags.names:,} distinct names and retrieve for a phrase", "retrieve again"):
        yield [step, *retrieval_cost(folder, terms, encoder)]
    figures, rate = run(folder, "-c", MANY_ANSWERS, terms, encoder, phrases)
    yield [f"retrieve for {flags.rows:,} phrases, at {float(rate):.0f} a second", *figures]


def million_link(flags: argparse.Namespace, folder: Path) -> Rows:
    """The whole command among the same names."""
    terms, encoder, phrases = _made_up(folder, flags)
    given = ("--terms", terms) if flags.term_vectors else ("--terms", terms, "--model", encoder)
    for step in ("link a phrase", "link a phrase again"):
        starting = cost(folder, "link", "heart attack", *given)
        yield [step, *starting]
    figures = cost(folder, "link", "--input", phrases, *given)
    rate = flags.rows / (figures[1] - starting[1])
    yield [f"link {flags.rows:,} phrases, at {rate:.0f} a CPU second once started", *figures]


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
    parts = {part.__name__: part for part in (icd, growth, million, million_link, corpus)}
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=tuple(parts), default=tuple(parts))
    flags.add_argument("--terms", type=int, default=70_000)
    flags.add_argument("--rows", type=int, default=2000)
    flags.add_argument("--names", type=int, default=1_000_000)
    flags.add_argument("--term-vectors", action="store_true", help="run million_link with no encoder")
    flags.add_argument("--keep", type=Path, help="a folder for the indexes; a second run then builds none")
    given = flags.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in given.only:
            rows = list(parts[name](given, given.keep or Path(folder)))
            print_table(name, ["", "seconds", "CPU seconds", "peak GB"], rows)


if __name__ == "__main__":
    main()
