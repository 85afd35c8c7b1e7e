"""Chooses a trained linker's weights, scores and threshold on validation data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from medmatch.calibration import Calibration
from medmatch.data.labelled import LabelledPhrase
from medmatch.linking.linker import Linker
from medmatch.metrics.linking import link_figures
from medmatch.scoring.trained_linker import RIVALS, confidences

# The values that validation chooses among. The first wins a tie.
NGRAM_WEIGHTS, RERANKER_WEIGHTS = (0.3, 0.15, 0.0, 0.5, 0.7), (0.0, 0.1, 0.3)
MOST_LEAD = 0.25  # of a lead over other terms that adds to a similarity. Chosen, not fitted
HIGHEST_THRESHOLD = 1.15  # under 1 + MOST_LEAD, so that an exact name with a fair lead is always an answer
MISSING_CODES_NOTICED, RIGHT_ANSWERS_GIVEN_UP = 0.75, 0.05  # the aim and its limit, which the manual promises
FEWEST_TO_FIT = 5  # right answers, and wrong ones: with fewer, a logistic fit is noise
UNFITTED = Calibration(scale=10.0, bias=-5.0, threshold=0.5)  # rises with the similarity, around a half


def figures_of(linker: Linker, mentions: Sequence[LabelledPhrase]) -> dict[str, float]:
    return link_figures(linker.link([m.text for m in mentions], [m.context for m in mentions]), mentions)


def choose(linker: Linker, name: str, values: Sequence[Any], mentions: Sequence[LabelledPhrase]) -> Linker:
    """Return the linker with its setting of this name at the first of the values with the best top-1."""
    linkers = [linker.with_settings(replace(linker.settings, **{name: value})) for value in values]
    return max(linkers, key=lambda tried: figures_of(tried, mentions)["top_1"])


def tune(linker: Linker, mentions: Sequence[LabelledPhrase]) -> Linker:
    """Return the linker with the weights and calibration that suit these validation mentions."""
    linker = choose(linker, "ngram_weight", NGRAM_WEIGHTS, mentions)
    if linker.reranker:
        linker = choose(linker, "reranker_weight", RERANKER_WEIGHTS, mentions)
    calibration = _calibration(linker, mentions)
    calibration, most_lead = (calibration, MOST_LEAD) if calibration else (UNFITTED, 0.0)
    return linker.with_settings(replace(linker.settings, calibration=calibration, most_lead=most_lead))


def _calibration(linker: Linker, mentions: Sequence[LabelledPhrase]) -> Calibration | None:
    """The threshold is high enough to notice most missing codes, unless that costs too many right answers.

    Were a mention's code missing from the terminology, its best other candidate would be the answer.
    """
    terms = linker.retriever.terminology
    rankings = linker.rank([m.text for m in mentions], [m.context for m in mentions], 2 * RIVALS)
    rows = []
    for ranking, mention in zip(rankings, mentions, strict=True):
        hits = ranking.parts[0].hits if ranking.parts else ranking.hits
        others = [hit for hit in hits if terms[hit.term].id not in mention.ids]
        best, best_other = (
            max(confidences([hit.similarity for hit in own], MOST_LEAD), default=0.0)
            for own in (hits, others)
        )
        rows.append((best, best_other, hits[:1] != others[:1]))
    answers, if_missing, right = map(np.array, zip(*rows, strict=True))
    if min(right.sum(), (~right).sum()) < FEWEST_TO_FIT:
        return None
    calibration = Calibration.fit(answers, right)
    enough = np.quantile(if_missing, MISSING_CODES_NOTICED)
    lowest = min(enough, np.quantile(answers[right], RIGHT_ANSWERS_GIVEN_UP), HIGHEST_THRESHOLD)
    return replace(calibration, threshold=round(float(calibration(np.array(lowest))), 4))
