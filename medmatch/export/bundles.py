"""Writes a bundle: whatever some detectors, linkers and matchers took from the cache and from the Hub."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from medmatch import ready_slots
from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.files.arrays import save_arrays
from medmatch.files.atomic import atomic_folder
from medmatch.files.cache import files_used
from medmatch.linking.linker import Linker
from medmatch.matcher import Matcher
from medmatch.models.bundle import CACHE, FORMAT_VERSION, PARTS, TERMINOLOGY, Bundle
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import BUNDLE_FILE
from medmatch.models.ready import is_ready
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.terminology import Terminology, stored

Coder = Detector | Linker | Matcher


def write_bundle(folder: str | Path, coders: Sequence[Coder], model: str | Path | None = None) -> None:
    """Write a folder with which these coders open again, given it as their `model`.

    The first gives the terminology, so it is a detector or a linker; and the model, unless one is passed.
    Thresholds, corrections and the other arguments are not kept.
    """
    folder = Path(folder).expanduser()
    check_folder(folder)
    first = coders[0].arguments
    terminology: Terminology = first["terms"]
    with files_used() as cached:
        for coder in coders:
            _open_everything(type(coder)(**coder.arguments), terminology[0].term)
    given = Bundle.of(model or first["model"])
    models = {"model": given.model, "retriever": first.get("retriever") or given.retriever}
    models["encoder"] = given.encoder
    earlier = [path.relative_to(folder) for name in (CACHE, *PARTS) for path in (folder / name).rglob("*.*")]
    with atomic_folder(folder, earlier) as staging:
        parts = {name: part for name, part in models.items() if part}
        for name, part in parts.items():
            _copy_model(part, staging / name)
        for name, path in cached.items():
            _copy_cached(path, staging / CACHE / name)
        save_arrays(stored.to_arrays(terminology), staging / TERMINOLOGY)
        (staging / BUNDLE_FILE).write_text(
            json.dumps({"format_version": FORMAT_VERSION, "parts": list(parts)})
        )


def check_folder(folder: Path) -> None:
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / BUNDLE_FILE).is_file()):
        raise InputError(f"{folder} holds something else. Pass a new folder, or an earlier bundle.")


def _open_everything(coder: Coder, name: str) -> None:
    """An encoder's graph is opened only when a phrase needs it."""
    if isinstance(coder, Matcher):
        coder(name, f"{name} {name}")
    else:
        coder("unexplained wording")


def _copy_model(model: str | Path, folder: Path) -> None:
    """The ready TSPMN needs its base model, so it goes in whole."""
    checkpoint = ready_slots.cached_checkpoint() if is_ready(model) else Checkpoint.open(model)
    folder.mkdir()
    if checkpoint.kind in ("encoder", "linker"):
        SentenceEncoder(model).copy_to(folder)
    else:
        checkpoint.copy_to(folder)


def _copy_cached(path: Path, copy: Path) -> None:
    """With its checksum, or the note that it could not be made."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    for file in path.parent.glob(f"{path.stem}.*"):
        if file.suffix != ".lock":
            shutil.copyfile(file, copy.with_name(file.name))
