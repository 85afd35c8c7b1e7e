"""Says whether two phrases mean the same."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from medmatch.errors import blamed_on
from medmatch.metrics.calibration import Calibration
from medmatch.pipelines import phrase_matching
from medmatch.results import Match, Thresholds


class Matcher:
    """A trained DA-BiMPM.

    Args:
        threshold: The least score of a match, in place of the model's own.
        min_precision: Mark for review the matches that are less sure than this precision needs.
    """

    def __init__(
        self,
        model: str | Path,
        threshold: float | None = None,
        min_precision: float | None = None,
        device: str | None = None,
    ) -> None:
        self.pipeline = phrase_matching(model, device)
        calibration = Calibration.from_dict(self.pipeline.model.config.calibration)
        self.thresholds = Thresholds.of(calibration, threshold, min_precision)

    def __call__(self, text: str, text_pair: str) -> dict[str, Any]:
        return self.match([(text, text_pair)])[0].to_dict()

    def match(self, pairs: Sequence[tuple[str, str]]) -> list[Match]:
        with blamed_on():
            answers = self.pipeline(list(pairs), threshold=self.thresholds.answer)
        return [
            Match(answer["match"], answer["score"], self.thresholds.review(answer["score"]))
            for answer in answers
        ]
