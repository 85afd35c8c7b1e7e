"""The ready DA-BiMPM in PyTorch. It ships without its term vectors, and a checkpoint of it has them."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from tokenizers import Tokenizer

from medmatch.models.kinds import CONFIG_FILE
from medmatch.vectors import pair_model
from medmatch.vectors.table import ROWS_FILE, shipped_vectors
from modeling_dabimpm import DABiMPMForPhraseMatching, building

PIECES = "bimpm.encoder.pieces.weight"
SHAPE = ("character_size", "spelling_size", "hidden_size", "perspectives", "calibration", "format_version")
CARD = "README.md"


def new_model(**settings: Any) -> building.Built:
    """Return an untrained DA-BiMPM over the shipped term vectors."""
    vectors = shipped_vectors()
    rows = torch.from_numpy(vectors.rows * vectors.weights[:, None])
    return building.from_term_vectors(Tokenizer.from_str(vectors.tokenizer.to_str()), rows, **settings)


def pack(model: DABiMPMForPhraseMatching, folder: Path) -> None:
    """Save what the package ships: all weights but the vectors, in half precision, and the settings."""
    weights = {name: weight.cpu().half() for name, weight in model.state_dict().items() if name != PIECES}
    (folder / ROWS_FILE).write_bytes(save(weights))
    settings = {name: getattr(model.config, name) for name in SHAPE}
    (folder / CONFIG_FILE).write_text(json.dumps(settings | {"vectors": shipped_vectors().digest}) + "\n")


def ready_model(folder: Path = pair_model.FOLDER, **settings: Any) -> building.Built:
    """Return the model that `pack` saved. A discriminator that `settings` give another shape starts anew."""
    stored = json.loads((folder / CONFIG_FILE).read_bytes())
    model, tokenizer = new_model(**{name: stored[name] for name in SHAPE} | settings)
    weights = model.state_dict()
    weights |= {
        name: one for name, one in load_file(folder / ROWS_FILE).items() if one.shape == weights[name].shape
    }
    model.load_state_dict(weights)
    return model, tokenizer


def write(folder: Path) -> None:
    """Write the ready model as an ordinary checkpoint, with its code and card."""
    for part in ready_model():
        part.save_pretrained(folder)
    shutil.copyfile(pair_model.FOLDER / CARD, folder / CARD)
