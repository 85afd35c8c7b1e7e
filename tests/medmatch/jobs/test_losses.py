"""Nothing of the user's is lost, cut short, served stale or copied elsewhere."""

import csv
import shutil

import openpyxl
import pytest
from datasets.fingerprint import Hasher

from medmatch import Detector, Linker
from medmatch.errors import InputError
from medmatch.models.linker_folder import LinkerFiles

TERMS = ["fever", "cough"]


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "terms.txt").write_text("\n".join(TERMS))
    return "--terms", tmp_path / "terms.txt"


@pytest.mark.parametrize(
    ("column", "cell"), [("verdict", "right"), ("verdict", "hmm"), ("correct_id", "cough")]
)
def test_a_sheet_that_a_reviewer_wrote_in_is_never_replaced(cli, terms, tmp_path, column, cell):
    path = tmp_path / "to-review.xlsx"
    command = ("detect", "a fever", *terms, "--review", 5, "--output", path)
    assert [cli(*command).status for _ in range(2)] == [0, 0]
    book = openpyxl.load_workbook(path)
    book.active.cell(2, [heading.value for heading in book.active[1]].index(column) + 1, cell)
    book.save(path)
    before = path.read_bytes()
    assert cli(*command).refusal("verdicts") and cli("link", "hot", *terms, "--output", path).refusal(
        "verdicts"
    )
    assert path.read_bytes() == before


def test_a_workbook_that_cannot_be_opened_may_hold_verdicts(cli, terms, tmp_path):
    path = tmp_path / "to-review.xlsx"
    path.write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))  # as one with a password begins
    assert cli("detect", "a fever", *terms, "--review", 5, "--output", path).refusal("verdicts")


def test_a_read_only_file_is_never_replaced(cli, terms, tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("kept")
    path.chmod(0o444)
    assert cli("detect", "a fever", *terms, "--output", path).refusal("read-only")
    assert path.read_text() == "kept"


def test_a_long_phrase_is_read_to_its_end_or_refused(cli, terms):
    link = Linker(TERMS)
    assert link("the " * 200 + "cough")["id"] == "cough"
    assert link("no " + "the " * 200 + "cough")["status"] == "absent"
    with pytest.raises(InputError, match="limit is 2,000"):
        link("the " * 600)
    assert cli("link", "cough", "the " * 600, *terms).refusal("text 2", "limit is 2,000")


def test_a_findings_sheet_keeps_a_long_text_whole(cli, terms, tmp_path):
    text = "A fever. " + "Thanks, 😀. " * 4000 + "The end"
    for name in ("out.xlsx", "out.csv"):
        assert cli("detect", text, *terms, "--shape", "findings", "--output", tmp_path / name).status == 0
    headings, cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert (
        "".join(cell for name, cell in zip(headings, cells, strict=True) if name.startswith("text")) == text
    )
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [text]


@pytest.mark.parametrize("kind", [Detector, Linker])
def test_every_setting_and_the_version_change_a_data_sets_fingerprint(kind, tmp_path, monkeypatch):
    (tmp_path / "rules.toml").write_text('[[cues]]\nstatus = "absent"\nphrases = ["zilch"]\n')
    (tmp_path / "synonyms.csv").write_text("id,term\nfever,heat\n")
    settings = [
        {},
        {"terms": [{"term": "fever", "description": "Hot."}, "cough"]},
        {"threshold": 0.9},
        {"min_precision": 0.9},
        {"abbreviations": {"F": "fever"}},
        {"abbreviations": {"F": "cough"}},
        {"context_rules": [tmp_path / "rules.toml"]},
        {"synonyms": [tmp_path / "synonyms.csv"]},
        {"under": ["fever"]},
        {"roll_up": ["fever"]},
        *({"corrections": [{"evidence": "hot", "correct_id": id}]} for id in TERMS),
    ]
    prints = [Hasher.hash(kind(**{"terms": TERMS} | own)) for own in settings]
    assert Hasher.hash(kind(terms=TERMS)) == prints[0]
    monkeypatch.setattr("medmatch.models.reopening.__version__", "99")
    assert len({*prints, Hasher.hash(kind(terms=TERMS))}) == len(settings) + 1


def test_a_trained_linkers_mentions_stay_out_of_the_cache(link_model, tmp_path, monkeypatch):
    folder = shutil.copytree(link_model, tmp_path / "linker", ignore=shutil.ignore_patterns("checkpoint-*"))
    files = LinkerFiles.read(folder)
    LinkerFiles(files.settings, files.terminology, {("quorblat zix", "0001"): 1}).write(folder)
    monkeypatch.setenv("MEDMATCH_CACHE", str(tmp_path / "cache"))
    assert Linker(model=folder)("quorblat zix")["id"] == "0001"
    detect = Detector(folder)
    assert [found["id"] for found in Detector(**detect.arguments)("quorblat zix")] == ["0001"]
    cached = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert cached and not any(b"quorblat" in path.read_bytes() for path in cached)
