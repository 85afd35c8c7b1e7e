"""Pre-trains a TSPMN that carries the term vectors, and calibrates it on the corpus's validation teams."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import TrainingArguments, set_seed

from medmatch.calibration import Calibration
from medmatch.errors import InputError, require
from medmatch.languages import ENGLISH
from medmatch.metrics.slots import decision_figures, margins_of, truth_of
from medmatch.models.cards import Card, DataSource
from medmatch.training import running
from medmatch.training.options import PretrainOptions
from medmatch.training.ready_slots.collator import ExerciseCollator
from medmatch.training.ready_slots.exercises import KINDS, PASSAGES, Exercises
from medmatch.training.ready_slots.sources import LabelledSet, ReadySources, split_teams
from medmatch.training.status_head import teach_context_head
from medmatch.training.tspmn import starting_checkpoint, starting_model
from medmatch.vectors.table import TermVectors, shipped_vectors
from medmatch.vectors.word_table import put_vectors_in
from modeling_tspmn import TSPMNForPreTraining, TSPMNForTermMatching, TSPMNProcessor
from modeling_tspmn.processing_tspmn import ROLE_TOKENS
from modeling_tspmn.scoring_tspmn import Scorer
from modeling_tspmn.trainer import PreTrainingTrainer

STEPS, EXERCISES_PER_STEP, LEARNING_RATE = 450, 2, 2e-4
WINDOW = 96  # tokens, which hold nearly every message
# The vectors have learnt the corpus by heart. They weigh less in training than afterwards, or they would
# leave the encoder nothing to learn.
TRAINING_WEIGHTS = {"vectors": [0.4, 0.2], "encoder": [1.2, 0.6]}
FINAL_WEIGHTS = {"vectors": [0.8, 0.4], "encoder": [1.2, 0.6]}  # the best of six on validation teams
ROLE_WORDS = {"patient": '"', "doctor": "doctor"}  # whose embeddings the role tokens take
NAMES_FOR_STATUSES = 500


def pretrain_ready(options: PretrainOptions, **arguments: Any) -> dict[str, float]:
    """Pre-train, calibrate and save the model, and return its last losses and its validation figures."""
    _check(options)
    args, vectors = training_arguments(arguments), shipped_vectors()
    corpus, data = Path(str(options.corpus_dir)), Path(options.data_dir) if options.data_dir else None
    unseen = TermVectors.read(options.validation_vectors) if options.validation_vectors else vectors
    sources = ReadySources.gather(corpus, data, passages_for(args), args.seed)
    set_seed(args.seed)
    model, processor = untrained_model(options, vectors)
    trainer = trainer_of(model, processor, sources, options, args)
    running.train(trainer, options, arguments, sources)
    model.config.span_weights = FINAL_WEIGHTS
    results = running.last_losses(trainer) | calibrate(model, processor, split_teams(corpus)[1], unseen)
    base = model.config.encoder_config.name_or_path
    card = Card("pretrained", base, DataSource.of("medmatch_corpus"), ENGLISH)

    def teach_statuses(folder: Path) -> None:
        names = [concept.names[0] for concept in sources.concepts if concept.is_everyday][:NAMES_FOR_STATUSES]
        texts = [example.text for own in (*sources.teams, sources.running) for example in own.examples]
        teach_context_head(folder, trainer, names, texts, trainer.state.global_step)

    return running.finish(trainer, arguments, results, card, teach_statuses)


def training_arguments(given: Mapping[str, Any]) -> TrainingArguments:
    args = running.training_arguments(
        given,
        per_device_train_batch_size=EXERCISES_PER_STEP,
        max_steps=STEPS,
        learning_rate=LEARNING_RATE,
        warmup_steps=0.05,
        save_steps=0.25,
    )
    if args.max_steps < 1:
        raise InputError(
            f"Expected --max_steps of 1 or more, got {args.max_steps}: exercises have no epochs."
        )
    return args


def _exercises_for(args: TrainingArguments) -> int:
    return args.max_steps * args.train_batch_size * args.gradient_accumulation_steps * args.world_size


def passages_for(args: TrainingArguments) -> int:
    """Return how many passages of running text a run reads."""
    return _exercises_for(args) * PASSAGES * KINDS.count("running") // len(KINDS) + PASSAGES


def trainer_of(
    model: Any,
    processor: TSPMNProcessor,
    sources: ReadySources,
    options: PretrainOptions,
    args: TrainingArguments,
) -> PreTrainingTrainer:
    return PreTrainingTrainer(
        model,
        args,
        ExerciseCollator(processor, shipped_vectors(), args.seed),
        Exercises(sources, shipped_vectors(), _exercises_for(args), args.seed),
        processing_class=processor,
        ctd_weight=1.0 if options.objective == "ctd" else options.ctd_weight,
    )


def _check(options: PretrainOptions) -> None:
    require("datasets", "datasets", to="read the corpus")
    if options.train_file or options.dataset_name or options.dictionary:
        raise InputError("--corpus_dir takes the place of --train_file, --dataset_name and --dictionary.")
    if options.layout == "joint" or options.objective == "mlm" or options.similarity is False:
        raise InputError(
            "--corpus_dir trains the late layout with its similarity, by CTD with or without MMTM."
        )
    if not Path(str(options.corpus_dir), "teams").is_dir():
        raise InputError(
            f"--corpus_dir {options.corpus_dir} has no teams. Pass the repository's `corpus` folder."
        )


def untrained_model(options: PretrainOptions, vectors: TermVectors) -> tuple[Any, TSPMNProcessor]:
    """Return a model that scores by the vectors and the sentence encoder alone: its head starts at zero.

    Only its last layer lets a term read the text, and only the upper half of its layers are trained.
    """
    encoder = starting_checkpoint(options, ENGLISH, to_fine_tune=False)
    if encoder.kind == "tspmn":
        raise InputError(f"--corpus_dir starts from a plain encoder, and {encoder.name} is a TSPMN.")
    depth = options.num_layers or encoder.config.get("num_hidden_layers") or encoder.config["n_layers"]
    if options.frozen_layers is None:
        options = replace(options, frozen_layers=depth // 2)
    settings = {"lower_layers": depth - 1, "span_weights": TRAINING_WEIGHTS, "status_head_decides": False}
    model, processor = starting_model(
        TSPMNForPreTraining,
        encoder,
        options,
        [],
        predicts_status=True,
        status_reads_evidence=True,
        **settings,
    )
    tokenizer, config = processor.tokenizer, model.config
    config.window = options.window or min(WINDOW, config.longest_window)
    put_vectors_in(model, tokenizer, vectors)
    with torch.no_grad():
        model.matching_head.output.weight.zero_()
        embeddings = model.get_input_embeddings().weight
        for role, token in ROLE_TOKENS.items():
            own, word = tokenizer.convert_tokens_to_ids([token, ROLE_WORDS[role]])
            embeddings[own] = embeddings[word]
    for module in model.modules():  # it has too few steps to overfit, and dropout is slow on a CPU
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    return model, TSPMNProcessor.from_config(tokenizer, config)


def calibrate(
    model: Any, processor: TSPMNProcessor, teams: Sequence[LabelledSet], vectors: TermVectors
) -> dict[str, float]:
    """Calibrate the model on these teams, as it scores with these vectors in place of its own."""
    stand_in = copy.deepcopy(model)
    put_vectors_in(stand_in, processor.tokenizer, vectors)
    scorer = Scorer(stand_in, processor, partial(TSPMNForTermMatching.forward, stand_in))
    margins, truth = [np.zeros(0)], [np.zeros(0, bool)]
    for number, team in enumerate(teams):  # every second one by its names alone
        terms = [replace(term, description=None) if number % 2 else term for term in team.terms]
        names = processor.encode_names([term.to_dict() for term in terms])
        scores = scorer([example.text for example in team.examples], [names] * len(team.examples))
        margins.append(margins_of(scores).ravel())
        truth.append(truth_of(team.examples, len(terms)).ravel())
    every, right = np.concatenate(margins), np.concatenate(truth)
    calibration = Calibration.fit(every, right)
    # The head takes the bias, so that the logits mean something as they are, and fine-tuning starts right.
    model.matching_head.output.bias.detach()[1] += calibration.bias / calibration.scale
    model.config.calibration = replace(calibration, bias=0.0).to_dict()
    figures = decision_figures(calibration(every)[:, None] >= calibration.threshold, right[:, None])
    return {f"eval_{name}": figures[name] for name in ("precision", "recall", "micro_f1")}
