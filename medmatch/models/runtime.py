"""Runs ONNX graphs, such as those that `medmatch export` adds to a checkpoint."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np

from medmatch.errors import InputError, require
from medmatch.models.kinds import GRAPHS


def cores() -> int:
    """How many threads this process should keep busy."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or 0) or usable


def import_onnxruntime() -> Any:
    """Import it with its telemetry off, which would otherwise keep an id and report on its use."""
    require("onnx", "onnxruntime", to="run an exported model")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


class Graph:
    """An ONNX graph as a function of arrays or tensors. Inputs that it does not use are ignored."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3  # errors only
        options.intra_op_num_threads = threads or cores()
        # Idle threads that spin would take the cores from the search between two batches.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InputError(f"{path} is damaged. Run `medmatch export` again.") from error
        self._inputs = [node.name for node in self._session.get_inputs()]

    @classmethod
    def of(cls, folder: Path, name: str, threads: int | None = None) -> Graph | None:
        path = folder / GRAPHS / f"{name}.onnx"
        return cls(path, threads) if path.is_file() else None

    def __call__(self, **inputs: Any) -> list[np.ndarray]:
        return self._session.run(None, {name: np.asarray(inputs[name]) for name in self._inputs})
