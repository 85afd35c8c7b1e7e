"""`medmatch ready`, `medmatch export` and `medmatch push`."""

from __future__ import annotations

import argparse
import json
import logging
import pkgutil
from itertools import islice
from pathlib import Path
from typing import Any

from medmatch.cli.flags import add_layout_flags
from medmatch.files import columns
from medmatch.files.cells import as_text
from medmatch.files.layout import Layout
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.hub import check_publishable, push_to_hub
from medmatch.models.ready import write_ready
from medmatch.text.inputs import with_two_roles

logger = logging.getLogger(__name__)

# For each kind of ready model, the function that writes it as a checkpoint into an empty folder.
READY_WRITERS = {
    "slots": "medmatch.ready_slots:write_checkpoint",
    "pairs": "medmatch.training.ready_pairs.checkpoint:write",
}


def add_commands(commands: Any) -> None:
    ready = commands.add_parser("ready", help="write a ready model as an ordinary checkpoint, with its card")
    ready.add_argument("kind", choices=list(READY_WRITERS), help="slots is the TSPMN, and pairs the DA-BiMPM")
    ready.add_argument("--output", metavar="DIR", type=Path, required=True, help="a new folder")
    ready.set_defaults(run=_ready)

    export = commands.add_parser("export", help="a model to ONNX, or a data set to Parquet")
    what = export.add_mutually_exclusive_group(required=True)
    what.add_argument("--model", metavar="DIR|REPO", help="a TSPMN, DA-BiMPM, linker or sentence encoder")
    what.add_argument("--dataset_name", metavar="NAME", help="a public data set")
    export.add_argument("--data_dir", metavar="DIR", help="the folder with that data set's files")
    export.add_argument("--output", metavar="DIR", required=True, help="a new folder")
    export.add_argument("--int8", action="store_true", help="quantise the weights")
    export.add_argument("--prune", action="store_true", help="let a TSPMN shortlist its own vocabulary")
    export.add_argument("--input", metavar="FILE", help="texts on which to check it against the original")
    export.add_argument("--push_to_hub", action="store_true", help="then upload it")
    _add_hub_flags(export)
    add_layout_flags(export, "text")
    export.set_defaults(run=_export)

    push = commands.add_parser("push", help="upload a model or an exported data set to the Hub")
    push.add_argument("output", metavar="DIR", help="the folder to upload")
    _add_hub_flags(push)
    push.set_defaults(run=_push)


def _add_hub_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hub_model_id", metavar="OWNER/NAME", help="default: the folder's name")
    parser.add_argument("--public", action="store_true", help="publish it, even if it was private")


def _ready(flags: argparse.Namespace) -> None:
    write_ready(pkgutil.resolve_name(READY_WRITERS[flags.kind]), flags.output)
    logger.info("Wrote %s. It loads with `transformers` alone.", flags.output)


def _push(flags: argparse.Namespace) -> None:
    push_to_hub(flags.output, flags.hub_model_id, private=not flags.public)


def _export(flags: argparse.Namespace) -> None:
    if flags.dataset_name:
        from medmatch.export.data_sets import export_dataset

        export_dataset(flags.dataset_name, flags.data_dir, flags.output)
    else:
        from medmatch.export.models import MOST_TEXTS, export_model

        if flags.push_to_hub and flags.public:
            check_publishable(Checkpoint.open(flags.model).folder)
        rows = islice(Layout.of(flags).open(flags.input, columns.TEXT), MOST_TEXTS) if flags.input else ()
        texts = [with_two_roles(as_text(row.get("text"), row.where)) for row in rows]
        agreement = export_model(flags.model, flags.output, flags.int8, flags.prune, texts)
        print(json.dumps({"agreement": agreement}))
    if flags.push_to_hub:
        _push(flags)
