"""`medmatch detect`, `medmatch link` and `medmatch match`."""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from medmatch import __version__
from medmatch.cli import display
from medmatch.cli.flags import add_layout_flags, add_terms_flags, terms_of
from medmatch.errors import InputError
from medmatch.files.documents import Documents
from medmatch.files.layout import Layout
from medmatch.files.rows import Rows, TypedRows
from medmatch.files.source import Source
from medmatch.files.writing import check_output
from medmatch.jobs.kinds import DetectJob, LinkJob, MatchJob
from medmatch.jobs.processes import ProcessGroup
from medmatch.jobs.protocol import Job
from medmatch.jobs.runner import Runner, Workload
from medmatch.models.checkpoints import Checkpoint
from medmatch.terminology.abbreviations import read_abbreviations

logger = logging.getLogger(__name__)

JobClass = type[Job[Any]]
FILE_FLAGS = ("input", "terms", "abbreviations")
MODEL_FLAGS = ("model", "retriever")


def add_commands(commands: Any) -> None:
    detect = _add_command(commands, "detect", "find the terms that texts express", _detect, DetectJob)
    detect.add_argument("--model", metavar="DIR|REPO", help="a TSPMN or a sentence encoder (default: none)")
    add_terms_flags(detect, "the model's, else hpo")
    detect.add_argument(
        "--documents", action="store_true", help="the input file, or each file of a folder, is one text"
    )
    detect.add_argument("--shortlist", type=int, metavar="N", help="proposed terms for a TSPMN; 0 for all")
    detect.add_argument("--retriever", metavar="DIR|REPO", help="the sentence encoder that proposes some")
    _add_reading_flags(detect)

    link = _add_command(commands, "link", "link phrases to a terminology's codes", _link, LinkJob)
    link.add_argument("--model", metavar="DIR|REPO", help="a trained linker or a sentence encoder")
    add_terms_flags(link, "a trained linker's own")
    link.add_argument("--top-k", type=int, default=5, metavar="N", help="candidates to list (default: 5)")
    _add_reading_flags(link)

    match = _add_command(commands, "match", "say whether two phrases mean the same", _match, MatchJob)
    match.add_argument("--model", metavar="DIR|REPO", required=True, help="a trained DA-BiMPM")


def _add_command(commands: Any, name: str, about: str, run: Any, job: JobClass) -> argparse.ArgumentParser:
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
    add_layout_flags(parser, *(column.role for column in job.columns))
    parser.set_defaults(run=run, command=name, documents=False)
    return parser


def _add_reading_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--abbreviations", metavar="FILE", help="a table of short and long forms")
    parser.add_argument(
        "--context-rules", nargs="+", default=[], metavar="FILE", help="further cues and headings, in TOML"
    )
    parser.add_argument("--roll-up", nargs="+", default=[], metavar="ID", help="also report these ancestors")


def _reading(flags: argparse.Namespace) -> tuple[dict[str, Any], object]:
    """Return the arguments that a detector and a linker share, and what their files hold."""
    terms = terms_of(flags)
    abbreviations = read_abbreviations(flags.abbreviations) if flags.abbreviations else None
    rules = [Source(path).digest for path in flags.context_rules]
    arguments = {"terms": terms, "abbreviations": abbreviations, "context_rules": flags.context_rules}
    return arguments | {"roll_up": flags.roll_up}, (terms and terms.digest, abbreviations, rules)


def _detect(flags: argparse.Namespace) -> None:
    arguments, contents = _reading(flags)

    def load(**settings: Any) -> DetectJob:
        from medmatch.detection.detector import Detector

        return DetectJob(
            Detector(shortlist=flags.shortlist, retriever=flags.retriever, **arguments, **settings)
        )

    _run(flags, DetectJob, load, contents)


def _link(flags: argparse.Namespace) -> None:
    arguments, contents = _reading(flags)

    def load(**settings: Any) -> LinkJob:
        from medmatch.linking.linker import Linker

        return LinkJob(Linker(**arguments, **settings), flags.top_k)

    _run(flags, LinkJob, load, contents)


def _match(flags: argparse.Namespace) -> None:
    def load(**settings: Any) -> MatchJob:
        from medmatch.matcher import Matcher

        return MatchJob(Matcher(**settings))

    _run(flags, MatchJob, load)


def _rows(flags: argparse.Namespace, job: JobClass) -> Rows:
    if flags.texts and flags.input:
        raise InputError("Pass texts or --input, not both.")
    if flags.texts:
        roles = [column.role for column in job.columns if column.required]
        if len(roles) == 1:
            return TypedRows(roles, [[text] for text in flags.texts])
        if len(flags.texts) != len(roles):
            raise InputError(f"Expected two phrases, got {len(flags.texts)}. Put each in quotes.")
        return TypedRows(roles, [flags.texts])
    if not flags.input and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("Pass some text, or a file with --input.")
    if not flags.documents:
        return Layout.of(flags).open(flags.input or "-", *job.columns)
    if flags.text_column or flags.sheet:
        raise InputError("--documents reads each file whole, so it takes no --text-column or --sheet.")
    return Documents(flags.input or "-", flags.encoding)


def _run(
    flags: argparse.Namespace, job: JobClass, load: Callable[..., Job[Any]], contents: object = None
) -> None:
    """Check the input, and only then load the model and run it.

    Args:
        contents: What the job's other files hold. Saved work is used only while that is the same.
    """
    given = {name: value for name, value in vars(flags).items() if name != "run"}
    if flags.output:
        check_output(flags.output, map(given.get, FILE_FLAGS))
    workload = Workload.checked(job, _rows(flags, job), flags.output)
    if not (workload.count or flags.input):
        raise InputError("Standard input was empty. Pass some text, or a file with --input.")
    if not workload.count:
        logger.warning("medmatch: %s has no rows.", flags.input)

    models = [Checkpoint.open(name).stamp for name in map(given.get, MODEL_FLAGS) if name]
    group = ProcessGroup.of_launch()
    loaded = load(
        model=flags.model,
        threshold=flags.threshold,
        min_precision=flags.min_precision,
        device=flags.device or group.device,
    )
    if flags.output:
        Runner(loaded, group).write(workload, flags.output, (__version__, given, contents, models))
        return
    for records in Runner(loaded, group, shows_progress=not sys.stdout.isatty()).records(workload):
        if group.is_main:
            display.show(records, flags.command)
