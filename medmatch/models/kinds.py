"""The five kinds of checkpoint, and the files that each is made of."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Literal

Kind = Literal["tspmn", "dabimpm", "linker", "encoder", "vectors"]
EMBEDDERS: tuple[Kind, ...] = ("linker", "encoder", "vectors")  # those that give a text a vector

CONFIG_FILE = "config.json"
SETTINGS_FILE = "linker.json"
TERMS_FILE = "terms.json"
MENTIONS_FILE = "mentions.json"
BUNDLE_FILE = "bundle.json"
CONCEPTS_FILE = "concepts.safetensors"
VECTORS_TYPE = "model2vec"
GRAPHS = "graphs"
RERANKER = "reranker"
# The key of a taught TSPMN's configuration that says what is left to its teacher, and its two values.
TEACHER = "teacher"
TEACHER_KEEPS_SURE, TEACHER_DECIDES = "keeps its sure findings", "decides"
# The key of a TSPMN that `detect` asks only about doubtful mentions: its `weights` beside the verifier's,
# and the `calibration` of the two together.
BLEND = "blend"

# Each is a tuple of glob patterns, relative to the checkpoint's folder.
REPORTS = ("README.md", "all_results.json")
SAFETENSORS = ("model*.safetensors", "model.safetensors.index.json")
PICKLES = ("pytorch_model*.bin", "pytorch_model.bin.index.json")
TOKENIZER = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "spiece.model",
    "spm.model",
    "sentencepiece.bpe.model",
    "tokenizer.model",
)
# What sentence-transformers keeps beside a transformer, to make one vector of its token states.
SENTENCE_MODULES = (
    "modules.json",
    "sentence_*_config.json",
    "config_sentence_transformers.json",
    "*_Pooling/config.json",
    "*_Dense/config.json",
    "*_Dense/model.safetensors",
    "*_Dense/pytorch_model.bin",
)
_COMMON = (CONFIG_FILE, *REPORTS, *SAFETENSORS, *PICKLES, *TOKENIZER, f"{GRAPHS}/*.onnx")
_DABIMPM = (*_COMMON, "*_dabimpm.py")
_ENCODER = (*_COMMON, *SENTENCE_MODULES)
_RERANKER = tuple(f"{RERANKER}/{pattern}" for pattern in _DABIMPM)

FILES: dict[Kind, tuple[str, ...]] = {
    "tspmn": (*_COMMON, "processor_config.json", "*_tspmn.py"),
    "dabimpm": _DABIMPM,
    "encoder": _ENCODER,
    "linker": (*_ENCODER, SETTINGS_FILE, TERMS_FILE, MENTIONS_FILE, *_RERANKER),
    "vectors": (CONFIG_FILE, *REPORTS, *SAFETENSORS, *TOKENIZER, CONCEPTS_FILE),
}
FILES_OF_ANY_KIND = tuple(sorted(set().union(*FILES.values())))
TRAINED_BY: dict[Kind, str] = {
    "tspmn": "slots",
    "dabimpm": "pairs",
    "linker": "linker",
    "encoder": "linker",
    "vectors": "vectors",
}


def read_config(folder: Path) -> dict[str, Any] | None:
    """Return a checkpoint's configuration, or None if the folder has none that names a model type."""
    try:
        config = json.loads((folder / CONFIG_FILE).read_bytes())
    except (OSError, ValueError):
        return None
    return config if isinstance(config, dict) and "model_type" in config else None


def kind_of(folder: Path, config: dict[str, Any]) -> Kind:
    if config["model_type"] in ("tspmn", "dabimpm"):
        return config["model_type"]
    if config["model_type"] == VECTORS_TYPE:
        return "vectors"
    return "linker" if (folder / SETTINGS_FILE).is_file() else "encoder"


def matching_files(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    """Return the files that match any of the patterns, relative to the folder."""
    return sorted({path.relative_to(folder) for pattern in patterns for path in folder.glob(pattern)})


def files_of(folder: Path) -> list[Path]:
    """Return the files of the model in a folder, which may hold a user's other files too.

    Where the kind cannot be told, as in a damaged checkpoint, the files of every kind count.
    """
    config = read_config(folder)
    return matching_files(folder, FILES[kind_of(folder, config)] if config else FILES_OF_ANY_KIND)
