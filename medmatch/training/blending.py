"""Decides whether a model that started as the ready TSPMN goes on being blended with the verifier."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from medmatch.detection.detector import Detector
from medmatch.metrics.slot_filling import slot_figures
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import BLEND
from medmatch.scoring.blended import for_a_student
from medmatch.training import running
from medmatch.training.slot_data import SlotData
from modeling_tspmn.collators import SlotExample

logger = logging.getLogger(__name__)

SPREAD = 0.4  # about the standard deviation of one text's F1
MOST_TEXTS = 500  # on which the default is measured


def blend_after(start: Checkpoint) -> dict[str, Any] | None:
    """Return the blend for a model that was trained from this checkpoint, if that has one."""
    blend = start.config.get(BLEND)
    return for_a_student(blend) if blend else None


def micro_f1(detector: Detector, examples: Sequence[SlotExample]) -> float:
    """Measure through the public interface, against the labels that are at least even odds."""
    found = detector.detect([example.text for example in examples])
    predictions = [[detector.terminology.find_id(finding.id) for finding in findings] for findings in found]
    references = [[term for term, label in example.labels.items() if label >= 0.5] for example in examples]
    return slot_figures(predictions, references)["micro_f1"]


def blend_if_better(
    folder: Path, settings: dict[str, Any], alone: float, labelled: Sequence[SlotExample], teacher: float
) -> float:
    """Give a saved student the settings that blend it, unless it is better alone. Return the better F1.

    With no held-out rows to measure that on, the blend is taken to be as good as the teacher.
    """
    before = Checkpoint.open(folder).config
    running.update_config(folder, **settings)
    blended = micro_f1(Detector(folder), labelled) if labelled else teacher
    if blended < alone:
        running.update_config(folder, **{name: before.get(name) for name in settings})
    return max(alone, blended)


def blend_unless_ahead(folder: Path, blend: Any, alone: float, data: SlotData) -> None:
    """Blend a saved model unless its validation figure is a standard error above the default detector's.

    The default has seen none of the labels, so the training texts measure it too.
    """
    if Checkpoint.open(folder).config["status_head_decides"]:  # which the blend does not read
        return
    default = micro_f1(Detector(terms=data.terminology), [*data.validation, *data.train][:MOST_TEXTS])
    if alone - SPREAD / math.sqrt(len(data.validation)) < default:
        running.update_config(folder, **{BLEND: blend})
        logger.info(
            "Micro-F1: the model %.1f on %d validation texts, and `detect` with no model %.1f. So `detect` "
            "will ask the model only about doubtful mentions. With --shortlist 0 it decides alone.",
            100 * alone,
            len(data.validation),
            100 * default,
        )
