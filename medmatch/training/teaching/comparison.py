"""Compares the student with its teacher, on whatever labels there are."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence

from medmatch.detection.detector import Detector
from medmatch.metrics.slot_filling import slot_figures
from modeling_tspmn.collators import SlotExample

logger = logging.getLogger(__name__)


def micro_f1(detector: Detector, examples: Sequence[SlotExample]) -> float:
    """Measure through the public interface, against the labels that are at least even odds."""
    found = detector.detect([example.text for example in examples])
    predictions = [[detector.terminology.find_id(finding.id) for finding in findings] for findings in found]
    references = [[term for term, label in example.labels.items() if label >= 0.5] for example in examples]
    return slot_figures(predictions, references)["micro_f1"]


def compared(student: float, teacher: float, rows: str) -> dict[str, float]:
    """Say which is better, and return both figures."""
    logger.info("Micro-F1 on %s: the student %.1f, its teacher %.1f.", rows, 100 * student, 100 * teacher)
    return {"student_micro_f1": student, "teacher_micro_f1": teacher}


def is_worse(results: Mapping[str, float]) -> bool:
    return results.get("student_micro_f1", 0.0) < results.get("teacher_micro_f1", 0.0)


def agreement(student: Detector, unseen: Sequence[SlotExample]) -> dict[str, float]:
    figure = micro_f1(student, unseen)
    logger.info(
        "The student agrees with its teacher at a micro-F1 of %.1f on %d passages that it has not seen. "
        "Without labels nobody can say which is better: pass some as --test_file.",
        100 * figure,
        len(unseen),
    )
    return {"agreement_micro_f1": figure}
