"""FHIR and OMOP say what the text does, and no more."""

import json

import pytest
from fhir.resources.R4B import get_fhir_model_class

TERMS = """\
id,term,slot
1,fever,Symptom
2,stroke,Disease
3,leukemia,Disease
4,family history of gout,Disease
5,warfarin,Medicines
6,colonoscopy,Minor surgeries
"""


@pytest.fixture
def export(cli, tmp_path):
    (tmp_path / "terms.csv").write_text(TERMS)

    def run(shape, *given, job="detect"):
        outcome = cli(job, *given, "--terms", tmp_path / "terms.csv", "--shape", shape)
        for resource in outcome.records if shape == "fhir" else ():
            get_fhir_model_class(resource["resourceType"]).model_validate_json(json.dumps(resource))
        return outcome

    return run


def statuses(resources):
    def code(resource, name):
        return resource[name]["coding"][0]["code"] if name in resource else None

    return [(code(one, "verificationStatus"), code(one, "clinicalStatus")) for one in resources]


@pytest.mark.parametrize(
    ("text", "expected", "exists"),
    [
        ("I have a fever.", ("provisional", "active"), ("Y", "current")),
        ("The fever has gone.", ("provisional", "resolved"), ("Y", "past")),
        ("I no longer have a fever.", ("provisional", "resolved"), ("Y", "past")),
        ("Leukemia in remission.", ("provisional", "remission"), ("Y", "past")),
        ("Stroke was ruled out.", ("refuted", None), ("N", "current")),
        ("Possible stroke.", ("unconfirmed", None), ("N", "current")),
    ],
)
def test_what_has_ended_was_true_and_nothing_unreviewed_is_confirmed(export, text, expected, exists):
    assert statuses(export("fhir", text).records) == [expected]
    assert [(row["term_exists"], row["term_temporal"]) for row in export("note-nlp", text).records] == [
        exists
    ]


def test_a_reviewer_confirms_only_the_sentence_that_they_read(export, tmp_path):
    (tmp_path / "sheet.csv").write_text("sentence,evidence,id,verdict\nI have a fever.,fever,1,right\n")
    outcome = export(
        "fhir", "I have a fever.", "Fever since Monday.", "Fever.", "--corrections", tmp_path / "sheet.csv"
    )
    assert [one for one, _ in statuses(outcome.records)] == ["confirmed", "provisional", "provisional"]
    linked = export("fhir", "fever", "--corrections", tmp_path / "sheet.csv", job="link")
    assert statuses(linked.records) == [("provisional", "active")]


def test_a_linked_phrase_can_be_in_remission(export):
    assert statuses(export("fhir", "leukemia in remission", job="link").records)[0][1] == "remission"


def test_a_medicine_is_no_condition_and_a_procedure_is_counted(export):
    outcome = export("fhir", "Fever after a colonoscopy. Takes warfarin.")
    assert sorted(one["resourceType"] for one in outcome.records) == ["Condition", "MedicationStatement"]
    assert "left out: 1." in outcome.err


def test_a_code_is_given_only_with_its_system(export):
    assert export("fhir", "fever").records[0]["code"] == {"text": "fever"}
    (resource,) = export("fhir", "fever", "--terms-system", "http://example.org/ours").records
    assert resource["code"]["coding"] == [
        {"system": "http://example.org/ours", "code": "1", "display": "fever"}
    ]


def test_a_family_history_code_is_the_patients_and_not_the_relatives(export):
    (resource,) = export("fhir", "mother with gout", job="link").records
    assert (resource["resourceType"], resource["code"]["text"]) == ("Condition", "family history of gout")


@pytest.mark.parametrize(("shape", "key"), [("fhir", "id"), ("note-nlp", "note_nlp_id")])
def test_a_rerun_gives_the_same_ids_and_another_file_others(export, tmp_path, shape, key):
    def ids(content):
        (tmp_path / "in.csv").write_text(content)
        return [record[key] for record in export(shape, "--input", tmp_path / "in.csv").records]

    first = ids("note_id,text\n1,fever and stroke\n1,fever and stroke\n")
    assert len(set(first)) == 4
    assert ids("note_id,text\n2,fever\n1,fever and stroke\n")[1:] == first[:2]
    assert set(first).isdisjoint(ids("note_id,text\n2,fever and stroke\n"))
    assert ids("patient_id,text\na,fever\n")[0] != ids("patient_id,text\na,fever\nb,stroke\n")[0]
    assert ids("text\nfever\nthanks\n") == ids("text\nfever\nthanks\n") != ids("text\nfever\nhello\n")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Her mother had breast cancer.", "Z80.3"),
        ("History of breast cancer.", "Z85.3"),
        ("She has breast cancer.", "C50.919"),
        ("Healing fracture of the left clavicle.", "S42.002D"),
        ("There is an old fracture of the left clavicle.", "Z87.81"),
        ("X-ray shows old fracture of the left clavicle.", "Z87.81"),
        ("Fracture of the left clavicle, now healed.", "Z87.81"),
        ("Fracture of the left clavicle, not healing.", "S42.002G"),
        ("Fracture of the left clavicle with nonunion.", "S42.002K"),
        ("An 80 year old, fracture of the left clavicle.", "S42.002A"),
    ],
)
def test_detect_gives_a_history_and_a_healing_injury_their_own_codes(cli, text, code):
    (record,) = cli("detect", text, "--terms", "icd10cm").records
    assert [finding["id"] for finding in record["terms"]] == [code]


@pytest.mark.parametrize(("verdict", "expected"), [("right", ["Z80.3"]), ("wrong", [])])
def test_a_verdict_on_a_history_code_holds_in_its_sentence_alone(cli, tmp_path, verdict, expected):
    sentence, sheet = "Her mother had breast cancer.", tmp_path / "sheet.csv"
    sheet.write_text(f"sentence,evidence,id,verdict\n{sentence},breast cancer,Z80.3,{verdict}\n")
    outcome = cli("detect", sentence, "She has breast cancer.", "--terms", "icd10cm", "--corrections", sheet)
    assert [[one["id"] for one in record["terms"]] for record in outcome.records] == [expected, ["C50.919"]]
