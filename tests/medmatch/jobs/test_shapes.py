import csv
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fhir.resources.R4B import get_fhir_model_class

TERMS = """id,term,parent
0100,symptom,
0101,fever,0100
0102,cough,0100
0200,asthma,
"""
TEXTS = [
    "No fever. She has a cough, and the cough is worse.",
    "thank you",
    "Her father has asthma. Call if fever develops.",
    "=cough",
]


@pytest.fixture
def shaped(cli, encoder, tmp_path):
    (tmp_path / "terms.csv").write_text(TERMS)
    with (tmp_path / "in.csv").open("w", newline="") as file:
        rows = [(f"0{n}", f"p{n}", text) for n, text in enumerate(TEXTS)]
        csv.writer(file).writerows([("id", "patient_id", "text"), *rows])

    def run(shape, *flags, job="detect", source=("--input", tmp_path / "in.csv")):
        return cli(
            job, *source, "--terms", tmp_path / "terms.csv", "--model", encoder, "--shape", shape, *flags
        )

    return run


def cells(records, *names):
    return [tuple(record[name] for name in names) for record in records]


def test_findings_have_a_row_for_each_mention_and_for_a_text_with_none(shaped):
    records = shaped("findings").records
    assert cells(records, "input_id", "id", "status", "subject", "sentence") == [
        ("00", "0101", "absent", "patient", "No fever."),
        ("00", "0102", "present", "patient", "She has a cough, and the cough is worse."),
        ("00", "0102", "present", "patient", "She has a cough, and the cough is worse."),
        ("01", None, None, None, None),
        ("02", "0200", "present", "family", "Her father has asthma."),
        ("02", "0101", "uncertain", "patient", "Call if fever develops."),
        ("03", "0102", "present", "patient", "=cough"),
    ]
    assert len({tuple(record) for record in records}) == 1
    assert all(r["text"][r["start"] : r["end"]] == r["evidence"] for r in records if r["id"])


def test_a_long_sentence_is_cut_between_words_and_a_long_text_is_not_repeated(shaped):
    text = "hello " * 200 + "fever and asthma " + "doctor " * 200
    first, second = shaped("findings", source=[text]).records
    assert set(first["sentence"].split()) == {"hello", "fever", "and", "asthma", "doctor"}
    assert (len(first["sentence"]) < 260, first["text"], second["text"]) == (True, text, None)


def test_a_note_too_long_for_a_cell_still_gets_its_workbook(shaped, tmp_path):
    for shape in ("findings", "counts"):
        assert (
            shaped(shape, "--output", tmp_path / "out.xlsx", source=["hello. " * 6000 + "fever"]).status == 0
        )
        assert "0101" in list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1]


def test_the_sheet_is_ready_for_a_reviewer(shaped, tmp_path):
    assert shaped("findings", "--output", tmp_path / "out.xlsx").status == 0
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx", rich_text=True).active
    letters = {cell.value: cell.column_letter for cell in sheet[1]}
    assert (sheet.freeze_panes, sheet.auto_filter.ref[:3]) == ("A2", "A1:")
    runs = sheet[f"{letters['sentence']}2"].value
    assert [run.text for run in runs if getattr(run, "font", None) and run.font.b] == ["fever"]
    lists = {str(rule.sqref).split("2:")[0]: rule.formula1 for rule in sheet.data_validations.dataValidation}
    assert lists[letters["verdict"]] == '"right,wrong"'
    assert not any(cell.data_type == "f" for row in sheet for cell in row)


def test_parquet_has_one_schema_whatever_is_found_and_keeps_the_users_types(shaped, tmp_path):
    schemas = []
    for texts in (["fever", "a cough, no fever"], ["thank you"], []):
        table = pa.table(
            {"bed": pa.array(range(len(texts)), pa.int8()), "text": pa.array(texts, pa.string())}
        )
        pq.write_table(table, tmp_path / "in.parquet")
        outcome = shaped(
            "findings", "--output", tmp_path / "out.parquet", source=("--input", tmp_path / "in.parquet")
        )
        assert outcome.status == 0, outcome.err
        schemas.append(pq.read_schema(tmp_path / "out.parquet"))
    assert schemas[0] == schemas[1] == schemas[2]
    assert (schemas[0].field("bed").type, schemas[0].field("score").type) == (pa.int8(), pa.float64())


