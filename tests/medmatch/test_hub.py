"""Pushing and downloading, against stand-ins on loopback. The Hub's address is read on import."""

import shutil

import pytest

from tests import fake_hub
from tests.conftest import ROOT, run

STORED = ROOT / "tests" / "stored" / "v1"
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
    push(environment, STORED / "dabimpm")
    assert repositories["me/model"].private
    assert "is now public" in push(environment, STORED / "dabimpm", "--public").err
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
        repositories[name] = fake_hub.Repository(
            private=True, commits={"0" * 40: {"graphs/old.onnx": b"old"}}
        )
    program = f"""
from medmatch.models import pipelines
pipelines.slot_filling({str(STORED / "tspmn-late")!r}).push_to_hub("me/slots", private=False)
pipelines.phrase_matching({str(STORED / "dabimpm")!r}).push_to_hub("me/pairs", private=False)
"""
    outcome = run("-c", program, environment=environment)
    assert outcome.status == 0, outcome.err
    for repository in repositories.values():
        assert "model.safetensors" in repository.files and "graphs/old.onnx" not in repository.files
        assert not repository.private
