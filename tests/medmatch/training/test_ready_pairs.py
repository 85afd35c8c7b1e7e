import json
from random import Random

import pytest
from huggingface_hub import ModelCard

from medmatch import Matcher
from medmatch.models.hub import check_publishable
from medmatch.models.kept_text import kept_text
from medmatch.training.ready_pairs import checkpoint, drawing, recipe
from medmatch.training.ready_pairs.drawing import Drawer
from medmatch.training.vectors.sources import Sources, Synonymy
from medmatch.vectors.pair_model import PairModel, shipped_pair_model
from medmatch.vectors.table import shipped_vectors
from tests import tiny
from tests.conftest import run
from tests.test_remote_code import WITHOUT_MEDMATCH

CONCEPTS = [
    Synonymy(["stricture"], ids=["S"]),
    Synonymy(["ureteral stricture", "narrow ureter"], ["kidney tube is tight"], parents=["S"]),
    Synonymy(["urethral stricture", "narrow urethra"], ["water pipe is tight"], parents=["S"]),
    Synonymy(["hyperkalemia", "high potassium"]),
    Synonymy(["hypokalemia"]),
    *(
        Synonymy(
            [f"{organ} {trouble}", f"{adjective} {trouble}"], [f"my {organ} has a {trouble}"], [], [organ]
        )
        for organ, adjective in tiny.ORGANS.items()
        for trouble in tiny.TROUBLES
    ),
]


@pytest.fixture(scope="module")
def drawer():
    return Drawer(CONCEPTS, shipped_vectors())


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ready")
    checkpoint.write(folder)
    return folder


def test_near_misses_come_from_spelling_and_by_rule(drawer):
    rules, rng = drawer.near_misses, Random(0)
    assert rules.lookalike("ureteral stricture", rng) == "urethral stricture"
    assert rules.opposite("hyperkalemia", rng) == "hypokalemia"
    assert rules.opposite("left kidney", rng) == "right kidney"
    assert rules.site("stricture", rng) is None
    assert "urethral" not in {rules.misspelt("ureteral", rng) for _ in range(200)}


def test_no_miss_is_a_synonym_and_no_held_out_concept_is_trained_on(drawer):
    pairs, held_out = drawer.names(2000, Random(0)), drawer.names(200, Random(0), held_out=True)
    names = {concept.names[0]: concept.names for concept in CONCEPTS}
    assert sum(pair.label for pair in pairs) * 2 == len(pairs)
    assert not any({pair.text, pair.text_pair} <= {*names[pair.concept]} for pair in pairs if not pair.label)
    assert held_out and {pair.concept for pair in pairs}.isdisjoint(pair.concept for pair in held_out)
    misses = {pair.text_pair for pair in pairs if pair.concept == "ureteral stricture" and not pair.label}
    assert {"stricture", "urethral stricture"} <= misses
    assert pairs == drawer.names(2000, Random(0))


def test_the_recipe_writes_what_numpy_runs(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "gather", lambda *_: Sources(CONCEPTS, [], [], []))
    monkeypatch.setattr(recipe, "VALIDATED", 40)
    monkeypatch.setattr(drawing, "HELD_OUT", 4)
    flags = "--max_steps 3 --per_device_train_batch_size 32 --save_strategy no --logging_steps 1".split()
    outcome = cli("train", "ready-pairs", "--output_dir", tmp_path, *flags)
    assert "eval_accuracy" in outcome.records[0] and "domain_loss" in outcome.err
    first, second = PairModel(tmp_path, shipped_vectors())([("a cyst", "cyst"), ("a cyst", "pain")])
    assert first != second


def test_ready_pairs_writes_a_checkpoint_that_can_be_published(cli, tmp_path):
    assert cli("ready", "pairs", "--output", tmp_path).status == 0
    check_publishable(tmp_path)
    card = ModelCard.load(tmp_path / "README.md")
    assert card.data.library_name == "transformers" and "Mondo" in card.text and not kept_text(tmp_path)
    match = Matcher(tmp_path)
    assert match("nosebleed", "epistaxis")["match"] and not match("nosebleed", "toothache")["match"]
    assert cli("ready", "pairs", "--output", tmp_path).refusal("new folder")


@pytest.mark.parametrize("start", ["default", "ready", "written"])
def test_train_pairs_starts_from_it_for_english(cli, pair_file, written, tmp_path, start):
    flags = {"default": [], "ready": ["--model_name_or_path", "ready", "--conditioned"]}
    flags = flags.get(start, ["--model_name_or_path", written])
    flags += ["--max_steps", 1, "--save_strategy", "no", "--negatives", "random"]
    (figures,) = cli("train", "pairs", "--train_file", pair_file, "--output_dir", tmp_path, *flags).records
    assert figures["eval_accuracy"] > 0.9
    assert json.loads((tmp_path / "config.json").read_text())["term_vectors"]
    assert "ready DA-BiMPM" in (tmp_path / "README.md").read_text()


def test_it_has_no_transformer(cli, pair_file, tmp_path):
    flags = ["--model_name_or_path", "ready", "--encoder", "cross", "--output_dir", tmp_path]
    assert cli("train", "pairs", "--train_file", pair_file, *flags).refusal("Leave out --encoder cross")


@pytest.mark.integration
def test_it_loads_without_medmatch(written, tmp_path):
    pairs = [("nosebleed", "epistaxis"), ("肚子疼", "头痛")]
    program = f"""{WITHOUT_MEDMATCH}
from transformers import pipeline
print(json.dumps(pipeline("disease-phrase-matching", model=sys.argv[1], trust_remote_code=True)({pairs!r})))
"""
    environment = {"PYTHONPATH": "", "HF_HOME": str(tmp_path)}
    (answers,) = run("-c", program, written, environment=environment, cwd=tmp_path).records
    model = shipped_pair_model()
    assert [one["score"] for one in answers] == pytest.approx(model.calibration(model(pairs)), abs=1e-4)


@pytest.mark.integration
def test_its_export_agrees_on_other_shapes(cli, written, tmp_path):
    assert cli("export", "--model", written, "--output", tmp_path).status == 0
    pairs = [("pain at the back of my neck", "cervicalgia"), ("a", "b"), ("拉肚子", "腹泻")]
    found, expected = ([one.score for one in Matcher(model).match(pairs)] for model in (tmp_path, written))
    assert found == pytest.approx(expected, abs=1e-3)
