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
from medmatch.cli.flags import add_layout_flags, add_reading_flags, add_terms_flags, reading_of, terms_of
from medmatch.corrections.sheet import holds_verdicts
from medmatch.errors import InputError, require
from medmatch.files.documents import Documents
from medmatch.files.layout import Layout
from medmatch.files.rows import Rows, TypedRows
from medmatch.files.source import Source
from medmatch.files.writing import check_output
from medmatch.jobs.kinds import DetectJob, LinkJob, MatchJob
from medmatch.jobs.processes import ProcessGroup
from medmatch.jobs.protocol import Job
from medmatch.jobs.runner import Runner, Workload
from medmatch.jobs.shapes import SHAPES, Findings, Shape, WorthReviewing, review
from medmatch.models.bundle import Bundle
from medmatch.models.runtime import cores

logger = logging.getLogger(__name__)

JobClass = type[Job[Any]]
FILE_FLAGS = ("input", "terms", "abbreviations")
MODEL_FLAGS = ("model", "retriever")
# These change nothing in a row's result, so a stopped run goes on when they differ.
NEUTRAL_FLAGS = ("run", "workers", "shape")
CHARACTERS_PER_WORKER = {"detect": 250_000, "link": 25_000, "match": 50_000}  # about what its start costs
MOST_WORKERS = 8


def add_commands(commands: Any) -> None:
    detect = _add_command(commands, "detect", "find the terms that texts express", _detect, DetectJob)
    detect.add_argument("--model", metavar="DIR|REPO", help="a TSPMN, a bundle or an encoder (default: none)")
    add_terms_flags(detect, "the model's, else hpo")
    detect.add_argument(
        "--documents", action="store_true", help="the input file, or each file of a folder, is one text"
    )
    detect.add_argument("--shortlist", type=int, metavar="N", help="proposed terms for a TSPMN; 0 for all")
    detect.add_argument("--retriever", metavar="DIR|REPO", help="the sentence encoder that proposes some")
    add_reading_flags(detect)
    _add_shape_flags(detect)

    link = _add_command(commands, "link", "link phrases to a terminology's codes", _link, LinkJob)
    link.add_argument("--model", metavar="DIR|REPO", help="a trained linker, a bundle or an encoder")
    add_terms_flags(link, "a trained linker's own")
    link.add_argument("--top-k", type=int, default=5, metavar="N", help="candidates to list (default: 5)")
    add_reading_flags(link)
    _add_shape_flags(link)

    match = _add_command(commands, "match", "say whether two phrases mean the same", _match, MatchJob)
    match.add_argument("--model", metavar="DIR|REPO", help="a DA-BiMPM or a bundle (default: none)")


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
    parser.add_argument(
        "--workers", type=int, metavar="N", help="processes (default: by the size of the input)"
    )
    add_layout_flags(parser, *(column.role for column in job.columns))
    parser.set_defaults(run=run, command=name, documents=False, shape=None, review=None)
    return parser


def _add_shape_flags(parser: argparse.ArgumentParser) -> None:
    help = "a row for each text (the default), mention or term; OMOP's table; or FHIR"
    parser.add_argument("--shape", choices=("texts", *SHAPES), help=help)
    parser.add_argument("--review", type=int, metavar="N", help="only the N findings most worth checking")


def _reading(flags: argparse.Namespace) -> tuple[dict[str, Any], object]:
    """Return the arguments that a detector and a linker share, and what their files hold."""
    terms, arguments = terms_of(flags), reading_of(flags)
    rules = [Source(path).digest for path in flags.context_rules]
    return arguments | {"terms": terms}, (terms and terms.digest, arguments, rules)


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
    given = {name: value for name, value in vars(flags).items() if name not in NEUTRAL_FLAGS}
    kind = _kind_of_shape(flags)
    if flags.output:
        files = [*map(given.get, FILE_FLAGS), *given.get("synonyms", ()), *given.get("corrections", ())]
        check_output(flags.output, files, (kind or Shape).suffixes)
        if flags.output.suffix.lower() == ".xlsx":
            require("excel", "openpyxl", "xlsxwriter", to="write a workbook")
        elif flags.output.suffix.lower() == ".parquet":
            require("parquet", "pyarrow", to="write Parquet")
        if holds_verdicts(flags.output):
            raise InputError(
                f"{flags.output} may hold a reviewer's verdicts, which would be lost. Choose another "
                "--output, and pass this one as --corrections to apply them."
            )
    workload = Workload.checked(job, _rows(flags, job), flags.output, kind or Shape)
    if not (workload.count or flags.input):
        raise InputError("Standard input was empty. Pass some text, or a file with --input.")
    if not workload.count:
        logger.warning("medmatch: %s has no rows.", flags.input)

    models = [Bundle.of(name).stamp for name in map(given.get, MODEL_FLAGS) if name]
    group, workers = ProcessGroup.of_launch(), _workers(flags, workload)
    loaded = load(
        model=flags.model,
        threshold=flags.threshold,
        min_precision=flags.min_precision,
        device=flags.device or group.device,
    )
    loaded, shape = _shaped(loaded, kind, flags.review) if kind else (loaded, None)
    runner = Runner(
        loaded, group, shows_progress=bool(flags.output) or not sys.stdout.isatty(), workers=workers
    )
    if flags.output:
        runner.write(workload, flags.output, (__version__, given, contents, models), shape)
    elif shape:
        display.show_shaped(shape(runner.coded(workload)), shape, group.is_main)
    else:
        for records in runner.records(workload):
            if group.is_main:
                display.show(records, flags.command)


def _kind_of_shape(flags: argparse.Namespace) -> type[Shape] | None:
    if flags.review is None:
        return SHAPES.get(flags.shape)
    if flags.review < 1:
        raise InputError(f"Expected --review of 1 or more, got {flags.review}.")
    if flags.shape not in (None, "findings"):
        raise InputError(f"--review chooses among findings, so it cannot go with --shape {flags.shape}.")
    return Findings


def _shaped(job: Any, kind: type[Shape], to_review: int | None) -> tuple[Job[Any], Shape]:
    """Return the shape with its job, which for a review also gives a detector's near misses."""
    is_linking = isinstance(job, LinkJob)
    if to_review is None:
        return job, kind(job.terminology, is_linking)
    if is_linking:
        return job, WorthReviewing(job.terminology, is_linking, to_review)
    threshold = job.detector.thresholds.answer
    with_near_misses = DetectJob(job.detector.with_threshold(min(threshold, review.LEAST_SCORE)))
    return with_near_misses, WorthReviewing(job.terminology, is_linking, to_review, threshold)


def _workers(flags: argparse.Namespace, workload: Workload) -> int:
    """PyTorch keeps every core or a GPU busy by itself."""
    if flags.workers is not None and flags.workers < 1:
        raise InputError(f"Expected --workers of 1 or more, got {flags.workers}.")
    if flags.workers or flags.device or Bundle.of(flags.model).kind in ("tspmn", "dabimpm"):
        return flags.workers or 1
    return max(1, min(cores(), MOST_WORKERS, workload.characters // CHARACTERS_PER_WORKER[flags.command]))
