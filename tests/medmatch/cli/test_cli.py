import json
import shutil

import openpyxl
import pytest

from tests import tiny
from tests.conftest import launch, run


def terms_of(records):
    return [[term["term"] for term in record["terms"]] for record in records]


def test_help_imports_nothing_heavy():
    outcome = run("-X", "importtime", "-m", "medmatch", "train", "slots", "--help")
    assert "--layout" in outcome.out
    assert not {"torch", "transformers", "datasets", "scipy"} & {
        line.split()[-1] for line in outcome.err.splitlines()
    }


def test_a_pipe_gives_a_record_for_each_row_with_its_columns(slot_model):
    outcome = run(
        "-m", "medmatch", "detect", "--model", slot_model, input="id,text\n007,queasy\n8,\n9,肚子疼\n"
    )
    assert [record["id"] for record in outcome.records] == ["007", "8", "9"]
    assert terms_of(outcome.records) == [["nausea"], [], ["腹痛"]]
    assert list(outcome.records[0]["terms"][0]) == [
        "id",
        "term",
        "slot",
        "score",
        "status",
        "evidence",
        "subject",
        "time",
        "mentions",
    ]
    assert outcome.err == ""


def test_a_mistake_exits_2_without_a_traceback(tmp_path):
    assert run("-m", "medmatch", "detect", "a", "--model", tmp_path).refusal(
        str(tmp_path), "not a checkpoint"
    )


