"""Says whether two phrases mean the same."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from medmatch.calibration import Calibration
from medmatch.errors import InputError
from medmatch.models.pipelines import phrase_matching
from medmatch.results import Match, Thresholds
from medmatch.text.inputs import checked_list, checked_strings
from modeling_dabimpm.tokenization_dabimpm import PhraseTooLongError

NEVER_TOO_LONG = 100  # characters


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
        checked = [self._checked(pair, f"pairs[{n}]") for n, pair in enumerate(checked_list(pairs, "pairs"))]
        answers = self.pipeline(checked, threshold=self.thresholds.answer)
        return [
            Match(answer["match"], answer["score"], self.thresholds.review(answer["score"]))
            for answer in answers
        ]

    def _checked(self, pair: Any, where: str) -> list[str]:
        if isinstance(pair, Mapping) and {"text", "text_pair"} <= set(pair):
            pair = (pair["text"], pair["text_pair"])
        phrases = checked_strings(pair, where)
        if len(phrases) != 2:
            raise InputError(f"{where}: expected two phrases, got {len(phrases)}.")
        if long := [phrase for phrase in phrases if len(phrase) > NEVER_TOO_LONG]:
            try:
                self.pipeline.tokenizer.split(long)
            except PhraseTooLongError as error:
                raise InputError(f"{where}: {error}") from error
        return phrases
