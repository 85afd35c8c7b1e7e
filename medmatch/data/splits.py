"""Opens public data sets, and sets validation data aside."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import dataset_scripts
from medmatch.errors import InputError, blamed_on, require

Example = TypeVar("Example")
VALIDATION_SHARE = 0.15  # as the manual states
MOST_HELD_OUT = 2000  # enough to know an accuracy to about a point


def load_public(name: str, suitable: Sequence[str], data_dir: str | None, config: str | None = None) -> Any:
    """Return a public data set's splits. Its loading script refuses missing or malformed files."""
    if name not in suitable:
        raise InputError(f"Expected a data set among {', '.join(suitable)}; got {name!r}.")
    require("datasets", "datasets", "ijson", "openpyxl", to="read a public data set")
    with blamed_on(name):
        return dataset_scripts.load(name, config, data_dir)


def hold_out(
    examples: Sequence[Example], key: Callable[[Example], str], seed: int, source: object
) -> tuple[list[Example], list[Example]]:
    """Training and validation examples, such that those with one key stay together."""
    keys = sorted(set(map(key, examples)))
    if len(keys) < 2:
        raise InputError(
            f"{source} has too few different rows to set some aside. Add rows, or pass --validation_file."
        )
    count = min(MOST_HELD_OUT, max(1, round(len(keys) * VALIDATION_SHARE)))
    held_out = set(random.Random(seed).sample(keys, count))
    train = [example for example in examples if key(example) not in held_out]
    validation = [example for example in examples if key(example) in held_out]
    return train, validation
