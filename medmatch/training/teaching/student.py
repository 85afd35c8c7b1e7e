"""The TSPMN that is taught, and its two kinds of training run."""

from __future__ import annotations

import copy
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from medmatch.calibration import Calibration
from medmatch.metrics.slots import margins_of, truth_of
from medmatch.training import running
from medmatch.training.options import TeachOptions
from medmatch.training.slots import collator_of
from medmatch.training.teaching.sizing import Forecast
from modeling_tspmn import TSPMNForTermMatching, TSPMNProcessor
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.trainer import TermMatchingTrainer

TUNING_RATE = 0.5  # of the teaching run's learning rate
FOLDS = 3  # each costs a run
REMINDERS_PER_TERM = 2
REMINDERS_ALLOWED = 50
MOST_TERMS_SCORED = 500  # as many as `detect` has a TSPMN read whole


@dataclass(frozen=True)
class Student:
    """
    Args:
        lessons: The teacher's examples.
        arguments: The `TrainingArguments` of the teaching run.
    """

    model: TSPMNForTermMatching
    processor: TSPMNProcessor
    options: TeachOptions
    lessons: Sequence[SlotExample]
    arguments: Mapping[str, Any]

    def learn(self, later_steps: int) -> TermMatchingTrainer:
        """Train on the lessons."""
        trainer = self._trainer(self.lessons, self.arguments)
        trainer.add_callback(Forecast(later_steps))
        running.train(trainer, self.options, self.arguments, self.lessons)
        return trainer

    def tune(self, rows: Sequence[SlotExample], steps: int) -> TermMatchingTrainer:
        """Train on labelled rows. The run is short, and keeps no checkpoint to resume from."""
        arguments = {
            **self.arguments,
            "max_steps": steps,
            "learning_rate": self.arguments["learning_rate"] * TUNING_RATE,
            "save_strategy": "no",
            "resume_from_checkpoint": None,
        }
        examples = [*rows, *self._reminders(rows)]
        trainer = self._trainer(examples, arguments)
        running.train(trainer, "tuning", examples)
        return trainer

    def cross_validated(self, rows: Sequence[SlotExample], steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the margins that copies tuned on the other folds give each row, and the truth."""
        margins, truth = [], []
        for fold in range(FOLDS):
            others = [row for number, row in enumerate(rows) if number % FOLDS != fold]
            trainer = replace(self, model=copy.deepcopy(self.model)).tune(others, steps_of_fold(steps))
            scored, labels = self.scored(trainer, rows[fold::FOLDS], among=rows)
            margins.append(scored)
            truth.append(labels)
        return np.concatenate(margins), np.concatenate(truth)

    def scored(
        self, trainer: TermMatchingTrainer, rows: Sequence[SlotExample], among: Sequence[SlotExample]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `[rows, terms]` margins and truth. Of a large vocabulary, only the commonest terms count."""
        vocabulary = self.model.config.terms
        terms: Sequence[int] = range(len(vocabulary))
        if len(terms) > MOST_TERMS_SCORED:
            counts = Counter(term for example in self.lessons for term in example.labels)
            labelled = set().union(*(example.labels for example in among))
            terms = sorted(labelled.union(term for term, _ in counts.most_common(MOST_TERMS_SCORED)))
        scores = trainer.score(rows, [vocabulary[term] for term in terms])
        return margins_of(scores), truth_of(rows, len(vocabulary))[:, terms]

    def calibrate(self, calibration: Calibration) -> None:
        self.model.config.calibration = calibration.to_dict()

    def _reminders(self, rows: Sequence[SlotExample]) -> list[SlotExample]:
        """Return lessons for the terms that the rows lack, which would otherwise be forgotten."""
        counts = Counter(dict.fromkeys(set().union(*(row.labels for row in rows)), REMINDERS_PER_TERM))
        reminders = []
        for lesson in self.lessons:
            if any(counts[term] < REMINDERS_PER_TERM for term in lesson.statuses):
                counts.update(lesson.statuses.keys())
                reminders.append(lesson)
        return random.Random(0).sample(reminders, min(len(reminders), max(len(rows), REMINDERS_ALLOWED)))

    def _trainer(self, examples: Sequence[SlotExample], arguments: Mapping[str, Any]) -> TermMatchingTrainer:
        args = running.training_arguments(arguments)
        terms = self.model.config.terms
        collator = collator_of(self.processor, terms, self.options.max_terms, args.seed)
        return TermMatchingTrainer(
            self.model, args, collator, examples, processing_class=self.processor, terms=terms
        )


def steps_of_fold(steps: int) -> int:
    """A fold makes as many passes over its rows as the whole run does."""
    return max(1, steps * (FOLDS - 1) // FOLDS)
