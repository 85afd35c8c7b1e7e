"""Measures a detector or a linker on a reviewer's verdicts."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from medmatch.corrections import Correction
from medmatch.corrections.wordings import words_of
from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.evaluation.findings import Evaluation, Mistake
from medmatch.linking.linker import Linker
from medmatch.metrics.pairs import precision_and_recall

logger = logging.getLogger(__name__)

CAVEAT = (
    "Verdicts show precision better than recall: a reviewer sees what was found, and little of what was "
    "missed. Rows that --review chose are the doubtful ones, so they make precision look low too."
)


def measure_on_verdicts(coder: Detector | Linker, rows: Sequence[Correction]) -> Evaluation:
    """Run it on each reviewed sentence or phrase. Only the terms that have a verdict there count."""
    if not rows:
        raise InputError("No row has a verdict or a correction. Fill some in.")
    is_linking = isinstance(coder, Linker)
    truth: dict[tuple[str, int], bool] = {}
    statuses: dict[tuple[str, int], str] = {}
    for row in rows:
        has_sentence = not is_linking and set(words_of(row.evidence)) <= set(words_of(row.sentence))
        text = row.sentence if has_sentence else row.evidence
        right, wrong = row.terms(coder.terminology)
        if wrong is not None:
            truth.setdefault((text, wrong), False)
        if right is not None:
            truth[text, right] = True
        if right is not None and row.correct_status:
            statuses[text, right] = row.correct_status
    texts = list(dict.fromkeys(text for text, _ in truth))
    answers = dict(zip(texts, _answers(coder, texts), strict=True))
    given = {(text, term): answers[text].get(coder.terminology[term].id) for text, term in truth}
    scores = np.array([answer.score if answer else 0.0 for answer in given.values()])
    mistakes = []
    for (text, term), status in statuses.items():
        if (answer := given[text, term]) and answer.status != status:
            expected, got = (f"{answer.term} ({one})" for one in (status, answer.status))
            mistakes.append(Mistake(text, expected, got, answer.score, severity=answer.score))
    for ((text, term), is_right), score in zip(truth.items(), scores.tolist(), strict=True):
        if is_right != (score > 0):
            name = coder.terminology[term].term
            expected, got = (name, "") if is_right else ("", name)
            mistakes.append(Mistake(text, expected, got, score, severity=abs(is_right - score)))
    labels = np.array(list(truth.values()))
    figures = precision_and_recall(scores > 0, labels, f1="micro_f1")
    logger.warning(CAVEAT)
    return Evaluation(figures=figures, scores=scores, truth=labels, mistakes=mistakes)


def _answers(coder: Detector | Linker, texts: list[str]) -> list[dict[str, Any]]:
    """Return each text's findings or links, by id."""
    if isinstance(coder, Detector):
        return [{finding.id: finding for finding in found} for found in coder.detect(texts)]
    links = coder.link(texts, [""] * len(texts))
    return [{part.id: part for part in link.parts or (link,) if part.id} for link in links]
