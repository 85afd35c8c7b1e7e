"""`medmatch detect`, `medmatch link` and `medmatch match`."""

from __future__ import annotations

import argparse
import logging
import sys
from pathlib import Path
from typing import Any

import medmatch
from medmatch.cli import display
from medmatch.cli.flags import (
    add_layout_flags,
    add_ranges_flag,
    add_reading_flags,
    add_terms_flags,
    files_of,
    reading_of,
    terms_of,
)
from medmatch.corrections.sheet import holds_verdicts
from medmatch.errors import InputError, check_count, require
from medmatch.files.documents import Documents
from medmatch.files.layout import Layout
from medmatch.files.rows import Rows, TypedRows
from medmatch.files.source import Source
from medmatch.files.writing import check_output
from medmatch.jobs.kinds import JOBS, DetectJob, LinkJob, MatchJob
from medmatch.jobs.processes import ProcessGroup
from medmatch.jobs.protocol import Job, repeated_roles
from medmatch.jobs.runner import Runner, Workload
from medmatch.jobs.shapes import SHAPES
from medmatch.jobs.shapes.findings import Findings
from medmatch.jobs.shapes.review import LEAST_SCORE, WorthReviewing
from medmatch.jobs.shapes.shape import Shape
from medmatch.models.bundle import Bundle
from medmatch.models.ready import is_ready
from medmatch.models.runtime import cores
from medmatch.text.blocks import blocks

logger = logging.getLogger(__name__)

JobClass = type[Job[Any]]
FILE_FLAGS = ("input", "abbreviations")
MODEL_FLAGS = ("model", "retriever")
# These change nothing in a row's result, so a stopped run goes on when they differ.
NEUTRAL_FLAGS = ("run", "workers", "shape")
CHARACTERS_PER_WORKER = {"detect": 250_000, "link": 25_000, "match": 50_000}  # about what its start costs
ROWS_PER_TABLE = 500  # a table is measured before it is printed, so a long one is shown in parts
MOST_WORKERS = 8  # a bound on memory, since each opens the model for itself


def add_commands(commands: Any) -> None:
    detect = _add_command(commands, "detect", "find the terms that texts express")
    detect.add_argument("--model", metavar="DIR|REPO", help="ready, a TSPMN, a bundle or an encoder")
    add_terms_flags(detect, "the model's, else hpo")
    detect.add_argument(
        "--documents", action="store_true", help="the input file, or each file of a folder, is one text"
    )
    detect.add_argument("--shortlist", type=int, metavar="N", help="proposed terms for a TSPMN; 0 for all")
    detect.add_argument("--retriever", metavar="DIR|REPO", help="the sentence encoder that proposes some")
    add_reading_flags(detect)
    add_ranges_flag(detect)
    _add_shape_flags(detect)

    link = _add_command(commands, "link", "link phrases to a terminology's codes")
    link.add_argument("--model", metavar="DIR|REPO", help="a trained linker, a bundle or an encoder")
    add_terms_flags(link, "a trained linker's own")
    link.add_argument("--top-k", type=int, default=5, metavar="N", help="candidates to list (default: 5)")
    add_reading_flags(link)
    _add_shape_flags(link)

    match = _add_command(commands, "match", "say whether two phrases mean the same")
    match.add_argument("--model", metavar="DIR|REPO", help="a DA-BiMPM or a bundle (default: ready)")


def _add_command(commands: Any, name: str, about: str) -> argparse.ArgumentParser:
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
    parser.add_argument(
        "--workers", type=int, metavar="N", help="processes (default: by the size of the input)"
    )
    add_layout_flags(parser, *(column.role for column in JOBS[name].columns))
    parser.set_defaults(run=_run, command=name, documents=False, shape=None, review=None)
    return parser


def _add_shape_flags(parser: argparse.ArgumentParser) -> None:
    help = "a row for each text (the default), mention or term; OMOP's table; or FHIR"
    parser.add_argument("--shape", choices=("texts", *SHAPES), help=help)
    parser.add_argument("--review", type=int, metavar="N", help="only the N findings most worth checking")


def _load(flags: argparse.Namespace, device: str | None, **settings: Any) -> Job[Any]:
    settings |= {name: getattr(flags, name) for name in ("model", "threshold", "min_precision")}
    if flags.command == "match":
        return MatchJob(medmatch.Matcher(device=device, **settings))
    if flags.command == "link":
        return LinkJob(medmatch.Linker(device=device, **settings), flags.top_k)
    settings |= {name: getattr(flags, name) for name in ("shortlist", "retriever", "ranges")}
    return DetectJob(medmatch.Detector(device=device, **settings))


