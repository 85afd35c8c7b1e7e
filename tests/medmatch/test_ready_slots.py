"""The ready TSPMN's adapter, blend and recipe on a tiny encoder, and the real model if MiniLM is at hand."""

import json
import pickle
import shutil

import pytest
import torch

from medmatch import Detector, load_terminology, ready_slots
from medmatch.calibration import Calibration
from medmatch.languages import ENGLISH
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.int8 import quantise
from medmatch.models.pipelines import slot_filling
from medmatch.training.blending import blend_unless_ahead
from medmatch.training.options import PretrainOptions, SlotOptions
from medmatch.training.ready_slots.neighbours import is_doubtful
from medmatch.training.ready_slots.recipe import untrained_model
from medmatch.training.slot_data import SlotData
from medmatch.training.tspmn import starting_checkpoint
from modeling_tspmn.collators import SlotExample
from tests import tiny
from tests.conftest import ROOT, run

TERMS = ["headache", "nausea", "fever"]
TEXT = "No fever, but my head is pounding."
HIGHER = {kind: [1.0, 0, 0, 1.0] for kind in ("coded", "described")}  # the verifier's logit plus 1


@pytest.fixture(scope="module")
def trained(encoder, tmp_path_factory):
    """A tiny model, whose weights have moved as if by training, stands as the ready one."""
    folder, vectors = tmp_path_factory.mktemp("ready"), tiny.make_vectors()
    model, processor = untrained_model(PretrainOptions(model_name_or_path=encoder), vectors)
    model.matching_head.trained.fill_(1)
    for weight in model.parameters():
        weight.data += 0.02 * torch.randn_like(weight) * weight.requires_grad
    model.save_pretrained(folder / "trained")
    processor.save_pretrained(folder / "trained")
    vars(vectors)["digest"] = "tiny"
    shutil.copytree(ready_slots.FOLDER, folder / "slots")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ready_slots, "FOLDER", folder / "slots")
        patch.setattr(ready_slots, "shipped_vectors", lambda: vectors)
        blend = {"weights": HIGHER, "calibration": Calibration(threshold=0.4).to_dict()}
        ready_slots.write_adapter(Checkpoint.open(folder / "trained"), encoder, blend=blend)
        yield folder / "trained"


def scores(found):
    return {one["term"]: one["score"] for one in found}


def test_the_written_checkpoint_scores_as_the_trained_model_did(trained, cli, tmp_path):
    assert cli("ready", "slots", "--output", tmp_path).status == 0
    merged, original = (slot_filling(one)(TEXT, terms=TERMS, threshold=0) for one in (tmp_path, trained))
    assert scores(merged) == pytest.approx(scores(original), abs=0.005)
    assert "not a medical device" in (tmp_path / "README.md").read_text()
    assert Detector(tmp_path, TERMS)(TEXT) == Detector("ready", TERMS)(TEXT)
    assert cli("ready", "slots", "--output", tmp_path).refusal("overwritten")


def test_another_base_model_is_refused(trained, cli, tmp_path, monkeypatch):
    other = ready_slots.settings() | {"base_model": tiny.make_encoder(tmp_path / "other", layers=4)}
    monkeypatch.setattr(ready_slots, "settings", lambda: other)
    assert cli("ready", "slots", "--output", tmp_path / "out").refusal("other weights")
    assert not (tmp_path / "out").exists()


def test_the_blend_rescores_doubtful_english_paraphrases_and_nothing_else(trained):
    default, ready = (Detector(model, ROOT / "examples/categories.csv", 0.2) for model in (None, "ready"))
    ready = pickle.loads(pickle.dumps(ready))
    doubtful = ["When can I get a note?", "The walls were going round in bed.", "My tummy is turning over."]
    before, after = (
        [max(scores(found).values(), default=0) for found in one(doubtful)] for one in (default, ready)
    )
    assert after != before and all(new >= old for new, old in zip(after, before, strict=True))
    for text in ("Chest pain, but no fever.", "我发烧，还恶心", "No cough, no temperature."):
        assert ready(text) == default(text) != []
    assert ready(["", "Thank you."]) == [[], []]


def test_a_list_of_names_alone_is_answered_by_the_default_with_a_warning(trained, cli, tmp_path):
    (terms := tmp_path / "terms.txt").write_text("\n".join(TERMS))
    default, ready = (cli("detect", TEXT, "--terms", terms, *flags) for flags in ([], ["--model", "ready"]))
    assert ready.records == default.records and "names alone" in ready.err


@pytest.mark.integration
def test_a_bundle_holds_the_whole_ready_model(trained, cli, terms_file, tmp_path):
    assert cli("bundle", "--model", "ready", "--terms", terms_file, "--output", tmp_path).status == 0
    assert Checkpoint.open(tmp_path / "model").config["blend"]["weights"] == HIGHER
    assert Detector(tmp_path)("a cyst in my liver") == Detector("ready", terms_file)("a cyst in my liver")


