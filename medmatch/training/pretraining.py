"""The recipe behind `medmatch pretrain`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm
from transformers import set_seed

from medmatch.data.splits import load_public
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.languages import prevailing
from medmatch.models.cards import Card, DataSource
from medmatch.training import running
from medmatch.training.corpus import CorpusCounts, load_dictionary, read_texts
from medmatch.training.options import PretrainOptions, check_source
from medmatch.training.status_head import teach_context_head
from medmatch.training.tspmn import starting_checkpoint, starting_model
from modeling_tspmn import TSPMNForPreTraining
from modeling_tspmn.collators import PreTrainingCollator
from modeling_tspmn.sampling import CorpusStream, TermSampler, TokenSampler
from modeling_tspmn.texts_tspmn import Text
from modeling_tspmn.trainer import PreTrainingTrainer

PUBLIC = ("meddialog", "kamed", "remedi", "mts_dialog", "hpo")
EMBEDDED_STEPS = 30  # with no corpus, a run only shows that everything works
TEXTS_SAMPLED, NAMES_SAMPLED = 1000, 500  # enough to choose the encoder and window, and to teach statuses


def _reader(options: PretrainOptions) -> Callable[[], Iterable[Text]]:
    check_source(options)
    if options.train_file:
        return lambda: read_texts(str(options.train_file), Layout.of(options))
    rows = load_public(str(options.dataset_name), PUBLIC, options.data_dir)["train"]
    return lambda: (row["text"] for row in rows)


def _check(options: PretrainOptions) -> None:
    for name in ("ctd_weight", "visible_share", "synonym_share"):
        if not 0 <= getattr(options, name) <= 1:
            raise InputError(f"Expected --{name} from 0 to 1, got {getattr(options, name)}.")
    if options.max_positives < 1:
        raise InputError(f"Expected --max_positives of 1 or more, got {options.max_positives}.")
    if options.validation_file or options.test_file:
        raise InputError("Pre-training reads no validation or test file: fine-tune to measure it.")


def pretrain(options: PretrainOptions, **arguments: Any) -> dict[str, float]:
    """Pre-train and save a TSPMN, and return its last losses.

    Without a corpus it runs briefly on HPO's layperson phrases, which come with the package.

    Args:
        arguments: `output_dir` and any other `TrainingArguments`.
    """
    _check(options)
    if options.corpus_dir:
        from medmatch.training.ready_slots.recipe import pretrain_ready  # which needs `datasets`

        return pretrain_ready(options, **arguments)
    if not (options.train_file or options.dataset_name):
        options = replace(options, dataset_name="hpo", dictionary=options.dictionary or ("hpo",))
        arguments = {"max_steps": EMBEDDED_STEPS, **arguments}
    arguments = options.arguments(arguments)
    args = running.training_arguments(
        arguments,
        per_device_train_batch_size=48,
        learning_rate=8e-5,
        num_train_epochs=1,
        save_steps=500,
        ddp_find_unused_parameters=options.objective == "mlm",
    )
    read = _reader(options)
    dictionary = load_dictionary(options.dictionary, options.terms_encoding, options.labeller)
    texts = tqdm(read(), "Reading the corpus", unit=" texts", disable=None if args.should_log else True)
    counts = CorpusCounts.of(
        texts, dictionary, options.max_positives, str(options.train_file or options.dataset_name)
    )
    if args.max_steps < 0:
        batch = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
        args.max_steps = math.ceil(counts.examples * args.num_train_epochs / batch)

    set_seed(args.seed)
    sample = list(islice(read(), TEXTS_SAMPLED))
    options = replace(options, frozen_layers=options.frozen_layers or 0)
    start = starting_checkpoint(options, prevailing(sample), to_fine_tune=False)
    model, processor = starting_model(TSPMNForPreTraining, start, options, sample, predicts_status=False)
    shares = options.max_positives, options.visible_share, options.synonym_share
    terms = TermSampler(processor, dictionary, counts.frequencies, *shares)
    trainer = PreTrainingTrainer(
        model,
        args,
        PreTrainingCollator(
            processor, TokenSampler(processor) if options.objective == "mlm" else terms, args.seed
        ),
        CorpusStream(read, dictionary, options.max_positives, args.seed),
        processing_class=processor,
        ctd_weight=1.0 if options.objective == "ctd" else options.ctd_weight,
    )
    running.train(trainer, options, arguments, counts, dictionary.names)
    base = model.config.encoder_config.name_or_path
    card = Card("pretrained", base, DataSource.of(options.dataset_name), prevailing(sample))

    def teach_statuses(folder: Path) -> None:
        names = [dictionary.names[name] for name, _ in counts.frequencies.most_common(NAMES_SAMPLED)]
        teach_context_head(folder, trainer, names, sample, trainer.state.global_step)

    return running.finish(trainer, arguments, running.last_losses(trainer), card, teach_statuses)
