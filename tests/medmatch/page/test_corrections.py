import errno
import stat
from pathlib import Path

import pytest

from medmatch import Detector, InputError
from tests.medmatch.page.conftest import Tab

TEXT = "A fever, a cough, and the collywobbles."


def test_corrections_are_private_and_outlast_the_process(start, terms):
    tab = start()
    tab.judge(TEXT, "fever", "S1")
    tab.judge(TEXT, "cough", "S2", "S2", status="absent")
    tab.judge(TEXT, "collywobbles", means="S3", status="uncertain")
    expected = {"cough": "absent", "nausea": "uncertain"}
    file = Path(tab.state["file"])
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
    assert tab.found(TEXT) == start().found(TEXT) == expected
    assert {one["term"]: one["status"] for one in Detector(terms=terms, corrections=file)(TEXT)} == expected


def test_the_last_verdict_on_a_finding_stands(tab):
    fields = ("id", "verdict", "correct_id", "correct_status")
    for verdict, expected in (
        ({"id": "S2"}, ("S2", "wrong", "", "")),
        ({"id": "S2", "means": "S2", "status": "absent"}, ("S2", "right", "", "absent")),
        ({"id": "S2", "means": "S2"}, ("S2", "right", "", "absent")),
        ({"id": "S2", "means": "S4"}, ("S2", "wrong", "S4", "absent")),
        ({"id": "S4", "means": "S5"}, ("S2", "wrong", "S5", "absent")),
        ({"id": "S5", "means": "S2", "status": "present"}, ("S2", "right", "", "present")),
    ):
        tab.judge(TEXT, "cough", **verdict)
        assert tab.rows(*fields) == [expected]
    tab.judge(TEXT, "collywobbles", means="S3")
    tab.judge(TEXT, "collywobbles", "S3")
    assert tab.rows("evidence") == [("cough",)]


def test_two_tabs_each_act_on_what_they_saw(tab):
    other = Tab(tab.client)
    first = tab.judge(TEXT, "fever", "S1")
    seen = [key for (key,) in other.rows("key")]
    other.judge(TEXT, "cough", "S2")
    assert tab.rows("term") == [("fever",), ("cough",)]
    tab("corrections/undo", change=first["change"])
    assert "removed already" in other.refusal("corrections/remove", keys=seen)
    assert "undone already" in other.refusal("corrections/undo", change=first["change"])
    assert tab.rows("term") == [("cough",)]

    tab("terms/paste", text="S1\trash\nS2\titch")
    verdict = {"task": "detect", "text": TEXT, "mentions": [{"text": "fever"}], "id": "S1", "means": ""}
    assert "another tab" in other.refusal("corrections/judge", **verdict)
    assert other.look()["corrections"] == 0


def test_undo_restores_what_was_replaced_or_removed_but_spares_a_later_verdict(tab):
    wrong = tab.judge(TEXT, "fever", "S1")
    right = tab.judge(TEXT, "fever", "S1", "S1")
    assert "changed again" in tab.refusal("corrections/undo", change=wrong["change"])
    tab("corrections/undo", change=right["change"])
    removal = tab("corrections/remove", keys=[key for (key,) in tab.rows("key")])
    assert "fever" in tab.found(TEXT)
    tab("corrections/undo", change=removal["change"])
    assert tab.rows("verdict") == [("wrong",)] and "fever" not in tab.found(TEXT)


def test_two_processes_lose_nothing_of_each_other(start):
    one, other = start(), start()
    one.judge(TEXT, "fever", "S1")
    other.judge(TEXT, "cough", "S2")
    assert one.look()["corrections"] == 2