def test_a_terminal_gets_a_table(cli, slot_model, link_model, pair_model, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = cli("detect", "[bold]queasy", "thank you", "--model", slot_model).out
    assert all(word in shown for word in ("evidence", "nausea", "[bold]")) and "{" not in shown
    assert "0008" in cli("link", "kidney failure", "--model", link_model).out
    assert "yes" in cli("match", "liver cyst", "cyst hepatic", "--model", pair_model).out.split()
    assert "no" in cli("match", "liver cyst", "ulcer renal", "--model", pair_model).out.split()


def test_link_keeps_a_users_id_column_and_writes_excel(cli, link_model, tmp_path):
    (tmp_path / "a.csv").write_text("id;Phrase;context\n01;KF;kidney failure (KF)\n02;=1+1;\n")
    outcome = cli(
        "link", "--model", link_model, "--input", tmp_path / "a.csv", "--output", tmp_path / "b.xlsx"
    )
    header, *rows = openpyxl.load_workbook(tmp_path / "b.xlsx").active.values
    first, second = (dict(zip(header, row, strict=True)) for row in rows)
    assert (outcome.out, first["input_id"], first["id"], second["Phrase"]) == ("", "01", "0008", "=1+1")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.xlsx"]


def test_match_reads_arguments_or_a_file(cli, pair_model, pair_file):
    records = cli("match", "--model", pair_model, "--input", pair_file).records
    (one,) = cli("match", records[1]["text"], records[1]["text_pair"], "--model", pair_model).records
    assert (len(records), list(one)) == (40, ["text", "text_pair", "match", "score"])
    assert one == pytest.approx(records[1], abs=1e-5)


def test_min_precision_marks_doubtful_rows_and_drops_none(cli, slot_model):
    arguments = ("detect", "queasy", "--model", slot_model, "--threshold", 0)
    (plain,), (marked,) = cli(*arguments).records, cli(*arguments, "--min-precision", 0.95).records
    assert terms_of([plain]) == terms_of([marked])
    assert (marked["review"], [term["review"] for term in marked["terms"]]) == (True, [False] + [True] * 4)


def test_evaluate_gives_figures_terms_mistakes_and_a_report(cli, slot_model, tmp_path):
    rows = [
        {"text": "queasy", "labels": ["nausea"]},
        {"text": "hacking, hello doctor <b>", "labels": ["fever"]},
    ]
    labelled = tiny.write_lines(tmp_path / "a.jsonl", rows)
    (result,) = cli(
        "evaluate", "--model", slot_model, "--input", labelled, "--report", tmp_path / "r.html"
    ).records
    assert (result["micro_f1"], result["accuracy"], result["per_term"]["fever"]["recall"]) == (0.5, 0.5, 0)
    assert {(m["expected"], m["got"]) for m in result["mistakes"]} == {("fever", ""), ("", "cough")}
    page = (tmp_path / "r.html").read_text()
    assert page.count("data:image/png") == 2 and "<mark" in page
    assert "<b>" not in page and "http" not in page


def test_evaluate_knows_each_models_job(cli, pair_model, pair_file, link_model, tmp_path):
    assert cli("evaluate", "--model", pair_model, "--input", pair_file).records[0]["accuracy"] > 0.8
    (tmp_path / "a.csv").write_text("text,id\nkidney failure,0008\nliver cyst,0002\n")
    assert cli("evaluate", "--model", link_model, "--input", tmp_path / "a.csv").records[0]["top_1"] == 0.5


def test_evaluate_detects_with_no_model(cli, tmp_path):
    (tmp_path / "terms.txt").write_text("fever\ncough\nliver cyst\n")
    (tmp_path / "a.csv").write_text("text,labels\nfever,fever\ncough,cough; liver cyst\n")
    arguments = ("--terms", tmp_path / "terms.txt", "--input", tmp_path / "a.csv")
    (result,) = cli("evaluate", "--task", "detect", *arguments).records
    assert [(m["expected"], m["got"]) for m in result["mistakes"]] == [("liver cyst", "")]
    assert result["micro_f1"] == pytest.approx(0.8)


def test_always_saying_yes_is_not_perfect_on_a_file_of_matches(cli, pair_model, pair_file, tmp_path):
    evaluate = ("evaluate", "--model", pair_model, "--threshold", 0, "--input")
    outcome = cli(*evaluate, pair_file)
    assert (outcome.records[0]["accuracy"], outcome.records[0]["recall"]) == (0.5, 1)
    assert "40 negatives were made" in outcome.err
    (tmp_path / "a.csv").write_text("text,text_pair\nsore,pain\nache,pain\n")
    assert cli(*evaluate, tmp_path / "a.csv").refusal("no negatives")
    (tmp_path / "a.csv").write_text("text,text_pair,label\nsore,cyst,no\n")
    assert cli(*evaluate, tmp_path / "a.csv").refusal("Add pairs that match")


def test_evaluate_tests_on_the_fold_that_the_model_never_saw(
    cli, pair_model, pair_file, tmp_path, monkeypatch
):
    from medmatch.data.pairs import split_fold
    from modeling_dabimpm.negatives import Pair

    positives = [Pair(p["text"], p["text_pair"], True, p["text_pair"]) for p in tiny.positive_pairs()]
    monkeypatch.setattr("medmatch.evaluation.matching.public_positives", lambda *_: positives)
    model = shutil.copytree(pair_model, tmp_path / "model", ignore=shutil.ignore_patterns("checkpoint-*"))
    evaluate = ("evaluate", "--model", model, "--dataset_name", "askapatient", "--threshold", 0)

    def is_tested_on(fold, outcome):
        """With a threshold of 0 each negative is a mistake, which shows the phrase that it was made for."""
        phrases = {mistake["text"].split(" | ")[0] for mistake in outcome.records[0]["mistakes"]}
        return phrases == {pair.text for pair in split_fold(positives, fold)[2]}

    unrecorded = cli(*evaluate)
    assert is_tested_on(0, unrecorded) and "records no fold" in unrecorded.err
    assert is_tested_on(2, cli(*evaluate, "--fold", 2))
    config = json.loads((model / "config.json").read_text()) | {"dataset_name": "askapatient", "fold": 3}
    (model / "config.json").write_text(json.dumps(config))
    assert is_tested_on(3, cli(*evaluate))
    assert cli(*evaluate, "--fold", 0).refusal("trained on fold 3")
    assert cli(*evaluate, "--split", "train").records[0]["accuracy"] == 0.5
    assert cli("evaluate", "--model", model, "--input", pair_file, "--fold", 1).refusal("--fold")


def test_each_file_of_a_folder_is_a_document(cli, slot_model, tmp_path):
    (tmp_path / "a.txt").write_text("hello doctor,\nqueasy\n")
    (tmp_path / "b.txt").write_text("肚子疼", encoding="utf-8")
    detect = ("detect", "--model", slot_model, "--input", tmp_path)
    records = cli(*detect, "--documents").records
    assert ([r["file"] for r in records], terms_of(records)) == (["a.txt", "b.txt"], [["nausea"], ["腹痛"]])
    assert cli(*detect).refusal("--documents")
    assert cli(*detect, "--documents", "--output", tmp_path / "out.csv").refusal("inside the folder")


def test_the_terms_have_an_encoding_of_their_own(cli, slot_model, tmp_path):
    (tmp_path / "terms.txt").write_bytes("腹痛".encode("gb18030"))
    terms = ("--terms", tmp_path / "terms.txt", "--terms-encoding")
    assert terms_of(cli("detect", "肚子疼", "--model", slot_model, *terms, "gb18030").records) == [["腹痛"]]
    assert cli("detect", "a", "--model", slot_model, *terms, "ascii").refusal("line 1", "--terms-encoding")


@pytest.mark.parametrize(
    "arguments",
    [
        ("Ann coughs blood",),
        ("detect", "--threshold", "Ann's coughing blood"),
        ("detect", "sore", "--terms", "hpo", "Ann coughs blood"),
        ("detect", "--txet=Ann_coughs_blood"),
    ],
)
def test_a_text_in_the_wrong_place_is_not_quoted(cli, arguments):
    outcome = cli(*arguments)
    assert outcome.refusal("error") and "blood" not in outcome.err


def test_mistakes_name_the_cause_and_the_fix(cli, slot_model, pair_model, slot_file, tmp_path):
    (tmp_path / "empty.txt").touch()
    detect = ("detect", "--model", slot_model)
    assert cli(*detect, "--input", "gone.csv").refusal("gone.csv", "no such file")
    assert cli(*detect, "a", "--terms", tmp_path / "empty.txt").refusal("empty.txt", "vocabulary is empty")
    assert cli(*detect, "--input", slot_file, "--output", slot_file).refusal("overwritten")
    assert cli(*detect, "a", "--output", "a.doc").refusal(".xlsx")
    assert cli(*detect, "a", "--threshold", 7).refusal("--threshold")
    assert cli(*detect, "a" * 1_000_001).refusal("limit")
    assert cli("detect", "a", "--model", pair_model).refusal("dabimpm", "train slots")
    assert cli("detect", "a", "--model", "no/such-model").refusal("neither a folder nor")
    assert cli("match", "a", "--model", pair_model).refusal("two phrases")
    assert cli("match", "a " * 3000, "b", "--model", pair_model).refusal("2048")
    assert cli("link", "a").refusal("--terms")


@pytest.mark.integration
def test_two_processes_share_the_rows_and_return_them_in_order(cli, slot_model, tmp_path):
    rows = tiny.write_lines(tmp_path / "a.jsonl", tiny.messages(2001, seed=3))
    command = ("detect", "--model", slot_model, "--input", rows)
    shared, alone = launch("-m", "medmatch", *command).records, cli(*command).records
    assert ([r["text"] for r in shared], terms_of(shared)) == ([r["text"] for r in alone], terms_of(alone))
