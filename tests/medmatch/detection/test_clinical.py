import pickle

import pytest

from medmatch import Detector, Linker


@pytest.fixture(scope="module")
def detect():
    return Detector(terms="clinical")


@pytest.fixture(scope="module")
def link():
    return Linker("clinical")


def found(detect, text, slot=None):
    return {one["term"] for one in detect(text) if slot in (None, one["slot"])}


def test_the_four_slots_come_in_one_pass(detect):
    findings = detect("Awful headache since the tummy bug. I took Advil, and they did an ECG.")
    assert {one["slot"]: one["term"] for one in findings} == {
        "Symptom": "Headache",
        "Disease": "Gastroenteritis",
        "Medicine": "Ibuprofen",
        "Examination": "Electrocardiogram",
    }


@pytest.mark.parametrize(
    ("text", "medicines"),
    [
        ("HCTZ, a PPI and some water tablets", {"Hydrochlorothiazide", "Proton pump inhibitor", "Diuretic"}),
        ("coamoxiclav, then Percocet", {"Amoxicillin-clavulanate", "Oxycodone-acetaminophen"}),
        ("ramipril5mg and losartan potassium 50 mg", {"Ramipril", "Losartan"}),
        ("she has clopidogral and cephalexen", {"Clopidogrel", "Cephalexin"}),
        ("hydroxyzine and prednisolone", {"Hydroxyzine", "Prednisolone"}),
        ("prednisolne, creatine and melanin", set()),
        ("Allegra rang about the iron gate. We have a plan B.", set()),
        ("He takes Allegra, and iron 65 mg.", {"Fexofenadine", "Iron supplement"}),
        (
            "Medications: warfarin, calcium, magnesium",
            {"Warfarin", "Calcium supplement", "Magnesium supplement"},
        ),
        ("Phenytoin level pending. Insulin resistance. ASA 2. My tum aches.", set()),
        ("Mrs Cardenas, Concetta and I ate saltines", set()),
        ("I take adderal", {"Amphetamine-dextroamphetamine"}),
        ("Allergic to penicillin", {"Penicillin"}),
        ("晚上吃了达喜和连花清瘟胶囊", {"Hydrotalcite", "Lianhua Qingwen"}),
        ("他穿上制服可威风了", set()),
    ],
)
def test_medicines_are_found_by_their_names_alone(detect, text, medicines):
    assert found(detect, text, "Medicine") == medicines


def test_a_dose_or_a_result_tells_a_supplement_from_a_test(detect):
    assert found(detect, "magnesium 400 mg") == {"Magnesium supplement"}
    assert found(detect, "Vitamin D3 1000 IU") == {"Cholecalciferol"}
    assert found(detect, "Meds: magnesium 400") == {"Magnesium supplement"}
    assert found(detect, "magnesium 0.9 mmol/L") == {"Serum magnesium"}


@pytest.mark.parametrize(
    "text",
    [
        "Booked for a shingles jab",
        "Her pulse rate is 72 bpm",
        "The coronary arteries were seen",
        "买了感冒灵",
    ],
)
def test_no_condition_is_read_into_another_name(detect, text):
    assert not found(detect, text, "Symptom") | found(detect, text, "Disease")


def test_a_short_form_that_the_text_defines_is_its_medicine(detect):
    (finding,) = detect("We gave piperacillin (PIPC). PIPC was continued.")
    assert finding["mentions"][-1]["text"] == "PIPC"


@pytest.mark.parametrize(
    ("phrase", "term"),
    [
        ("sertraline hydrochloride 50 mg tablets", "Sertraline"),
        ("morphine 10 mg/mL", "Morphine"),
        ("Allegra", "Fexofenadine"),
        ("盐酸左氧氟沙星胶囊", "Levofloxacin"),
        ("serum potassium", "Potassium"),
        ("low potassium", "Hypokalemia"),
        ("hydroxalazine", None),
    ],
)
def test_a_phrase_links_to_the_verbatim_term_that_it_names(link, phrase, term):
    assert link(phrase)["term"] == term


def test_a_users_own_terms_may_be_verbatim():
    terms = [
        {"term": "clonidine", "verbatim": "yes"},
        {"term": "zaleplon", "verbatim": True, "homonyms": "Sonata"},
    ]
    detect = pickle.loads(pickle.dumps(Detector(terms=terms)))
    assert found(detect, "clozapine, and a sonata by Mozart") == set()
    assert found(detect, "clonidene, and Sonata 5 mg") == {"clonidine", "zaleplon"}
