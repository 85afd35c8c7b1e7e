"""Measures a matcher, on pairs that it could get wrong and has not been trained on."""

from __future__ import annotations

import logging
from collections.abc import Sequence

import numpy as np

from medmatch.calibration import EVEN_ODDS
from medmatch.data.pairs import (
    check_some_match,
    file_pairs,
    public_positives,
    public_target,
    with_concepts,
    with_negatives,
)
from medmatch.errors import InputError
from medmatch.evaluation.findings import Evaluation, Mistake
from medmatch.files.layout import Layout
from medmatch.jobs.kinds import MatchJob
from medmatch.jobs.processes import ProcessGroup
from medmatch.jobs.runner import Runner
from medmatch.matcher import Matcher
from medmatch.metrics.pairs import pair_figures
from medmatch.models.checkpoints import Checkpoint
from modeling_dabimpm.negatives import Negatives, Pair, Synonyms

logger = logging.getLogger(__name__)

NEGATIVES = "mixed"  # half drawn at random, half the closest in spelling
VERDICTS = {True: "same", False: "different"}


def own_pairs(path: str, layout: Layout) -> list[Pair]:
    """Return a file's pairs. Matches alone get negatives, or always saying yes would be perfect."""
    pairs = file_pairs(path, layout)
    check_some_match(pairs, path)
    if not all(pair.label for pair in pairs):
        return pairs
    positives = with_concepts(pairs)
    pairs = with_negatives(positives, Negatives(positives, Synonyms(positives)), NEGATIVES)
    if len(pairs) == len(positives):
        raise InputError(
            f"{path}: every pair matches, and all name one concept, so no negatives can be made. "
            "Add pairs of other concepts, or pairs labelled as different."
        )
    made = len(pairs) - len(positives)
    logger.warning("%s has only matches, so %d negatives were made from its phrases.", path, made)
    return pairs


def fold_to_test(model: Checkpoint, dataset_name: str, chosen: int | None) -> int:
    """Return the fold of a data set whose test concepts the model has not been trained on."""
    held_out = model.config.get("fold") if model.config.get("dataset_name") == dataset_name else None
    if held_out is not None:
        if chosen not in (None, held_out):
            raise InputError(
                f"{model.name} was trained on fold {held_out} of {dataset_name}, so it has seen the test "
                f"pairs of fold {chosen}. Leave --fold out."
            )
        return held_out
    if chosen is None:
        logger.warning(
            "%s records no fold of %s, so fold 0 is used. If it was trained on another, these figures "
            "are too high: pass that one as --fold.",
            model.name,
            dataset_name,
        )
    return chosen or 0


def public_pairs(dataset_name: str, data_dir: str | None, fold: int, split: str) -> list[Pair]:
    """Return a split's matches, and a negative for each."""
    domain = public_target(public_positives(dataset_name, data_dir), fold, NEGATIVES)
    if split != "train":
        return getattr(domain, split)
    assert domain.negatives is not None
    return with_negatives(domain.train, domain.negatives, NEGATIVES)


def measure_matching(matcher: Matcher, pairs: Sequence[Pair], group: ProcessGroup) -> Evaluation:
    inputs = [{"text": pair.text, "text_pair": pair.text_pair} for pair in pairs]
    matches = Runner(MatchJob(matcher), group).answers(inputs)
    mistakes = [
        Mistake(
            text=f"{pair.text} | {pair.text_pair}",
            expected=VERDICTS[bool(pair.label)],
            got=VERDICTS[match.match],
            score=match.score,
            severity=abs(match.score - EVEN_ODDS),
        )
        for pair, match in zip(pairs, matches, strict=True)
        if match.match != pair.label
    ]
    scores = np.array([match.score for match in matches])
    truth = np.array([bool(pair.label) for pair in pairs])
    figures = pair_figures(scores, truth, matcher.thresholds.answer)
    return Evaluation(figures=figures, scores=scores, truth=truth, mistakes=mistakes)
