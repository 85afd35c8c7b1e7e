import pytest
from hypothesis import given
from hypothesis import strategies as st

from medmatch import Detector
from medmatch.detection.windows import spans_of
from medmatch.training.options import SlotOptions
from medmatch.training.slots import train_slots
from tests import tiny


@pytest.fixture(scope="module")
def detect(encoder):
    return Detector(encoder, ["fever", "cough", "pain", "chest pain", "发烧", "咳嗽"], threshold=0.95)


def summary(found):
    return sorted((f["term"], f["status"], f["evidence"]["text"]) for f in found)


def test_retrieval_gives_status_and_evidence_with_no_training(detect):
    assert summary(detect("No fever, but I do COUGH")) == [
        ("cough", "present", "COUGH"),
        ("fever", "absent", "fever"),
    ]
    assert summary(detect("😀没有发烧，咳嗽")) == [("发烧", "absent", "发烧"), ("咳嗽", "present", "咳嗽")]
    assert detect(["", "thank you"]) == [[], []]


def test_overlapping_spans_yield_the_most_specific_term(detect):
    assert [found["term"] for found in detect("I have chest pain")] == ["chest pain"]


def test_a_snomed_name_is_found_without_its_tag_and_keeps_it(encoder):
    detect = Detector(encoder, ["Chest pain (finding)", "fever (mild)"], threshold=0.99)
    assert summary(detect("chest pain, fever")) == [("Chest pain (finding)", "present", "chest pain")]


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


@given(st.text(st.sampled_from("ab İ́'，.发烧😀\n"), max_size=30))
def test_spans_index_the_original_string(text):
    assert all(text[span.start : span.end] == span.text == span.text.strip() for span in spans_of(text))


def test_a_tspmn_decides_on_the_retrievers_shortlist(slot_model, encoder, monkeypatch):
    terms = [{"term": "nausea", "synonyms": ["queasy"]}, *(f"liver cyst {n}" for n in range(600))]
    detect, asked = Detector(slot_model, terms, retriever=encoder), []
    preprocess = detect.pipeline.preprocess
    monkeypatch.setattr(detect.pipeline, "preprocess", lambda t, v: asked.extend(v) or preprocess(t, v))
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
    assert results["eval_term_status_f1"] == 1
