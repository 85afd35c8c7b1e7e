"""Finds and opens checkpoints with the installed classes, so no code in them is run."""

from __future__ import annotations

import logging
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medmatch.errors import InputError, blamed_on
from medmatch.files.atomic import finish_saving
from medmatch.languages import DEFAULT_ENCODERS
from medmatch.models.kinds import TRAINED_BY, Kind, files_of, kind_of, read_config

logger = logging.getLogger(__name__)

# Other formats of the same weights are left on the Hub.
WANTED = ["*.json", "*.txt", "*.model", "model*.safetensors", "graphs/*", "reranker/*"]
ESSENTIAL = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


def _download(name: str, offline: bool) -> Path:
    from huggingface_hub import snapshot_download

    copy = Path(snapshot_download(name, allow_patterns=WANTED, local_files_only=offline))
    if not any(copy.glob("*.safetensors")):
        snapshot_download(name, allow_patterns=["pytorch_model*.bin"], local_files_only=offline)
    return copy


def locate(name_or_path: str | Path) -> Path:
    """A local folder, or a Hub repository's copy in the cache; without a network, the last copy."""
    folder, name = Path(name_or_path).expanduser(), str(name_or_path)
    if folder.is_dir():
        finish_saving(folder)
        return folder
    if folder.exists():
        raise InputError(f"{name} is a file, not a checkpoint. Pass the folder that holds the model.")
    if name in DEFAULT_ENCODERS:  # these never change, so they are worth no request
        with suppress(OSError):
            copy = _download(name, offline=True)
            if all((copy / part).is_file() for part in ESSENTIAL):
                return copy
        logger.info("Downloading %s, once.", name)
    try:
        return _download(name, offline=False)
    except Exception as error:  # each HTTP client under the Hub's has errors of its own
        with suppress(OSError, ValueError):
            return _download(name, offline=True)
        raise InputError(
            f"{name} is neither a folder nor a Hub repository that is cached or within reach "
            f"({type(error).__name__}). Check the path, the network and `hf auth login`."
        ) from error


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: dict[str, Any]
    kind: Kind

    @classmethod
    def open(cls, name_or_path: str | Path, *kinds: Kind) -> Checkpoint:
        """Open a folder, `owner/name` or `owner/name@revision`. It must be of one of `kinds`, if any."""
        folder = locate(name_or_path)
        config = read_config(folder)
        if config is None:
            raise InputError(
                f"{name_or_path} is not a checkpoint: it has no readable config.json with a "
                "model_type. Pass the --output_dir of a `medmatch train` run."
            )
        kind = kind_of(folder, config)
        if kinds and kind not in kinds:
            raise InputError(
                f"Expected a {' or '.join(kinds)} checkpoint, but {name_or_path} is a "
                f"{config['model_type']} model. Train one with `medmatch train {TRAINED_BY[kinds[0]]}`."
            )
        return cls(str(name_or_path), folder, config, kind)

    @property
    def hub_name(self) -> str | None:
        return None if Path(self.name).expanduser().exists() else self.name

    @property
    def stamp(self) -> list[tuple[str, int, int]]:
        """Changes whenever one of the model's files does."""
        files = ((path, (self.folder / path).stat()) for path in files_of(self.folder))
        return [(path.name, status.st_size, status.st_mtime_ns) for path, status in files]

    def copy_to(self, folder: Path) -> None:
        for name in files_of(self.folder):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / name, folder / name)

    def load(self, model_class: Any, **settings: Any) -> Any:
        from safetensors import SafetensorError

        with blamed_on(self.name):
            try:
                return model_class.from_pretrained(self.folder, **settings)
            except SafetensorError as error:
                raise ValueError(f"its weights are damaged ({error}). Copy them again.") from error

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer, PreTrainedConfig

        if not any(self.folder.glob("tokenizer*.json")) and not any(self.folder.glob("vocab*")):
            raise InputError(f"{self.name} has no tokenizer files. Copy the whole checkpoint folder.")
        if self.kind == "dabimpm":
            from modeling_dabimpm import DABiMPMTokenizer

            with blamed_on(self.name):
                return DABiMPMTokenizer.from_pretrained(self.folder)
        # Given our config, AutoTokenizer would ask whether it may run the checkpoint's code.
        settings = {"config": PreTrainedConfig()} if self.kind == "tspmn" else {}
        with blamed_on(self.name):
            return AutoTokenizer.from_pretrained(self.folder, **settings)
