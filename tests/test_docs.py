"""Runs the manual's `bash` and `python` examples, with tiny models in place of the default ones."""

import re
import shlex
import shutil

import pytest

from medmatch.cli import parser
from medmatch.cli.train import training_flags
from medmatch.files.records import remarks
from tests import tiny
from tests.conftest import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a server or public data, and have tests of their own. Here only their flags are checked.
PARSED_ONLY = {"push", "demo", "serve", "--push_to_hub", "--dataset_name"}


def blocks(language):
    found = (
        (page.name, code)
        for page in PAGES
        for code in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    )
    return [pytest.param(code, id=f"{name}-{number}") for number, (name, code) in enumerate(found)]


@pytest.fixture
def workspace(tmp_path, monkeypatch, encoder, slot_model, pair_model, link_model, slot_file):
    monkeypatch.chdir(tmp_path)
    for default in ("encoder", "retriever"):
        monkeypatch.setattr(f"medmatch.languages.ENGLISH.{default}", encoder)
    models = {"slots": slot_model, "pairs": pair_model, "linker": link_model}
    models |= {"demo/slots": slot_model, "demo/pairs": pair_model}
    for name, model in models.items():
        shutil.copytree(model, tmp_path / "runs" / name, ignore=shutil.ignore_patterns("checkpoint-*"))
    for name in ("labelled.jsonl", "corpus.jsonl"):
        shutil.copy(slot_file, name)
    pairs = "text,text_pair\n" + "".join(f"{p['text']},{p['text_pair']}\n" for p in tiny.positive_pairs())
    files = {
        "terms.csv": "term,synonyms\n"
        + "".join(f"{term},{';'.join(own)}\n" for term, own in tiny.WORDINGS.items()),
        "messages.csv": "text\n" + "".join(f'"{row["text"]}"\n' for row in tiny.messages(30, seed=7)),
        "export.csv": "bed,complaint\n1,fever\n",
        "phrases.csv": "phrase\nKF\n",
        "short.csv": "KF,kidney failure\n",
        "mentions.csv": "text,id\nhot,fever\nvery hot,fever\nsick,nausea\n",
        "pairs.csv": pairs,
        "reviewed.csv": "evidence,id,verdict,correct_id\nwobbly,,,nausea\n",
        "synonyms.csv": pairs.replace("text,text_pair", "term,synonyms"),
        "other.csv": pairs,
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, encoding="utf-8")


@pytest.mark.parametrize("code", blocks("bash"))
def test_a_command_in_the_manual_runs(workspace, cli, code):
    for line in code.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "medmatch"
        if PARSED_ONLY & set(arguments):
            training_flags(parser().parse_known_args(arguments)[1])
        else:
            brief = ["--max_steps", "1"] if arguments[0] in ("train", "pretrain", "teach") else []
            outcome = cli(*arguments, *brief)
            assert outcome.status == 0, outcome.err


@pytest.mark.parametrize("code", blocks("python"))
def test_a_snippet_in_the_manual_runs(workspace, capfd, code):
    names = {}
    exec(code, names)
    assert capfd.readouterr().out or {"figures", "logits"} & set(names)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert heading in [
                    re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
                ]


@pytest.mark.integration
@pytest.mark.parametrize("example", blocks("console"))
def test_an_example_gives_the_output_shown(example):
    """With the real terminologies, from the root of the repository."""
    command, _, shown = example.removeprefix("$ ").partition("\n ")
    outcome = run("-m", *shlex.split(command), "--shape", "findings", cwd=ROOT)
    lines = shown.splitlines()[1:]
    assert len(lines) == len(outcome.records)
    for row in outcome.records:
        expected = (row["id"] or "", row["term"] or "no code", *remarks(row))
        assert any(all(cell in line for cell in expected) for line in lines), expected