def test_fine_tuning_starts_from_it_unless_another_shape_is_asked_for(trained, encoder, monkeypatch):
    monkeypatch.setattr(ENGLISH, "encoder", encoder)
    assert starting_checkpoint(SlotOptions(), ENGLISH).config["word_table"]
    for options in (SlotOptions(preset="paper"), SlotOptions(num_layers=2), SlotOptions(similarity=False)):
        assert starting_checkpoint(options, ENGLISH).kind == "encoder"


@pytest.mark.integration
def test_a_model_that_two_steps_have_taught_or_fine_tuned_stays_blended(trained, cli, slot_file, tmp_path):
    (terms := tmp_path / "terms.txt").write_text("\n".join(TERMS))
    brief = "--model_name_or_path", "ready", "--max_steps", 2, "--eval_strategy", "no", "--output_dir"
    assert cli("train", "slots", "--train_file", slot_file, *brief, tmp_path / "tuned").status == 0
    assert cli("teach", "--input", slot_file, "--terms", terms, *brief, tmp_path / "taught").status == 0
    tuned, taught = (Checkpoint.open(tmp_path / name).config for name in ("tuned", "taught"))
    assert tuned["word_table"] and tuned["blend"] == taught["blend"]
    assert [term["synonyms"] for term in taught["terms"]] == [[]] * len(TERMS)
    assert set(tuned["blend"]["weights"]) == {"coded", "described", "named"}


@pytest.mark.parametrize(
    ("alone", "rows", "is_blended"), [(0.9, 1, True), (0.9, 100, False), (0.6, 100, True)]
)
def test_a_model_decides_alone_only_if_enough_texts_show_it_ahead(trained, tmp_path, alone, rows, is_blended):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    half_found = [SlotExample("a fever", {0: 1.0, 2: 1.0})]  # the default's micro-F1 is two thirds
    data = SlotData(load_terminology(TERMS), half_found, half_found * rows, [])
    blend_unless_ahead(tmp_path, {"weights": HIGHER}, alone, data)
    assert ("blend" in json.loads((tmp_path / "config.json").read_text())) == is_blended


def test_in_eight_bits_a_row_is_near_its_value_whatever_stands_beside_it():
    torch.manual_seed(0)
    layers, rows = torch.nn.Sequential(torch.nn.Linear(32, 16)), torch.randn(3, 32)
    expected = layers(rows)
    quantise(layers)
    assert torch.allclose(layers(rows), expected, atol=0.05)
    assert torch.allclose(layers(torch.cat([rows, 100 * rows]))[:3], layers(rows), atol=1e-5)


def test_a_broader_or_equal_term_is_no_negative_but_a_narrower_or_opposite_one_is():
    assert is_doubtful("knee pain", "pain", 0.5) and is_doubtful("hives", "urticaria", 0.9)
    assert not is_doubtful("pain", "knee pain", 0.5) and not is_doubtful("weight gain", "weight loss", 0.9)


@pytest.mark.integration
def test_the_recipe_pretrains_on_a_corpus(cli, encoder, tmp_path):
    for pattern in (
        "teams/en/s*.txt",
        "descriptions/en/requests.txt",
        "descriptions/en/nothing.txt",
        "senses.tsv",
    ):
        for path in (ROOT / "corpus").glob(pattern):
            (copy := tmp_path / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    flags = "--corpus_dir", tmp_path / "corpus", "--model_name_or_path", encoder, "--max_steps", 8
    (results,) = cli("pretrain", *flags, "--output_dir", tmp_path / "out").records
    assert {"ctd_loss", "mmtm_loss", "status_loss"} <= set(results) and results["eval_micro_f1"] > 0.3
    assert len(slot_filling(tmp_path / "out")(TEXT, terms=TERMS, threshold=0)) == len(TERMS)


STRANGER = """
import json, sys
sys.modules["medmatch"] = sys.modules["modeling_tspmn"] = None
from transformers import pipeline
fill = pipeline("medical-slot-filling", model=sys.argv[1], trust_remote_code=True)
print(json.dumps({one["term"]: one["status"] for one in fill(sys.argv[2], terms=sys.argv[3:])}))
"""


@pytest.mark.integration
def test_the_real_model_works_without_medmatch(tmp_path):
    online = {"HF_HUB_OFFLINE": None, "HF_HOME": None}
    written = run("-m", "medmatch", "ready", "slots", "--output", tmp_path, environment=online)
    if "within reach" in written.err:
        pytest.skip("the base model is not at hand")
    assert written.status == 0, written.err
    found = run("-c", STRANGER, tmp_path, TEXT, *TERMS, environment={"PYTHONPATH": ""}, cwd=tmp_path)
    assert found.records == [{"headache": "present", "fever": "absent"}]
    assert str(tmp_path.parent) not in json.dumps(Checkpoint.open(tmp_path).config)
