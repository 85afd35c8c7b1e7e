"""The recipe behind `medmatch train linker`."""

from __future__ import annotations

import random
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import set_seed

from medmatch.data.links import LinkData
from medmatch.errors import InputError
from medmatch.languages import prevailing
from medmatch.linking.linker import Linker
from medmatch.models.cards import Card, DataSource
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import RERANKER
from medmatch.models.linker_folder import LinkerFiles
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.retrieval.retriever import Retriever
from medmatch.training import running
from medmatch.training.contrastive import ContrastiveTrainer, Triplet, TripletCollator, mine_triplets
from medmatch.training.link_data import as_synonyms, load_link_data
from medmatch.training.link_settings import figures_of, tune
from medmatch.training.options import LinkerOptions

MENTION_PASSES, SYNONYM_PASSES, MOST_SYNONYMS = 5, 3, 8000  # a run of minutes on a CPU, for any terminology


def train_linker(options: LinkerOptions, **arguments: Any) -> dict[str, float]:
    """Fine-tune, calibrate and save a linker, and return its validation and test figures.

    Args:
        arguments: `output_dir` and any other `TrainingArguments`.
    """
    args = running.training_arguments(
        arguments,
        per_device_train_batch_size=48,
        learning_rate=1e-4,
        num_train_epochs=1,
        save_steps=0.34,
        ddp_find_unused_parameters=True,
    )
    data = load_link_data(options, args.seed)
    reranker = options.reranker and Checkpoint.open(options.reranker, "dabimpm")
    base = (
        options.model_name_or_path or prevailing("".join(term.names) for term in data.terminology).retriever
    )
    retriever = Retriever(data.terminology, base)
    encoder = retriever.encoder
    if not isinstance(encoder, SentenceEncoder):
        raise InputError(f"Expected a sentence encoder to fine-tune, but {base} holds term vectors.")
    set_seed(args.seed)
    triplets = _triplets(data, retriever, random.Random(args.seed))
    encoder.model.get_input_embeddings().requires_grad_(False)
    trainer = ContrastiveTrainer(
        encoder.model,
        args,
        TripletCollator(encoder),
        triplets,
        processing_class=encoder.checkpoint.tokenizer(),
        pooling=encoder.pooling,
    )
    running.train(trainer, options, arguments, triplets)
    results: dict[str, float] = {}

    def calibrate(folder: Path) -> None:
        encoder.modules.write(encoder.checkpoint, folder)
        if reranker:
            reranker.copy_to(folder / RERANKER)
        results.update(_make_linker(folder, data, options.keep_mentions))

    language = prevailing(term.term for term in data.terminology)
    card = Card("linker", encoder.checkpoint.hub_name, DataSource.of(options.dataset_name), language)
    return running.finish(trainer, arguments, results, card, calibrate)


def _triplets(data: LinkData, retriever: Retriever, rng: random.Random) -> list[Triplet]:
    """Every distinct mention a few times, and synonyms up to a bound."""
    held_out = set() if data.train else {mention.text for mention in data.validation}
    names = [[term.term, *(n for n in term.synonyms if n not in held_out)] for term in data.terminology]
    synonyms = [(name, term) for term, own in enumerate(names) for name in own[1:]] * SYNONYM_PASSES
    mentions = LinkerFiles(mentions=as_synonyms(data.train)).mentions_of(data.terminology)
    for text, term in mentions:
        names[term].append(text)
    anchors = list(mentions) * MENTION_PASSES + rng.sample(synonyms, min(len(synonyms), MOST_SYNONYMS))
    if not anchors:
        raise InputError("No mention has a single id and no term has a synonym: add either to learn from.")
    if mentions:  # other terms' mentions will be among a phrase's rivals
        retriever = retriever.with_mentions(mentions)
    return mine_triplets(anchors, names, retriever, rng)


def _make_linker(folder: Path, data: LinkData, keep_mentions: bool) -> dict[str, float]:
    """Make a linker of the saved encoder, and return its figures."""
    files = LinkerFiles(
        terminology=data.terminology, mentions=as_synonyms(data.train) if keep_mentions else {}
    )
    files.write(folder)
    linker = Linker(model=folder)
    if not data.train:
        held_out = {mention.text for mention in data.validation}
        index = linker.retriever.index.select(lambda name, term: name == term.term or name not in held_out)
        linker = linker.with_retriever(linker.retriever.with_index(index))
    linker = tune(linker, data.validation)
    if linker.reranker and not linker.settings.reranker_weight:
        shutil.rmtree(folder / RERANKER)
    figures = running.prefixed("eval", figures_of(linker, data.validation))
    if keep_mentions and data.set_aside:  # they have served, and the user expects them to be known
        files = replace(files, mentions=as_synonyms(data.train + data.validation))
    replace(files, settings=linker.settings).write(folder)
    if data.test:
        figures |= running.prefixed("test", figures_of(Linker(model=folder), data.test))
    return figures
