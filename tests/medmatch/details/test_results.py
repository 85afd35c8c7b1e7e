"""A test's `result` and `flag`."""

import pytest

from medmatch import Detector

TESTS = """sodium potassium creatinine hemoglobin platelets glucose ferritin troponin AST ALT neutrophils ANA
TSH urinalysis FEV1 GCS weight height zorbitol""".split()


@pytest.fixture(scope="module")
def tests():
    vital = ["body temperature", "heart rate", "blood pressure", "oxygen saturation", "urine protein"]
    return Detector(terms={"Examination": [*TESTS, *vital], "Symptom": ["cough"]})


def read(detector, text, name="result"):
    mentions = ((one["term"], mention) for one in detector(text) for mention in one["mentions"])
    return {term: one["attributes"][name]["value"] for term, one in mentions if name in one["attributes"]}


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("T38.6 P104 BP96/58", {"body temperature": 38.6, "heart rate": 104, "blood pressure": "96/58"}),
        ("t 37.2 hr 71 sats 97%RA", {"body temperature": 37.2, "heart rate": 71, "oxygen saturation": 97}),
        ("Na-133 K-4.4 Cr-97", {"sodium": 133, "potassium": 4.4, "creatinine": 97}),
        ("Hb 9,4 g/dl; plt 61,000/mm3", {"hemoglobin": 9.4, "platelets": 61000}),
        ("Potassium rose from 4.2 to 5.8 overnight", {"potassium": 5.8}),
        ("creatinine 90 -> 210 umol/L", {"creatinine": 210}),
        ("AST and ALT were 77 and 140 U/L, respectively", {"AST": 77, "ALT": 140}),
        ("AST/ALT 77/140", {"AST": 77, "ALT": 140}),
        ("a differential with 12% neutrophils", {"neutrophils": 12}),
        ("Na | K\n131 | 3.9", {"sodium": 131, "potassium": 3.9}),
        ("Sodium\n131\nmmol/L\nPotassium\n3.9", {"sodium": 131, "potassium": 3.9}),
        ("my bp was 165 over 98", {"blood pressure": "165/98"}),
        ("Took her temperature. It was 101.2.", {"body temperature": 101.2}),
        ("troponin <0.02 ng/mL, ANA 1:640", {"troponin": "<0.02", "ANA": "1:640"}),
        ("Troponin negative. Urinalysis: protein 2+", {"troponin": "negative", "urine protein": "positive"}),
        ("GCS 12/15, FEV1 1.4 L, height 5'6\"", {"GCS": 12, "FEV1": 1.4, "height": 66}),
        ("体温38度7，血压150/95mmHg", {"body temperature": 38.7, "blood pressure": "150/95"}),
        ("血钾由4.1降至2.9", {"potassium": 2.9}),
        ("Zorbitol was 14.2 ng/mL", {"zorbitol": 14.2}),
    ],
)
def test_a_result_goes_to_its_test(tests, text, results):
    assert read(tests, text) == results


@pytest.mark.parametrize(
    "text",
    [
        "sodium 1400 mmol/L",
        "potassium 5.1 mg/furlong",
        "glucose 6 bananas",
        "blood pressure 70/130",
        "naproxen sodium 220 bid",
        "give potassium 20 mEq",
        "weight down 4 kg",
        "heart rate fell by 30",
        "aim for oxygen saturation 94%",
        "paracetamol when temp > 38.2",
        "if your glucose is 350, ring us",
        "hemoglobin | 11.2 | 9.9 | 8.1",
        "recheck potassium in 5 days",
        "foo and sodium were 130 and 141, respectively",
        "check potassium\n2. Review tomorrow",
    ],
)
def test_a_number_that_is_no_result_gives_none(tests, text):
    assert read(tests, text) == {}


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("K 5.2 H  Na 134 L", {"potassium": "high", "sodium": "low"}),
        ("| Ferritin | 14 | ug/L | 30-400 |", {"ferritin": "low"}),
        ("TSH 7.9 (normal range, 0.5-8.5)", {"TSH": "normal"}),
        ("zorbitol 3.1 mmol/L (ref <2)", {"zorbitol": "high"}),
        ("raised AST and ALT with normal platelets", {"AST": "high", "ALT": "high", "platelets": "normal"}),
        ("sodium and potassium were low", {"sodium": "low", "potassium": "low"}),
        ("checked sodium and potassium was low", {"potassium": "low"}),
        ("血红蛋白118g/L↓，血糖偏高", {"hemoglobin": "low", "glucose": "high"}),
        ("platelets 200 x10^9/L, L 15%", {}),
        ("sodium increased to 138", {}),
        ("BP 124/80, low back pain", {}),
    ],
)
def test_a_flag_goes_to_its_test(tests, text, flags):
    assert read(tests, text, "flag") == flags


def test_a_result_has_its_characters_and_unit(tests):
    text = "Plt&nbsp;52 x10^9/L"
    result = tests(text)[0]["mentions"][0]["attributes"]["result"]
    assert (text[result["start"] : result["end"]], result["unit"]) == ("52 x10^9/L", "10^9/L")


def test_an_answer_gives_the_result_of_the_test_that_was_asked_for(tests):
    asked = {"role": "doctor", "content": "What was your glucose?"}
    (finding,) = tests([asked, {"role": "patient", "content": "About 14.5"}])
    result = finding["mentions"][0]["attributes"]["result"]
    assert (result["value"], result["turn"]) == (14.5, 1)


def test_a_test_with_a_negative_result_was_done(tests):
    assert {one["term"]: one["status"] for one in tests("No cough, troponin negative")} == {
        "cough": "absent",
        "troponin": "present",
    }


def test_a_name_with_its_short_form_is_one_reading(tests):
    (finding,) = tests("Hemoglobin (Hb): 9.1 g/dL")
    assert [(one["text"], one["attributes"]["result"]["value"]) for one in finding["mentions"]] == [
        ("Hemoglobin (Hb)", 9.1)
    ]


def test_a_plain_list_has_results_too():
    assert read(Detector(terms=["zorbitol", "cough"]), "cough 3 days, zorbitol: 41") == {"zorbitol": 41}
