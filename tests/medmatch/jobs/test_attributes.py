"""What each output makes of a mention's attributes. Most are given here, and not read from a text."""

import json

import datasets
import openpyxl
import pyarrow.parquet as pq
import pytest
from fhir.resources.R4B import get_fhir_model_class

from medmatch import Detector, Term, Terminology, findings_frame
from medmatch.cli.display import print_results
from medmatch.corrections import read_corrections
from medmatch.files.rows import Row, TypedRows
from medmatch.integrations.datasets import code_dataset
from medmatch.jobs.kinds import DetectJob
from medmatch.jobs.runner import Runner, Workload
from medmatch.jobs.shapes import SHAPES
from medmatch.jobs.shapes.shape import Coded
from medmatch.results import ATTRIBUTES, Attribute, Evidence, Finding, Mention

LOINC, UCUM = "http://loinc.org", "http://unitsofmeasure.org"
TERMS = {
    "pain": Term("S1", "pain", "Symptom"),
    "warfarin": Term("M1", "warfarin", "Medicine"),
    "BP": Term("85354-9", "BP", "Examination", system=LOINC),
    "glucose": Term("2345-7", "glucose", "Examination", system=LOINC),
    "lactate": Term("2524-7", "lactate", "Examination", system=LOINC),
    "neutrophils": Term("751-8", "neutrophils", "Examination", system=LOINC),
    "assay": Term("T1", "assay", "Examination"),
}
TERMINOLOGY = Terminology(TERMS.values(), "urn:ours")
CONTEXT = {"status": "present", "subject": "patient", "time": "current", "ended": None, "cue": None}
TEXT = "word " * 40


def finding(name, *said):
    """Each mention is its context and attributes. One is a value, or its words, value and unit."""
    mentions = []
    for number, fields in enumerate(said):
        attributes = {}
        for place, key in enumerate(key for key in fields if key in ATTRIBUTES):
            words, *value = fields[key] if isinstance(fields[key], tuple) else (fields[key],) * 2
            attributes[key] = Attribute(place, place + 1, words, *value)
        context = {key: fields.get(key, usual) for key, usual in CONTEXT.items()}
        place = (5 * number, 5 * number + 4, "word", None)
        mentions.append(Mention(*place, 0.9, section=None, attributes=attributes, **context))
    term, main = TERMS[name], mentions[-1]
    context = {key: getattr(main, key) for key in ("status", "subject", "time", "ended")}
    evidence = Evidence(main.start, main.end, main.text)
    return Finding(term.id, term.term, term.slot, 0.9, evidence=evidence, mentions=tuple(mentions), **context)


def shaped(shape, *findings):
    row = Row("a row", {"text": TEXT, "patient_id": "p1", "site": "Leeds"}, {"text": "text"})
    coded = Coded(1, row, TEXT, {"terms": [one.to_dict() for one in findings]})
    return list(SHAPES[shape](TERMINOLOGY)([coded]))


def has_nothing_empty(value):
    """The validator lets these pass, and FHIR does not."""
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value not in (None, "", [], {}) and all(map(has_nothing_empty, parts))


def fhir(name, *said):
    resources = shaped("fhir", finding(name, *said))
    for resource in resources:
        get_fhir_model_class(resource["resourceType"]).model_validate_json(json.dumps(resource))
        assert has_nothing_empty(resource)
    return resources


def code_of(concept):
    return concept["coding"][0]["code"]


def measured(value, unit, code):
    return {"value": value, "unit": unit, "system": UCUM, "code": code}


REGIMEN = {
    "dose": ("5mg", 5, "mg"),
    "route": ("po", "oral"),
    "frequency": ("bd", 2),
    "duration": ("1/52", 7, "day"),
}
STOPPED = {"status": "absent", "ended": True}


