"""Finding terms by their words, kind by kind. The sentences are model-written."""

import logging
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medmatch import Detector, Term
from tests.conftest import run

CHINESE = ["发热", "头痛", "腹痛", "腹泻", "恶心", "呕吐", "高血压", "低血压", "咽喉痛", "感冒"]


@pytest.fixture(scope="module")
def hpo():
    return Detector()


@pytest.fixture(scope="module")
def chinese():
    return Detector(terms=CHINESE)


def terms(detector, text):
    return {found["term"] for found in detector(text)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # Forms and order
        ("Her tongue is protruding.", {"Protruding tongue"}),
        ("Marked oedema and a haemangioma.", {"Edema", "Hemangioma"}),
        ("Cysts of the pancreas were seen.", {"Pancreatic cysts"}),
        # Lists and headings
        ("Hip and knee pain", {"Hip pain", "Knee pain"}),
        ("Long fingers and toes", {"Long fingers", "Long toe"}),
        ("EARS: low set", {"Low-set ears"}),
        # Misspellings
        ("Terrible constipaton lately", {"Constipation"}),
        ("She had a siezure", {"Seizure"}),
        # Wordings and short forms
        ("He passed out in the shower.", {"Loss of consciousness"}),
        ("PMH: HTN, GERD", {"Hypertension", "Gastroesophageal reflux"}),
        ("CKD stage 2", {"Stage 2 chronic kidney disease"}),
        # A name of any length, and not its parts
        (
            "Cone-shaped epiphysis of the proximal phalanx of the 3rd finger",
            {"Cone-shaped epiphysis of the proximal phalanx of the 3rd finger"},
        ),
        # Contrasts
        ("Potassium is high", {"Hyperkalemia"}),
        ("Potassium is low", {"Hypokalemia"}),
        ("Right bundle branch block", {"Right bundle branch block"}),
        ("Type I diabetes mellitus", {"Type I diabetes mellitus"}),
        ("Reflexes and hearing are normal.", set()),
        # Words that name nothing
        ("ABDOMEN: liver, spleen and kidneys seen.", set()),
        ("We moved house last fall.", set()),
        ("Her PE was unremarkable.", set()),
        ("He takes an anti-depressant.", set()),
    ],
)
def test_hpo_terms_are_found_by_their_words(hpo, text, expected):
    assert terms(hpo, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("肚子有点疼", {"腹痛"}),
        ("頭疼，還發燒", {"头痛", "发热"}),
        ("拉肚子两天了", {"腹泻"}),
        ("恶心呕吐", {"恶心", "呕吐"}),
        ("血压偏低", {"低血压"}),
        ("舌头痛", set()),
        ("感觉在冒汗", set()),
    ],
)
def test_chinese_is_read_in_words_and_morphemes(chinese, text, expected):
    assert terms(chinese, text) == expected


def test_a_chinese_name_does_not_take_half_of_another():
    detect = Detector(terms=["痛风", "头痛", "乙肝", "肝大"])
    assert (terms(detect, "有乙肝大概三年"), terms(detect, "头痛，肝大")) == ({"乙肝"}, {"头痛", "肝大"})


def test_an_amount_is_no_label_and_a_service_is_no_finding(hpo):
    assert terms(hpo, "CKD 4") == {"Stage 4 chronic kidney disease"}
    assert terms(hpo, "kidney disease, chronic, stage unknown, 4 years") <= {
        "Chronic kidney disease",
        "Nephropathy",
    }
    assert (terms(hpo, "at the tinnitus clinic"), terms(hpo, "tinnitus, clinic aware")) == (
        set(),
        {"Tinnitus"},
    )


def test_a_side_or_a_number_goes_with_the_words_nearest_to_it(encoder):
    names = [f"{side} {joint} effusion" for side in ("left", "right") for joint in ("knee", "elbow")]
    detect = Detector(encoder, [*names, "grade 1 sprain", "grade 2 sprain"])
    assert terms(detect, "left knee effusion and right elbow effusion") == {names[0], names[3]}
    assert terms(detect, "sprain, grade II, 1 week old") == {"grade 2 sprain"}


