"""Checkpoints in a process that cannot import medmatch: from a folder, and from a stand-in Hub."""

import json
import re
import shutil

import pytest
from huggingface_hub import ModelCard

from medmatch.models.pipelines import phrase_matching, slot_filling
from tests import fake_hub, tiny
from tests.conftest import run

pytestmark = pytest.mark.integration

TEXT, PAIR = "queasy and so hot", {"text": "liver cyst", "text_pair": "cyst renal"}
WITHOUT_MEDMATCH = """
import json, sys
for package in ("medmatch", "modeling_tspmn", "modeling_dabimpm", "dataset_scripts"):
    sys.modules[package] = None
"""
STRANGER = f"""{WITHOUT_MEDMATCH}
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoProcessor, AutoTokenizer, pipeline
from transformers.utils import cached_file

for path in sys.argv[1:]:
    base = AutoModel.from_pretrained(path, trust_remote_code=True)
    slots = base.config.model_type == "tspmn"
    name = "medical-slot-filling" if slots else "disease-phrase-matching"
    task = pipeline(name, model=path, trust_remote_code=True)
    stored = load_file(cached_file(path, "model.safetensors"))
    torch.testing.assert_close(task.model.state_dict(), stored, atol=0, rtol=0)
    torch.testing.assert_close(base.state_dict(), task.model.base_model.state_dict(), atol=0, rtol=0)
    if slots:
        inputs = AutoProcessor.from_pretrained(path, trust_remote_code=True)("a", ["b"])
    else:
        inputs = AutoTokenizer.from_pretrained(path, trust_remote_code=True)("a", "b")
    assert task.model(**inputs).logits.shape == (1, 2)
    task.save_pretrained(f"saved-again-{{base.config.model_type}}")
    print(json.dumps(task({TEXT!r}, threshold=0) if slots else task({PAIR!r})))
"""


def expected(folder):
    is_tspmn = json.loads((folder / "config.json").read_text())["model_type"] == "tspmn"
    return slot_filling(folder)(TEXT, threshold=0) if is_tspmn else phrase_matching(folder)(PAIR)


def stranger(folder, *models, code=STRANGER, **environment):
    environment |= {"PYTHONPATH": "", "HF_HOME": str(folder / "empty-cache")}
    return run("-c", code, *models, environment=environment, cwd=folder)


def test_final_intermediate_and_saved_again_checkpoints_load_offline_with_the_same_scores(
    slot_model, pair_model, tmp_path
):
    folders = [
        folder for model in (slot_model, pair_model) for folder in (max(model.glob("checkpoint-*")), model)
    ]
    records = stranger(tmp_path, *folders, "saved-again-tspmn", "saved-again-dabimpm").records
    assert records == [expected(folder) for folder in (*folders, slot_model, pair_model)]


def test_a_stranger_gets_the_statuses_that_the_rules_taught(slot_model, tmp_path):
    """No text that this model was trained on denies or doubts anything."""
    asked = [{"role": "doctor", "content": "any cough?"}, {"role": "patient", "content": "no"}]
    cases = [
        ("cough since monday", "cough", "present"),
        ("hello doctor, i do not have nausea or fever", "fever", "absent"),
        ("no headache at night, but i have cough", "headache", "absent"),
        ("no headache at night, but i have cough", "cough", "present"),
        ("headache: no", "headache", "absent"),
        ("call if fever develops", "fever", "uncertain"),
        ("possible nausea", "nausea", "uncertain"),
        (asked, "cough", "absent"),
        ("没有腹痛", "腹痛", "absent"),
    ]
    code = f"""{WITHOUT_MEDMATCH}
from transformers import pipeline
fill = pipeline("medical-slot-filling", model=sys.argv[1], trust_remote_code=True)
for text, term, _ in {cases!r}:
    print(json.dumps(fill(text, terms=[term], threshold=0)[0]["status"]))
"""
    assert stranger(tmp_path, slot_model, code=code).records == [status for *_, status in cases]


