import pytest

from medmatch import Detector
from medmatch.retrieval.retriever import Retriever
from medmatch.training.options import SlotOptions
from medmatch.training.slots import train_slots
from tests import tiny

RULES = '[[cues]]\nstatus = "absent"\nphrases = ["zilch"]\n'


@pytest.fixture(scope="module")
def detect(encoder):
    return Detector(encoder, ["fever", "cough", "pain", "chest pain", "发烧", "咳嗽"])


def summary(found):
    return sorted((f["term"], f["status"], f["evidence"]["text"]) for f in found)


def test_words_give_status_and_evidence_with_no_training(detect):
    assert summary(detect("No fever, but I do COUGH")) == [
        ("cough", "present", "COUGH"),
        ("fever", "absent", "fever"),
    ]
    assert summary(detect("😀没有发烧，咳嗽")) == [("发烧", "absent", "发烧"), ("咳嗽", "present", "咳嗽")]
    assert detect(["", "thank you"]) == [[], []]


def test_overlapping_spans_yield_the_most_specific_term(detect):
    assert [found["term"] for found in detect("I have chest pain")] == ["chest pain"]


def test_a_snomed_name_is_found_without_its_tag_and_keeps_it(encoder):
    detect = Detector(encoder, ["Chest pain (finding)", "fever (mild)"])
    assert summary(detect("chest pain")) == [("Chest pain (finding)", "present", "chest pain")]
    assert (detect("fever"), detect("mild fever")[0]["term"]) == ([], "fever (mild)")


def test_a_dialogues_evidence_has_its_turn(detect):
    turns = [("patient", "hello"), ("doctor", "any fever?"), ("patient", "no")]
    (found,) = detect([{"role": role, "content": content} for role, content in turns])
    assert (found["status"], found["evidence"]) == (
        "absent",
        {"start": 4, "end": 9, "text": "fever", "turn": 1},
    )


def test_the_end_of_a_long_text_is_read(detect):
    (found,) = detect("hello doctor. " * 1500 + "fever")
    assert found["evidence"]["start"] == 21_000


def test_the_encoder_reads_only_what_words_left_unexplained(encoder, monkeypatch):
    detector, read = Detector(encoder, ["chest pain", "skull throb"]), []
    search = Retriever.__call__
    monkeypatch.setattr(
        Retriever,
        "__call__",
        lambda self, phrases, *rest: read.extend(phrases) or search(self, phrases, *rest),
    )
    found = detector.with_threshold(0)("Chest pain, barking hacking. Temples throb skull")
    assert "barking hacking" in read and not any("chest" in phrase or "pain" in phrase for phrase in read)
    assert "chest pain" in [entry["term"] for entry in found]


def test_every_mention_is_returned_and_the_entry_speaks_for_the_patients(detect):
    (found,) = detect("Her father had a cough. She has no cough.")
    assert [(m["start"], m["status"], m["subject"], m["cue"]) for m in found["mentions"]] == [
        (17, "present", "family", "father"),
        (35, "absent", "patient", "no"),
    ]
    assert (found["status"], found["subject"], found["evidence"]["start"]) == ("absent", "patient", 35)


def test_a_tspmns_findings_get_their_context_whatever_the_speakers_are_called(slot_model):
    detect = Detector(slot_model)
    (found,) = detect("my sister is queasy")
    assert (found["term"], found["subject"]) == ("nausea", "family")
    (found,) = detect([{"role": "Nurse", "content": "queasy?"}, {"role": "mother", "content": "no"}])
    assert (found["term"], found["status"]) == ("nausea", "absent")


def test_a_users_rules_and_short_forms_reach_the_command(cli, encoder, tmp_path):
    (tmp_path / "short.csv").write_text("short,long\nKF,kidney failure\n")
    (tmp_path / "terms.txt").write_text("kidney failure\n")
    (tmp_path / "rules.toml").write_text(RULES)
    command = (
        "detect",
        "zilch KF",
        "--model",
        encoder,
        "--terms",
        tmp_path / "terms.txt",
        "--abbreviations",
        tmp_path / "short.csv",
    )
    for flags, status in (((), "present"), (("--context-rules", tmp_path / "rules.toml"), "absent")):
        assert summary(cli(*command, *flags).records[0]["terms"]) == [("kidney failure", status, "KF")]


def test_a_tspmn_decides_on_the_retrievers_shortlist(slot_model, encoder, monkeypatch):
    terms = [{"term": "nausea", "synonyms": ["queasy"]}, *(f"liver cyst {n}" for n in range(600))]
    detect, asked = Detector(slot_model, terms, retriever=encoder), []
    preprocess = detect.scoring.scorer.pipeline.preprocess
    monkeypatch.setattr(
        detect.scoring.scorer.pipeline, "preprocess", lambda t, v: asked.extend(v) or preprocess(t, v)
    )
    found, empty = detect(["queasy, please help", ""])
    assert ("nausea" in [entry["term"] for entry in found], empty) == (True, [])
    assert 0 < len(asked[0]) <= 32


def test_a_status_head_learns_what_no_cue_says(encoder, tmp_path):
    answers = {"present": "thank you", "absent": "at night", "uncertain": "since monday"}
    rows = [
        {
            "text": [{"role": "doctor", "content": f"{term} {n}"}, {"role": "patient", "content": answer}],
            "labels": [{"term": term, "status": status}],
        }
        for term in ("fever", "cough")
        for status, answer in answers.items()
        for n in range(10)
    ]
    options = SlotOptions(train_file=tiny.write_lines(tmp_path / "a.jsonl", rows), model_name_or_path=encoder)
    results = train_slots(options, output_dir=str(tmp_path / "out"), max_steps=120, learning_rate=3e-3)
    found = Detector(tmp_path / "out")([row["text"] for row in rows])
    assert [[{"term": f["term"], "status": f["status"]} for f in own] for own in found] == [
        r["labels"] for r in rows
    ]
    assert results["eval_term_status_f1"] == results["eval_status_macro_f1_by_head"] == 1


def test_a_head_that_did_not_beat_the_rules_leaves_the_status_to_them(encoder, tmp_path):
    rows = [
        {"text": f"{cue} fever {n}", "labels": [{"term": "fever", "status": status}]}
        for cue, status in (("no", "absent"), ("have", "present"))
        for n in range(20)
    ]
    options = SlotOptions(train_file=tiny.write_lines(tmp_path / "a.jsonl", rows), model_name_or_path=encoder)
    results = train_slots(options, output_dir=str(tmp_path / "out"), max_steps=1)
    assert results["eval_status_macro_f1_by_head"] <= results["eval_status_macro_f1_by_rules"]
    found = Detector(tmp_path / "out", threshold=0)(["denies fever", "maybe fever", "fever"])
    assert [entry["status"] for (entry,) in found] == ["absent", "uncertain", "present"]
