"""`medmatch train slots | pairs | linker | vectors`, `medmatch teach` and `medmatch pretrain`."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import pkgutil
from collections.abc import Sequence
from functools import partial
from typing import Any

from medmatch.errors import InputError, require
from medmatch.training import options

EPILOG = """\
Every flag of transformers' TrainingArguments works too, such as --learning_rate, --max_steps,
--seed, --bf16 and --push_to_hub. A run that was stopped goes on when given the same command."""


def add_commands(commands: Any) -> None:
    train = commands.add_parser("train", help="train a model: slots, pairs, linker or vectors")
    kinds = train.add_subparsers(required=True, metavar="KIND")
    _add_recipe(kinds, "slots", options.SlotOptions, "slots.train_slots")
    _add_recipe(kinds, "pairs", options.PairOptions, "pairs.train_pairs")
    _add_recipe(kinds, "linker", options.LinkerOptions, "linker.train_linker")
    _add_recipe(kinds, "vectors", options.VectorOptions, "vectors.train_vectors")
    _add_recipe(kinds, "ready-pairs", options.ReadyPairOptions, "ready_pairs.recipe.train_ready_pairs")
    _add_recipe(commands, "teach", options.TeachOptions, "teaching.teach")
    _add_recipe(commands, "pretrain", options.PretrainOptions, "pretraining.pretrain")


def _boolean(spelling: str) -> bool:
    if spelling.lower() not in ("true", "false", "yes", "no", "1", "0"):
        raise argparse.ArgumentTypeError(f"expected true or false, got {spelling!r}")
    return spelling.lower() in ("true", "yes", "1")


FLAG_KINDS: dict[str, dict[str, Any]] = {
    "bool": {"type": _boolean, "nargs": "?", "const": True, "metavar": "BOOL"},
    "int": {"type": int, "metavar": "N"},
    "float": {"type": float, "metavar": "X"},
    "str": {"metavar": "NAME"},
    "tuple[str, ...]": {"nargs": "+", "metavar": "NAME"},
}


def _add_recipe(commands: Any, name: str, options_class: Any, recipe: str) -> None:
    about = options_class.__doc__
    parser = commands.add_parser(
        name, help=about[0].lower() + about[1:-1], description=about, epilog=EPILOG, allow_abbrev=False
    )
    parser.add_argument("--output_dir", required=True, help="where to save the model")
    for field in dataclasses.fields(options_class):
        kind = field.type.removesuffix(" | None")
        settings = FLAG_KINDS[kind] | ({"metavar": None} if field.metadata["choices"] else {})
        shown = f" (default: {field.default})" if field.default not in (None, (), False) else ""
        spellings = [f"--{field.name}"]
        if field.name.endswith(("_column", "_encoding")):  # as the manual and the readers' errors have it
            spellings.append(f"--{field.name.replace('_', '-')}")
        parser.add_argument(
            *spellings,
            default=field.default,
            help=field.metadata["help"] + shown,
            choices=field.metadata["choices"],
            **settings,
        )
    parser.set_defaults(run=partial(_run, options_class, recipe), training_flags=[])


def training_flags(flags: Sequence[str]) -> dict[str, Any]:
    """The `TrainingArguments` that were given, and no others: recipes have their own defaults."""
    from transformers import HfArgumentParser, TrainingArguments

    parser = HfArgumentParser(TrainingArguments, prog="medmatch", usage="see --help", allow_abbrev=False)
    for action in parser._actions:
        action.default = argparse.SUPPRESS
    given, unknown = parser.parse_known_args(flags)
    if unknown:
        raise InputError(f"unrecognized arguments: {' '.join(unknown)}. See --help.")
    return vars(given)


def _run(options_class: Any, recipe: str, flags: argparse.Namespace) -> None:
    values = {field.name: getattr(flags, field.name) for field in dataclasses.fields(options_class)}
    chosen = options_class(**{k: tuple(v) if isinstance(v, list) else v for k, v in values.items()})
    if options_class is options.VectorOptions:
        require("datasets", "datasets", to="train term vectors")
    if options_class is options.ReadyPairOptions:
        require("datasets", "datasets", to="train the ready DA-BiMPM")
    arguments = training_flags(flags.training_flags)
    train = pkgutil.resolve_name(f"medmatch.training.{recipe}")
    results = train(chosen, output_dir=flags.output_dir, **arguments)
    if os.environ.get("RANK", "0") == "0":
        print(json.dumps(results))
