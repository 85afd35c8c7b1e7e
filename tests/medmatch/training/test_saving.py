"""A model that is opened from its folder answers as it did at the end of training."""

import numpy as np
import pytest

from medmatch.models.pipelines import phrase_matching, slot_filling
from medmatch.training import pairs, slots
from medmatch.training.options import PairOptions, SlotOptions
from medmatch.training.pair_data import load_target
from medmatch.training.slot_data import load_slot_data
from modeling_dabimpm.negatives import Pair
from modeling_tspmn.collators import SlotExample

PHRASES = ["Liver CYSTS, painful", "renal failure", "肚子疼 naïve", "hepatic☃"]


def saved(trainer, folder):
    trainer.model.save_pretrained(folder)
    trainer.processing_class.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("words", ["lstm", "transformer", "cross", "word vectors"])
def test_a_dabimpm_keeps_its_margins(encoder, pair_file, tmp_path, words):
    if words == "word vectors":
        (tmp_path / "glove.txt").write_text("liver 1 0\ncyst 0 1\nrenal 1 1\npain 0 2\n")
        options = PairOptions(train_file=pair_file, word_vectors=str(tmp_path / "glove.txt"))
    else:
        options = PairOptions(train_file=pair_file, model_name_or_path=encoder, encoder=words)
    arguments = {"output_dir": str(tmp_path / "run"), "max_steps": 2, "eval_strategy": "no"}
    trainer = pairs.fit(options, load_target(options, 0, True), None, arguments)
    asked = list(zip(PHRASES, PHRASES[::-1], strict=True))
    opened = phrase_matching(saved(trainer, tmp_path / "model"))
    assert opened.tokenizer.backend_tokenizer.to_str() == trainer.processing_class.backend_tokenizer.to_str()
    assert opened.scorer(asked) == pytest.approx(trainer.score([Pair(*pair) for pair in asked]), abs=1e-5)


@pytest.mark.parametrize("layout", ["late", "joint"])
def test_a_tspmn_keeps_its_margins(encoder, slot_file, tmp_path, layout):
    options = SlotOptions(train_file=slot_file, model_name_or_path=encoder, layout=layout)
    arguments = {"output_dir": str(tmp_path / "run"), "max_steps": 2, "eval_strategy": "no"}
    trainer = slots.fit(options, load_slot_data(options, 0), arguments)
    scorer = slot_filling(saved(trainer, tmp_path / "model")).scorer
    found = scorer(PHRASES, [scorer.processor.encode_names(trainer.terms)] * len(PHRASES))
    expected = trainer.score([SlotExample(phrase, {}) for phrase in PHRASES])
    np.testing.assert_allclose([s.margins for s in found], [s.margins for s in expected], atol=1e-5)
