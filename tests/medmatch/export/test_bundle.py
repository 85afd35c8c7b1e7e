import json
import shutil

import pytest

from tests.conftest import run

# Any use of the network ends the process.
OFFLINE = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(99))
from medmatch.cli import main
import json
sys.exit(max(main([*command, "--model", "bundle"]) for command in json.loads(sys.argv[1])))
"""
COMMANDS = [
    ["detect", "no fever, skull throbs"],
    ["link", "coughs"],
    ["match", "liver cyst", "cyst of the liver"],
]


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "terms.csv").write_text("id,term\n1,fever\n2,cough\n3,headache\n")
    return tmp_path / "terms.csv"


def test_a_moved_bundle_gives_the_same_answers_with_no_network_cache_or_home(cli, terms, tmp_path):
    expected = [
        cli(*command, *(["--terms", terms] if command[0] != "match" else [])).records[0]
        for command in COMMANDS
    ]
    assert cli("bundle", "--terms", terms, "--output", tmp_path / "made").status == 0
    shutil.move(tmp_path / "made", tmp_path / "bundle")
    terms.write_text("")  # and nothing can be written below a file, even by root
    before = sorted(tmp_path.rglob("*"))
    unset = dict.fromkeys(["HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "MEDMATCH_CACHE", "XDG_CACHE_HOME"])
    outcome = run(
        "-c", OFFLINE, json.dumps(COMMANDS), environment=unset | {"HOME": str(terms / "home")}, cwd=tmp_path
    )
    assert (outcome.records, outcome.err) == (expected, "")
    assert sorted(tmp_path.rglob("*")) == before


def test_a_bundle_holds_a_trained_model_and_replaces_an_earlier_one(
    cli, terms, slot_model, link_model, tmp_path
):
    folder = tmp_path / "bundle"
    for model, command in ((link_model, ("link", "liver cyst")), (slot_model, ("detect", "so hot"))):
        assert cli("bundle", "--model", model, "--output", folder).status == 0
        assert cli(*command, "--model", folder).records == cli(*command, "--model", model).records
    assert not (folder / "model" / "linker.json").exists()


def test_a_damaged_or_newer_bundle_and_an_occupied_folder_are_refused(cli, terms, tmp_path):
    assert cli("bundle", "--terms", terms, "--output", tmp_path).refusal("holds something else")
    folder = tmp_path / "bundle"
    assert cli("bundle", "--terms", terms, "--output", folder).status == 0
    (folder / "terminology.safetensors").unlink()
    assert cli("link", "fever", "--model", folder).refusal("incomplete")
    (folder / "bundle.json").write_text('{"format_version": 99}')
    assert cli("detect", "fever", "--model", folder).refusal("format version 99")
