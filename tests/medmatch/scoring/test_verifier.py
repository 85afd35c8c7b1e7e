import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.verifier.trees import as_trees
from medmatch.comparing import blocks
from medmatch.scoring import encoder, pairs, phrases, texts
from medmatch.scoring.verifier import PATH, shipped_verifier


def test_our_trees_give_scikit_learns_probabilities():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 4)).round(2).astype(np.float32)
    model = HistGradientBoostingClassifier(max_iter=20, max_depth=4).fit(rows, rows[:, 0] * rows[:, 1] > 0)
    assert as_trees(model)(rows) == pytest.approx(model.predict_proba(rows)[:, 1], abs=1e-5)


def test_the_shipped_verifier_was_fitted_on_these_features_and_is_small():
    expected = {
        "words": blocks.COLUMNS,
        "meaning": texts.MEANING_COLUMNS,
        "encoder": encoder.COLUMNS,
        "linking": phrases.COLUMNS,
        "matching": pairs.Likeness._fields,
    }
    assert shipped_verifier().features == {kind: list(names) for kind, names in expected.items()}
    assert PATH.stat().st_size < 1_000_000
