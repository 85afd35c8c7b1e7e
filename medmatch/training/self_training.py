"""Self-training: a first model's scores on unlabelled texts become soft labels for a second."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from medmatch.calibration import Calibration
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.training.corpus import read_texts, wording
from medmatch.training.options import SlotOptions
from medmatch.training.slot_data import SlotData
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.texts_tspmn import Text
from modeling_tspmn.trainer import TermMatchingTrainer

LEAST_SCORE = 0.01  # a lower one counts as 0, which keeps the labels sparse
UNLABELLED_PER_LABELLED = 4  # about the most, once the labelled texts are repeated


def unlabelled_texts(options: SlotOptions, data: SlotData) -> list[Text]:
    """The file's distinct texts, without those that have labels, in validation and test least of all."""
    labelled = {wording(example.text) for example in [*data.train, *data.validation, *data.test]}
    texts = {wording(text): text for text in read_texts(str(options.unlabelled_file), Layout.of(options))}
    fresh: list[Text] = [text for key, text in texts.items() if key and key not in labelled]
    if not fresh:
        raise InputError(f"{options.unlabelled_file} has no text that is not labelled already. Add some.")
    return fresh


def with_soft_labels(
    teacher: TermMatchingTrainer, labelled: Sequence[SlotExample], texts: Sequence[Text]
) -> list[SlotExample]:
    """The texts with the teacher's scores, and the labelled ones, repeated so as not to drown."""
    calibration = Calibration.from_dict(teacher.model.config.calibration)
    examples = []
    for text, scores in zip(texts, teacher.score([SlotExample(text, {}) for text in texts]), strict=True):
        soft = calibration(scores.margins)
        examples.append(
            SlotExample(text, {int(t): float(soft[t]) for t in np.flatnonzero(soft > LEAST_SCORE)})
        )
    repeats = max(1, len(texts) // (UNLABELLED_PER_LABELLED * len(labelled)))
    return list(labelled) * repeats + examples
