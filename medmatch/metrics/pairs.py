"""Figures for decisions on pairs of phrases."""

from __future__ import annotations

import numpy as np

from medmatch.calibration import calibration_error


def pair_figures(scores: np.ndarray, truth: np.ndarray, threshold: float) -> dict[str, float]:
    found = scores >= threshold
    right = (found & truth).sum()
    return {
        "accuracy": float((found == truth).mean()),
        "precision": float(right / max(found.sum(), 1)),
        "recall": float(right / max(truth.sum(), 1)),
        "f1": float(2 * right / max(found.sum() + truth.sum(), 1)),
        "calibration_error": calibration_error(scores, truth),
    }
