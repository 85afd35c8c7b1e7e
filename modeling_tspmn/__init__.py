"""TSPMN. The `*_tspmn.py` files travel in every checkpoint; the others serve training."""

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
