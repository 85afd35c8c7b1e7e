import evaluate
import numpy as np
import pytest

from medmatch.calibration import Calibration, calibration_error, sigmoid
from medmatch.errors import InputError
from medmatch.metrics import slot_filling


def test_the_evaluate_module_gives_figures_worked_out_by_hand():
    figures = evaluate.load(slot_filling.__file__).compute(
        predictions=[["a", "b"], ["a"], [], ["b"]],
        references=[["a"], ["a"], ["a"], ["b"]],
        terms=["a", "b", "c"],
    )
    precision, recall = (1 + 1 / 2) / 3, (2 / 3 + 1) / 3
    assert figures == pytest.approx(
        {
            **dict.fromkeys(("precision", "recall", "micro_f1"), 3 / 4),
            "macro_f1": (4 / 5 + 2 / 3) / 3,
            "paper_macro_f1": 2 * precision * recall / (precision + recall),
            "accuracy": 1 / 2,
        }
    )


def overconfident(seed):
    rng = np.random.default_rng(seed)
    logits = rng.normal(-1, 3, 20_000)
    return 3 * logits + 2, rng.random(len(logits)) < sigmoid(logits)


def test_calibration_mends_overconfidence_and_a_precision_holds_on_new_data():
    calibration, (margins, truth) = Calibration.fit(*overconfident(0)), overconfident(1)
    assert (
        calibration_error(calibration(margins), truth)
        < 0.02
        < 0.1
        < calibration_error(sigmoid(margins), truth)
    )
    assert truth[calibration(margins) >= calibration.threshold_for(0.95)].mean() == pytest.approx(
        0.95, abs=0.01
    )
    assert Calibration.from_dict(calibration.to_dict()) == calibration


def test_a_precision_that_was_never_seen_is_refused():
    with pytest.raises(InputError, match=r"Ask for 0\.8 or less"):
        Calibration(precisions=((0.5, 0.8),)).threshold_for(0.9)
    with pytest.raises(InputError, match="calibrated"):
        Calibration().threshold_for(0.9)
