"""Boosted trees that turn a candidate's features into a probability. `benchmarks.verifier` fits them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from medmatch import resources
from medmatch.calibration import Calibration, sigmoid

PATH = resources.FOLDER / "verifier.safetensors"
ROWS_PER_BLOCK = 128  # whose nodes stay in the CPU's cache


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees in flat arrays. A node's right child follows its left one.

    Args:
        roots: Each tree's first node.
        features, limits: A row goes right if this feature is above this limit.
        children: Each node's left child. A leaf is its own, and its limit is infinite.
        values: What each leaf adds to the logit.
    """

    roots: np.ndarray
    features: np.ndarray
    limits: np.ndarray
    children: np.ndarray
    values: np.ndarray

    def __call__(self, rows: Sequence[Sequence[float]] | np.ndarray) -> np.ndarray:
        table = np.asarray(rows, np.float32)
        logits = [self._logits(table[n : n + ROWS_PER_BLOCK]) for n in range(0, len(table), ROWS_PER_BLOCK)]
        return sigmoid(np.concatenate(logits)) if logits else np.zeros(0)

    def _logits(self, table: np.ndarray) -> np.ndarray:
        offsets = np.arange(len(table))[:, None] * table.shape[1]
        nodes = np.tile(self.roots, (len(table), 1))  # [rows, trees]
        while True:
            goes_right = table.take(offsets + self.features.take(nodes)) > self.limits.take(nodes)
            below = self.children.take(nodes) + goes_right
            if np.array_equal(below, nodes):
                return self.values.take(nodes).sum(1, dtype=float)
            nodes = below


@dataclass(frozen=True)
class Verifier:
    """
    Args:
        trees: For detection's `words`, `meaning` and `encoder`, for `linking` and for `matching`.
        features: The names of the columns that each was fitted on.
        calibrations: For `detection`, `linking` and `matching`: the default threshold, and the precision
            that cross-validation showed at others.
    """

    trees: dict[str, Trees]
    features: dict[str, list[str]]
    calibrations: dict[str, Calibration]

    def updated(self, other: Verifier) -> Verifier:
        return Verifier(
            self.trees | other.trees, self.features | other.features, self.calibrations | other.calibrations
        )

    def write(self, path: Path) -> None:
        arrays: dict[str, np.ndarray] = {}
        for kind, trees in self.trees.items():
            for name, array in vars(trees).items():
                arrays[f"{kind}.{name}"] = array if array.dtype.kind == "f" else array.astype(np.int32)
        calibrations = {job: calibration.to_dict() for job, calibration in self.calibrations.items()}
        settings = {"calibrations": calibrations, "features": self.features}
        path.write_bytes(save(arrays, {"settings": json.dumps(settings)}))

    @classmethod
    def read(cls, path: Path) -> Verifier:
        with safe_open(path, "numpy") as file:
            settings = json.loads(file.metadata()["settings"])
            trees = {}
            for kind in settings["features"]:
                arrays = (file.get_tensor(f"{kind}.{name}") for name in Trees.__dataclass_fields__)
                # NumPy would convert narrow indices anew at every use.
                trees[kind] = Trees(
                    *(one if one.dtype.kind == "f" else one.astype(np.intp) for one in arrays)
                )
        calibrations = {
            job: Calibration.from_dict(fields) for job, fields in settings["calibrations"].items()
        }
        return cls(trees, settings["features"], calibrations)


@cache
def shipped_verifier() -> Verifier:
    return Verifier.read(PATH)
