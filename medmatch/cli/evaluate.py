"""`medmatch evaluate`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medmatch.cli.display import plain, print_table
from medmatch.cli.flags import add_corrections_flag, add_layout_flags, add_terms_flags, terms_of
from medmatch.corrections.sheet import is_sheet, read_corrections
from medmatch.data.labelled import read_labelled_texts
from medmatch.errors import InputError, require
from medmatch.files.layout import Layout
from medmatch.files.records import to_json
from medmatch.files.writing import check_output
from medmatch.jobs.processes import ProcessGroup
from medmatch.models.bundle import Bundle
from medmatch.models.checkpoints import Checkpoint

if TYPE_CHECKING:
    from medmatch.evaluation.findings import Evaluation

TASK_OF_KIND = {
    "tspmn": "detect",
    "encoder": "detect",
    "vectors": "detect",
    "dabimpm": "match",
    "linker": "link",
}


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("evaluate", help="measure a model on labelled data")
    parser.add_argument("--model", metavar="DIR|REPO", help="default: none")
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--input", metavar="FILE", help="labelled data, or a reviewed sheet")
    data.add_argument("--dataset_name", metavar="NAME", help="a public data set")
    parser.add_argument("--data_dir", metavar="DIR", help="the folder with that data set's files")
    parser.add_argument(
        "--split", choices=("train", "validation", "test"), default="test", help="default: test"
    )
    parser.add_argument(
        "--fold", type=int, metavar="N", help="of a public data set of pairs (default: the model's)"
    )
    add_corrections_flag(
        parser, "reviewed sheets: they are obeyed, or with no other data they are the labels"
    )
    parser.add_argument("--task", choices=tuple(TASKS), help="default: the model's")
    add_terms_flags(parser, "the model's")
    parser.add_argument("--threshold", type=float, metavar="X", help="the least score of an answer")
    parser.add_argument("--report", metavar="FILE.html", type=Path, help="write a report with plots")
    add_layout_flags(parser, "text", "labels", "text_pair", "label", "id", "context")
    parser.set_defaults(run=_run)


def _detect(flags: argparse.Namespace, group: ProcessGroup) -> Evaluation:
    from medmatch.data.slots import index_labels, public_texts
    from medmatch.detection.detector import Detector
    from medmatch.evaluation.detection import measure_detection

    settings = {"threshold": flags.threshold, "device": group.device, "corrections": flags.corrections}
    if flags.input:
        detector = Detector(flags.model, terms_of(flags), **settings)
        texts = read_labelled_texts(flags.input, Layout.of(flags), detector.terminology)
    else:
        splits, terminology = public_texts(flags.dataset_name, flags.data_dir)
        if flags.split not in splits:
            raise InputError(f"{flags.dataset_name} has the splits {', '.join(splits)}. Choose with --split.")
        detector = Detector(flags.model, terms_of(flags) or terminology, **settings)
        texts = splits[flags.split]
    return measure_detection(
        detector, index_labels(texts, detector.terminology), group, every_finding=not flags.input
    )


def _match(flags: argparse.Namespace, group: ProcessGroup) -> Evaluation:
    from medmatch.evaluation.matching import fold_to_test, measure_matching, own_pairs, public_pairs
    from medmatch.matcher import Matcher

    if flags.corrections:
        raise InputError("--corrections applies to detect and link, and not to match. Leave it out.")
    if flags.input:
        pairs = own_pairs(flags.input, Layout.of(flags))
    else:
        fold, bundle = flags.fold or 0, Bundle.of(flags.model)
        if bundle.model and bundle.kind == "dabimpm":
            fold = fold_to_test(Checkpoint.open(bundle.model), flags.dataset_name, flags.fold)
        pairs = public_pairs(flags.dataset_name, flags.data_dir, fold, flags.split)
    return measure_matching(Matcher(flags.model, flags.threshold, device=group.device), pairs, group)


def _link(flags: argparse.Namespace, group: ProcessGroup) -> Evaluation:
    from medmatch.data.links import own_mentions, public_mentions
    from medmatch.evaluation.linking import measure_linking
    from medmatch.linking.linker import Linker

    settings = {"model": flags.model, "threshold": flags.threshold, "device": group.device}
    settings["corrections"] = flags.corrections
    if flags.input:
        linker = Linker(terms_of(flags), **settings)
        mentions = own_mentions(flags.input, Layout.of(flags), linker.retriever.terminology)
    else:
        data = public_mentions(flags.dataset_name, flags.data_dir)
        linker = Linker(terms_of(flags) or data.terminology, **settings)
        mentions = getattr(data, flags.split)
    return measure_linking(linker, mentions, group)


def _on_verdicts(flags: argparse.Namespace, task: str) -> Evaluation:
    """The sheets that are the labels are not obeyed, or every figure would be perfect."""
    from medmatch.detection.detector import Detector
    from medmatch.evaluation.verdicts import measure_on_verdicts
    from medmatch.linking.linker import Linker

    if task == "match":
        raise InputError("A reviewed sheet measures detect or link. Choose with --task.")
    labels, obeyed = (flags.input, flags.corrections) if flags.input else (flags.corrections, ())
    rows = read_corrections(labels)
    kind = Linker if task == "link" else Detector
    coder = kind(model=flags.model, terms=terms_of(flags), threshold=flags.threshold, corrections=obeyed)
    return measure_on_verdicts(coder, rows)


TASKS = {"detect": _detect, "match": _match, "link": _link}


def _run(flags: argparse.Namespace) -> None:
    if not (flags.input or flags.dataset_name or flags.corrections):
        raise InputError("Pass labelled data: --input, --dataset_name, or a reviewed sheet as --corrections.")
    if flags.report:
        check_output(flags.report, [flags.input], [".html"])
        require("report", "matplotlib", to="write a report")
    task = flags.task or TASK_OF_KIND[Bundle.of(flags.model).kind or "encoder"]
    if flags.fold is not None and (task != "match" or flags.input):
        raise InputError("--fold applies only to a matcher on a --dataset_name. Leave it out.")
    group = ProcessGroup.of_launch()
    has_verdicts = is_sheet(flags.input) if flags.input else not flags.dataset_name
    evaluation = _on_verdicts(flags, task) if has_verdicts else TASKS[task](flags, group)
    if not group.is_main:
        return
    if flags.report:
        from medmatch.evaluation.report import write_report

        write_report(evaluation, flags.report)
    if sys.stdout.isatty():
        _print_tables(evaluation)
    else:
        sys.stdout.buffer.write(f"{to_json(evaluation.to_dict())}\n".encode())


def _print_tables(evaluation: Evaluation) -> None:
    print_table(("figure", "%"), [(name, 100.0 * value) for name, value in evaluation.figures.items()])
    if evaluation.per_term:
        names = ("precision", "recall", "f1", "support")
        print_table(
            ("term", *names), [(term, *map(row.get, names)) for term, row in evaluation.per_term.items()]
        )
    worst = [(plain(m.text), m.expected, m.got, m.score) for m in evaluation.worst]
    title = f"The worst of {len(evaluation.mistakes)} mistakes"
    print_table(("text", "expected", "got", "score"), worst, title)
