"""What gives a trained TSPMN's statuses. tests/test_remote_code.py tries that without medmatch."""

import json
import random
import re

import pytest

from medmatch import Detector
from medmatch.models.pipelines import slot_filling
from medmatch.training import status_head
from medmatch.training.made_up import frames_of, made_up_texts
from medmatch.training.options import SlotOptions
from medmatch.training.slots import train_slots
from modeling_tspmn import STATUSES, TSPMNProcessor
from modeling_tspmn.texts_tspmn import turns_of
from tests import tiny
from tests.conftest import ROOT

STORED = ROOT / "tests" / "stored"


def config_of(folder):
    return json.loads((folder / "config.json").read_text())


@pytest.mark.parametrize(("language", "name"), [("en", "rash"), ("zh", "皮疹")])
def test_frames_are_filled_whole_and_in_the_language_of_the_names(language, name):
    frames, lists = frames_of(language)
    assert all("{}" in frame or "{list}" in frame for frame in frames + lists)
    texts = made_up_texts([name], 3000, random.Random(0))
    assert texts == made_up_texts([name], 3000, random.Random(0))
    assert {isinstance(text, str) for text in texts} == {True, False}
    for text in texts:
        content = " ".join(content for _, content in turns_of(text))
        assert name in content and not re.search(r"[{}|\\]|>>", content)
        assert bool(re.search("[\u4e00-\u9fff]", content)) == (language == "zh")


def test_a_name_is_never_read_as_part_of_a_frame():
    name = r"pain (left|right) {} \1 >> x"
    for text in made_up_texts([name], 200, random.Random(0)):
        assert any(name in content for _, content in turns_of(text))


def test_the_rules_label_each_mention_and_nothing_else(slot_model):
    reader = TSPMNProcessor(slot_filling(slot_model).tokenizer)
    text = "no fever, but i do have cough"
    lessons = status_head._lessons(Detector(terms=["fever", "cough"]), [text], reader, random.Random(0))
    ids, labels = lessons[0]
    labelled = zip(reader.tokenizer.convert_ids_to_tokens(ids), labels, strict=True)
    assert {token: STATUSES[n] for token, n in labelled if n >= 0} == {"fever": "absent", "cough": "present"}
    assert {label for _, labels in lessons[1:] for label in labels if label >= 0} == {0, 1, 2}


def test_made_up_texts_draw_no_warning_on_their_language(cli, encoder, tmp_path):
    names = ["腹痛", "头痛", "咳嗽", "发烧", "睡不着", "肚子有响声", "hpylori"]
    rows = [{"text": f"{name}{n}", "labels": [name]} for name in names for n in range(4)]
    flags = ("--train_file", tiny.write_lines(tmp_path / "a.jsonl", rows), "--model_name_or_path", encoder)
    outcome = cli("train", "slots", *flags, "--max_steps", 20, "--output_dir", tmp_path / "out")
    assert config_of(tmp_path / "out")["has_context_head"] and "English" not in outcome.err


def test_the_rules_still_decide_in_medmatch(slot_model):
    config = config_of(slot_model)
    assert (config["has_context_head"], config["status_head_decides"]) == (True, False)
    (found,) = Detector(slot_model)("without queasy")
    assert (found["status"], found["mentions"][0]["cue"]) == ("absent", "without")


@pytest.mark.parametrize("by_head", [0.9, 0.7])
def test_only_a_status_head_that_lost_to_the_rules_gets_a_stand_in(encoder, tmp_path, monkeypatch, by_head):
    figures = iter([by_head, 0.8])
    monkeypatch.setattr(status_head, "status_figures", lambda *_: {"status_macro_f1": next(figures)})
    rows = [{"text": f"no fever {n}", "labels": [{"term": "fever", "status": "absent"}]} for n in range(20)]
    options = SlotOptions(train_file=tiny.write_lines(tmp_path / "a.jsonl", rows), model_name_or_path=encoder)
    train_slots(options, output_dir=str(tmp_path / "out"), max_steps=20, eval_strategy="no")
    config = config_of(tmp_path / "out")
    assert (config["status_head_decides"], config["has_context_head"]) == (by_head > 0.8, by_head < 0.8)


def test_a_status_depends_only_on_the_words_near_its_evidence(slot_model):
    fill, filler = slot_filling(slot_model), "hello doctor, thank you. " * 300
    text = f"{filler}no fever. {filler}i have cough."
    places = [(0, text.index(word), text.index(word) + len(word)) for word in ("fever", "cough")]
    assert fill.statuses(text, places) == ["absent", "present"]
    assert fill.statuses(text, places[1:]) == ["present"]


def test_a_model_with_no_taught_head_gives_no_status(slot_model, slot_file, tmp_path):
    options = SlotOptions(train_file=slot_file, model_name_or_path=str(slot_model))
    train_slots(options, output_dir=str(tmp_path), max_steps=1)  # a trial, which drops the earlier head
    for folder in (tmp_path, max(slot_model.glob("checkpoint-*"))):
        assert {found["status"] for found in slot_filling(folder)("no fever", threshold=0)} == {None}
        assert "absent" in {found["status"] for found in Detector(folder, threshold=0)("no fever")}


@pytest.mark.parametrize("name", ["v1/tspmn-late", "v1/tspmn-joint", "v2/tspmn-late"])
def test_an_older_checkpoint_that_is_saved_again_keeps_its_answers(name, tmp_path):
    stored = slot_filling(STORED / name)
    stored.save_pretrained(tmp_path)
    found = slot_filling(tmp_path)("a cab", threshold=0)
    assert found == stored("a cab", threshold=0)
    assert {entry["status"] is None for entry in found} == {not config_of(STORED / name)["predicts_status"]}
    assert Detector(tmp_path, threshold=0)("no cab") == Detector(STORED / name, threshold=0)("no cab")


def test_a_stored_context_head_gives_the_statuses_that_it_first_gave():
    expected = json.loads((STORED / "v3" / "statuses.json").read_text())
    fill = slot_filling(STORED / "v3" / "tspmn-late")
    assert {text: [entry["status"] for entry in fill(text, threshold=0)] for text in expected} == expected
