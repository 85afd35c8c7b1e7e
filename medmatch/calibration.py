"""Turns a model's margins into probabilities and thresholds, using validation data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from medmatch.errors import InputError

# Steps of a hundredth, and of a thousandth near 1, where high precisions lie.
THRESHOLDS = np.round(np.concatenate([np.arange(0.01, 0.99, 0.01), np.arange(0.99, 0.9995, 0.001)]), 3)
FEWEST_FOR_A_PRECISION = 10  # answers: with fewer, one mistake moves a precision by over a tenth
EVEN_ODDS = 0.5
LEAST_SCALE = 1e-3  # above zero, so that calibration keeps the order of the margins
SMOOTHING = 0.1  # the width of a threshold's neighbourhood; chosen, not fitted
TIE_BREAK = 1e-4  # of F1, too little to matter but among equals, where the threshold nearest even odds wins
BIN_EDGES = np.linspace(0.1, 1, 10)[:-1]  # the usual ten bins, without the first: it would hide any fault


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def counts_above(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many scores reach each of `THRESHOLDS`, and how many of those are right."""
    accepted, right = (np.sort(part) for part in (scores, scores[truth]))
    return len(accepted) - accepted.searchsorted(THRESHOLDS), len(right) - right.searchsorted(THRESHOLDS)


@dataclass(frozen=True)
class Calibration:
    """Platt scaling, the threshold for a decision, and the precision seen at other thresholds."""

    scale: float = 1.0
    bias: float = 0.0
    threshold: float = EVEN_ODDS
    precisions: tuple[tuple[float, float], ...] = ()

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        return sigmoid(self.scale * np.asarray(margins, float) + self.bias)

    @classmethod
    def fit(cls, margins: np.ndarray, truth: np.ndarray, best_f1: bool = True) -> Calibration:
        """Fit to validation margins. The threshold gives the best F1, or else is one half."""
        finite = np.isfinite(margins)
        margins, truth = margins[finite].astype(float), truth[finite].astype(bool)
        if truth.all() or not truth.any():
            return cls()
        scale, bias = _platt(margins, truth)
        accepted, right = counts_above(cls(scale, bias)(margins), truth)
        threshold = _steadiest_best(2 * right / (accepted + truth.sum())) if best_f1 else EVEN_ODDS
        precisions = tuple(
            (float(at), round(float(hits / count), 4))
            for at, hits, count in zip(THRESHOLDS, right, accepted, strict=True)
            if count >= FEWEST_FOR_A_PRECISION
        )
        return cls(scale, bias, threshold, precisions)

    def threshold_for(self, precision: float) -> float:
        """The lowest threshold at which validation data showed this precision."""
        if not self.precisions:
            raise InputError(
                "--min-precision needs a model calibrated on validation data with at least "
                f"{FEWEST_FOR_A_PRECISION} answers. Train one with `medmatch train`."
            )
        for threshold, seen in self.precisions:
            if seen >= precision:
                return threshold
        best = max(seen for _, seen in self.precisions)
        raise InputError(
            f"No threshold gave a precision of {precision} on validation data. Ask for {best} or less."
        )

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Calibration:
        precisions = tuple((at, seen) for at, seen in fields.get("precisions", ()))
        return cls(fields["scale"], fields["bias"], fields["threshold"], precisions)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _platt(margins: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Logistic regression on Platt's softened targets, which keep separable data from diverging."""
    from scipy.optimize import minimize

    positives, negatives = truth.sum(), (~truth).sum()
    targets = np.where(truth, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = parameters[0] * margins + parameters[1]
        errors = sigmoid(logits) - targets
        value = (np.logaddexp(0, logits) - targets * logits).sum()
        return value, np.array([errors @ margins, errors.sum()])

    scale, bias = minimize(loss, [1.0, 0.0], jac=True, bounds=[(LEAST_SCALE, None), (None, None)]).x
    return float(scale), float(bias)


def _steadiest_best(f1: np.ndarray) -> float:
    """The threshold whose neighbourhood does best: a lone peak on a small sample is luck."""
    weights = np.exp(-(((THRESHOLDS[:, None] - THRESHOLDS) / SMOOTHING) ** 2))
    smoothed = weights @ f1 / weights.sum(1)
    return float(THRESHOLDS[(smoothed - TIE_BREAK * abs(THRESHOLDS - EVEN_ODDS)).argmax()])


def reliability(scores: np.ndarray, truth: np.ndarray) -> list[tuple[float, float, int]]:
    """Mean score, share right and count, in each bin that has scores."""
    place = np.digitize(scores, BIN_EDGES, right=True)
    chosen = (place == number for number in np.unique(place[place > 0]))
    return [(scores[c].mean(), truth[c].mean(), int(c.sum())) for c in chosen]


def calibration_error(scores: np.ndarray, truth: np.ndarray) -> float:
    """Expected calibration error, among the scores that are not near zero."""
    bins = reliability(scores, truth)
    total = sum(count for _, _, count in bins)
    return float(sum(abs(score - share) * count for score, share, count in bins) / max(total, 1))