def _rows(flags: argparse.Namespace, job: JobClass) -> Rows:
    if flags.texts and flags.input:
        raise InputError("Pass texts or --input, not both.")
    if flags.texts:
        roles = repeated_roles(job)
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


def _check_output(output: Path, flags: argparse.Namespace, shape: type[Shape]) -> None:
    given = vars(flags)
    inputs = [*map(given.get, FILE_FLAGS), *files_of(flags), *given.get("corrections", ())]
    check_output(output, inputs, shape.suffixes)
    if output.suffix.lower() == ".xlsx":
        require("excel", "openpyxl", "xlsxwriter", to="write a workbook")
    elif output.suffix.lower() == ".parquet":
        require("parquet", "pyarrow", to="write Parquet")
    if holds_verdicts(output):
        raise InputError(
            f"{output} may hold a reviewer's verdicts, which would be lost. Choose another "
            "--output, and pass this one as --corrections to apply them."
        )


def _run(flags: argparse.Namespace) -> None:
    """Check the input, and only then load the model and run it."""
    job, kind = JOBS[flags.command], _kind_of_shape(flags)
    given = {name: value for name, value in vars(flags).items() if name not in NEUTRAL_FLAGS}
    terms, reading = (None, {}) if job is MatchJob else (terms_of(flags), reading_of(flags))
    # What the job's other files hold. Saved work is used only while that is the same.
    rules = [Source(path).digest for name in ("context_rules", "ranges") for path in given.get(name, ())]
    contents = (terms and terms.digest, reading, rules)
    if flags.output:
        _check_output(flags.output, flags, kind or Shape)
    workload = Workload.checked(job, _rows(flags, job), flags.output, kind or Shape)
    if not (workload.count or flags.input):
        raise InputError("Standard input was empty. Pass some text, or a file with --input.")
    if not workload.count:
        logger.warning("medmatch: %s has no rows.", flags.input)

    models = [Bundle.of(name).stamp for name in map(given.get, MODEL_FLAGS) if name]
    group, workers = ProcessGroup.of_launch(), _workers(flags, workload)
    loaded = _load(flags, flags.device or group.device, **reading, **({"terms": terms} if terms else {}))
    loaded, shape = _shaped(loaded, kind, flags.review) if kind else (loaded, None)
    runner = Runner(
        loaded, group, shows_progress=bool(flags.output) or not sys.stdout.isatty(), workers=workers
    )
    if flags.output:
        runner.write(workload, flags.output, (medmatch.__version__, given, contents, models), shape)
    elif shape:
        for records in blocks(shape(runner.coded(workload)), lambda record: 1, ROWS_PER_TABLE):
            if group.is_main:  # every process of a launch has to ask for the records
                display.show_shaped(records, shape.on_a_terminal, shape.columns)
    else:
        for records in runner.records(workload):
            if group.is_main:
                display.show(records, flags.command)


def _kind_of_shape(flags: argparse.Namespace) -> type[Shape] | None:
    if flags.review is None:
        return SHAPES.get(flags.shape)
    check_count("--review", flags.review)
    if flags.shape not in (None, "findings"):
        raise InputError(f"--review chooses among findings, so it cannot go with --shape {flags.shape}.")
    return Findings


def _shaped(job: Any, kind: type[Shape], to_review: int | None) -> tuple[Job[Any], Shape]:
    """Return the shape with its job, which for a review also gives a detector's near misses."""
    is_linking = isinstance(job, LinkJob)
    coder = job.linker if is_linking else job.detector
    if to_review is None:
        return job, kind(coder.terminology, is_linking)
    threshold = coder.thresholds.answer
    if not is_linking:
        job = DetectJob(coder.with_threshold(min(threshold, LEAST_SCORE)))
    return job, WorthReviewing(coder.terminology, is_linking, to_review, threshold)


def _workers(flags: argparse.Namespace, workload: Workload) -> int:
    """PyTorch keeps every core or a GPU busy by itself."""
    check_count("--workers", flags.workers)
    is_ready_tspmn = flags.command == "detect" and is_ready(flags.model)
    if flags.workers or flags.device or is_ready_tspmn or Bundle.of(flags.model).kind in ("tspmn", "dabimpm"):
        return flags.workers or 1
    return max(1, min(cores(), MOST_WORKERS, workload.characters // CHARACTERS_PER_WORKER[flags.command]))
