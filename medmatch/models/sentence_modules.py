"""Reads and writes how a sentence encoder makes one vector, in sentence-transformers' files.

Whatever would give other vectors here than in sentence-transformers is refused by name.
"""

from __future__ import annotations

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.languages import DEFAULT_ENCODERS
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import GRAPHS, matching_files

MODULES_FILE = "modules.json"
TRANSFORMER_FILE = "sentence_bert_config.json"
MODEL_FILE = "config_sentence_transformers.json"
POOLING_FILE = "1_Pooling/config.json"
DENSE_WEIGHTS = ("model.safetensors", "pytorch_model.bin")

POOLINGS = ("cls", "max", "mean", "mean_sqrt_len_tokens")
# Older files have a flag for each pooling. Their vectors are joined in this order.
POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
TANH = "torch.nn.modules.activation.Tanh"
IDENTITY = "torch.nn.modules.linear.Identity"

# For each file, the settings that work here only at these values, or left out.
TRANSFORMER_SETTINGS = {
    "transformer_task": ["feature-extraction"],
    "module_output_name": ["token_embeddings"],
    "processing_kwargs": [{}],
}
MODEL_SETTINGS = {"model_type": ["SentenceTransformer"]}
DENSE_SETTINGS = {
    "activation_function": [TANH, IDENTITY],
    "use_residual": [False],
    "module_input_name": ["sentence_embedding"],
    "module_output_name": ["sentence_embedding"],
}


@dataclass(frozen=True)
class Dense:
    """A linear layer after the pooling. `weights` is its file, relative to the checkpoint."""

    weights: str
    tanh: bool


@dataclass(frozen=True)
class SentenceModules:
    """What happens to a phrase before and after the transformer.

    Args:
        prompt: Goes before every phrase.
        poolings: Each gives a vector, and those are joined.
        size: Keep only so many of the final vector's dimensions.
    """

    lower_case: bool = False
    prompt: str = ""
    poolings: tuple[str, ...] = ("mean",)
    dense: tuple[Dense, ...] = ()
    size: int | None = None

    @classmethod
    def read(cls, checkpoint: Checkpoint) -> SentenceModules:
        if checkpoint.kind not in ("encoder", "linker"):
            raise InputError(
                f"{checkpoint.name} is a {checkpoint.kind} checkpoint, not a sentence encoder. Pass "
                "one such as all-MiniLM-L6-v2, or train one with `medmatch train linker`."
            )
        checkpoint.check_architecture()
        dense = tuple(_dense(checkpoint, path) for path in _dense_folders(checkpoint))
        transformer = _settings(checkpoint, TRANSFORMER_FILE, TRANSFORMER_SETTINGS)
        model = _settings(checkpoint, MODEL_FILE, MODEL_SETTINGS)
        prompt = (model.get("prompts") or {}).get(model.get("default_prompt_name")) or ""
        pooling = _settings(checkpoint, POOLING_FILE, {"include_prompt": [True]} if prompt else {})
        # The defaults' thresholds were fitted on lower case, as were our own that do not say otherwise.
        lower_case = checkpoint.hub_name in DEFAULT_ENCODERS or transformer.get(
            "do_lower_case", _is_ours(checkpoint)
        )
        return cls(lower_case, prompt, _poolings(checkpoint, pooling), dense, model.get("truncate_dim"))

    def write(self, source: Checkpoint, folder: Path) -> None:
        """Save them beside a copy of `source`'s transformer, for medmatch and sentence-transformers."""
        names = ["Transformer", "Pooling", *["Dense"] * len(self.dense), "Normalize"]
        modules = [
            {
                "idx": place,
                "name": str(place),
                "path": _module_folder(place, name),
                "type": f"sentence_transformers.models.{name}",
            }
            for place, name in enumerate(names)
        ]
        pooling = {
            "word_embedding_dimension": source.config.get("hidden_size") or source.config.get("dim"),
            "pooling_mode": self.poolings[0] if len(self.poolings) == 1 else self.poolings,
        }
        model: dict[str, Any] = {"truncate_dim": self.size}
        if self.prompt:
            model |= {"prompts": {"phrase": self.prompt}, "default_prompt_name": "phrase"}
        contents = {
            MODULES_FILE: modules,
            TRANSFORMER_FILE: {"do_lower_case": self.lower_case},
            MODEL_FILE: model,
            POOLING_FILE: pooling,
        }
        for name, content in contents.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(content, indent=2))
        for layer in self.dense:
            weights = Path(layer.weights)
            (folder / weights.parent).mkdir(exist_ok=True)
            for path in (weights, weights.with_name("config.json")):
                shutil.copyfile(source.folder / path, folder / path)


