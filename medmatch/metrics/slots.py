"""Figures for a TSPMN's scores on labelled examples."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from medmatch.metrics.calibration import Calibration, calibration_error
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


def status_figures(
    examples: Sequence[SlotExample], found: np.ndarray, statuses: Sequence[np.ndarray]
) -> dict[str, float]:
    """Macro-F1 of the status of labelled terms, and micro-F1 of term and status together."""
    given = [(row, term, s) for row, e in enumerate(examples) for term, s in e.statuses.items()]
    guessed = [[int(statuses[row][term])] for row, term, _ in given]
    wanted = [[(term, e.statuses.get(term)) for term in e.labels] for e in examples]
    answered = [
        [
            (term, None if term in e.labels and term not in e.statuses else int(statuses[row][term]))
            for term in np.flatnonzero(found[row]).tolist()
        ]
        for row, e in enumerate(examples)
    ]
    return {
        "status_macro_f1": slot_figures(guessed, [[s] for _, _, s in given])["macro_f1"],
        "term_status_f1": slot_figures(answered, wanted)["micro_f1"],
    }


def score_figures(
    examples: Sequence[SlotExample], scores: Sequence[Scores], calibration: Calibration
) -> dict[str, float]:
    probabilities = calibration(margins_of(scores))
    truth, found = truth_of(examples, probabilities.shape[1]), probabilities >= calibration.threshold
    figures = decision_figures(found, truth)
    figures["calibration_error"] = calibration_error(probabilities.ravel(), truth.ravel())
    if any(example.statuses for example in examples):
        figures |= status_figures(examples, found, [score.statuses for score in scores])
    return figures
