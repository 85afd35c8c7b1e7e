import shutil
import subprocess

import openpyxl
import pytest

from medmatch import Detector, InputError, Linker, findings_frame

TERMS = ["fall", "fever", "cough", "nausea", "chest pain"]


@pytest.fixture(scope="module")
def detect(encoder):
    return Detector(encoder, TERMS)


@pytest.fixture(scope="module")
def link(encoder):
    return Linker(TERMS, encoder, abbreviations={"BB": "chest pain"})


def found(detect, text):
    return {(entry["term"], entry["status"]) for entry in detect(text)}


def test_an_added_wording_is_a_name_with_its_context(detect):
    corrected = detect.with_corrections({"evidence": "the collywobbles", "correct_id": "nausea"})
    assert found(detect, "I have the collywobbles") == set()
    assert found(corrected, "Denies the Collywobbles") == {("nausea", "absent")}


def test_a_blocked_wording_leaves_the_terms_other_mentions(detect):
    corrected = detect.with_corrections({"evidence": "fall concert", "id": "fall", "verdict": "wrong"})
    assert found(detect, "at the fall concert") == found(corrected, "I had a fall") == {("fall", "present")}
    assert found(corrected, "after two fall concerts") == set()


def test_one_wrong_verdict_on_a_terms_own_name_holds_only_in_its_sentence(detect):
    row = {"evidence": "fever", "id": "fever", "verdict": "wrong", "sentence": "We all have derby fever."}
    corrected = detect.with_corrections(row)
    assert (found(corrected, "Hello. We all have derby fever!"), found(corrected, "a fever")) == (
        set(),
        {("fever", "present")},
    )


def test_a_corrected_status_holds_in_its_sentence(detect):
    corrected = detect.with_corrections(
        {"evidence": "cough", "id": "cough", "correct_status": "absent", "sentence": "cough zilch"}
    )
    assert (found(corrected, "Cough zilch"), found(corrected, "a cough")) == (
        {("cough", "absent")},
        {("cough", "present")},
    )


def test_a_status_holds_for_a_question_only_with_its_answer_and_never_in_a_longer_sentence(detect):
    said = "Doctor: Any fever?\nPatient: Nothing but that."
    row = findings_frame([said], detect).iloc[0][["evidence", "id", "sentence"]].to_dict()
    corrected = detect.with_corrections([row | {"correct_status": "present"}])
    assert found(corrected, said) == {("fever", "present")} != found(detect, said)
    for text in ("Doctor: Any fever?\nPatient: No.", "She denies any fever or cough."):
        assert found(corrected, text) == found(detect, text)


def test_signs_and_capitals_keep_a_wording_from_its_opposite_and_from_a_word(detect, link):
    rows = [
        {"evidence": words, "correct_id": "fever", "correct_status": "present"}
        for words in ("temp ↑", "HOT", "ZQX+")
    ]
    corrected = detect.with_corrections(rows)
    texts = ["temp ↑", "HOT today", "not HOT", "temp ↓", "hot today", "ZQX-"]
    statuses = [[one["status"] for one in corrected(text) if one["score"] == 1] for text in texts]
    assert statuses == [["present"], ["present"], ["absent"], [], [], []]
    assert [one["score"] == 1 for one in link.with_corrections(rows)(["ZQX+", "ZQX-"])] == [True, False]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (
            [{"id": "fever", "verdict": "right"}, {"id": "fever", "verdict": "wrong"}],
            r"\[0\] and .*\[1\] conflict",
        ),
        ([{"id": "fever", "verdict": "perhaps"}], "right, wrong or none"),
        ([{"correct_id": "gout"}], "not in the terminology"),
        ([{"id": "fever", "verdict": "right", "correct_id": "cough"}], "Clear one"),
    ],
)
def test_what_cannot_be_obeyed_is_refused_with_its_rows(detect, rows, words):
    with pytest.raises(InputError, match=words):
        detect.with_corrections([{"evidence": "hot", **row} for row in rows])


def test_a_linker_obeys_whatever_cues_short_forms_or_lists_surround_the_words(link):
    rows = [
        {"evidence": "wobbles", "correct_id": "nausea"},
        {"evidence": "BB", "id": "chest pain", "verdict": "wrong", "correct_id": "cough"},
        {"evidence": "h/o fall", "id": "fall", "verdict": "wrong"},
    ]
    corrected = link.with_corrections(rows)
    assert [one["id"] for one in link(["wobbles", "BB", "h/o fall"])] == [None, "chest pain", "fall"]
    assert [one["id"] for one in corrected(["Wobbles", "BB", "h/o fall", "fall"])] == [
        "nausea",
        "cough",
        None,
        "fall",
    ]
    assert [part["id"] for part in corrected("fever, wobbles")["parts"]] == ["fever", "nausea"]
    assert corrected("no wobbles")["status"] == "absent"


def saved_by_libreoffice(path):
    if not (soffice := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    command = [
        soffice,
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        path.parent / "saved",
        path,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return path.parent / "saved" / path.name


@pytest.mark.parametrize("save", [lambda path: path, saved_by_libreoffice], ids=["as written", "LibreOffice"])
def test_a_sheet_goes_out_comes_back_and_changes_the_next_run(cli, encoder, tmp_path, save):
    (tmp_path / "terms.csv").write_text("id,term\n01,fever\n02,cough\n03,nausea\n")
    (tmp_path / "in.csv").write_text("id,text\n1,I am feverish\n2,a cough\n3,I have the collywobbles\n")
    shared = ("--terms", tmp_path / "terms.csv", "--model", encoder)
    command = ("detect", "--input", tmp_path / "in.csv", *shared)
    assert cli(*command, "--shape", "findings", "--output", tmp_path / "out.xlsx").status == 0
    book = openpyxl.load_workbook(tmp_path / "out.xlsx", rich_text=True)
    columns = {cell.value: cell.column for cell in book.active[1]}
    edits = [
        (2, "verdict", "wrong"),
        (3, "verdict", "Right"),
        (4, "evidence", "collywobbles"),
        (4, "correct_id", "03"),
    ]
    for row, name, value in edits:
        book.active.cell(row, columns[name], value)
    book.save(tmp_path / "out.xlsx")
    reviewed = save(tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(reviewed).active
    assert sheet.auto_filter.ref and sheet.data_validations.dataValidation

    def ids(*flags):
        return [[term["id"] for term in record["terms"]] for record in cli(*command, *flags).records]

    assert (ids(), ids("--corrections", reviewed)) == ([["01"], ["02"], []], [[], ["02"], ["03"]])
    assert cli("link", "collywobbles", *shared, "--corrections", reviewed).records[0]["id"] == "03"
    for flag in ("--corrections", "--input"):
        outcome = cli("evaluate", *shared, flag, reviewed)
        assert [outcome.records[0][name] for name in ("precision", "recall")] == [0.5, 0.5]
        assert "precision better than recall" in outcome.err
    (tmp_path / "labelled.csv").write_text("text,labels\ncollywobbles again,03\n")
    outcome = cli("evaluate", *shared, "--input", tmp_path / "labelled.csv", "--corrections", reviewed)
    assert outcome.records[0]["micro_f1"] == 1
    assert cli(*command, "--corrections", reviewed, "--output", reviewed).refusal("also an input")