def test_a_medicine_has_its_dosage():
    (statement,) = fhir("warfarin", REGIMEN)
    assert (statement["status"], code_of(statement["medicationCodeableConcept"])) == ("active", "M1")
    assert statement["dosage"] == [
        {
            "text": "5mg po bd 1/52",
            "timing": {"repeat": {"frequency": 2, "period": 1, "periodUnit": "d"}},
            "route": {"coding": [{"system": "http://snomed.info/sct", "code": "26643006"}], "text": "oral"},
            "doseAndRate": [{"doseQuantity": measured(5, "mg", "mg")}],
        }
    ]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ({"frequency": ("prn", None)}, {"asNeededBoolean": True}),
        (
            {"frequency": ("weekly", 0.142857)},
            {"timing": {"repeat": {"frequency": 1, "period": 1, "periodUnit": "wk"}}},
        ),
        ({"frequency": ("every 4-6 hours", 4)}, {}),
        ({"route": "enteral"}, {"route": {"text": "enteral"}}),
        ({"dose": ("875/125 mg", 875, "mg")}, {}),
        ({"dose": ("25", 25)}, {"doseAndRate": [{"doseQuantity": {"value": 25}}]}),
        ({"dose": ("一勺", 1, "spoon")}, {"doseAndRate": [{"doseQuantity": {"value": 1, "unit": "spoon"}}]}),
        (
            {"dose": ("800 IU", 800, "unit")},
            {"doseAndRate": [{"doseQuantity": measured(800, "unit", "[IU]")}]},
        ),
        (
            {"dose": ("2 mcg/h", 2, "mcg/hour")},
            {"doseAndRate": [{"rateQuantity": measured(2, "mcg/hour", "ug/h")}]},
        ),
        (
            {"dose": ("one or two tabs", 1, "tablet")},
            {
                "doseAndRate": [
                    {
                        "doseRange": {
                            "low": measured(1, "tablet", "{tbl}"),
                            "high": measured(2, "tablet", "{tbl}"),
                        }
                    }
                ]
            },
        ),
    ],
)
def test_a_dosage_says_no_more_than_its_words(said, expected):
    (dosage,) = fhir("warfarin", said)[0]["dosage"]
    assert dosage.pop("text") and dosage == expected


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ([{"use": "started"}], "active"),
        ([{"use": ("Start", "started")}], "intended"),
        ([{"use": ("increased", "changed")}], "active"),
        ([REGIMEN, STOPPED | {"use": "stopped"}], "stopped"),
        ([STOPPED | {"use": ("on hold", "stopped")}], "on-hold"),
        ([STOPPED | {"use": ("finished", "stopped")}], "completed"),
        ([{"status": "absent", "use": "declined"}], "not-taken"),
        ([{"status": "absent", "cue": "not taking"}], "not-taken"),
        ([{"status": "uncertain"}], "unknown"),
        ([{"time": "past"}], "unknown"),
        ([{"dose": ("4 mg", 4, "mg"), "route": ("IV", "intravenous")}], "unknown"),
        ([{"status": "absent", "cue": "not allergic to"}], None),
        ([{"time": "hypothetical"}], None),
        ([{"subject": "family"}], None),
    ],
)
def test_a_medicine_has_one_status(said, status):
    assert [one["status"] for one in fhir("warfarin", *said)] == ([status] if status else [])


def test_a_change_replaces_a_dosage_and_other_differences_stay_text():
    other = {"dose": ("3 mg", 3, "mg")}
    (changed,) = fhir("warfarin", REGIMEN, other | {"use": "changed"})[0]["dosage"]
    assert changed["doseAndRate"][0]["doseQuantity"]["value"] == 3
    assert fhir("warfarin", REGIMEN, other)[0]["dosage"] == [{"text": "5mg po bd 1/52"}, {"text": "3 mg"}]


def test_an_allergy_has_its_reaction_and_is_no_medicine_that_is_taken():
    (allergy,) = fhir("warfarin", {}, {"status": "absent", "use": "allergy", "reaction": "hives"})
    assert (allergy["resourceType"], allergy["patient"]) == (
        "AllergyIntolerance",
        {"reference": "Patient/p1"},
    )
    assert allergy["reaction"] == [{"manifestation": [{"text": "hives"}]}]
    assert code_of(allergy["verificationStatus"]) == "unconfirmed"
    assert fhir("warfarin", {"status": "absent", "use": "allergy", "subject": "family"}) == []


def test_each_blood_pressure_is_an_observation_of_two_components():
    first, second = fhir(
        "BP", {"result": ("182/110", "182/110", "mmHg"), "flag": "high"}, {}, {"result": "140/85"}
    )
    assert [(code_of(one["code"]), one["valueQuantity"]) for one in first["component"]] == [
        ("8480-6", measured(182, "mmHg", "mm[Hg]")),
        ("8462-4", measured(110, "mmHg", "mm[Hg]")),
    ]
    assert (code_of(first["interpretation"][0]), code_of(first["category"][0])) == ("H", "vital-signs")
    assert first["id"] != second["id"] and "interpretation" not in second


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (("5.8", 5.8), {"valueQuantity": {"value": 5.8}}),
        (("0", 0, "10^9/L"), {"valueQuantity": measured(0, "10^9/L", "10*9/L")}),
        (("39 C", 39, "°C"), {"valueQuantity": measured(39, "°C", "Cel")}),
        (("under 5", "<5"), {"valueQuantity": {"value": 5, "comparator": "<"}}),
        (("≥90", ">90"), {"valueQuantity": {"value": 90, "comparator": ">="}}),
        ("7-9.5", {"valueRange": {"low": {"value": 7}, "high": {"value": 9.5}}}),
        ("1:320", {"valueRatio": {"numerator": {"value": 1}, "denominator": {"value": 320}}}),
        ("6/12", {"valueString": "6/12"}),
        (("3rd centile", 3, "centile"), {"valueString": "3rd centile"}),
    ],
)
def test_a_result_takes_the_type_that_fits(result, expected):
    (observation,) = fhir("assay", {"result": result})
    assert {name: value for name, value in observation.items() if name.startswith("value")} == expected


