"""The recipe behind `medmatch train linker`."""

from __future__ import annotations

import random
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from transformers import set_seed

from medmatch.cards import Card, Provenance
from medmatch.checkpoints import Checkpoint
from medmatch.errors import InputError
from medmatch.files.records import Mention
from medmatch.languages import is_chinese
from medmatch.linking.folder import RERANKER, LinkerFiles
from medmatch.linking.linker import Linker
from medmatch.metrics.calibration import Calibration
from medmatch.metrics.linking import link_figures
from medmatch.results import Link, Thresholds
from medmatch.retrieval.retriever import Retriever
from medmatch.training import running
from medmatch.training.contrastive import ContrastiveTrainer, Triplet, TripletCollator, mine_triplets
from medmatch.training.link_data import LinkData, as_synonyms, load_link_data
from medmatch.training.options import LinkerOptions

PASSES, MOST_SYNONYMS = 3, 8000
NGRAM_WEIGHTS, RERANKER_WEIGHTS = (0.3, 0.15, 0.0, 0.5, 0.7), (0.0, 0.1, 0.3)
MISSING_CODES_NOTICED, RIGHT_ANSWERS_GIVEN_UP = 0.75, 0.04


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
    retriever = Retriever(data.terminology, options.model_name_or_path)
    encoder = retriever.encoder
    set_seed(args.seed)
    triplets = _triplets(data, retriever, random.Random(args.seed))
    encoder.model.get_input_embeddings().requires_grad_(False)
    trainer = ContrastiveTrainer(
        encoder.model,
        args,
        TripletCollator(encoder),
        triplets,
        processing_class=encoder.checkpoint.tokenizer(),
        first_token=encoder.first_token,
    )
    running.train(trainer, options, arguments, triplets)
    results: dict[str, float] = {}

    def calibrate(folder: Path) -> None:
        if encoder.first_token:
            shutil.copytree(encoder.checkpoint.folder / "1_Pooling", folder / "1_Pooling")
        if reranker:
            reranker.copy_to(folder / RERANKER)
        results.update(_calibrate(folder, data, options.keep_mentions))

    chinese = is_chinese(term.term for term in data.terminology)
    card = Card("linker", encoder.checkpoint.hub_name, Provenance.of(options.dataset_name), chinese)
    return running.finish(trainer, arguments, results, card, calibrate)


def _triplets(data: LinkData, retriever: Retriever, rng: random.Random) -> list[Triplet]:
    """Every distinct mention a few times, and synonyms up to a bound."""
    held_out = set() if data.train else {mention.text for mention in data.validation}
    names = [[term.term, *(n for n in term.synonyms if n not in held_out)] for term in data.terminology]
    synonyms = [(name, term) for term, own in enumerate(names) for name in own[1:]] * PASSES
    mentions = list(LinkerFiles(mentions=as_synonyms(data.train)).mentions_of(data.terminology))
    for text, term in mentions:
        names[term].append(text)
    anchors = mentions * PASSES + rng.sample(synonyms, min(len(synonyms), MOST_SYNONYMS))
    if not anchors:
        raise InputError("No mention has a single id and no term has a synonym: add either to learn from.")
    return mine_triplets(anchors, names, retriever, rng)


def _links(linker: Linker, mentions: Sequence[Mention]) -> list[Link]:
    return linker.link([mention.text for mention in mentions], [mention.context for mention in mentions])


def _calibrate(folder: Path, data: LinkData, keep_mentions: bool) -> dict[str, float]:
    """Choose the saved linker's weights, scores and threshold on validation data."""
    files = LinkerFiles(
        terminology=data.terminology, mentions=as_synonyms(data.train) if keep_mentions else {}
    )
    files.write(folder)
    linker = Linker(model=folder, threshold=0)
    whole = linker.retriever.index
    if not data.train:
        held_out = {mention.text for mention in data.validation}
        linker.retriever.index = whole.select(lambda name, term: name == term.term or name not in held_out)

    def choose(name: str, values: Sequence[float]) -> None:
        def top_1(value: float) -> float:
            linker.settings = replace(linker.settings, **{name: value})  # type: ignore[arg-type]
            return link_figures(_links(linker, data.validation), data.validation)["top_1"]

        linker.settings = replace(linker.settings, **{name: max(values, key=top_1)})  # type: ignore[arg-type]

    choose("ngram_weight", NGRAM_WEIGHTS)
    if linker.reranker:
        choose("reranker_weight", RERANKER_WEIGHTS)
        if not linker.settings.reranker_weight:
            shutil.rmtree(folder / RERANKER)
    calibration = _fit(_links(linker, data.validation), data.validation)
    linker.settings = replace(linker.settings, calibration=calibration)
    linker.thresholds = Thresholds(calibration.threshold)
    replace(files, settings=linker.settings).write(folder)
    figures = {"eval": link_figures(_links(linker, data.validation), data.validation)}
    if data.test:
        linker.retriever.index = whole
        figures["test"] = link_figures(_links(linker, data.test), data.test)
    return {f"{split}_{name}": value for split, own in figures.items() for name, value in own.items()}


def _fit(links: Sequence[Link], mentions: Sequence[Mention]) -> Calibration:
    """The threshold is high enough to notice most missing codes, unless that costs too many right answers.

    Were a mention's code missing from the terminology, its best other candidate would be the answer.
    """
    similarities = np.array([link.score for link in links])
    right = np.array([link.id in mention.ids for link, mention in zip(links, mentions, strict=True)])
    if min(right.sum(), (~right).sum()) < 5:  # too few to fit: the score rises with similarity around a half
        return Calibration(scale=10.0, bias=-5.0, threshold=0.5)
    calibration = Calibration.fit(similarities, right)
    others = [
        max((other.score for other in link.candidates if other.id not in mention.ids), default=0.0)
        for link, mention in zip(links, mentions, strict=True)
    ]
    enough = np.quantile(others, MISSING_CODES_NOTICED)
    lowest = min(enough, np.quantile(similarities[right], RIGHT_ANSWERS_GIVEN_UP), 0.9)
    return replace(calibration, threshold=round(float(calibration(np.array(lowest))), 4))
