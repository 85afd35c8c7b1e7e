"""Figures for decisions on pairs of phrases."""

from __future__ import annotations

import numpy as np

from medmatch.calibration import calibration_error


def precision_and_recall(found: np.ndarray, truth: np.ndarray, f1: str = "f1") -> dict[str, float]:
    """With their harmonic mean, under the name `f1`."""
    right, answers, wanted = int((found & truth).sum()), int(found.sum()), int(truth.sum())
    return {
        "precision": right / max(answers, 1),
        "recall": right / max(wanted, 1),
        f1: 2 * right / max(answers + wanted, 1),
    }


def pair_figures(scores: np.ndarray, truth: np.ndarray, threshold: float) -> dict[str, float]:
    found = scores >= threshold
    figures = {"accuracy": float((found == truth).mean())} | precision_and_recall(found, truth)
    return figures | {"calibration_error": calibration_error(scores, truth)}
