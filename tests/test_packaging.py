"""The package as a user installs it: outside the checkout, from a wheel and from a git address."""

import shutil
import subprocess

import pytest

from medmatch import Matcher
from tests.conftest import ROOT, run

pytestmark = pytest.mark.integration

USER = """
import sys
import dataset_scripts, medmatch, model_cards, modeling_dabimpm, modeling_tspmn
from medmatch.cli import main

site, encoder, slots, pairs, terms = sys.argv[1:]
for package in (dataset_scripts, medmatch, model_cards, modeling_dabimpm, modeling_tspmn):
    assert package.__file__.startswith(site), package.__file__
import medmatch.integrations.pandas, medmatch.page.app, medmatch.service.server
assert all((medmatch.page.app.STATIC / name).is_file() for name in ("index.html", "main.js", "page.css"))
open("symptoms.txt", "w").write("nausea\\nfever")
brief = ["--model_name_or_path", encoder, "--max_steps", "1"]
for command in (
    ["train", "slots", "--train_file", slots, "--output_dir", "slots", *brief],
    ["train", "pairs", "--train_file", pairs, "--output_dir", "pairs", *brief],
    ["evaluate", "--model", "slots", "--input", slots, "--report", "report.html"],
    ["teach", "--input", slots, "--terms", "symptoms.txt", "--output_dir", "taught", *brief],
    ["bundle", "--terms", terms, "--model", encoder, "--output", "bundle"],
    ["match", "nosebleed", "epistaxis"],
    ["detect", "I threw up", "--shape", "fhir"],
    ["detect", "queasy", "--model", "slots"],
    ["match", "liver cyst", "cyst hepatic", "--model", "pairs"],
    ["link", "liver cyst", "--model", "bundle"],
):
    assert main(command) == 0, command
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's files, committed in a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    listed = subprocess.run(
        ["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, capture_output=True, text=True
    )
    if listed.returncode:
        pytest.skip("this is not a git checkout")
    for name in listed.stdout.splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_trains_and_does_all_three_jobs(
    repository, origin, tmp_path, encoder, slot_file, pair_file, terms_file
):
    site, package = tmp_path / "site", f"git+{repository.as_uri()}"
    if origin == "wheel":
        built = run("-m", "build", "--no-isolation", "--outdir", tmp_path, repository, cwd=tmp_path)
        assert built.status == 0, built.err
        (package,) = tmp_path.glob("*.whl")
    installed = run(
        "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "--target", site, package
    )
    assert installed.status == 0, installed.err
    assert (site / "bin" / "medmatch").is_file() and not {"tests", "benchmarks"} & {
        p.name for p in site.iterdir()
    }
    outcome = run(
        "-c",
        USER,
        site,
        encoder,
        slot_file,
        pair_file,
        terms_file,
        environment={"PYTHONPATH": str(site)},
        cwd=tmp_path,
    )
    ready, condition, detected, matched, linked = outcome.records[-5:]
    assert ready["match"]
    assert condition["code"]["text"] == "Vomiting"  # by the resources and the verifier
    assert "[spacy_factories]" in next(site.glob("*.dist-info/entry_points.txt")).read_text()
    assert (detected["text"], linked["id"]) == ("queasy", "0001")
    score = Matcher(tmp_path / "pairs")("liver cyst", "cyst hepatic")["score"]
    assert 0 < score < 1 and matched["score"] == pytest.approx(score, abs=1e-4)