def test_a_test_needs_a_result_or_a_flag(caplog):
    (negative,) = fhir("assay", {"result": "negative", "status": "absent"})
    assert code_of(negative["valueCodeableConcept"]) == "260385009"
    (flagged,) = fhir("assay", {"flag": "low"})
    assert (code_of(flagged["interpretation"][0]), code_of(flagged["dataAbsentReason"])) == ("L", "unknown")
    assert fhir("assay", {}, {"result": ("9", 9), "time": "hypothetical"}) == []
    assert "left out: 1." in caplog.text


@pytest.mark.parametrize(
    ("name", "unit", "codes"),
    [
        ("glucose", "mg/dL", ["2345-7"]),
        ("glucose", "mmol/L", ["14749-6"]),
        ("lactate", "mmol/L", ["2524-7"]),
        ("lactate", "mg/dL", []),
        ("neutrophils", "%", ["770-8"]),
    ],
)
def test_a_loinc_code_agrees_with_the_unit(name, unit, codes):
    (observation,) = fhir(name, {"result": ("9", 9, unit)})
    assert [one["code"] for one in observation["code"].get("coding", ())] == codes


def test_a_condition_has_the_details_of_the_mentions_that_affirm_it():
    denied, sore = (
        {"status": "absent", "side": "right"},
        {"side": "left", "site": "knee", "severity": "severe"},
    )
    (condition,) = fhir("pain", denied, sore | {"course": "worsening", "duration": ("3 days", 3)})
    assert (code_of(condition["severity"]), condition["bodySite"]) == (
        "24484000",
        [{"text": "knee, left side"}],
    )
    assert condition["note"] == [{"text": "Duration: 3 days"}, {"text": "Course: worsening"}]
    assert "severity" not in fhir("pain", {"severity": "mild"}, sore)[0]
    assert fhir("pain", {})[0]["id"] == condition["id"]


def test_omop_has_each_attribute_as_a_pair():
    said = {"dose": ("5-10mg", 5, "mg"), "frequency": ("prn", None), "reaction": "rash; itch"}
    (row,) = shaped("note-nlp", finding("warfarin", said))
    pairs = dict(pair.split("=", 1) for pair in row["term_modifiers"].split(";"))
    expected = {
        "dose": "5",
        "dose_max": "10",
        "dose_unit": "mg",
        "as_needed": "true",
        "reaction": "rash itch",
    }
    assert expected.items() <= pairs.items()
    (row,) = shaped("note-nlp", finding("glucose", {"result": ("48", 48, "mg/dL"), "reaction": "a" * 3000}))
    assert row["term_modifiers"].startswith(f"code=2345-7;system={LOINC};")
    assert ";result=48;result_unit=mg/dL;" in row["term_modifiers"] and len(row["term_modifiers"]) <= 2000


FINDINGS = [
    finding("warfarin", REGIMEN | {"reaction": "=1+1"}),
    finding("BP", {"result": "140/85"}, {"result": "3/4"}),
    finding("glucose", {"result": ("48", 48, "mg/dL"), "flag": "low"}),
    finding("pain", {}),
]


def written(path, shape=None):
    class Given(DetectJob):
        def answer(self, inputs):
            return [FINDINGS if given["text"] == TEXT else [] for given in inputs]

    job, rows = Given(Detector(terms=TERMINOLOGY)), TypedRows(["text"], [["thanks"], [TEXT]])
    Runner(job).write(Workload.checked(Given, rows, path), path, shape=shape and SHAPES[shape](TERMINOLOGY))
    return path


