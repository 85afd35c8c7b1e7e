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


@pytest.mark.parametrize(
    ("text", "medicines"),
    [
        ("terbutaline 500mcg INH as needed", {"Terbutaline"}),
        ("ethambutol 800 mg INH 300 mg", {"Ethambutol", "Isoniazid"}),
        ("Klebsiella pneumoniae, sensitive to gentamicin, meropenem and amikacin", set()),
        ("Susceptible to cefotaxime (MIC 0.5), linezolid and piperacillin-tazobactam", set()),
        ("It was resistant to trimethoprim so we gave her fosfomycin", {"Fosfomycin"}),
        ("An overnight dexamethasone suppression test was booked", set()),
        ("vit D 800 and folic acid 5", {"Vitamin D supplement", "Folic acid"}),
        ("vit D 23, folic acid 2.9 ng/mL", set()),
        ("2 units of platelets and remifentanil", {"Platelet transfusion", "Remifentanil"}),
    ],
)
def test_a_name_with_several_senses_is_read_by_its_neighbours(detect, text, medicines):
    assert found(detect, text, "Medicine") == medicines


@pytest.mark.parametrize(
    "text", ["Known T1DM", "Pt 82 lives alone", "Tc-99m uptake", "G5 P4, 31 weeks", "digoxin 0.25 mg 1×/day"]
)
def test_shorthand_that_spells_a_test_is_none(detect, text):
    assert not found(detect, text, "Examination")


@pytest.mark.parametrize(
    "text",
    [
        "Dipstick of the urine was done",
        "The drain site is dry, without discharge",
        "Allergies:\n\nPlan: home",
    ],
)
def test_no_condition_is_guessed_from_a_related_word(detect, text):
    assert not found(detect, text, "Symptom") | found(detect, text, "Disease")


def test_a_heading_of_allergies_gives_way_to_the_allergy_beneath_it(detect):
    assert found(detect, "Allergies: latex") == {"Latex allergy"}
    assert [(one["term"], one["status"]) for one in detect("Allergies: none")] == [("Allergy", "absent")]


def test_a_medicine_does_not_describe_what_it_treats():
    detect = Detector(terms=["migraine", "constipation", "heartburn", "drug overdose"])
    assert found(detect, "Repeat prescription: zolmitriptan, laxatives, Gaviscon") == set()
    assert found(detect, "zolmitriptan for migraines") == {"migraine"}


def test_a_listed_medicine_is_found_beside_the_allergy_to_it():
    detect = Detector(terms=["drug allergy", "penicillin"])
    statuses = {one["term"]: one["status"] for one in detect("He is allergic to penicillin.")}
    assert statuses == {"drug allergy": "present", "penicillin": "absent"}


def test_chinese_text_brings_no_warning_about_coverage(caplog):
    assert found(Detector(terms="clinical"), "咳嗽了好几天") == {"Cough"}
    assert "Chinese" not in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "It's mostly in the upper abdomen",
        "Ring us if there are recurring episodes",
        "Social drinker at weekends",
        "a 250 mL bolus of Ringer's lactate",
        "Needed aggressive hydration",
        "Sorry, I can't hear you",
    ],
)
def test_words_without_a_complaint_describe_no_finding(detect, text):
    assert not found(detect, text, "Symptom") | found(detect, text, "Disease")


@pytest.mark.parametrize("text", ["He drinks three beers a week", "Drinks 2 glasses of wine a night"])
def test_an_amount_gives_no_diagnosis(detect, text):
    assert not found(detect, text, "Disease")


@pytest.mark.parametrize("text", ["It used to be about 12", "K, that's low then", "uptake of 4 pmol/mg/hour"])
def test_small_words_and_units_have_no_result(detect, text):
    assert not any(one["attributes"] for finding in detect(text) for one in finding["mentions"])


def test_a_short_form_that_the_text_defines_is_no_test(detect):
    assert found(detect, "Known cardiomyopathy (CMP). The CMP is stable.") == {"Cardiomyopathy"}
    assert found(detect, "CMP sent") == {"Comprehensive metabolic panel"}


def test_a_tests_bare_name_gives_no_finding():
    detect = Detector(terms=["proteinuria", "hypoxemia"])
    assert found(detect, "Please record oxygen saturation and urine protein.") == set()
    assert found(detect, "Oxygen saturation 82%, and protein in the urine.") == {"proteinuria", "hypoxemia"}
