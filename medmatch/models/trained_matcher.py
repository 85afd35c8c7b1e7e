"""A DA-BiMPM checkpoint that answers for pairs of phrases."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from medmatch.calibration import Calibration
from medmatch.errors import InputError
from medmatch.results import Match

NEVER_TOO_LONG = 100  # characters: far within what the tokenizer accepts, so it is not asked


class TrainedMatcher:
    def __init__(self, model: str | Path, device: str | None = None) -> None:
        from medmatch.models.pipelines import phrase_matching  # which imports PyTorch

        self.pipeline = phrase_matching(model, device)
        self.calibration = Calibration.from_dict(self.pipeline.model.config.calibration)

    def match(self, pairs: Sequence[tuple[str, str]]) -> list[Match]:
        for number, pair in enumerate(pairs):
            self.check_length(pair, f"pairs[{number}]")
        return [Match(answer["match"], answer["score"]) for answer in self.pipeline(list(map(list, pairs)))]

    def check_length(self, pair: tuple[str, str], where: str) -> None:
        from modeling_dabimpm.tokenization_dabimpm import PhraseTooLongError

        if long := [phrase for phrase in pair if len(phrase) > NEVER_TOO_LONG]:
            try:
                self.pipeline.tokenizer.split(long)
            except PhraseTooLongError as error:
                raise InputError(f"{where}: {error}") from error
