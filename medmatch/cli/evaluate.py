"""`medmatch evaluate`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medmatch.cli.display import plain, print_table
from medmatch.cli.flags import add_layout_flags, add_terms_flags, terms_of
from medmatch.data.labelled import read_labelled_texts
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.files.writing import check_output, to_json
from medmatch.models.checkpoints import Checkpoint

if TYPE_CHECKING:
    from medmatch.evaluation.findings import Evaluation


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("evaluate", help="measure a model on labelled data")
    parser.add_argument("--model", "--model_name_or_path", metavar="DIR|REPO", help="default: retrieval")
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--input", "--test_file", metavar="FILE", help="labelled data, as for training")
    data.add_argument("--dataset_name", metavar="NAME", help="a public data set")
    parser.add_argument("--data_dir", metavar="DIR", help="the folder with that data set's files")
    parser.add_argument(
        "--split", choices=("train", "validation", "test"), default="test", help="default: test"
    )
    parser.add_argument("--task", choices=tuple(JOBS), help="default: the model's")
    add_terms_flags(parser, "the model's")
    parser.add_argument("--threshold", type=float, metavar="X", help="the least score of an answer")
    parser.add_argument(
        "--report", "--output", metavar="FILE.html", type=Path, help="write a report with plots"
    )
    add_layout_flags(parser, "text", "labels", "text_pair", "label", "id", "context")
    parser.set_defaults(run=_run)


def _detect(flags: argparse.Namespace) -> Evaluation:
    from medmatch.data.slots import index_labels, public_texts
    from medmatch.detection.detector import Detector
    from medmatch.evaluation.measuring import measure_detection

    if flags.input:
        detector = Detector(flags.model, terms_of(flags), flags.threshold)
        texts = read_labelled_texts(flags.input, Layout.of(flags), detector.terminology)
    else:
        splits, terminology = public_texts(flags.dataset_name, flags.data_dir)
        if flags.split not in splits:
            raise InputError(f"{flags.dataset_name} has the splits {', '.join(splits)}. Choose with --split.")
        detector, texts = (
            Detector(flags.model, terms_of(flags) or terminology, flags.threshold),
            splits[flags.split],
        )
    return measure_detection(detector, index_labels(texts, detector.terminology))


def _match(flags: argparse.Namespace) -> Evaluation:
    from medmatch.data.pairs import file_pairs, public_positives, public_target
    from medmatch.evaluation.measuring import measure_matching
    from medmatch.matcher import Matcher

    if not flags.model:
        raise InputError("Pass --model, a DA-BiMPM from `medmatch train pairs`.")
    if flags.input:
        pairs = file_pairs(flags.input, Layout.of(flags))
    else:
        target = public_target(public_positives(flags.dataset_name, flags.data_dir), 0, "mixed")
        pairs = getattr(target, flags.split)
    return measure_matching(Matcher(flags.model, flags.threshold), pairs)


def _link(flags: argparse.Namespace) -> Evaluation:
    from medmatch.data.links import own_mentions, public_mentions
    from medmatch.evaluation.measuring import measure_linking
    from medmatch.linking.linker import Linker

    if flags.input:
        linker = Linker(terms_of(flags), flags.model, threshold=flags.threshold)
        return measure_linking(
            linker, own_mentions(flags.input, Layout.of(flags), linker.retriever.terminology)
        )
    data = public_mentions(flags.dataset_name, flags.data_dir)
    linker = Linker(terms_of(flags) or data.terminology, flags.model, threshold=flags.threshold)
    return measure_linking(linker, getattr(data, flags.split))


JOBS = {"detect": _detect, "match": _match, "link": _link}


def _task_of(model: str | None) -> str:
    from medmatch.models.linker_folder import SETTINGS_FILE

    checkpoint = None if model is None else Checkpoint.open(model)
    if checkpoint and (checkpoint.folder / SETTINGS_FILE).is_file():
        return "link"
    return "match" if checkpoint and checkpoint.kind == "dabimpm" else "detect"


def _run(flags: argparse.Namespace) -> None:
    if flags.report:
        check_output(flags.report, [flags.input], [".html"])
    evaluation = JOBS[flags.task or _task_of(flags.model)](flags)
    if flags.report:
        from medmatch.evaluation.report import write_report

        write_report(evaluation, flags.report)
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(f"{to_json(evaluation.to_dict())}\n".encode())
        return
    print_table(("figure", "%"), ((name, 100.0 * value) for name, value in evaluation.figures.items()))
    if evaluation.per_term:
        names = ("precision", "recall", "f1", "support")
        print_table(
            ("term", *names), ((t, *(row[n] for n in names)) for t, row in evaluation.per_term.items())
        )
    rows = ((plain(m.text), m.expected, m.got, m.score) for m in evaluation.worst)
    print_table(
        ("text", "expected", "got", "score"), rows, f"The worst of {len(evaluation.mistakes)} mistakes"
    )
