"""Decides what gives a saved TSPMN's statuses, in medmatch and without it.

A status head that beat the context rules on labelled validation data decides in both. Otherwise the rules
decide in medmatch, and teach a context head that stands in for them elsewhere. No other weight changes, so
the model finds the same terms with the same scores.
"""

from __future__ import annotations

import copy
import logging
import random
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from transformers import Trainer, set_seed

from medmatch import Detector
from medmatch.metrics.slots import status_figures
from medmatch.models.checkpoints import Checkpoint
from medmatch.training.made_up import made_up_texts
from medmatch.training.running import update_config
from modeling_tspmn import STATUSES, TSPMNProcessor
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.context_tspmn import REACH, ContextHead, tokens_at
from modeling_tspmn.losses_tspmn import IGNORED
from modeling_tspmn.processing_tspmn import padded
from modeling_tspmn.texts_tspmn import Text

logger = logging.getLogger(__name__)

FEWEST_STEPS = 20  # a shorter run is a trial, and does not wait for a context head
MADE_UP, CHARACTERS_READ = 5000, 200_000  # texts, and characters of the user's: half a minute of a CPU in all
# Chosen on NegEx's development half and PsyTAR's validation set.
BATCH, PASSES, LEARNING_RATE = 32, 8, 5e-3
STRAY_SHARE = 0.03  # of the tokens outside mentions, which become any token, so that no frame is learnt whole

Lesson = tuple[list[int], list[int]]  # tokens, and the status of each that is in a mention


def judge_status_head(folder: Path, validation: Sequence[SlotExample]) -> dict[str, float]:
    """Record in the saved model's config whether its status head decides, and return both macro-F1s."""
    figures = {}
    examples = [example for example in validation if example.statuses]
    if examples and Checkpoint.open(folder).config["predicts_status"]:
        for name, decides in (("by_head", True), ("by_rules", False)):
            update_config(folder, status_head_decides=decides)
            detector = Detector(folder)
            statuses = [
                {detector.terminology.find(one.id) or 0: STATUSES.index(one.status) for one in findings}
                for findings in detector.detect([example.text for example in examples])
            ]
            figures[name] = status_figures(examples, statuses)["status_macro_f1"]
    update_config(folder, status_head_decides=bool(figures) and figures["by_head"] > figures["by_rules"])
    return {f"eval_status_macro_f1_{name}": value for name, value in figures.items()}


def teach_context_head(folder: Path, trainer: Trainer, terms: Any, texts: Sequence[Text], steps: int) -> None:
    """Add a context head to the model that `trainer` has saved, unless its status head decides.

    Args:
        terms: What `Detector` takes. Their mentions in `texts`, and in made-up ones, are the lessons.
        steps: How many the model has trained for.
    """
    saved, seed = Checkpoint.open(folder), trainer.args.seed
    if steps < FEWEST_STEPS or (saved.config["predicts_status"] and saved.config["status_head_decides"]):
        return
    logger.info("Teaching the head that gives statuses without medmatch.")
    set_seed(seed)
    rng = random.Random(seed)
    reader = TSPMNProcessor(saved.tokenizer(), window=2 * REACH)
    logging.disable(logging.WARNING)  # a warning on the language of a made-up text would only mislead
    try:
        lessons = _lessons(Detector(terms=terms), texts, reader, rng)
    finally:
        logging.disable(logging.NOTSET)
    if lessons:
        # A copy, as loaded weights may be mapped from the file that is about to be written.
        model = copy.deepcopy(saved.load(type(trainer.accelerator.unwrap_model(trainer.model))))
        model.context_head = _taught(model.get_input_embeddings().weight.detach().float(), lessons, rng)
        model.config.has_context_head = True
        model.save_pretrained(folder)


def _lessons(
    rules: Detector, texts: Sequence[Text], reader: TSPMNProcessor, rng: random.Random
) -> list[Lesson]:
    """Frames are filled with the terms' names, and with the texts' words for them, such as "no appetite"."""
    shuffled = rng.sample(texts, len(texts))
    starts = accumulate((len(str(text)) for text in shuffled), initial=0)
    real = [text for text, start in zip(shuffled, starts, strict=False) if start < CHARACTERS_READ]
    found = rules.detect(real)
    wordings = sorted({finding.evidence.text for findings in found for finding in findings})
    names = [name for term in rules.terminology for name in term.names]
    made_up = made_up_texts(names + wordings, MADE_UP, rng)
    lessons = []
    for windows, findings in zip(reader.split(real + made_up), found + rules.detect(made_up), strict=True):
        for window in windows:
            labels = [IGNORED] * len(window.ids)
            for mention in (mention for finding in findings for mention in finding.mentions):
                for token in tokens_at(window, (mention.turn or 0, mention.start, mention.end)):
                    labels[token] = STATUSES.index(mention.status)
            if set(labels) != {IGNORED}:
                lessons.append((window.ids, labels))
    return lessons


def _taught(embeddings: torch.Tensor, lessons: list[Lesson], rng: random.Random) -> ContextHead:
    """Some of a mention's tokens become any token, so that the head serves names that it has not met."""
    lessons = sorted(lessons, key=lambda lesson: len(lesson[0]))
    groups = (zip(*lessons[start : start + BATCH], strict=True) for start in range(0, len(lessons), BATCH))
    batches = [(padded(ids), padded(labels, IGNORED)) for ids, labels in groups]
    head = ContextHead(embeddings.shape[1])
    optimizer = torch.optim.AdamW(head.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, PASSES * len(batches))
    for _ in range(PASSES):
        for ids, labels in rng.sample(batches, len(batches)):
            shares = torch.where(labels == IGNORED, STRAY_SHARE, torch.rand(len(ids), 1))
            ids = torch.where(torch.rand(ids.shape) < shares, torch.randint_like(ids, len(embeddings)), ids)
            logits = head(embeddings[ids]).transpose(1, 2)  # [rows, statuses, width]
            optimizer.zero_grad()
            functional.cross_entropy(logits, labels, ignore_index=IGNORED).backward()
            optimizer.step()
            schedule.step()
    return head