def _is_ours(checkpoint: Checkpoint) -> bool:
    """Return whether medmatch trained or exported this encoder."""
    return checkpoint.kind == "linker" or (checkpoint.folder / GRAPHS).is_dir()


def _module_folder(place: int, name: str) -> str:
    return f"{place}_{name}" if place else ""


def _read_json(checkpoint: Checkpoint, name: str, default: Any) -> Any:
    path = checkpoint.folder / name
    if not path.is_file():
        return default
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        content = None
    if not isinstance(content, type(default)):
        raise InputError(f"{checkpoint.name}: its {name} is damaged. Copy it again.")
    return content


def _settings(checkpoint: Checkpoint, name: str, supported: dict[str, Any]) -> dict[str, Any]:
    """Return the settings in a file, if all of them are supported. A missing file has none."""
    settings = _read_json(checkpoint, name, {})
    for key, values in supported.items():
        if settings.get(key) not in [None, *values]:
            raise checkpoint.unsupported(f"{key}={settings[key]!r} in its {name}")
    return settings


def _dense_folders(checkpoint: Checkpoint) -> list[str]:
    """Check that the modules are a Transformer, a Pooling, any Dense ones and at most a Normalize."""
    modules = _read_json(checkpoint, MODULES_FILE, [])
    folders = []
    for place, module in enumerate(modules):
        package, _, name = str(module.get("type")).rpartition(".")
        if place < 2:
            expected = ("Transformer", "Pooling")[place : place + 1]
        else:
            expected = ("Dense", "Normalize") if module is modules[-1] else ("Dense",)
        is_standard = package.startswith("sentence_transformers.") and name in expected
        if not is_standard or module.get("path") != _module_folder(place, name):
            raise checkpoint.unsupported(f"{module.get('type')} as module {place}")
        if (
            name in ("Pooling", "Dense")
            and not (checkpoint.folder / module["path"] / "config.json").is_file()
        ):
            raise InputError(f"{checkpoint.name} lacks {module['path']}/config.json. Copy the whole folder.")
        if name == "Dense":
            folders.append(module["path"])
    if len(modules) == 1:
        raise checkpoint.unsupported("a Transformer with no Pooling")
    return folders


def _dense(checkpoint: Checkpoint, folder: str) -> Dense:
    settings = _settings(checkpoint, f"{folder}/config.json", DENSE_SETTINGS)
    weights = matching_files(checkpoint.folder / folder, DENSE_WEIGHTS)
    if not weights:
        raise InputError(f"{checkpoint.name} lacks the weights of {folder}. Copy the whole folder.")
    return Dense(f"{folder}/{weights[0]}", tanh=settings.get("activation_function", TANH) == TANH)


def _poolings(checkpoint: Checkpoint, settings: dict[str, Any]) -> tuple[str, ...]:
    if not settings:
        return ("cls",) if _is_sapbert(checkpoint) else ("mean",)
    flagged = [mode for flag, mode in POOLING_FLAGS.items() if settings.get(flag)]
    stated = settings.get("pooling_mode") or flagged or "mean"
    modes = (stated,) if isinstance(stated, str) else tuple(stated)
    for mode in modes:
        if mode not in POOLINGS:
            raise checkpoint.unsupported(f"{mode} pooling")
    return modes


def _is_sapbert(checkpoint: Checkpoint) -> bool:
    """SapBERT has no pooling file. It was trained on the first token, bar its `mean-token` variant."""
    name = checkpoint.hub_name or checkpoint.folder.resolve().name
    name = name.rpartition("/")[2].lower()
    return "sapbert" in name and "mean" not in name and not _is_ours(checkpoint)
