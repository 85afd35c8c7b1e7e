import json

import numpy as np
import pytest
import torch

from medmatch.training.ready_pairs.checkpoint import new_model, pack, ready_model
from medmatch.vectors import pair_model
from medmatch.vectors.pair_model import PairModel
from medmatch.vectors.table import shipped_vectors
from modeling_dabimpm.scoring_dabimpm import PairScorer

PAIRS = [
    ("sore throat", "pharyngitis"),
    ("Crohn's disease, type 2 (ileal)", "crohns"),
    ("β-thalassaemia", "α thalassemia"),
    ("2型糖尿病肾病", "糖尿病 𠀀𠀁"),
    ("", "?"),
    ("ｆｅｖｅｒ \ud800 [UNK]", "x" * 70),
    ("pain in the back of the left knee when I climb the stairs", "knee"),
]


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    torch.manual_seed(0)
    model, _ = new_model(character_size=3, spelling_size=4, hidden_size=6, perspectives=2)
    model.predictor.trained.fill_(1)
    pack(model, folder)
    return folder


@pytest.mark.parametrize("is_shipped", [False, True])
def test_numpy_gives_the_margins_that_pytorch_does(packed, is_shipped):
    folder = pair_model.FOLDER if is_shipped else packed
    expected = PairScorer(*ready_model(folder))(PAIRS)
    assert np.std(expected) > 0.01
    assert PairModel(folder, shipped_vectors())(PAIRS) == pytest.approx(expected, abs=1e-4)


def test_a_margin_depends_on_neither_the_batch_nor_the_order(packed, monkeypatch):
    model = PairModel(packed, shipped_vectors())
    together = model(PAIRS)
    monkeypatch.setattr(pair_model, "WORDS_PER_BATCH", 1)
    assert model([(b, a) for a, b in PAIRS]) == pytest.approx(together, abs=1e-5)
    assert model([]).shape == (0,)


def test_a_model_over_other_vectors_is_refused(packed, tmp_path):
    settings = json.loads((packed / "config.json").read_text()) | {"vectors": "other"}
    (tmp_path / "config.json").write_text(json.dumps(settings))
    with pytest.raises(RuntimeError, match="other term vectors"):
        PairModel(tmp_path, shipped_vectors())


def test_what_ships_is_small_and_does_not_repeat_the_vectors():
    assert sum(path.stat().st_size for path in pair_model.FOLDER.iterdir()) < 2e6
