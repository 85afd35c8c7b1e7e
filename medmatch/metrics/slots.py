"""Figures for a TSPMN's scores on labelled examples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from medmatch.calibration import Calibration, calibration_error
from medmatch.metrics.slot_filling import slot_figures
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.scoring_tspmn import Scores


def truth_of(examples: Sequence[SlotExample], terms: int) -> np.ndarray:
    truth = np.zeros((len(examples), terms), bool)
    for row, example in zip(truth, examples, strict=True):
        row[list(example.labels)] = True
    return truth


def margins_of(scores: Sequence[Scores]) -> np.ndarray:
    return np.stack([score.margins for score in scores])


def decision_figures(found: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """The slot-filling metric on two `[texts, terms]` tables of decisions."""
    predictions, references = ([np.flatnonzero(row).tolist() for row in t] for t in (found, truth))
    return slot_figures(predictions, references, range(truth.shape[1]))


def status_figures(examples: Sequence[SlotExample], found: Sequence[Mapping[int, int]]) -> dict[str, float]:
    """Macro-F1 of the status of rightly found terms, and micro-F1 of term and status together.

    Args:
        found: For each example, the status of each term that was found in it.
    """
    rows = list(zip(examples, found, strict=True))
    judged = [([got[term]], [s]) for e, got in rows for term, s in e.statuses.items() if term in got]
    # A label without a status accepts any.
    wanted = [[(term, e.statuses.get(term, got.get(term))) for term in e.labels] for e, got in rows]
    return {
        "status_macro_f1": slot_figures([got for got, _ in judged], [s for _, s in judged])["macro_f1"],
        "term_status_f1": slot_figures([one.items() for one in found], wanted)["micro_f1"],
    }


def score_figures(
    examples: Sequence[SlotExample], scores: Sequence[Scores], calibration: Calibration
) -> dict[str, float]:
    probabilities = calibration(margins_of(scores))
    truth, found = (truth_of(examples, probabilities.shape[1]), probabilities >= calibration.threshold)
    figures = decision_figures(found, truth)
    figures["calibration_error"] = calibration_error(probabilities.ravel(), truth.ravel())
    if any(example.statuses for example in examples):
        rows = zip(map(np.flatnonzero, found), scores, strict=True)
        statuses = [{int(term): score.status(int(term)) for term in terms} for terms, score in rows]
        figures |= status_figures(examples, statuses)
    return figures
