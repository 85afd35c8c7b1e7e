"""medmatch turns what patients and clinicians write into terms and codes.

```python
from medmatch import Detector, Linker

Detector()("my tummy hurts and I keep throwing up")
Linker("icd10cm")("ac on chr syst hrt fail")
```
"""

from __future__ import annotations

import importlib
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that the command line can answer before PyTorch has loaded.
_HOMES = {
    "Detector": "medmatch.detection.detector",
    "InputError": "medmatch.errors",
    "Linker": "medmatch.linking.linker",
    "Matcher": "medmatch.matcher",
    "Term": "medmatch.terminology",
    "Terminology": "medmatch.terminology",
    "findings_frame": "medmatch.integrations.pandas",
    "load_terminology": "medmatch.terminology",
    "push_to_hub": "medmatch.models.hub",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
