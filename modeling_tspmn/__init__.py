"""TSPMN. The `*_tspmn.py` files travel in every checkpoint; the others serve training."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .configuration_tspmn import STATUSES, TSPMNConfig
    from .modeling_tspmn import TSPMNForPreTraining, TSPMNForTermMatching, TSPMNModel
    from .pipeline_tspmn import SlotFillingPipeline
    from .processing_tspmn import TSPMNProcessor

__all__ = [
    "STATUSES",
    "SlotFillingPipeline",
    "TSPMNConfig",
    "TSPMNForPreTraining",
    "TSPMNForTermMatching",
    "TSPMNModel",
    "TSPMNProcessor",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `texts_tspmn` can be imported without PyTorch."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = ("configuration", "processing", "modeling", "pipeline")
    modules = (importlib.import_module(f".{home}_tspmn", __name__) for home in homes)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
