"""A detector, a linker and a matcher from one set of flags, for the page, the service and bundles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from medmatch.detection.detector import Detector
from medmatch.linking.linker import Linker
from medmatch.matcher import Matcher
from medmatch.models.bundle import Bundle
from medmatch.models.kinds import EMBEDDERS, Kind
from medmatch.models.ready import is_ready


@dataclass(frozen=True)
class Toolbox:
    """
    Args:
        model: Serves each job that it can, and a bundle serves all three.
        linker, matcher: Models for those jobs alone.
        reading: Further arguments that a detector and a linker share.
        ranges: Files of the detector's ranges.
    """

    model: str | None = None
    linker: str | None = None
    matcher: str | None = None
    terms: Any = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    ranges: Sequence[str] = ()

    def _model_of(self, *kinds: Kind) -> str | None:
        bundle = Bundle.of(self.model)
        return self.model if bundle.terminology is not None or bundle.kind in kinds else None

    def new_detector(self) -> Detector:
        model = self.model if is_ready(self.model) else self._model_of("tspmn", *EMBEDDERS)
        return Detector(model, self.terms, ranges=self.ranges, **self.reading)

    def new_linker(self, detector: Detector) -> Linker:
        """Unless it has a terminology of its own, it shares the detector's."""
        model = self.linker or self._model_of(*EMBEDDERS)
        has_terms = self.terms is None and Bundle.of(self.linker).kind == "linker"
        return Linker(None if has_terms else detector.arguments["terms"], model, **self.reading)

    def new_matcher(self) -> Matcher:
        return Matcher(self.matcher or self._model_of("dabimpm", *EMBEDDERS))
