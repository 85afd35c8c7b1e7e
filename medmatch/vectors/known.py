"""The everyday concepts that the term vectors were taught, each as the mean of all that was written of it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from medmatch.models.kinds import CONCEPTS_FILE


@dataclass(frozen=True)
class KnownConcepts:
    """
    Args:
        names: In English. A built-in concept has the name that its wordings are listed under.
        vectors: `[names, size]`.
        nothing: `[kinds, size]`: the kinds of clause that state no problem, such as thanks and good news.
    """

    names: list[str]
    vectors: np.ndarray
    nothing: np.ndarray

    @classmethod
    def read(cls, folder: Path) -> KnownConcepts:
        with safe_open(folder / CONCEPTS_FILE, "numpy") as file:
            vectors, nothing = (file.get_tensor(name).astype(np.float32) for name in ("vectors", "nothing"))
            return cls(json.loads(file.metadata()["names"]), vectors, nothing)

    def write(self, folder: Path) -> None:
        arrays = {"vectors": self.vectors.astype(np.float16), "nothing": self.nothing.astype(np.float16)}
        (folder / CONCEPTS_FILE).write_bytes(save(arrays, {"names": json.dumps(self.names)}))