def test_a_sheet_has_them_in_words_and_in_columns_and_keeps_text_as_text(tmp_path):
    path = written(tmp_path / "sheet.xlsx", "findings")
    header, *rows = openpyxl.load_workbook(path).active.rows
    cells = {row[[one.value for one in header].index("id")].value: row for row in rows}
    warfarin, pressure, glucose = (
        {name.value: cell for name, cell in zip(header, cells[id], strict=True)}
        for id in ("M1", "85354-9", "2345-7")
    )
    assert warfarin["attributes"].value.startswith("dose 5 mg, route oral, frequency 2 a day")
    assert (warfarin["attribute_dose"].value, glucose["attribute_result_number"].value) == (5, 48)
    assert (warfarin["attribute_reaction"].data_type, pressure["attribute_result"].value) == ("s", "3/4")
    assert (warfarin["system"].value, glucose["system"].value) == ("urn:ours", LOINC)
    assert read_corrections(path) == []
    assert shaped("findings", FINDINGS[0])[0]["site"] == "Leeds"


def test_parquet_has_one_type_for_every_result(tmp_path):
    _, findings = pq.read_table(written(tmp_path / "texts.parquet"))["terms"].to_pylist()
    results = [one["mentions"][0]["attributes"]["result"] for one in findings]
    assert [one and (one["value"], one["number"]) for one in results] == [
        None,
        ("140/85", None),
        ("48", 48),
        None,
    ]
    flat = pq.read_table(written(tmp_path / "findings.parquet", "findings"))
    assert flat["attribute_dose"].drop_null().to_pylist() == [5.0]


def test_the_terminal_and_the_summary_show_every_reading(capsys, tmp_path):
    print_results([{"text": TEXT, "terms": [one.to_dict() for one in FINDINGS[1:]]}], "detect")
    shown, table = capsys.readouterr().out, written(tmp_path / "texts.csv").read_text()
    for words in ("result 140/85", "result 3/4", "result 48 mg/dL, flag low"):
        assert words in shown and words in table


NOTE = """Meds: metformin 1 g BD. Not allergic to codeine. Allergic to penicillin (rash).
Severe left knee pain. BP 182/110, creatinine 164.
Plan: hold metformin."""


def test_a_note_goes_from_its_words_to_fhir(cli):
    found = {}
    for one in cli("detect", NOTE, "--terms", "clinical", "--shape", "fhir").records:
        get_fhir_model_class(one["resourceType"]).model_validate_json(json.dumps(one))
        found[one["resourceType"], (one.get("code") or one["medicationCodeableConcept"])["text"]] = one
    held = found["MedicationStatement", "Metformin"]
    assert (held["status"], held["dosage"][0]["text"]) == ("on-hold", "1 g BD")
    assert found["AllergyIntolerance", "Penicillin"]["reaction"] == [{"manifestation": [{"text": "rash"}]}]
    assert not any(name == "Codeine" for _, name in found)
    assert found["Condition", "Knee pain"]["bodySite"] == [{"text": "knee, left side"}]
    assert found["Observation", "Blood pressure"]["component"][0]["valueQuantity"]["code"] == "mm[Hg]"
    creatinine = found["Observation", "Creatinine"]
    assert (code_of(creatinine["code"]), creatinine["valueQuantity"]) == ("14682-9", {"value": 164})
    assert "Inferred" in found["Condition", "Elevated creatinine"]["note"][0]["text"]


def test_a_denied_allergy_to_one_medicine_refutes_no_other(cli):
    texts = "Not allergic to amoxicillin.", "No drug allergy."
    (refuted,) = cli("detect", *texts, "--terms", "clinical", "--shape", "fhir").records
    assert (code_of(refuted["verificationStatus"]), refuted["subject"]["display"][-1]) == ("refuted", "2")


def test_a_denial_of_one_severity_refutes_no_condition():
    assert shaped("fhir", finding("pain", {"status": "absent", "severity": "severe"})) == []
    assert len(shaped("fhir", finding("pain", {"status": "absent"}))) == 1


def test_pandas_datasets_and_spacy_have_them():
    terms = {"Medicine": ["metformin"], "Examination": ["blood pressure", "INR"]}
    text, detect = "Metformin 500 mg bd. Blood pressure 150/90, INR 5.8.", Detector(terms=terms)
    frame = findings_frame([text], detect).set_index("term")
    assert (frame["attribute_dose"]["metformin"], frame["attribute_result_number"]["INR"]) == (500, 5.8)
    (findings,) = code_dataset(datasets.Dataset.from_dict({"text": [text]}), detect)["terms"]
    results = [one["mentions"][0]["attributes"]["result"] for one in findings]
    assert {(one["value"], one["number"]) for one in results if one} == {("150/90", None), ("5.8", 5.8)}
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.add_pipe("medmatch", config={"terms": terms})
    doc = nlp(text)
    assert doc.spans["medmatch"][0]._.medmatch["attributes"]["frequency"]["value"] == 2