def test_a_card_has_valid_metadata_results_limits_and_no_training_text(slot_model, pair_model, link_model):
    for model in (slot_model, pair_model, link_model):
        card = ModelCard.load(model / "README.md")
        assert (card.data.library_name, card.data.language) == ("transformers", "en")
        assert "not a medical device" in card.text and "| accuracy | " in card.text
        assert not any(words in card.content for words in (*tiny.FILLER, "hepatic", str(model.parent)))
        assert str(model.parent) not in (model / "config.json").read_text()


@pytest.mark.parametrize("kind", ["slot_model", "pair_model", "link_model"])
def test_the_snippet_on_a_card_runs(request, kind, capsys):
    model = request.getfixturevalue(kind)
    snippet = re.search(r"```python\n(.*?)```", (model / "README.md").read_text(), re.DOTALL)[1]
    exec(snippet.replace("path/to/this/model", str(model)), {})
    assert capsys.readouterr().out[0] in "[{"


def test_a_pushed_data_set_loads_by_its_name(tmp_path):
    for split in ("train", "validation", "test"):
        (tmp_path / f"AskAPatient.fold-0.{split}.txt").write_text(f"01\tAche\t{split} hurts\n")
    program = f"""
from medmatch.cli import main
assert main(["export", "--dataset_name", "askapatient", "--data_dir", "{tmp_path}",
             "--output", "{tmp_path / "out"}", "--push_to_hub", "--hub_model_id", "me/phrases"]) == 0
import datasets, json
print(json.dumps(datasets.load_dataset("me/phrases")["test"][0]))
"""
    with fake_hub.serving() as (repositories, environment):
        (row,) = run("-c", program, environment=environment).records
    assert (row["text"], row["ids"], repositories["me/phrases"].private) == ("test hurts", ["01"], True)


def test_a_stranger_can_use_what_was_pushed(slot_model, pair_model, encoder, slot_file, tmp_path):
    shutil.copytree(slot_model, tmp_path / "slots")
    (tmp_path / "slots" / "patients.json").write_text("[]")
    pushes = f"""
from medmatch.cli import main
assert main(["push", "{tmp_path / "slots"}", "--hub_model_id", "me/slots"]) == 0
assert main(["push", "{pair_model}", "--hub_model_id", "me/pairs", "--public"]) == 0
assert main(["push", "{pair_model}", "--hub_model_id", "me/pairs"]) == 2
assert main(["train", "slots", "--train_file", "{slot_file}", "--model_name_or_path", "{encoder}",
             "--max_steps", "1", "--output_dir", "{tmp_path / "new"}",
             "--push_to_hub", "--hub_model_id", "me/new"]) == 0
from medmatch.models import pipelines
pipelines.slot_filling("{slot_model}").model.push_to_hub("me/model")
pipelines.phrase_matching("{pair_model}").push_to_hub("me/pipeline")
assert main(["detect", "queasy", "--model", "me/slots"]) == 0
"""
    with fake_hub.serving() as (repositories, environment):
        pushed = run("-c", pushes, environment=environment)
        assert pushed.records[-1]["terms"][0]["term"] == "nausea"
        assert "holds its vocabulary" in pushed.err and "exists and is public" in pushed.err
        records = stranger(tmp_path, "me/slots", "me/pairs", "me/model", "me/pipeline", **environment).records
        assert records == [expected(slot_model), expected(pair_model)] * 2
    assert [name for name in repositories if not repositories[name].private] == ["me/pairs"]
    assert all("README.md" in repositories[name].files for name in ("me/new", "me/model", "me/pipeline"))
    files = repositories["me/slots"].files
    assert "README.md" in files and not any("checkpoint" in name or "patients" in name for name in files)
    # The stand-in has gone, so this is a cached model with no network.
    assert run("-m", "medmatch", "detect", "queasy", "--model", "me/slots", environment=environment).records[
        0
    ]["terms"]
