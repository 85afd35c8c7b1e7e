"""The models that ship ready to use, each in the folder of its kind: `slots` or `pairs`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from medmatch import resources
from medmatch.errors import InputError
from medmatch.files.atomic import atomic_folder
from medmatch.models.kinds import files_of

READY = "ready"
FOLDER = resources.FOLDER / READY


def is_ready(model: object) -> bool:
    """Return whether a `--model` asks for the job's ready model. A folder of that name is `./ready`."""
    return isinstance(model, str) and model == READY


def write_ready(write: Callable[[Path], None], output: Path) -> None:
    """Have `write` fill an empty folder with a checkpoint, and move that into `output`, all or nothing."""
    if output.is_file() or files_of(output):
        raise InputError(
            f"{output} is a file or holds a model, and would be overwritten. Choose a new folder."
        )
    with atomic_folder(output) as staging:
        write(staging)