def test_a_links_runners_up_are_plain_columns_and_a_list_has_a_row_for_each_part(shaped):
    one, *parts = shaped("findings", job="link", source=["fever", "cough, asthma"]).records
    assert (one["evidence"], one["id"]) == ("fever", "0101")
    assert one["runner_up_1_id"] not in (None, "0101") and one["runner_up_1_score"] <= one["score"]
    assert cells(parts, "row", "evidence", "id") == [(2, "cough", "0102"), (2, "asthma", "0200")]


def test_counts_count_a_text_once_also_under_an_ancestor(shaped):
    records = shaped(
        "counts", "--roll-up", "0100", source=["fever and cough", "cough, cough", "no cough"]
    ).records
    assert cells(records, "term", "status", "texts", "mentions", "rolled_up") == [
        ("symptom", "present", 2, 4, True),
        ("symptom", "absent", 1, 1, True),
        ("cough", "present", 2, 3, False),
        ("fever", "present", 1, 1, False),
        ("cough", "absent", 1, 1, False),
    ]


def test_in_omop_only_what_the_patient_has_or_had_exists(shaped):
    records = shaped("note-nlp", source=[*TEXTS[:3], "History of asthma"]).records
    assert cells(records, "note_id", "lexical_variant", "term_exists", "term_temporal") == [
        (1, "fever", "N", "current"),
        (1, "cough", "Y", "current"),
        (1, "cough", "Y", "current"),
        (3, "asthma", "N", "current"),
        (3, "fever", "N", "hypothetical"),
        (4, "asthma", "Y", "past"),
    ]
    assert records[0]["term_modifiers"].startswith("code=0101;negation=true")


def test_omop_has_the_standards_fields_and_the_users_note_id(shaped, tmp_path, real_data):
    with (real_data / "formats/omop/OMOP_CDMv5.4_Field_Level.csv").open(encoding="utf-8") as file:
        fields = [
            row["cdmFieldName"].strip('"')
            for row in csv.DictReader(file)
            if row["cdmTableName"] == "note_nlp"
        ]
    source = ("--input", tmp_path / "notes.csv")
    source[1].write_text("note_id,text\n77,fever\n")
    assert shaped("note-nlp", "--output", tmp_path / "out.parquet", source=source).status == 0
    (record,) = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert (list(record), record["note_id"]) == (fields, 77)
    source[1].write_text("note_id,text\n77,fever\nx,fever\n")
    assert shaped("note-nlp", source=source).refusal("line 3", "whole number")


def test_fhir_validates_refutes_a_denial_and_never_gives_the_patient_a_relatives_condition(shaped, tmp_path):
    outcome = shaped("fhir")
    for resource in outcome.records:
        get_fhir_model_class(resource["resourceType"]).model_validate_json(json.dumps(resource))
    conditions = [one for one in outcome.records if one["resourceType"] == "Condition"]
    summary = [
        (c["subject"]["reference"], c["code"]["text"], c["verificationStatus"]["coding"][0]["code"])
        for c in conditions
    ]
    assert sorted(summary) == [
        ("Patient/p0", "cough", "provisional"),
        ("Patient/p0", "fever", "refuted"),
        ("Patient/p3", "cough", "provisional"),
    ]
    (history,) = (one for one in outcome.records if one not in conditions)
    assert (history["patient"], history["condition"][0]["code"]["text"]) == (
        {"reference": "Patient/p2"},
        "asthma",
    )
    assert "relative: 1." in outcome.err
    assert shaped("fhir", source=["No family history of asthma"]).records == []
    assert shaped("fhir", "--output", tmp_path / "out.csv").refusal(".jsonl")


def test_a_review_takes_frequent_wordings_first_and_each_only_once(shaped):
    texts = ["a cough"] * 6 + ["asthma"] + ["fevers", "Fever"] * 40
    assert [record["id"] for record in shaped("findings", "--review", 2, source=texts).records] == [
        "0101",
        "0102",
    ]
    assert shaped("counts", "--review", 2).refusal("--review")
