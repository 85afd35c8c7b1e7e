"""Lists and tables that people write themselves."""

import logging

import pandas
import pytest

from medmatch.errors import InputError
from medmatch.terminology import ICD10CM, Term, Terminology, TerminologyFile, load_terminology
from medmatch.terminology.stored import from_arrays, to_arrays


def pairs(terminology):
    return [(term.id, term.term) for term in terminology]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("form", ["{}. ", "{}.", "{}) ", "({}) ", "{}、", "（{}）", "{} ", "- ", "• "])
def test_numbers_and_bullets_are_no_part_of_names(read, form, name):
    names = ["rash", "头晕", "Pain, chest"]
    content = "".join(f"{form.format(number)}{term}\n" for number, term in enumerate(names, 1))
    assert pairs(read(content, name)) == list(zip(names, names, strict=True))


@pytest.mark.parametrize("separator", [" ", "   ", " - ", ": ", ",", "|", "\t"])
@pytest.mark.parametrize(
    "codes", [("R21", "R42"), ("L29.9", "R42"), ("HP:0000988", "HP:0002321"), ("271807003", "404640003")]
)
def test_codes_before_names_are_ids(read, codes, separator):
    expected = list(zip(codes, ["rash", "Dizziness"], strict=True))
    assert pairs(read("\n".join(map(separator.join, expected)))) == expected


@pytest.mark.parametrize(
    "names",
    [
        ["22q11 deletion", "1st degree burn", "B12 deficiency"],
        ["B12 deficiency", "T12 fracture"],
        ["P450 oxidoreductase deficiency"],
        ["46,XY gonadal dysgenesis"],
        ["CD40 deficiency", "H1N1 influenza", "C1q deficiency"],
        ["COL11A1 disorder", "COL11A2 disorder", "COL17A1 disorder"],
        ["1 vessel disease", "2 vessel disease"],
        ["5 alpha reductase deficiency", "21 hydroxylase deficiency"],
        ["2型糖尿病", "21三体综合征"],
        ["0.9% saline", "Vitamin B12", "(131)I-albumin"],
    ],
)
def test_names_that_look_like_codes_stay_names(read, names):
    assert pairs(read("\n".join(names))) == list(zip(names, names, strict=True))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("rash, itch and hives", "several terms"),
        ("皮疹、头晕", "several terms"),
        ("1. rash 2. itch", "several terms"),
        ("rash, itch, hives, acne\ncough, wheeze, cold, flu", "several terms"),
        ("rash;skin;1\ncough;lung;2", "several terms"),
        ("Rash (R21)\nItch (L29.9)", "codes after"),
        ("R21 Rash\nItch\nR42 Dizziness", "line 2: no code"),
    ],
)
def test_what_is_no_list_of_names_is_refused_unless_a_header_says_so(read, content, message):
    with pytest.raises(InputError, match=f"{message}.*one term on each line"):
        read(content)
    assert list(read(f"term\n{content}").ids) == content.splitlines()


@pytest.mark.parametrize(
    ("heading", "code"), [("ICD-10 Code", "x"), ("conceptId", "7"), ("疾病编码", "7"), ("Dx", "R21")]
)
def test_a_column_of_codes_gives_the_ids_whatever_its_name(read, heading, code):
    assert pairs(read(f"{heading},Description,Count\n{code},rash,1200\n", "a.csv")) == [(code, "rash")]
    assert pairs(load_terminology(pandas.DataFrame({heading: [code], "name": ["rash"]}))) == [(code, "rash")]


@pytest.mark.parametrize(
    "content", ["term,ICD code,Local code\nrash,R21,1\n", "term,Ward id\nrash,1\nitch,1\n"]
)
def test_doubtful_columns_of_codes_need_a_choice(read, content):
    with pytest.raises(InputError, match="--term-id-column"):
        read(content, "a.csv")
    assert read(content, "a.csv", term_column="term", id_column="term").ids[0] == "rash"


def test_a_first_read_says_what_was_read(read, caplog):
    caplog.set_level(logging.INFO, "medmatch")
    read("Code,Name\n1,rash\n2,itch\n3,acne\n4,hives\n", "a.csv")
    assert "'Name' as the term, 'Code' as the id" in caplog.text
    assert "4 terms, the first being: 'rash' (1), 'itch' (2), 'acne' (3)." in caplog.text


def test_a_table_takes_its_system_from_a_column_or_a_flag(read, tmp_path):
    table = "id,term,parent,system\nL29,itch,,{}\nL29.9,other itch,L29,{}\n"
    assert read(table.format(ICD10CM, ""), "a.csv").system == ICD10CM
    assert load_terminology([{"term": "itch", "system": "urn:a"}]).system == "urn:a"
    assert read(table.format("Skin", "Nerves"), "a.csv").system is None
    assert read("itch", system="urn:a").system == "urn:a"
    path = tmp_path / "terms.txt"
    assert TerminologyFile(path, system="urn:a").digest != TerminologyFile(path).digest
    for content, system, message in [
        (table.format("urn:a", "Skin"), None, "no URI"),
        ("id,term,system\n1,itch,urn:a\n1,rash,urn:b\n", None, "in both urn:a and urn:b"),
        (table.format("urn:a", "urn:a"), "urn:b", "Leave out --terms-system"),
        ("itch", "ICD-10", "expected a URI"),
    ]:
        with pytest.raises(InputError, match=message):
            read(content, "a.csv", system=system)


def test_source_codes_survive_merging_and_storing():
    merged = Terminology(
        [
            *(Term("1", "rash", source_codes=codes) for codes in (("A:1",), ("B:2", "A:1"))),
            Term("2", "itch", description="An urge to scratch."),
            Term("3", "acne"),
        ]
    )
    assert merged[0].source_codes == ("A:1", "B:2")
    assert from_arrays(to_arrays(merged)).terms == merged.terms
    assert load_terminology([term.to_dict() for term in merged]).terms == merged.terms
    assert Term.from_dict(merged[0].to_dict()) == merged[0]
