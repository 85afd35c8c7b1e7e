"""Pushing and downloading, against stand-ins on loopback. The Hub's address is read on import."""

import json
import shutil

import pytest

from medmatch.languages import ENGLISH
from medmatch.models.cards import Card, DataSource
from medmatch.models.hub import check_publishable
from tests import fake_hub
from tests.conftest import ROOT, run

STORED = ROOT / "tests" / "stored" / "v1"
WITH_WORD_VECTORS, WITH_A_TRANSFORMER = STORED / "dabimpm", STORED.parent / "v2-dabimpm" / "dabimpm"
THEIRS = dict.fromkeys(
    ["README.md", "LICENSE", "notes/vocab.txt", "terms.json", "run_tspmn.py", "model_fp16.safetensors"],
    b"mine",
)
OPEN = """
import json, sys, time
from medmatch.errors import InputError
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import files_of

for name in sys.argv[1:]:
    start = time.monotonic()
    try:
        checkpoint = Checkpoint.open(name)
        files = [path.as_posix() for path in files_of(checkpoint.folder)]
        found = {"files": files, "base": checkpoint.hub_name}
    except InputError as error:
        found = {"error": str(error)}
    print(json.dumps({**found, "seconds": time.monotonic() - start}))
"""


@pytest.fixture
def linker(tmp_path):
    return shutil.copytree(STORED / "linker", tmp_path / "linker")


@pytest.fixture
def hub(tmp_path):
    with fake_hub.serving() as (repositories, environment):
        yield repositories, {**environment, "HF_HOME": str(tmp_path / "huggingface")}


def push(environment, folder, *flags):
    return run(
        "-m", "medmatch", "push", folder, "--hub_model_id", "me/model", *flags, environment=environment
    )


def holding(files):
    return fake_hub.Repository(private=True, commits={"0" * 40: files})


def opened(environment, *names):
    return run("-c", OPEN, *names, environment=environment).records


def test_a_second_push_leaves_no_old_file_but_an_old_revision_can_be_pinned(hub, linker):
    repositories, environment = hub
    (linker / "graphs").mkdir()
    (linker / "graphs" / "embed.onnx").write_text("the old weights")
    assert push(environment, linker).status == 0
    first = repositories["me/model"].tags["v1"] = repositories["me/model"].head
    (before,) = opened(environment, "me/model")
    assert {"mentions.json", "graphs/embed.onnx"} < set(before["files"])

    shutil.rmtree(linker / "graphs")
    (linker / "mentions.json").unlink()
    assert push(environment, linker).status == 0
    assert set(repositories["me/model"].files) == {path.name for path in linker.iterdir()}
    latest, tagged, pinned, unknown = opened(
        environment, "me/model", "me/model@v1", f"me/model@{first}", "me/model@v9"
    )
    assert set(latest["files"]) == set(repositories["me/model"].files)
    assert (tagged["files"], pinned["files"], tagged["base"]) == (
        before["files"],
        before["files"],
        "me/model",
    )
    assert "has no revision 'v9'" in unknown["error"]


def test_public_publishes_a_private_repository(hub):
    repositories, environment = hub
    push(environment, WITH_A_TRANSFORMER)
    assert repositories["me/model"].private
    assert "is now public" in push(environment, WITH_A_TRANSFORMER, "--public").err
    assert not repositories["me/model"].private


def test_public_does_not_publish_the_mentions_in_an_earlier_revision(hub, linker):
    repositories, environment = hub
    push(environment, linker)
    (linker / "mentions.json").unlink()
    push(environment, linker)
    assert push(environment, linker, "--public").refusal("history holds training mentions")
    assert repositories["me/model"].private


def test_a_push_with_no_connection_says_so(linker):
    with fake_hub.broken(silent=False) as environment:
        assert push(environment, linker).refusal("is saved", "out of reach")
        assert push({**environment, "HF_HUB_OFFLINE": "1"}, linker).refusal("HF_HUB_OFFLINE")


def test_a_gated_and_a_missing_model_each_get_their_own_advice(hub, linker):
    repositories, environment = hub
    push(environment, linker)
    repositories["me/model"].gated = True
    gated, missing, path = opened(environment, "me/model", "me/missing", "runs/slots/typo")
    assert f"gated. Ask for access at {environment['HF_ENDPOINT']}/me/model" in gated["error"]
    assert "Check the path" in missing["error"] and "Check the path" in path["error"]


def test_a_cached_model_waits_only_seconds_and_only_once_for_a_silent_hub(hub, linker):
    _, environment = hub
    push(environment, linker)
    (online,) = opened(environment, "me/model")
    with fake_hub.broken(silent=True) as silent:
        first, second = opened(environment | silent, "me/model", "me/model")
    assert first["files"] == second["files"] == online["files"]
    assert 3 <= first["seconds"] < 15 and second["seconds"] < 2


def test_a_loaded_models_push_removes_old_files_and_can_publish(hub):
    repositories, environment = hub
    for name in ("me/slots", "me/pairs"):
        repositories[name] = holding({"graphs/old.onnx": b"old", **THEIRS})
    program = f"""
from medmatch.models import pipelines
pipelines.slot_filling({str(STORED / "tspmn-late")!r}).push_to_hub("me/slots", private=False)
pipelines.phrase_matching({str(WITH_A_TRANSFORMER)!r}).push_to_hub("me/pairs", private=False)
"""
    outcome = run("-c", program, environment=environment)
    assert outcome.status == 0, outcome.err
    for repository in repositories.values():
        assert "model.safetensors" in repository.files and "graphs/old.onnx" not in repository.files
        assert not repository.private and repository.files.items() >= THEIRS.items()


