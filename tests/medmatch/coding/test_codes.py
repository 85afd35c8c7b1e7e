"""Billable codes, from some branches of the real ICD-10-CM. The encoder is tiny, so the words decide."""

import pytest

from medmatch import Detector, Linker

BRANCHES = ["E11", "I10", "I21", "I50", "J18", "M17", "N18", "C50", "D24", "Z80", "Z85", "Z88"]


@pytest.fixture(scope="module")
def link(encoder):
    return Linker("icd10cm", encoder, under=BRANCHES)


@pytest.mark.parametrize(
    ("phrase", "code"),
    [
        ("MI", "I21.9"),
        ("pnemonia", "J18.9"),
        ("chronic diastolic heart failure", "I50.32"),
        ("acute diastolic heart failure", "I50.31"),
        ("CKD stage IV", "N18.4"),
        ("chronic kidney disease", "N18.9"),
        ("primary osteoarthritis of L knee", "M17.12"),
        ("type 2 diabetes w/ hyperglycemia", "E11.65"),
        ("benign neoplasm of right breast", "D24.1"),
        ("personal history of breast cancer", "Z85.3"),
        ("family history of breast cancer", "Z80.3"),
    ],
)
def test_a_diagnosis_gets_the_billable_code_that_claims_no_more(link, phrase, code):
    found = link(phrase)
    assert (found["id"], found["billable"]) == (code, True)


@pytest.mark.parametrize("phrase", ["r/o pneumonia", "no heart failure", "penicillin", "parking permit"])
def test_what_is_doubted_denied_or_no_diagnosis_gets_no_code(link, phrase):
    assert link(phrase)["id"] is None


def test_a_list_gets_a_code_for_each_part_and_headings_are_marked(link):
    assert [part["id"] for part in link("CHF, HTN, CKD 2")["parts"]] == ["I50.9", "I10", "N18.2"]
    assert {one["id"]: one["billable"] for one in link("heart failure")["candidates"]}["I50"] is False


def test_detection_gives_billable_codes_too(encoder):
    found = Detector(encoder, "icd10cm", under=BRANCHES)(
        "Known heart failure and CKD stage 4. Denies pneumonia."
    )
    assert {(entry["id"], entry["status"]) for entry in found} == {
        ("I50.9", "present"),
        ("N18.4", "present"),
        ("J18.9", "absent"),
    }
