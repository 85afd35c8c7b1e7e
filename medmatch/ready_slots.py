"""The ready TSPMN. It ships as an adapter over its base model, and is merged with that and the term vectors.

The adapter has the heads whole, and what training changed in the encoder, in eight bits.
"""

from __future__ import annotations

import hashlib
import json
import math
import shutil
from pathlib import Path
from typing import Any

from medmatch.errors import InputError, check_format
from medmatch.files.atomic import atomic_folder
from medmatch.files.cache import made_once
from medmatch.files.checksums import checksum
from medmatch.models import ready
from medmatch.models.checkpoints import Checkpoint
from medmatch.vectors.table import shipped_vectors

FORMAT_VERSION = 1
FOLDER = ready.FOLDER / "slots"
ADAPTER_FILE, SETTINGS_FILE, CARD_FILE = "adapter.safetensors", "adapter.json", "README.md"
SETTINGS = (
    *("lower_layers", "window", "similarity", "span_weights", "calibration", "predicts_status"),
    *("status_reads_evidence", "status_head_decides", "has_context_head"),
)
LAYERS, ADDED_ROWS, SCALES = "tspmn.encoder.encoder.", "added_embeddings", ".scales"


def settings() -> dict[str, Any]:
    """Return `base_model`, the `fingerprint` of its weights, and the merged model's `config`."""
    found = json.loads((FOLDER / SETTINGS_FILE).read_bytes())
    check_format("The ready TSPMN", found["format_version"], FORMAT_VERSION)
    return found


def cached_checkpoint() -> Checkpoint:
    """Return the merged model. The first call downloads the base model, and takes some seconds."""
    parts = [checksum(FOLDER / name) for name in (ADAPTER_FILE, SETTINGS_FILE)]
    key = hashlib.sha256(repr((parts, shipped_vectors().digest)).encode()).hexdigest()[:32]

    def make(mark: Path) -> Checkpoint:
        with atomic_folder(mark.parent) as staging:
            write_checkpoint(staging)
        mark.touch()
        return Checkpoint.open(mark.parent)

    return made_once(f"ready/{key}/written", lambda mark: Checkpoint.open(mark.parent), make)


def write_checkpoint(folder: Path) -> None:
    """Write the merged model, with its code, tokenizer and card."""
    from safetensors.torch import load_file

    from medmatch.vectors.word_table import put_vectors_in
    from modeling_tspmn import TSPMNProcessor

    stored = settings()
    model, tokenizer = _base(stored["base_model"], stored["config"])
    if not math.isclose(_fingerprint(model), stored["fingerprint"], rel_tol=1e-5):
        raise InputError(
            f"{stored['base_model']} has other weights than the ready TSPMN was trained from. Delete it from "
            "the Hub's cache, so that it is downloaded again."
        )
    _merge(model, load_file(FOLDER / ADAPTER_FILE))
    put_vectors_in(model, tokenizer, shipped_vectors())
    model.save_pretrained(folder)
    TSPMNProcessor.from_config(tokenizer, model.config).save_pretrained(folder)
    shutil.copyfile(FOLDER / CARD_FILE, folder / CARD_FILE)


def write_adapter(checkpoint: Checkpoint, base_model: str, **config: Any) -> None:
    """Make a model of `medmatch pretrain --corpus_dir` the ready one. `config` adds to its settings."""
    import torch
    from safetensors.torch import save_file

    from modeling_tspmn import TSPMNForTermMatching
    from modeling_tspmn.processing_tspmn import ADDED_TOKENS

    config = {name: checkpoint.config[name] for name in SETTINGS} | config
    trained, (base, _) = checkpoint.load(TSPMNForTermMatching), _base(base_model, config)
    adapter = {ADDED_ROWS: trained.get_input_embeddings().weight.detach()[-len(ADDED_TOKENS) :].clone()}
    after = trained.state_dict()
    for name, before in base.state_dict().items():
        change = after[name] - before
        if "_head." in name:
            adapter[name] = after[name].half()
        elif name.startswith(LAYERS) and change.any():
            adapter[name + SCALES] = change.abs().amax(-1, keepdim=True).clamp(min=1e-12) / 127
            adapter[name] = (change / adapter[name + SCALES]).round().to(torch.int8)
    FOLDER.mkdir(parents=True, exist_ok=True)
    save_file(adapter, FOLDER / ADAPTER_FILE)
    stored = {"format_version": FORMAT_VERSION, "base_model": base_model, "fingerprint": _fingerprint(base)}
    (FOLDER / SETTINGS_FILE).write_text(json.dumps(stored | {"config": config}) + "\n")


def _base(name: str, config: dict[str, Any]) -> tuple[Any, Any]:
    """It draws no random number of its caller's, whose run must not depend on what the cache holds."""
    import torch

    from modeling_tspmn import TSPMNForTermMatching
    from modeling_tspmn.building import from_encoder

    encoder = Checkpoint.open(name)
    with torch.random.fork_rng(devices=[]):
        model, tokenizer = from_encoder(TSPMNForTermMatching, str(encoder.folder), **config)
    model.config.encoder_config.name_or_path = encoder.hub_name or ""
    return model, tokenizer


def _fingerprint(model: Any) -> float:
    weights = model.state_dict().items()
    return sum(float(weight.double().abs().sum()) for name, weight in weights if name.startswith(LAYERS))


def _merge(model: Any, adapter: dict[str, Any]) -> None:
    added = adapter[ADDED_ROWS]
    model.get_input_embeddings().weight.detach()[-len(added) :] = added
    for name, weight in model.state_dict().items():
        if name + SCALES in adapter:
            weight += adapter[name] * adapter[name + SCALES]
        elif name in adapter:
            weight.copy_(adapter[name])
