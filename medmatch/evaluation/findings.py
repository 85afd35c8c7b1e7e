"""What an evaluation found, in one shape for all three jobs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from medmatch.results import Finding
from modeling_tspmn.texts_tspmn import Text

WORST = 20  # mistakes are shown, which is about a screen


@dataclass(frozen=True)
class Mistake:
    """`severity` is how far the score was from the truth. `found` has the evidence to mark."""

    text: Text
    expected: str
    got: str
    score: float
    severity: float
    found: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Evaluation:
    """`scores` and `truth` have an entry for each decision, for the plots."""

    figures: dict[str, float]
    scores: np.ndarray
    truth: np.ndarray
    mistakes: list[Mistake]
    per_term: dict[Any, dict[str, float]] = field(default_factory=dict)

    @property
    def worst(self) -> list[Mistake]:
        return sorted(self.mistakes, key=lambda mistake: -mistake.severity)[:WORST]

    def to_dict(self) -> dict[str, Any]:
        fields = ("text", "expected", "got", "score")
        mistakes = [{name: getattr(mistake, name) for name in fields} for mistake in self.worst]
        return {**self.figures, "per_term": self.per_term, "mistakes": mistakes}
