"""The recipe behind `medmatch train slots`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import set_seed

from medmatch.calibration import Calibration
from medmatch.errors import InputError
from medmatch.languages import prevailing
from medmatch.metrics.slots import margins_of, score_figures, truth_of
from medmatch.models.cards import Card
from medmatch.training import running
from medmatch.training.blending import blend_after, blend_unless_ahead
from medmatch.training.corpus import rehearsal, wording
from medmatch.training.options import SlotOptions
from medmatch.training.self_training import unlabelled_texts, with_soft_labels
from medmatch.training.slot_data import SlotData, load_slot_data
from medmatch.training.status_head import judge_status_head, teach_context_head
from medmatch.training.tspmn import matching_model, starting_checkpoint
from modeling_tspmn import TSPMNForTermMatching, TSPMNProcessor
from modeling_tspmn.collators import SlotExample, TermMatchingCollator
from modeling_tspmn.processing_tspmn import TermTooLongError
from modeling_tspmn.scoring_tspmn import Scores
from modeling_tspmn.trainer import TermMatchingTrainer

BATCH, STEPS = 16, 600  # chosen on MSL, which has 1,152 texts
FEWEST_EPOCHS, MOST_EPOCHS = 2, 30  # every text is met again, and a few are not learnt by heart
BASE_RATE, BASE_WIDTH, HIGHEST_RATE = 5e-5, 768, 2e-4  # BERT-base's usual rate and its width; a ceiling


def train_slots(options: SlotOptions, data: SlotData | None = None, **arguments: Any) -> dict[str, float]:
    """Train, calibrate and save a TSPMN, and return its validation and test figures.

    Args:
        data: Examples in memory, in place of the files that `options` names.
        arguments: `output_dir` and any other `TrainingArguments`.
    """
    arguments = options.arguments(arguments)
    data = data or load_slot_data(options, arguments.get("seed", running.SEED))
    if options.unlabelled_file:
        texts = unlabelled_texts(options, data)
        teacher = fit(
            options, data, {**arguments, "output_dir": Path(arguments["output_dir"], "teacher").as_posix()}
        )
        running.restore_calibration(teacher)
        data = replace(data, train=with_soft_labels(teacher, data.train, texts))
    trainer = fit(options, data, arguments)
    config: Any = trainer.model.config
    results = running.restore_calibration(trainer)
    if data.test:
        calibration = Calibration.from_dict(config.calibration)
        results |= running.prefixed("test", score_figures(data.test, trainer.score(data.test), calibration))
    card = Card("tspmn", config.encoder_config.name_or_path, data.provenance, prevailing(data.terminology))

    def settle(folder: Path) -> None:
        results.update(judge_status_head(folder, data.validation))
        texts = [example.text for example in data.train]
        teach_context_head(folder, trainer, data.terminology, texts, trainer.state.global_step)
        if blend := blend_after(starting_checkpoint(options, prevailing(texts))):
            blend_unless_ahead(folder, blend, results["eval_micro_f1"], data)

    return running.finish(trainer, arguments, results, card, settle)


def epochs_of(data: SlotData) -> int:
    """About `STEPS` updates, within bounds: small data sets need more passes than large ones."""
    return max(FEWEST_EPOCHS, min(MOST_EPOCHS, round(STEPS / math.ceil(len(data.train) / BATCH))))


def fit(options: SlotOptions, data: SlotData, arguments: Mapping[str, Any]) -> TermMatchingTrainer:
    set_seed(arguments.get("seed", running.SEED))
    texts = [example.text for example in data.train]
    model, processor = matching_model(
        starting_checkpoint(options, prevailing(texts)),
        options,
        texts,
        data.terminology,
        predicts_status=_has_statuses(data.train),
        calibration=Calibration().to_dict(),
    )
    terms, judges_status = model.config.terms, _has_statuses(data.train) and _has_statuses(data.validation)
    args = running.training_arguments(
        arguments,
        **running.BEST_OF_FIVE,
        metric_for_best_model="term_status_f1" if judges_status else "micro_f1",
        per_device_train_batch_size=BATCH,
        num_train_epochs=epochs_of(data),
        learning_rate=learning_rate_of(model),
    )

    def measure(examples: Sequence[SlotExample], scores: list[Scores]) -> dict[str, float]:
        # Calibrating at every evaluation gives each checkpoint scores that suit its own weights.
        calibration = Calibration.fit(
            margins_of(scores), truth_of(examples, len(terms)), best_f1=not options.preset
        )
        model.config.calibration = calibration.to_dict()
        return score_figures(examples, scores, calibration)

    held_out = {wording(example.text) for example in [*data.validation, *data.test]}
    collator = collator_of(
        processor, terms, options.max_terms, args.seed, rehearsal(options, processor, held_out)
    )
    trainer = TermMatchingTrainer(
        model,
        args,
        collator,
        data.train,
        data.validation,
        processing_class=processor,
        terms=terms,
        measure=measure,
    )
    running.train(trainer, options, arguments, data.train, data.validation, data.terminology.digest)
    return trainer


def collator_of(processor: TSPMNProcessor, *arguments: Any, **named: Any) -> TermMatchingCollator:
    """Return a `TermMatchingCollator`, unless one of its terms is too long to be read."""
    collator = TermMatchingCollator(processor, *arguments, **named)
    try:
        list(processor.group(collator.terms))
    except TermTooLongError as error:
        raise InputError(f"The vocabulary: {error}") from error
    return collator


def learning_rate_of(model: TSPMNForTermMatching) -> float:
    """A narrow encoder needs larger steps. A model with term vectors knows the task, and needs small ones."""
    if model.config.word_table:
        return BASE_RATE
    return min(HIGHEST_RATE, BASE_RATE * (BASE_WIDTH / model.config.encoder_config.hidden_size) ** 2)


def _has_statuses(examples: Sequence[SlotExample]) -> bool:
    return any(example.statuses for example in examples)
