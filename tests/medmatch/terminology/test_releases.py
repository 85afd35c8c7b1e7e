"""Publishers' releases, on small files in their layouts. The ids are made up."""

import json

import pytest

from medmatch import Linker
from medmatch.errors import InputError
from medmatch.lexicon.classifications import is_classification
from medmatch.terminology import Term, TerminologyFile, load_terminology
from tests.medmatch.terminology.test_formats import ATHENA, CONCEPTS, SNOMED, coded, tabs, write

MEDDRA = {
    "llt.asc": "90000001$Rash$90000001$$$$$$$Y$$\r\n90000002$Skin eruption$90000001$$$$$$$Y$$\r\n"
    "90000003$Spots NOS$90000001$$$$$$$N$$\r\n",
    "pt.asc": "90000001$Rash$$90000009$$$$$$$$\r\n",
    "soc.asc": "90000009$Skin disorders$Skin$$$$$$$$\r\n",
    "mdhier.asc": "90000001$90000007$90000008$90000009$Rash$Rashes$Epidermal$Skin disorders$Skin$$9$Y$\r\n",
    "meddra_release.asc": "27.1$English$$$$\r\n",
}


@pytest.mark.parametrize("file", ["", "llt.asc", "pt.asc", "soc.asc", "mdhier.asc"])
def test_meddra_gives_preferred_terms_with_their_current_lower_ones(tmp_path, file):
    terminology = load_terminology(write(tmp_path, MEDDRA) / file)
    rash = Term("90000001", "Rash", "Skin disorders", ("Skin eruption",), former_ids=("90000002", "90000003"))
    assert (terminology.terms, terminology.version) == ([rash], "27.1")


def test_one_file_of_meddra_is_enough_if_it_names_the_preferred_terms(read):
    assert read(MEDDRA["llt.asc"])[0].names == ("Rash", "Skin eruption")
    assert read(MEDDRA["pt.asc"])[0].id == "90000001"
    with pytest.raises(InputError, match="preferred term 90000001 is missing"):
        read(MEDDRA["llt.asc"].partition("\n")[2])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("*NEWRECORD\nRECTYPE = D\nMH = Exanthema\n", "MeSH"),
        ("3;T;X;18;R20;R21;R21;R21;Rash;Rash;;;\n", "WHO's ICD-10"),
        ("R20;R23;18;Symptoms of the skin\n", "WHO's ICD-10"),
        ("Foundation URI\tLinearization URI\tCode\tBlockId\tTitle\nu\tv\tME66\t\t- - Rash\n", "WHO's ICD-11"),
        ("00001 001     0 Bypass\n", "ICD-10-PCS"),
        ("Add:         R21     Rash\n", "addenda"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_name(read, content, name):
    with pytest.raises(InputError, match=name):
        read(content)


def code_system(url):
    abstract = [{"code": "notSelectable", "valueBoolean": True}]
    pain = coded("pain", property=abstract, concept=[coded("chest pain")])
    return json.dumps({"resourceType": "CodeSystem", "url": url, "concept": [pain, coded("rash")]})


def test_an_abstract_concept_has_billable_codes_only_in_an_icd(read):
    assert is_classification(read(code_system("http://hl7.org/fhir/sid/icd-10")))
    terminology = read(code_system("urn:aches"))
    assert not is_classification(terminology)
    assert Linker(terminology)("pain")["id"] != "chest pain"


HPO = {"HP:1": None, "HP:0000118": "HP:1", "HP:2": "HP:0000118", "HP:3": "HP:2", "HP:4": "HP:1"}
HPO_OBO = "format-version: 1.2\nontology: hp\n" + "".join(
    f"\n[Term]\nid: {id}\nname: Name of {id}\n" + (f"is_a: {parent}\n" if parent else "")
    for id, parent in HPO.items()
)
HPO_GRAPH = {
    "id": "http://purl.obolibrary.org/obo/hp.json",
    "nodes": [{"id": id, "lbl": f"Name of {id}"} for id in HPO],
    "edges": [{"sub": id, "pred": "is_a", "obj": parent} for id, parent in HPO.items() if parent],
}


@pytest.mark.parametrize("content", [HPO_OBO, json.dumps({"graphs": [HPO_GRAPH]})], ids=["obo", "json"])
def test_a_users_hpo_is_cut_to_phenotypes_and_an_ontology_that_imports_it_is_not(read, content):
    assert [(term.id, term.slot) for term in read(content)] == [
        (id, "Name of HP:2") for id in ("HP:2", "HP:3")
    ]
    assert len(read(content.replace("hp", "mondo"))) == len(HPO)


def athena(folder, concepts, relationships):
    added = {
        "CONCEPT.csv": tabs(*(f"{row}|0|0|" for row in concepts)),
        "CONCEPT_RELATIONSHIP.csv": tabs(*(f"{row}|0|0|" for row in relationships)),
    }
    return write(folder, {name: content + added.get(name, "") for name, content in ATHENA.items()})


def test_a_concept_that_maps_to_one_standard_concept_gives_it_its_name_and_id(tmp_path):
    concepts = [
        f"{id}|{name}|Condition|Read|Read||{id}" for id, name in enumerate(["Hurt", "Both", "Past"], 6)
    ]
    maps = ["1|1|Maps to", "6|1|Maps to", "7|1|Maps to", "7|2|Maps to", "8|1|Maps to", "8|2|Maps to value"]
    terminology = load_terminology(athena(tmp_path, concepts, maps))
    assert [term.synonyms for term in terminology] == [("Ache", "Hurt"), (), ()]
    assert [terminology.find_id(id) for id in "678"] == [0, None, None]


def test_a_domain_keeps_the_hierarchy_across_the_terms_that_it_drops(tmp_path, read):
    concepts = ["6|Sign|Observation|SNOMED|Finding|S|f", "7|Cramp|Condition|SNOMED|Disorder|S|g"]
    folder = athena(tmp_path / "athena", concepts, ["7|6|Is a", "6|1|Is a"])
    assert TerminologyFile(folder, domain="Condition", under="1").read().ids == ["1", "2", "7"]

    snomed = {name: content.replace("(body structure)", "(finding)") for name, content in SNOMED.items()}
    snomed = {
        name: content.replace("2\t4\t0\t363698007", "4\t2\t0\t116680003") for name, content in snomed.items()
    }
    folder = write(tmp_path / "snomed", snomed)
    assert TerminologyFile(folder, domain="finding", under="1").read().ids == ["1", "4"]

    table = "term,slot,parent\npain,A,\nsign,B,pain\ncramp,A,sign\n"
    assert read(table, "a.csv", domain="A", under="pain").ids == ["pain", "cramp"]


@pytest.mark.parametrize("last", ["900000000000207008", "731000124108"])
def test_the_version_of_snomed_ct_is_its_editions_uri(tmp_path, last):
    concepts = SNOMED[CONCEPTS].replace("4\t20200101\t1\tm", f"4\t20200101\t1\t{last}")
    files = SNOMED | {CONCEPTS: concepts.replace("\tm\t", "\t900000000000207008\t")}
    assert (
        load_terminology(write(tmp_path, files)).version == f"http://snomed.info/sct/{last}/version/20240101"
    )
