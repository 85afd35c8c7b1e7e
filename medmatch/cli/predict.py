"""`medmatch detect`, `medmatch link` and `medmatch match`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

from medmatch import __version__, tasks
from medmatch.cli import display
from medmatch.cli.flags import add_layout_flags, add_terms_flags, terms_of
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.files.table import Row, Table
from medmatch.files.writing import check_output, write_records
from medmatch.models.checkpoints import Checkpoint


def add_commands(commands: Any) -> None:
    detect = _add_command(commands, "detect", "find the terms that texts express", _detect, tasks.DETECT)
    detect.add_argument(
        "--model", metavar="DIR|REPO", help="a TSPMN or a sentence encoder (default: retrieval)"
    )
    add_terms_flags(detect, "the model's, else hpo")
    detect.add_argument("--shortlist", type=int, metavar="N", help="retrieved terms for a TSPMN; 0 for all")
    detect.add_argument("--retriever", metavar="DIR|REPO", help="the sentence encoder that retrieves them")

    link = _add_command(commands, "link", "link phrases to a terminology's codes", _link, tasks.LINK)
    link.add_argument("--model", metavar="DIR|REPO", help="a trained linker or a sentence encoder")
    add_terms_flags(link, "a trained linker's own")
    link.add_argument("--top-k", type=int, default=5, metavar="N", help="candidates to list (default: 5)")
    link.add_argument("--abbreviations", metavar="FILE", help="a table of short and long forms")

    match = _add_command(commands, "match", "say whether two phrases mean the same", _match, tasks.MATCH)
    match.add_argument("--model", metavar="DIR|REPO", required=True, help="a trained DA-BiMPM")


def _add_command(commands: Any, name: str, about: str, run: Any, task: tasks.Task) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=about, description=f"{about.capitalize()}.")
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="in place of --input")
    parser.add_argument(
        "--input", metavar="FILE", help="CSV, TSV, Excel, JSON, JSON Lines, Parquet, text or -"
    )
    parser.add_argument(
        "--output", metavar="FILE", type=Path, help=".jsonl, .json, .csv, .tsv, .xlsx or .parquet"
    )
    parser.add_argument("--threshold", type=float, metavar="X", help="the least score of an answer")
    parser.add_argument(
        "--min-precision", type=float, metavar="X", help="mark less certain answers for review"
    )
    parser.add_argument("--device", help="such as cpu or cuda (default: the best at hand)")
    add_layout_flags(parser, *(column.role for column in task.inputs))
    parser.set_defaults(run=run, command=name)
    return parser


def _settings(flags: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(flags, name) for name in ("model", "threshold", "min_precision", "device")}


def _detect(flags: argparse.Namespace) -> None:
    def load() -> tasks.Predict:
        from medmatch.detection.detector import Detector

        own = {"terms": terms, "shortlist": flags.shortlist, "retriever": flags.retriever}
        return tasks.detecting(Detector(**own, **_settings(flags)))

    terms = terms_of(flags)
    _run(flags, tasks.DETECT, load, terms and terms.digest)


def _link(flags: argparse.Namespace) -> None:
    from medmatch.linking.linker import Linker
    from medmatch.terminology.abbreviations import read_abbreviations

    terms, short = (terms_of(flags), read_abbreviations(flags.abbreviations) if flags.abbreviations else None)

    def load() -> tasks.Predict:
        return tasks.linking(Linker(terms, abbreviations=short, **_settings(flags)), flags.top_k)

    _run(flags, tasks.LINK, load, (terms and terms.digest, short))


def _match(flags: argparse.Namespace) -> None:
    def load() -> tasks.Predict:
        from medmatch.matcher import Matcher

        return tasks.matching(Matcher(**_settings(flags)))

    _run(flags, tasks.MATCH, load, None)


def _rows(flags: argparse.Namespace, task: tasks.Task) -> Iterable[Row]:
    if flags.texts and flags.input:
        raise InputError("Pass texts or --input, not both.")
    if not flags.texts:
        if not flags.input and (sys.stdin is None or sys.stdin.isatty()):
            raise InputError("Pass some text, or a file with --input.")
        return Layout.of(flags).open(flags.input or "-", *task.inputs)
    roles = {column.role: column.role for column in task.inputs if column.required}
    if task is tasks.MATCH and len(flags.texts) != 2:
        raise InputError(f"Expected two phrases, got {len(flags.texts)}. Put each in quotes.")
    groups = [flags.texts] if task is tasks.MATCH else [[text] for text in flags.texts]
    return [
        Row(f"text {n}", dict(zip(roles, texts, strict=True)), roles) for n, texts in enumerate(groups, 1)
    ]


def _run(
    flags: argparse.Namespace, task: tasks.Task, load: Callable[[], tasks.Predict], inputs: object
) -> None:
    from tqdm import tqdm

    from medmatch.jobs import ROWS_PER_BLOCK, Journal, Team

    if flags.output:
        check_output(
            flags.output, (getattr(flags, name, None) for name in ("input", "terms", "abbreviations"))
        )
    rows = _rows(flags, task)
    total = sum(1 for row in rows if task.read(row))  # finds a bad row now, not after hours
    if not (total or flags.input):
        raise InputError("Standard input was empty. Pass some text, or a file with --input.")
    if not total:
        print(f"medmatch: {flags.input} has no rows.", file=sys.stderr)
    models = [
        Checkpoint.open(name).stamp for name in (flags.model, getattr(flags, "retriever", None)) if name
    ]
    team = Team()
    flags.device = flags.device or team.device
    predict, journal = load(), None
    if flags.output and team.rank == 0:
        given = {name: value for name, value in vars(flags).items() if name != "run"}
        content = rows.source.digest if isinstance(rows, Table) else None
        journal = Journal(flags.output, (__version__, given, content, inputs, models))
    with journal.claimed() if journal else nullcontext():
        done = team.gather([journal.recover() if journal else 0])[0]
        quiet = total <= ROWS_PER_BLOCK or team.rank > 0 or (not journal and sys.stdout.isatty())
        with tqdm(total=total, initial=done, unit=" rows", disable=quiet, mininterval=1) as progress:
            for records in team.map(predict, islice(rows, done, None)):
                if journal:
                    journal.append(records)
                elif team.rank == 0:
                    display.show(records, flags.command)
                progress.update(len(records))
        if journal:
            header = [*(rows.header if isinstance(rows, Table) else ()), "text", task.outputs[0]]
            write_records(flags.output, journal.read, list(dict.fromkeys(header)))
            journal.clear()
