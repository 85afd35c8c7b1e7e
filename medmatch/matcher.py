"""Says whether two phrases mean the same."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.languages import is_chinese
from medmatch.linking.likeness import Likeness
from medmatch.models.bundle import Bundle
from medmatch.models.kinds import EMBEDDERS
from medmatch.models.reopening import Reopenable, from_anywhere
from medmatch.models.trained_matcher import TrainedMatcher
from medmatch.results import Match, Thresholds
from medmatch.text.inputs import check_phrase, checked_list, checked_strings
from medmatch.verifier import shipped_verifier


class Matcher(Reopenable):
    """Says whether two phrases mean the same.

    ```python
    Matcher()("heart attack", "myocardial infarction")
    Matcher("runs/pairs")("hrt fail", "heart failure")
    ```

    Args:
        model: A trained DA-BiMPM or a bundle. With none, or with a sentence encoder, the phrases' words
            and embeddings are compared.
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
        self._scorer: TrainedMatcher | Likeness
        encoder = bundle.model if bundle.kind in EMBEDDERS else None
        if not encoder and (trained := bundle.model_for("dabimpm")):
            self._scorer = TrainedMatcher(trained, device)
            self.pipeline = self._scorer.pipeline
            calibration = self._scorer.calibration
        else:
            reads_chinese = bool(encoder) or is_chinese(
                "".join(term.names) for term in bundle.terminology or ()
            )
            self._scorer = Likeness(encoder or bundle.encoder, device, reads_chinese)
            calibration = shipped_verifier().calibrations["matching"]
        self.thresholds = Thresholds.of(calibration, threshold, min_precision)
        self._given = {"model": from_anywhere(model), "min_precision": min_precision, "device": device}

    @property
    def arguments(self) -> dict[str, Any]:
        return self._given | {"threshold": self.thresholds.answer}

    def __call__(self, text: str, text_pair: str) -> dict[str, Any]:
        return self.match([(text, text_pair)])[0].to_dict()

    def match(self, pairs: Sequence[tuple[str, str]]) -> list[Match]:
        checked = [self._checked(pair, f"pairs[{n}]") for n, pair in enumerate(checked_list(pairs, "pairs"))]
        with self._lock:
            scores = [match.score for match in self._scorer.match(checked)]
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
        if isinstance(self._scorer, Likeness):
            check_phrase(max(phrases, key=len), where)
        return phrases[0], phrases[1]
