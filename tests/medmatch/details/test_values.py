"""The finding that a value gives."""

import json
import pickle
import time

import pytest

from medmatch import Detector, resources
from medmatch.details.values.ranges import Ranges
from medmatch.details.values.scales import resource, scales
from medmatch.errors import InputError
from medmatch.terminology.examinations import examinations

FINDINGS = [
    "short stature",
    *"fever hypothermia tachycardia bradycardia hypotension hypertension anemia thrombocytopenia".split(),
    *"hyponatremia hypernatremia hyperkalemia hypoglycemia hyperglycemia leukopenia microcephaly".split(),
    *"proteinuria Hyperalaninemia cough".split(),
    "Elevated circulating zorbitol concentration",
    "Increased urinary quuxate level",
    "Blood ferritin decreased",
]


@pytest.fixture(scope="module")
def findings():
    return Detector(terms=FINDINGS)


def affirmed(detector, text):
    return {one.term for one in detector.detect([text])[0] if one.is_affirmed}


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("She woke at 39.2 °C", {"fever"}),
        ("T 93.5 F, P 41, BP 78/44", {"hypothermia", "bradycardia", "hypotension"}),
        ("Hb 68 g/L", {"anemia"}),
        ("Hb 4.2 mmol/L", {"anemia"}),
        ("platelets 31k", {"thrombocytopenia"}),
        ("glucose 44 mg/dL", {"hypoglycemia"}),
        ("glucose 44 mmol/L", {"hyperglycemia"}),
        ("Na was 139 and later fell to 122", {"hyponatremia"}),
        ("No cough, pulse 141", {"tachycardia"}),
        ("OFC 43 cm (<3rd centile)", {"microcephaly"}),
        ("head circumference 3.1 SD below the mean", {"microcephaly"}),
        ("Her OFC stays under the second percentile", {"microcephaly"}),
        ("头围低于第3百分位", {"microcephaly"}),
        ("Dipstick: protein +++", {"proteinuria"}),
        ("我的血钾6.7", {"hyperkalemia"}),
        ("sodium 134 (135-145)", {"hyponatremia"}),
        ("My 2-year-old has a pulse of 135 and temp of 39.3", {"fever"}),
        ("Plasma alanine and zorbitol were raised", {FINDINGS[-5], FINDINGS[-3]}),
        ("Urine quuxate was markedly elevated", {FINDINGS[-2]}),
        ("ferritin 6 ng/mL", {FINDINGS[-1]}),
    ],
)
def test_a_value_gives_its_finding(findings, text, terms):
    assert affirmed(findings, text) == terms


@pytest.mark.parametrize(
    "text",
    [
        "Na 139, K 4.4, temperature of 36.7, heart rate 74",
        "sodium 131 (ref 128-145)",
        "sodium was not low",
        "BP 196/118",
        "glucose 25",
        "glucose 44, ketones 5 mmol/L",
        "sodium 1250",
        "Ring us for a pulse over 130",
        "Reference range: glucose <55 mg/dL",
        "Newborn, heart rate 150",
        "heart rate 162 on the treadmill",
        "CSF analysis: glucose 1.9 mmol/L, WBC 800/uL",
        "Urinalysis:\nWBC 2.5\nglucose negative",
        "right ventricular systolic pressure 48 mmHg",
        "Weight for length is below the 2nd centile",
        "It was 39.5 °C outdoors",
        "体温超过39度就吃药",
    ],
)
def test_some_values_give_none(findings, text):
    assert affirmed(findings, text) == set()


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("The baby has had a temperature since last night", ["present"]),
        ("No temperature.", ["absent"]),
        ("She had a temperature of 36.9", []),
        ("He has a temperature, 36.6", []),
        ("It keeps at any temperature.", []),
    ],
)
def test_to_have_a_temperature_is_a_fever_unless_a_reading_follows(findings, text, statuses):
    assert [one["status"] for one in findings(text) if one["term"] == "fever"] == statuses


def test_the_cue_shows_the_value(findings):
    (mention,) = findings("Today's sodium is 119 mmol/L.")[0]["mentions"]
    assert (mention["text"], mention["cue"]) == ("sodium is 119 mmol/L", "119 mmol/L")


def test_the_finding_has_a_subject_and_a_time(findings):
    (finding,) = findings("Her father had a potassium of 7.1 in 2011.")
    assert (finding["term"], finding["subject"], finding["time"]) == ("hyperkalemia", "family", "past")


def test_a_threshold_above_its_score_leaves_it_out(findings):
    assert findings.with_threshold(0.99)("K 7.1") == []


def test_a_reviewer_can_reject_it(findings):
    row = {"text": "K 7.1", "evidence": "K 7.1", "id": "hyperkalemia", "verdict": "wrong"}
    assert affirmed(findings.with_corrections([row]), "K 7.1") == set()


def test_a_trained_model_gives_it_too(slot_model):
    detector = Detector(slot_model, terms=["hyponatremia", "cough"], threshold=0.9)
    assert "hyponatremia" in affirmed(detector, "Na 118")


def test_a_long_table_takes_linear_time(findings):
    def seconds(rows):
        document, start = findings.reader("Na 121 K 6.9, " * rows), time.process_time()
        findings.values(document, [], 0.5)
        return time.process_time() - start

    seconds(1)
    assert seconds(800) < 30 * seconds(80)


def test_a_site_has_its_own_ranges_which_travel_with_the_detector(tmp_path):
    path = tmp_path / "ranges.toml"
    path.write_text(
        '[any_age]\nHemoglobin = { "g/L" = [130, 170] }\n[children]\n"Heart rate" = { bpm = [70, 160] }'
    )
    detector = Detector(terms=["anemia", "tachycardia"], ranges=path)
    path.unlink()
    copy = pickle.loads(pickle.dumps(detector))
    assert affirmed(copy, "Hb 12.2 g/dL") == {"anemia"}
    assert affirmed(copy, "Infant with a pulse of 195") == {"tachycardia"}


def test_the_command_line_takes_ranges(cli, tmp_path):
    (tmp_path / "ranges.toml").write_text('[adults]\nSodium = { "mmol/L" = [136, 145] }')
    (tmp_path / "terms.txt").write_text("hyponatremia\ncough\n")
    flags = ["--terms", tmp_path / "terms.txt", "--ranges", tmp_path / "ranges.toml"]
    cli("detect", "Na 135", *flags, "--output", tmp_path / "found.jsonl")
    assert json.loads((tmp_path / "found.jsonl").read_text())["terms"][0]["term"] == "hyponatremia"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[adults", "ranges.toml"),
        ("[grownups]", "expected the tables adults"),
        ('[adults]\nSodum = { "mmol/L" = [1, 2] }', "such as 'Sodium'"),
        ('[adults]\nSodium = { "mmol/L" = [145, 135] }', "two limits"),
        ("[adults]\nSodium = [135, 145]", "two limits"),
        ("[adults]\nSodium = { furlongs = [135, 145] }", "a unit such as mmol/L"),
    ],
)
def test_a_bad_file_of_ranges_is_refused(tmp_path, content, message):
    (tmp_path / "ranges.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        Ranges([tmp_path / "ranges.toml"])


def test_the_built_in_tables_agree():
    assert Ranges([resources.FOLDER / "values" / "ranges.toml"]).table == Ranges().table
    named = {*scales(), *resource("findings")["findings"], *resource("findings")["broader"]}
    assert named <= examinations().keys()
