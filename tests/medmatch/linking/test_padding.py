import pytest

from medmatch import Linker
from medmatch.languages import CHINESE, ENGLISH, UNKNOWN
from medmatch.linking.padding import cores_of
from medmatch.models.linker_folder import LinkerSettings

TERMS = ["Angina", "Stable angina", "Eczema", "Gout", "Hepatitis", "Hepatitis A", "Hypertension", "Migraine"]
TERMS += ["Pancreatitis", "Acute pancreatitis", "Kidney disease", "Kidney disease stage 4", "Ulcer"]


@pytest.fixture(scope="module", params=["verifier", "trained"])
def link(request):
    link = Linker(TERMS)
    return link if request.param == "verifier" else link.with_settings(LinkerSettings())


@pytest.mark.parametrize(
    ("phrase", "term"),
    [
        ("a 54-year-old woman presenting with gout", "Gout"),
        ("migraine, not well controlled on topiramate 50 mg", "Migraine"),
        ("HTN - continue ramipril", "Hypertension"),
        ("non-adherent patient with eczema x 2 weeks", "Eczema"),
        ("seen in clinic for stable angina", "Stable angina"),
        ("admitted with pancreatitis, acute, improving", "Acute pancreatitis"),
        ("hepatitis a, improving", "Hepatitis A"),
        ("kidney disease, stage 4, unchanged", "Kidney disease stage 4"),
    ],
)
def test_padding_is_read_past_and_details_are_not(link, phrase, term):
    found = link(phrase)
    assert (found["term"], found["status"], "parts" in found) == (term, "present", False)
    assert found["score"] >= 0.8


@pytest.mark.parametrize(
    ("phrase", "status"), [("he might have gout", "uncertain"), ("pt denies gout", "absent")]
)
def test_cues_count_through_padding(link, phrase, status):
    assert link(phrase)["status"] == status


@pytest.mark.parametrize(
    "phrase", ["she is doing better today", "eczema clinic", "ulcer on left shin", "", "?"]
)
def test_there_is_no_core_without_both_padding_and_a_diagnosis(phrase):
    assert cores_of(phrase, ENGLISH) == cores_of(phrase, UNKNOWN) == []


def test_a_finding_is_not_taken_for_a_remedy():
    assert cores_of("gout, stable with fever", ENGLISH) == []


def test_an_acronym_is_no_small_word():
    assert cores_of("boy with ALL, improving", ENGLISH)[0] == "ALL"


def test_chinese_has_its_own_padding():
    assert cores_of("患者痛风5年，口服别嘌醇", CHINESE)[0] == "痛风"


@pytest.mark.parametrize(
    ("phrase", "terms"),
    [
        ("qqzv, eczema, gout", [None, "Eczema", "Gout"]),
        ("1) migraine 2) wrong number 3) HTN on ramipril", ["Migraine", None, "Hypertension"]),
        ("kidney disease, stage 4, qqzv, gout, stable", ["Kidney disease stage 4", None, "Gout"]),
    ],
)
def test_an_unknown_item_is_a_part_with_no_code(link, phrase, terms):
    found = link(phrase)
    assert [part["term"] for part in found["parts"]] == terms
    assert found["term"] == found["candidates"][0]["term"] == next(filter(None, terms))


def test_one_sure_item_is_not_parted_from_what_may_qualify_it(link):
    assert "parts" not in link("ulcer, left qqzv")
