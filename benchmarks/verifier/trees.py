"""Boosted trees, fitted by scikit-learn and laid out for `medmatch.scoring.verifier`."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from medmatch.calibration import FEWEST_FOR_A_PRECISION, THRESHOLDS, Calibration, counts_above
from medmatch.scoring.verifier import Trees


def fit_trees(
    rows: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    features: Sequence[str],
    rising: Container[str],
    falling: Container[str],
    **size: Any,
) -> Trees:
    """
    Args:
        rising, falling: Features with which the score may only rise or only fall, on any terminology.
    """
    model = HistGradientBoostingClassifier(
        **size,
        l2_regularization=3.0,
        max_features=0.3,
        monotonic_cst=[(name in rising) - (name in falling) for name in features],
        early_stopping=False,
        random_state=0,
    )
    return as_trees(model.fit(rows, truth, weights))


def as_trees(model: HistGradientBoostingClassifier) -> Trees:
    """Lay scikit-learn's trees out breadth first, so that siblings are neighbours."""
    roots = []
    nodes: list[tuple[int, float, int, float]] = []
    for (predictor,) in model._predictors:
        root, queue = len(nodes), [0]
        roots.append(root)
        for number in queue:
            node = predictor.nodes[number]
            if node["is_leaf"]:
                nodes.append(
                    (0, np.inf, len(nodes), node["value"] + model._baseline_prediction.item() / model.n_iter_)
                )
            else:
                nodes.append((node["feature_idx"], node["num_threshold"], root + len(queue), 0.0))
                queue += [node["left"], node["right"]]
    columns, limits, children, values = zip(*nodes, strict=True)
    return Trees(
        np.array(roots, np.int32),
        np.array(columns, np.uint8),
        np.array(limits, np.float32),
        np.array(children, np.int32),
        np.array(values, np.float32),
    )


def calibration_of(pairs: Iterable[tuple[float, bool]], threshold: float) -> Calibration:
    scores, truth = map(np.array, zip(*pairs, strict=True))
    counts = zip(THRESHOLDS.tolist(), *counts_above(scores, truth), strict=True)
    precisions = [
        (at, round(float(right / count), 4)) for at, count, right in counts if count >= FEWEST_FOR_A_PRECISION
    ]
    return Calibration(threshold=threshold, precisions=tuple(precisions))
