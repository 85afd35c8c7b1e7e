"""Says whether two phrases mean the same."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.languages import CHINESE, prevailing
from medmatch.models.bundle import Bundle
from medmatch.models.kinds import EMBEDDERS
from medmatch.models.ready import is_ready
from medmatch.models.reopening import Reopenable, from_anywhere
from medmatch.models.trained_matcher import TrainedMatcher
from medmatch.results import Match, Thresholds
from medmatch.scoring.pairs import MatchScorer
from medmatch.scoring.verifier import shipped_verifier
from medmatch.text.cleaning import decoded
from medmatch.text.inputs import check_phrase, checked_list, checked_strings

PAIRS_PER_BLOCK = 1024  # for which a caller holds the lock


class Matcher(Reopenable):
    """Says whether two phrases mean the same.

    ```python
    Matcher()("heart attack", "myocardial infarction")
    Matcher("runs/pairs")("hrt fail", "heart failure")
    ```

    Args:
        model: A trained DA-BiMPM or a bundle. With none, or `ready`, the ready DA-BiMPM's score is weighed
            with the phrases' words and term vectors. A sentence encoder takes the place of those vectors.
        threshold: The least score of a match, in place of the model's own.
        min_precision: Mark for review the matches that are less sure than this precision needs.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        threshold: float | None = None,
        min_precision: float | None = None,
        device: str | None = None,
    ) -> None:
        super().__init__()
        bundle = Bundle.of(model)
        encoder = bundle.model if bundle.kind in EMBEDDERS else None
        model_path = None if encoder or is_ready(model) else bundle.model_for("dabimpm")
        trained = TrainedMatcher(model_path, device) if model_path else None
        reads_chinese = (
            bool(encoder) or prevailing(term.names for term in bundle.terminology or ()) is CHINESE
        )
        self.scorer = MatchScorer(
            trained, None if trained else encoder or bundle.encoder, device, reads_chinese
        )
        calibration = trained.calibration if trained else shipped_verifier().calibrations["matching"]
        self.thresholds = Thresholds.of(calibration, threshold, min_precision)
        self._given = {"model": from_anywhere(model), "min_precision": min_precision, "device": device}

    @property
    def arguments(self) -> dict[str, Any]:
        return self._given | {"threshold": self.thresholds.answer}

    def __call__(self, text: str, text_pair: str) -> dict[str, Any]:
        return self.match([(text, text_pair)])[0].to_dict()

    def match(self, pairs: Sequence[tuple[str, str]]) -> list[Match]:
        checked = [self._checked(pair, f"pairs[{n}]") for n, pair in enumerate(checked_list(pairs, "pairs"))]
        scores = []
        for start in range(0, len(checked), PAIRS_PER_BLOCK):
            with self._lock:
                scores += self.scorer(checked[start : start + PAIRS_PER_BLOCK])
        return [
            Match(score > 0 and score >= self.thresholds.answer, score, self.thresholds.review(score))
            for score in scores
        ]

    def _checked(self, pair: Any, where: str) -> tuple[str, str]:
        if isinstance(pair, Mapping) and {"text", "text_pair"} <= set(pair):
            pair = (pair["text"], pair["text_pair"])
        phrases = checked_strings(pair, where)
        if len(phrases) != 2:
            raise InputError(f"{where}: expected two phrases, got {len(phrases)}.")
        if self.scorer.trained:
            self.scorer.trained.check_length((phrases[0], phrases[1]), where)
        check_phrase(max(phrases, key=len), where)
        return decoded(phrases[0]), decoded(phrases[1])