def test_acronyms_match_by_case_and_follow_a_definition(encoder):
    listed = ["SAD", "mitral stenosis", "multiple sclerosis"]
    detect = Detector(encoder, listed)
    assert (terms(detect, "SAD in winter"), terms(detect, "a sad film")) == ({"SAD"}, set())
    (found,) = detect("Mitral stenosis (MS) is known. The MS is worse.")
    assert (found["term"], found["mentions"][-1]["text"]) == ("mitral stenosis", "MS")
    assert terms(detect, "MS is worse") == set()
    assert terms(Detector(encoder, listed, abbreviations={"ms": "multiple sclerosis"}), "MS is worse") == {
        listed[2]
    }


def test_wordings_attach_through_any_shared_name_and_fall_back_to_a_broader_term(encoder):
    detect = Detector(encoder, [Term("7", "Dyspnoea (finding)"), Term("8", "ABDOMINAL PAIN")])
    assert [found["id"] for found in detect("SOB at night")] == ["7"]
    assert [found["id"] for found in detect("胃疼")] == ["8"]


def test_a_name_is_found_at_every_offset_of_a_sentence_with_no_end(hpo):
    for padding in (0, 40, 61, 62, 63, 64, 95, 5000):
        text = "word " * padding + "pain in the lower back" + " word" * 100
        assert [[mention["start"] for mention in found["mentions"]] for found in hpo(text)] == [[5 * padding]]


@given(
    st.lists(
        st.sampled_from("no fever Chest pain , . : \n left and 头 痛 😀 İ CKD (".split(" ")), max_size=14
    )
)
def test_mentions_index_the_string_and_no_batch_changes_them(hpo, words):
    text = " ".join(words)
    alone = hpo(text)
    assert all(text[m["start"] : m["end"]] == m["text"] for found in alone for m in found["mentions"])
    assert hpo(["cough", text])[1] == alone


def test_a_threshold_only_adds_or_removes_findings(hpo):
    text = "Short, broad thumbs; some ear pits and a wide nasal bridge. Mild tremor of both hands."
    low, usual, high = ({f["id"]: f["score"] for f in hpo.with_threshold(x)(text)} for x in (0.01, 0.4, 0.9))
    assert high.items() < usual.items() <= low.items()


def test_min_precision_works_with_no_model():
    found = Detector(threshold=0.1, min_precision=0.9)("Hepatosplenomegaly, and he hurts.")
    assert {entry["term"]: entry["review"] for entry in found} == {"Hepatosplenomegaly": False, "Pain": True}


def test_text_in_a_language_that_the_terminology_lacks_is_warned_of_once(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("medmatch"), "propagate", True)
    detect = Detector()
    detect(["Pt c/o nausea, afebrile, abd soft NT ND", "My son threw up"])
    assert not caplog.messages
    assert terms(detect, "我发烧了") == terms(detect, "发烧") == {"Fever"}
    detect("Der Patient klagt über starke Kopfschmerzen und Übelkeit")
    first, second = (record.getMessage() for record in dict.fromkeys(caplog.records))
    assert ("Chinese, and most" in first, "neither" in second, "发烧" in caplog.text) == (True, True, False)


def test_one_list_of_brand_names_among_many_texts_is_no_foreign_language(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("medmatch"), "propagate", True)
    Detector()(["My son threw up"] * 600 + ["Tried paxil, celexa, buspar, and depakote."])
    assert not caplog.messages


def test_detection_against_hpo_needs_neither_pytorch_nor_an_encoder():
    outcome = run("-X", "importtime", "-m", "medmatch", "detect", "no fever")
    assert outcome.records[0]["terms"][0]["status"] == "absent"
    assert not {"torch", "onnxruntime", "sklearn"} & {line.split()[-1] for line in outcome.err.splitlines()}


def test_a_damaged_lexicon_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDMATCH_CACHE", str(tmp_path))
    expected = Detector(terms=CHINESE)("头疼")
    (path,) = tmp_path.glob("lexicons/*.safetensors")
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content[:-9] + b"corrupted")
    assert Detector(terms=CHINESE)("头疼") == expected and path.read_bytes() == content


def test_a_used_detector_pickles(chinese):
    assert pickle.loads(pickle.dumps(chinese))("头疼") == chinese("头疼") != []