def test_no_command_publishes_mentions_or_a_word_list(hub, linker, encoder, tmp_path):
    repositories, environment = hub
    reranked = shutil.copytree(linker, tmp_path / "reranked", ignore=shutil.ignore_patterns("mentions.json"))
    shutil.copytree(WITH_WORD_VECTORS, reranked / "reranker")
    vectors = shutil.copytree(ROOT / "medmatch" / "resources" / "vectors", tmp_path / "vectors")
    check_publishable(vectors)
    (vectors / "tokenizer.json").write_text("{}")
    (tmp_path / "terms.csv").write_text("id,term\n1,fever\n2,nausea\n")
    (tmp_path / "mentions.csv").write_text("text,id\nhot,1\nvery hot,1\nsick,2\nqueasy,2\n")
    training = f"train linker --terms terms.csv --train_file mentions.csv --model_name_or_path {encoder}"
    commands = [
        f"push {linker} --public",
        f"push {WITH_WORD_VECTORS} --public",
        f"push {reranked} --public",
        f"push {vectors} --public",
        f"export --model {linker} --output exported --push_to_hub --public",
        f"{training} --max_steps 1 --output_dir trained --push_to_hub --hub_private_repo false",
    ]
    program = f"""
from medmatch.cli import main
print([main([*command.split(), "--hub_model_id", "me/model"]) for command in {commands!r}])
"""
    outcome = run("-c", program, environment=environment, cwd=tmp_path)
    assert outcome.records == [[2] * 6] and not repositories
    assert (outcome.err.count("--keep_mentions false"), outcome.err.count("without --word_vectors")) == (3, 2)
    assert not (tmp_path / "exported").exists() and (tmp_path / "trained" / "mentions.json").exists()


def test_a_loaded_model_publishes_no_word_list_and_no_history_of_text(hub):
    repositories, environment = hub
    words = (WITH_WORD_VECTORS / "tokenizer.json").read_bytes()
    repositories["me/words"] = holding({"reranker/tokenizer.json": words})
    repositories["me/branched"] = fake_hub.Repository(
        private=True,
        commits={"a" * 40: {"mentions.json": b"[]"}, "b" * 40: {}},
        tags={"trial": "a" * 40},
        aside=("a" * 40,),
    )
    program = f"""
import pytest
from medmatch import InputError, push_to_hub
from medmatch.models import pipelines

with pytest.raises(ValueError, match="word list"):
    pipelines.phrase_matching({str(WITH_WORD_VECTORS)!r}).push_to_hub("me/new", private=False)
slots = pipelines.slot_filling({str(STORED / "tspmn-late")!r})
pairs = pipelines.phrase_matching({str(WITH_A_TRANSFORMER)!r})
for name in ("me/words", "me/branched"):
    for loaded in (slots, pairs):
        with pytest.raises(ValueError, match="history holds"):
            loaded.push_to_hub(name, private=False)
    with pytest.raises(InputError, match="history holds"):
        push_to_hub({str(WITH_A_TRANSFORMER)!r}, name, private=False)
"""
    outcome = run("-c", program, environment=environment)
    assert outcome.status == 0, outcome.err
    assert [(one.private, len(one.commits)) for one in repositories.values()] == [(True, 1), (True, 2)]


def test_a_push_keeps_the_files_that_are_not_medmatchs(hub):
    repositories, environment = hub
    outdated = dict.fromkeys(["modeling_dabimpm.py", "model-00001-of-00002.safetensors", "vocab.txt"], b"old")
    repositories["me/model"] = holding(THEIRS | outdated)
    for _ in range(2):  # the second time, nothing is outdated
        assert push(environment, STORED / "tspmn-late").status == 0
    sent = {path.name: path.read_bytes() for path in (STORED / "tspmn-late").iterdir()}
    assert repositories["me/model"].files == THEIRS | sent


def test_a_data_sets_push_sends_and_removes_only_what_was_exported(hub, cli, tmp_path):
    repositories, environment = hub
    for split in ("train", "validation", "test"):
        (tmp_path / f"AskAPatient.fold-0.{split}.txt").write_text(f"01\tAche\t{split} hurts\n")
    out = tmp_path / "out"
    assert cli("export", "--dataset_name", "askapatient", "--data_dir", tmp_path, "--output", out).status == 0
    (test,) = out.glob("*/test.parquet")
    card, config = (out / "README.md").read_text(), test.parent.name
    theirs = {"LICENSE": b"mine", f"{config}/mine.parquet": b"mine", "extra/train.parquet": b"mine"}
    earlier = card.replace("split: test", "split: old").replace("test.parquet", "old.parquet")
    repositories["me/model"] = holding(
        {"README.md": earlier.encode(), f"{config}/old.parquet": b"", **theirs}
    )
    exported = {path.relative_to(out).as_posix() for path in out.glob("*/*.parquet")}
    test.with_name("patients.parquet").write_text("private")
    assert push(environment, out).status == 0
    assert set(repositories["me/model"].files) == {"README.md", *exported, *theirs}
    (out / "README.md").unlink()
    assert cli("push", out, "--public").refusal("neither a model nor an exported data set")


@pytest.mark.parametrize(
    ("kind", "folder"), [("tspmn", "tspmn-late"), ("pretrained", "tspmn-late"), ("dabimpm", "dabimpm")]
)
def test_a_card_names_only_a_pipeline_that_the_model_runs(kind, folder, tmp_path):
    from huggingface_hub import ModelCard

    model = shutil.copytree(STORED / folder, tmp_path / "model")
    Card(kind, None, DataSource(), ENGLISH).write(model, {})
    metadata = ModelCard.load(model / "README.md").data
    (task,) = json.loads((model / "config.json").read_text())["custom_pipelines"]
    assert metadata.pipeline_tag is None and task in metadata.tags
