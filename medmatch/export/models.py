"""Exports a model, and keeps the export only if it agrees with the original."""

from __future__ import annotations

import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from medmatch.errors import InputError, require
from medmatch.export import graphs
from medmatch.files.atomic import atomic_folder
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import GRAPHS, RERANKER, files_of
from medmatch.models.pipelines import phrase_matching, slot_filling
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.retrieval.encoder_graph import trace_encoder
from modeling_tspmn.texts_tspmn import Text

PHRASES = (
    *("headache", "pain in my head", "high blood pressure", "essential hypertension", "cough"),
    *("type 2 diabetes mellitus", "late syphilis", "latent syphilis", "头痛", "肚子疼得厉害"),
)
MOST_TEXTS, MOST_TERMS = 200, 200  # bound the time that the comparison takes
MADE_UP_TEXTS = 48  # 16 each of one, two and three terms
# The manual promises these three. An exact export differs only by rounding.
EXACT_AGREEMENT, APPROXIMATE_AGREEMENT = 0.999, 0.95
FINDINGS_PRUNED = 0.005
FEWEST_FINDINGS = 50  # with fewer, the least similar of them says little about other texts


def export_model(
    model: str | Path, output: str | Path, int8: bool = False, prune: bool = False, texts: Sequence[Text] = ()
) -> float:
    """Save a copy of a model with ONNX graphs, and return its agreement with the original, up to 1.

    Args:
        int8: Quantise the weights of the linear layers.
        prune: For a `late` TSPMN: skip the upper layers for terms that are less like the text than
            nearly all the terms found in `texts`.
        texts: What to compare the two on. By default, texts made up from the vocabulary.
    """
    require("onnx", "onnx", "onnxruntime", to="export a model")
    checkpoint, output = Checkpoint.open(model), Path(output)
    if (checkpoint.folder / GRAPHS).is_dir():
        raise InputError(f"{model} is an export already. Export the model that it was made from.")
    if output.is_file() or (files_of(output) and not (output / GRAPHS).is_dir()):
        raise InputError(
            f"{output} is a file or holds other work, and would be overwritten. Choose a new folder."
        )
    if prune and not (checkpoint.config.get("similarity") and checkpoint.config["layout"] == "late"):
        raise InputError("--prune is for a late TSPMN that was trained with --similarity, the default.")
    with atomic_folder(output, files_of(output)) as copy:
        checkpoint.copy_to(copy)
        export = {"tspmn": _tspmn, "dabimpm": _dabimpm}.get(checkpoint.kind, _encoder)
        agreement = export(checkpoint, copy, int8, prune, list(texts[:MOST_TEXTS]))
        needed = APPROXIMATE_AGREEMENT if int8 or prune else EXACT_AGREEMENT
        if not agreement >= needed:
            raise InputError(
                f"The export agrees with the original only to {agreement:.3f}, under {needed}, "
                "so it was not saved. Try without --int8 and --prune."
            )
    return agreement


def overlap(original: np.ndarray, exported: np.ndarray) -> float:
    """How much of two models' scores coincides. A model that finds nothing gets 0, not nearly 1."""
    return float(2 * np.minimum(original, exported).sum() / ((original + exported).sum() or 1))


def _tspmn(source: Checkpoint, copy: Path, int8: bool, prune: bool, texts: list[Any]) -> float:
    original = slot_filling(source.folder, "cpu")
    terms = [term["term"] for term in original.model.config.terms[:MOST_TERMS]] or list(PHRASES)
    rng = random.Random(0)
    sample = texts or [", ".join(rng.choices(terms, k=1 + n % 3)) for n in range(MADE_UP_TEXTS)]

    def scores(pipeline: Any) -> np.ndarray:
        rows = []
        for findings in pipeline(sample, terms=terms, threshold=0):
            by_term = {finding["term"]: finding["score"] for finding in findings}
            rows.append([by_term.get(term, 0.0) for term in terms])
        return np.array(rows)

    expected = scores(original)
    config = original.model.config
    if prune:
        config.min_similarity = _least_similarity(original, texts, terms, expected)
        stored = json.loads((copy / "config.json").read_bytes()) | {"min_similarity": config.min_similarity}
        (copy / "config.json").write_text(json.dumps(stored, indent=2))
    graphs.trace_tspmn(original, copy / GRAPHS, int8)
    exported = scores(slot_filling(copy))
    # Pruning zeroes many small scores. That is no disagreement, unless the original found the term.
    rightly_pruned = (exported == 0) & (expected < config.calibration["threshold"])
    return overlap(expected * ~rightly_pruned, exported)


@torch.inference_mode()
def _least_similarity(pipeline: Any, texts: list[Any], terms: list[str], scores: np.ndarray) -> float:
    found = scores >= pipeline.model.config.calibration["threshold"]
    if not texts or found.sum() < FEWEST_FINDINGS:
        raise InputError(f"--prune needs an --input of real texts with {FEWEST_FINDINGS} or more findings.")
    similarities = []
    for text, row in zip(texts, found, strict=True):
        if expressed := [terms[index] for index in np.flatnonzero(row)]:
            by_window = pipeline.model.tspmn(**pipeline.scorer.processor(text, expressed)).similarity
            similarities += by_window.reshape(-1, len(expressed)).amax(0).tolist()
    return float(np.quantile(similarities, FINDINGS_PRUNED))


def _phrases(texts: list[Any]) -> list[str]:
    return [text for text in texts if isinstance(text, str) and text.strip()] or list(PHRASES)


def _dabimpm(source: Checkpoint, copy: Path, int8: bool, prune: bool, texts: list[Any]) -> float:
    original = phrase_matching(source.folder, "cpu")
    phrases = _phrases(texts)
    pairs = []
    for place, phrase in enumerate(phrases):  # with another phrase, a longer one and a misspelt one
        pairs += [(phrase, phrases[place - 1]), (phrase, f"{phrase} {phrases[0]}"), (phrase, phrase[:-1])]

    def scores(pipeline: Any) -> np.ndarray:
        return np.array([answer["score"] for answer in pipeline(pairs)])

    graphs.trace_dabimpm(original, copy / GRAPHS, int8)
    return overlap(scores(original), scores(phrase_matching(copy)))


def _encoder(source: Checkpoint, copy: Path, int8: bool, prune: bool, texts: list[Any]) -> float:
    original = SentenceEncoder(source.name, "cpu", traced=False)
    phrases = _phrases(texts)
    expected = original(phrases)
    original.modules.write(source, copy)
    trace_encoder(original, copy / GRAPHS / "embed.onnx", int8)
    agreement = float((expected * SentenceEncoder(copy)(phrases)).sum(1).mean())
    if source.kind == "linker" and (source.folder / RERANKER).is_dir():
        reranker = Checkpoint.open(source.folder / RERANKER)
        return min(agreement, _dabimpm(reranker, copy / RERANKER, int8, prune, texts))
    return agreement
