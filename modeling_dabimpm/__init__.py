"""DA-BiMPM. The `*_dabimpm.py` files travel in every checkpoint; the others serve training."""

from .configuration_dabimpm import DABiMPMConfig
from .modeling_dabimpm import DABiMPMForPhraseMatching, DABiMPMModel
from .pipeline_dabimpm import PhraseMatchingPipeline
from .tokenization_dabimpm import DABiMPMTokenizer

__all__ = [
    "DABiMPMConfig",
    "DABiMPMForPhraseMatching",
    "DABiMPMModel",
    "DABiMPMTokenizer",
    "PhraseMatchingPipeline",
]