def test_a_verdict_that_cannot_be_saved_is_not_applied(tab, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    tab.judge(TEXT, "cough", "S2")
    before = Path(tab.state["file"]).read_bytes()
    monkeypatch.setattr("os.fsync", full)
    verdict = {"task": "detect", "text": TEXT, "mentions": [{"text": "fever"}], "id": "S1", "means": ""}
    assert "Nothing was saved" in tab.refusal("corrections/judge", **verdict)
    assert "fever" in tab.found(TEXT) and Path(tab.state["file"]).read_bytes() == before


def test_a_damaged_file_is_named_and_left_alone(start):
    tab = start()
    tab.judge(TEXT, "cough", "S2")
    file = Path(tab.state["file"])
    file.write_text(damaged := file.read_text() + '{"evidence": ')
    with pytest.raises(InputError, match=file.name):
        start()
    assert file.read_text() == damaged


@pytest.mark.parametrize(
    ("words", "means", "advice"),
    [
        ({"text": "!"}, "S3", "Punctuation"),
        ({"text": "colly"}, "S3", "part of a word"),
        ({"text": "wheeze"}, "S3", "not in the text"),
        ({"text": "fever", "start": 3}, "S3", "not in the text"),
        ({"text": "fever"}, "S9", "no such term"),
        ({"text": "fever"}, "", "Choose the term"),
    ],
)
def test_a_senseless_addition_is_refused(tab, words, means, advice):
    assert advice in tab.refusal("corrections/judge", task="detect", text=TEXT, mentions=[words], means=means)
    assert tab.rows() == []


def test_rows_with_no_effect_say_why_and_are_kept(start, terms):
    tab = start()
    sheet = "sentence,evidence,correct_id\nThe collywobbles,colly,S3\n"
    assert tab.upload("corrections/upload", "reviewed.csv", sheet).json()["ineffective"] == 1
    tab.judge(TEXT, "cough", "S2")
    terms.write_text(terms.read_text().replace("S2,cough,\n", ""))
    tab = start()
    tab.judge(TEXT, "fever", "S1")
    part, gone, fine = (reason for (reason,) in tab.rows("ineffective"))
    assert "part of a word" in part and "not in this terminology" in gone and fine is None


def test_a_code_for_a_denied_phrase_is_refused_until_it_is_made_present(start, tmp_path):
    (tmp_path / "codes.jsonl").write_text(
        '{"id": "A1", "term": "Asthma", "billable": false}\n'
        '{"id": "A1.0", "term": "Mild asthma", "billable": true, "parents": ["A1"]}\n'
    )
    tab, phrase = start(tmp_path / "codes.jsonl"), "no puff"
    verdict = {"task": "link", "text": phrase, "mentions": [{"text": phrase}], "means": "A1.0"}
    assert "Choose the status Present" in tab.refusal("corrections/judge", **verdict)
    assert "heading" in tab.refusal("corrections/judge", **verdict | {"means": "A1", "status": "present"})
    assert tab.rows() == []
    tab("corrections/judge", **verdict, status="present")
    assert tab.found(phrase, "link") == {"Mild asthma": "present"}
    tab.upload("corrections/upload", "codes.csv", "sentence,evidence,correct_id\nno wind,no wind,A1.0\n")
    assert [bool(reason) for (reason,) in tab.rows("ineffective")] == [False, True]


def test_an_item_of_a_numbered_list_is_corrected(tab):
    phrase = "1. fever 2. cough"
    tab.judge(phrase, "fever", "S1", "S4", task="link")
    assert tab.rows("sentence") == [(phrase,)]
    assert tab.found(phrase, "link") == {"headache": "present", "cough": "present"}


def test_the_same_words_twice_in_a_sentence_each_have_their_verdict(tab):
    text = "Cough on Monday, no cough today."
    first, second = ({"text": text[start : start + 5], "start": start} for start in (0, 20))
    tab("corrections/judge", task="detect", text=text, mentions=[first], id="S2", means="")
    assert tab.found(text) == {"cough": "absent"}
    tab("corrections/judge", task="detect", text=text, mentions=[second], id="S2", means="S2")
    tab.upload("corrections/upload", "back.xlsx", tab.post("corrections/download").content)
    assert tab.rows("verdict", "evidence_number") == [("wrong", 1), ("right", 2)]
    verdicts = [(card["kind"], card["mentions"][0]["correction"]["verdict"]) for card in tab.cards(text)]
    assert verdicts == [("removed", "wrong"), ("found", "right")]


def test_a_sheet_goes_out_and_in(tab, tmp_path):
    tab.judge(TEXT, "cough", "S2", "S4")
    sheet = tab.post("corrections/download").content
    tab.judge(TEXT, "cough", "S4", "S2")
    assert tab.upload("corrections/upload", "back.xlsx", sheet).status_code == 200
    assert tab.rows("term", "correct_term") == [("cough", "headache")]
    refused = tab.upload("corrections/upload", "other.csv", "evidence,id,verdict\nitch,X9,wrong\n")
    assert refused.json()["detail"].startswith("other.csv, ") and len(tab.rows()) == 1
    assert not [path for path in (tmp_path / "uploads").rglob("*") if path.is_file()]


def test_a_sheet_from_the_command_holds_for_its_run_under_the_pages_verdicts(start):
    given = [
        {"evidence": name, "id": name, "verdict": "wrong", "sentence": TEXT} for name in ("fever", "cough")
    ]
    tab = start(corrections=given)
    assert tab.found(TEXT) == {}
    tab.judge(TEXT, "fever", "S1", "S1")
    assert start(corrections=given).found(TEXT) == {"fever": "present"}
    assert start().rows("term") == [("fever",)]
