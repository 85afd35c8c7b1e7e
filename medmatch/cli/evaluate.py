"""`medmatch evaluate`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import medmatch
from medmatch.cli.display import plain, print_json_lines, print_table
from medmatch.cli.flags import add_corrections_flag, add_layout_flags, add_terms_flags, terms_of
from medmatch.corrections.sheet import is_sheet, read_corrections
from medmatch.data.labelled import read_labelled_texts
from medmatch.errors import InputError, require
from medmatch.files.layout import Layout
from medmatch.files.writing import check_output
from medmatch.jobs.processes import ProcessGroup
from medmatch.models.bundle import Bundle
from medmatch.models.checkpoints import Checkpoint
from medmatch.terminology import Terminologies

if TYPE_CHECKING:
    from medmatch.evaluation.findings import Evaluation

TASK_OF_KIND = {"dabimpm": "match", "linker": "link"}  # any other model detects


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


def _coder(flags: argparse.Namespace, group: ProcessGroup, terms: Any = None) -> Any:
    """Return the detector or the linker to measure. `terms` are the data set's."""
    kind = medmatch.Linker if flags.task == "link" else medmatch.Detector
    settings = {name: getattr(flags, name) for name in ("model", "threshold", "corrections")}
    terms = terms_of(flags) or terms
    if isinstance(terms or Bundle.of(flags.model).terminology, Terminologies):
        raise InputError("evaluate measures one terminology at a time. Pass one --terms.")
    return kind(terms=terms, device=group.device, **settings)


def _detect(flags: argparse.Namespace, group: ProcessGroup) -> Evaluation:
    from medmatch.data.slots import index_labels, public_texts
    from medmatch.evaluation.detection import measure_detection

    if flags.input:
        detector = _coder(flags, group)
        texts = read_labelled_texts(flags.input, Layout.of(flags), detector.terminology)
    else:
        splits, terminology = public_texts(flags.dataset_name, flags.data_dir)
        if flags.split not in splits:
            raise InputError(f"{flags.dataset_name} has the splits {', '.join(splits)}. Choose with --split.")
        detector, texts = _coder(flags, group, terminology), splits[flags.split]
    examples = index_labels(texts, detector.terminology)
    return measure_detection(detector, examples, group, every_finding=not flags.input)


def _match(flags: argparse.Namespace, group: ProcessGroup) -> Evaluation:
    from medmatch.evaluation.matching import fold_to_test, measure_matching, own_pairs, public_pairs

    if flags.corrections:
        raise InputError("--corrections applies to detect and link, and not to match. Leave it out.")
    if flags.input:
        pairs = own_pairs(flags.input, Layout.of(flags))
    else:
        fold, bundle = flags.fold or 0, Bundle.of(flags.model)
        if bundle.model and bundle.kind == "dabimpm":
            fold = fold_to_test(Checkpoint.open(bundle.model), flags.dataset_name, flags.fold)
        pairs = public_pairs(flags.dataset_name, flags.data_dir, fold, flags.split)
    return measure_matching(medmatch.Matcher(flags.model, flags.threshold, device=group.device), pairs, group)


def _link(flags: argparse.Namespace, group: ProcessGroup) -> Evaluation:
    from medmatch.data.links import own_mentions, public_mentions
    from medmatch.evaluation.linking import measure_linking

    if flags.input:
        linker = _coder(flags, group)
        return measure_linking(linker, own_mentions(flags.input, Layout.of(flags), linker.terminology), group)
    data = public_mentions(flags.dataset_name, flags.data_dir)
    return measure_linking(_coder(flags, group, data.terminology), getattr(data, flags.split), group)


def _on_verdicts(flags: argparse.Namespace, group: ProcessGroup) -> Evaluation:
    from medmatch.evaluation.verdicts import measure_on_verdicts

    if flags.task == "match":
        raise InputError("A reviewed sheet measures detect or link. Choose with --task.")
    rows = read_corrections(flags.input or flags.corrections)
    if not flags.input:  # the sheets that are the labels are not obeyed, or every figure would be perfect
        flags.corrections = ()
    return measure_on_verdicts(_coder(flags, group), rows)


TASKS = {"detect": _detect, "match": _match, "link": _link}


def _run(flags: argparse.Namespace) -> None:
    if not (flags.input or flags.dataset_name or flags.corrections):
        raise InputError("Pass labelled data: --input, --dataset_name, or a reviewed sheet as --corrections.")
    if flags.report:
        check_output(flags.report, [flags.input], [".html"])
        require("report", "matplotlib", to="write a report")
    flags.task = flags.task or TASK_OF_KIND.get(Bundle.of(flags.model).kind or "", "detect")
    if flags.fold is not None and (flags.task != "match" or flags.input):
        raise InputError("--fold applies only to a matcher on a --dataset_name. Leave it out.")
    group = ProcessGroup.of_launch()
    has_verdicts = is_sheet(flags.input) if flags.input else not flags.dataset_name
    evaluation = (_on_verdicts if has_verdicts else TASKS[flags.task])(flags, group)
    if not group.is_main:
        return
    if flags.report:
        from medmatch.evaluation.report import write_report

        write_report(evaluation, flags.report)
    if sys.stdout.isatty():
        _print_tables(evaluation)
    else:
        print_json_lines([evaluation.to_dict()])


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
