"""The recipe behind `medmatch train pairs`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from transformers import TrainingArguments, set_seed

from medmatch.calibration import Calibration
from medmatch.data.pairs import Domain
from medmatch.errors import InputError
from medmatch.languages import ENGLISH, Language, prevailing
from medmatch.metrics.pairs import pair_figures
from medmatch.models.cards import Card, DataSource
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.ready import is_ready
from medmatch.training import running
from medmatch.training.feeds import adaptation_of, feeds_of, uses_target_labels
from medmatch.training.options import PairOptions
from medmatch.training.pair_data import load_source, load_target
from medmatch.training.ready_pairs.checkpoint import ready_model
from medmatch.training.word_vectors import read_word_vectors
from modeling_dabimpm import DABiMPMForPhraseMatching, DABiMPMTokenizer, building
from modeling_dabimpm.negatives import Pair
from modeling_dabimpm.sampling import Feed, PairCollator, PairStream
from modeling_dabimpm.tokenization_dabimpm import PhraseTooLongError
from modeling_dabimpm.trainer import PhraseMatchingTrainer

PASSES, FEWEST_STEPS, MOST_STEPS = 8, 150, 1500  # a run of minutes on a CPU, whatever the number of pairs
NEVER_TOO_LONG = 100  # characters: no encoder holds fewer tokens, so such a phrase needs no check


def train_pairs(options: PairOptions, target: Domain | None = None, **arguments: Any) -> dict[str, float]:
    """Train, calibrate and save a DA-BiMPM, and return its validation and test figures.

    Args:
        target: Pairs in memory, in place of those that `options` names.
        arguments: `output_dir` and any other `TrainingArguments`.
    """
    seed = arguments.get("seed", running.SEED)
    target = target or load_target(options, seed, uses_target_labels(options))
    source = None if options.method == "target" else load_source(options, seed)
    trainer = fit(options, target, source, arguments)
    results = running.restore_calibration(trainer)
    if target.test:
        results |= running.prefixed("test", figures_of(trainer, target.test))
    language = prevailing(pair.text for pair in target.train)
    config = trainer.model.config
    card = Card(
        "dabimpm", config.base_model, DataSource.of(options.dataset_name), language, config.term_vectors
    )
    return running.finish(trainer, arguments, results, card)


def figures_of(trainer: PhraseMatchingTrainer, pairs: Sequence[Pair]) -> dict[str, float]:
    calibration = Calibration.from_dict(trainer.model.config.calibration)
    truth = np.array([pair.label for pair in pairs])
    return pair_figures(calibration(np.array(trainer.score(pairs))), truth, calibration.threshold)


def calibrated_figures(
    model: DABiMPMForPhraseMatching, pairs: Sequence[Pair], margins: list[float]
) -> dict[str, float]:
    """Calibrate a model on its margins for validation pairs, and return their figures."""
    truth = np.array([pair.label for pair in pairs])
    calibration = Calibration.fit(np.array(margins), truth, best_f1=False)
    model.config.calibration = calibration.to_dict()
    return pair_figures(calibration(np.array(margins)), truth, calibration.threshold)


def fit(
    options: PairOptions, target: Domain, source: Domain | None, arguments: Mapping[str, Any]
) -> PhraseMatchingTrainer:
    args = running.training_arguments(
        arguments,
        **running.BEST_OF_FIVE,
        metric_for_best_model="accuracy",
        per_device_train_batch_size=64,
        learning_rate=1e-3,
        weight_decay=0.0,
        max_grad_norm=5.0,
        warmup_steps=0.05,
    )
    set_seed(args.seed)
    feeds = feeds_of(options, target, source, args.seed)
    # Without target labels, even the choice of checkpoint must do without them, unless asked.
    on_target = uses_target_labels(options) or options.validation_file
    validation = target.validation if on_target or source is None else source.validation
    model, tokenizer = starting_model(options, target.train)
    all_pairs = [*chain.from_iterable(feed.pairs for feed in feeds), *validation, *target.test]
    _check_lengths(all_pairs, tokenizer)

    trainer = PhraseMatchingTrainer(
        model,
        args,
        PairCollator(tokenizer),
        _stream(feeds, args, arguments),
        validation,
        processing_class=tokenizer,
        adaptation=adaptation_of(options),
        measure=partial(calibrated_figures, model),
    )
    running.train(trainer, options, arguments, all_pairs)
    return trainer


def _check_lengths(pairs: Sequence[Pair], tokenizer: DABiMPMTokenizer) -> None:
    """Refuse an overlong phrase now, and not when training reaches it."""
    phrases = [pair.text for pair in pairs] + [pair.text_pair for pair in pairs]
    try:
        tokenizer.split([phrase for phrase in phrases if len(phrase) > NEVER_TOO_LONG])
    except PhraseTooLongError as error:
        raise InputError(f"The pairs: {error}") from error


def _stream(feeds: list[Feed], args: TrainingArguments, given: Mapping[str, Any]) -> PairStream:
    """The whole run is one pass over the stream, so epochs are turned into steps."""
    if args.per_device_train_batch_size % (2 * len(feeds)):
        raise InputError(
            f"Expected --per_device_train_batch_size to be a multiple of {2 * len(feeds)}, so that "
            f"each batch has equal shares of the domains; got {args.per_device_train_batch_size}."
        )
    batch = args.per_device_train_batch_size * args.gradient_accumulation_steps * args.world_size
    epoch = len(feeds[-1].pairs) * (2 if feeds[-1].negatives else 1) * len(feeds) / batch
    if "num_train_epochs" in given and args.max_steps < 0:
        args.max_steps = math.ceil(epoch * args.num_train_epochs)
    elif args.max_steps < 0:
        args.max_steps = max(FEWEST_STEPS, min(MOST_STEPS, round(epoch * PASSES)))
    return PairStream(feeds, args.max_steps * batch, args.seed)


def _starts_from_ready(options: PairOptions, language: Language) -> bool:
    if is_ready(options.model_name_or_path) and options.encoder != "lstm":
        raise InputError(f"The ready DA-BiMPM has no transformer. Leave out --encoder {options.encoder}.")
    is_default = not (options.model_name_or_path or options.preset) and options.encoder == "lstm"
    return is_ready(options.model_name_or_path) or (is_default and language is ENGLISH)


def starting_model(options: PairOptions, pairs: Sequence[Pair]) -> building.Built:
    settings: dict[str, Any] = {"conditioned": options.conditioned}
    if options.dataset_name:  # otherwise a checkpoint keeps the fold that it has already learnt from
        settings |= {"dataset_name": options.dataset_name, "fold": options.fold}
    if options.word_vectors:
        if options.encoder != "lstm" or options.model_name_or_path:
            raise InputError("--word_vectors replaces the transformer. Pass one or the other.")
        words, vectors = read_word_vectors(options.word_vectors)
        return building.from_word_vectors(words, torch.from_numpy(vectors), **settings)
    cross = options.encoder == "cross"
    language = prevailing(pair.text for pair in pairs)
    if _starts_from_ready(options, language):
        return ready_model(**settings)
    checkpoint = Checkpoint.open(
        options.model_name_or_path or (language.cross_encoder if cross else language.encoder)
    )
    if checkpoint.kind == "dabimpm":
        model = checkpoint.load(DABiMPMForPhraseMatching, ignore_mismatched_sizes=True, **settings)
        return model, checkpoint.tokenizer()
    if checkpoint.kind == "tspmn":
        raise InputError(f"{checkpoint.name} is a TSPMN. Pass a plain encoder or a DA-BiMPM checkpoint.")
    # Both refuse files that do not load, which building would report as a fault of ours.
    checkpoint.transformer()
    checkpoint.tokenizer()
    build = building.from_input_embeddings if options.encoder == "lstm" else building.from_transformer
    return build(str(checkpoint.folder), base_model=checkpoint.hub_name, cross=cross, **settings)
