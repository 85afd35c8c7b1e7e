"""The publishers' formats, on small files in their layouts. All ids and names here are made up."""

import gzip
import json
import shutil

import pytest

from medmatch.errors import InputError
from medmatch.terminology import Term, TerminologyFile, load_terminology


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return folder


def tabs(*rows):
    return "".join(row.replace("|", "\t") + "\r\n" for row in rows)


def ids(path, **choices):
    return list(TerminologyFile(path, **choices).read().ids)


RF2 = "id|effectiveTime|active|moduleId"
FULL_NAME, SYNONYM = "900000000000003001", "900000000000013009"
CONCEPTS = "Terminology/sct2_Concept_Full_INT_20240101.txt"
DESCRIPTIONS = "Terminology/sct2_Description_Full-en_INT_20240101.txt"
SNOMED = {
    CONCEPTS: tabs(
        f"{RF2}|definitionStatusId",
        *("1|20200101|1|m|d", "2|20200101|1|m|d", "4|20200101|1|m|d"),
        *("3|20240101|0|m|d", "3|20200101|1|m|d"),
    ),
    DESCRIPTIONS: tabs(
        f"{RF2}|conceptId|languageCode|typeId|term|caseSignificanceId",
        f"11|20200101|1|m|1|en|{FULL_NAME}|Pain (finding)|c",
        f'21|20200101|1|m|2|en|{SYNONYM}|"Sore head|c',
        f"22|20200101|1|m|2|en|{FULL_NAME}|Migraine (disorder)|c",
        f"23|20200101|1|m|2|en|{SYNONYM}|Megrim|c",
        f"23|20240101|0|m|2|en|{SYNONYM}|Megrim|c",
        f"24|20200101|1|m|2|es|{SYNONYM}|migraña|c",
        f"31|20200101|1|m|3|en|{FULL_NAME}|Hemicrania (disorder)|c",
        f"41|20200101|1|m|4|en|{FULL_NAME}|Head (body structure)|c",
    ),
    "Terminology/sct2_Relationship_Full_INT_20240101.txt": tabs(
        f"{RF2}|sourceId|destinationId|relationshipGroup|typeId|characteristicTypeId|modifierId",
        "5|20200101|1|m|2|1|0|116680003|c|m",
        "6|20200101|1|m|2|4|0|363698007|c|m",
        "7|20200101|0|m|1|4|0|116680003|c|m",
    ),
    "Refset/der2_cRefset_AssociationFull_INT_20240101.txt": tabs(
        f"{RF2}|refsetId|referencedComponentId|targetComponentId", "a|20240101|1|m|900000000000527005|3|2"
    ),
}
SNOMED_TERMS = [
    Term("1", "Pain", "finding"),
    Term("2", "Migraine", "disorder", ('"Sore head',), ("1",), ("3",)),
    Term("4", "Head", "body structure"),
]
UMLS = {
    "MRCONSO.RRF": """\
C0000001|ENG|S|L2|PF|S2|Y|A2||||MSH|ET|D1|"Hot" body|0|N||
C0000001|ENG|P|L1|PF|S1|Y|A1||||MSH|MH|D1|Fever|0|N||
C0000001|ENG|S|L3|PF|S3|Y|A3||||MSH|ET|D1|Ague|0|O||
C0000001|SPA|P|L4|PF|S4|Y|A4||||MSHSPA|MH|D1|Fiebre|3|N||
C0000002|ENG|P|L5|PF|S5|Y|A5||||RXNORM|IN|9|Aspirin|0|N|256|
""",
    "MRSTY.RRF": """\
C0000001|T184|A2|Sign or Symptom|AT1||
C0000002|T109|A1|Organic Chemical|AT2||
C0000002|T121|A1|Pharmacologic Substance|AT3||
""",
    "MRCUI.RRF": "C0000008|2020AA|SY|||C0000001|Y|\nC0000009|2020AA|RO|||C0000001|Y|\n",
    "release.dat": "umls.release.name=2024AB\n",
}
UMLS_TERMS = [
    Term(
        "C0000001",
        "Fever",
        "Sign or Symptom",
        ('"Hot" body',),
        former_ids=("C0000008",),
        source_codes=("MSH:D1",),
    ),
    Term("C0000002", "Aspirin", "Organic Chemical", source_codes=("RXNORM:9",)),
]
ATHENA = {
    "CONCEPT.csv": tabs(
        "concept_id|concept_name|domain_id|vocabulary_id|concept_class_id|standard_concept|concept_code"
        "|valid_start_date|valid_end_date|invalid_reason",
        "1|Pain|Condition|SNOMED|Disorder|S|a|19700101|20991231|",
        '2|"Pain, chest|Condition|SNOMED|Disorder|S|b|19700101|20991231|',
        "3|Old pain|Condition|SNOMED|Disorder||c|19700101|20200101|U",
        "4|Pain in throat and chest|Condition|ICD10CM|3-char nonbill code||R07|19700101|20991231|",
        "5|Aspirin|Drug|RxNorm|Ingredient|S|d|19700101|20991231|",
        "9|Spanish language|Language|SNOMED|Qualifier Value||e|19700101|20991231|",
    ),
    "CONCEPT_SYNONYM.csv": tabs(
        "concept_id|concept_synonym_name|language_concept_id", "1|Ache|4180186", "1|dolor|9", "3|Pang|4180186"
    ),
    "CONCEPT_RELATIONSHIP.csv": tabs(
        "concept_id_1|concept_id_2|relationship_id|valid_start_date|valid_end_date|invalid_reason",
        *("2|1|Is a|0|0|", "1|2|Subsumes|0|0|", "5|1|Is a|0|0|D", "3|1|Concept replaced by|0|0|"),
    ),
    "VOCABULARY.csv": tabs("vocabulary_id|vocabulary_version", "SNOMED|2023", "None|v5.0 29-FEB-24"),
}
ATHENA_TERMS = [
    Term("1", "Pain", "Condition", ("Ache",), former_ids=("3",), source_codes=("SNOMED:a",)),
    Term("2", '"Pain, chest', "Condition", parents=("1",), source_codes=("SNOMED:b",)),
    Term("5", "Aspirin", "Drug", source_codes=("RxNorm:d",)),
]
RELEASES = {
    "snomed": (SNOMED, SNOMED_TERMS, "http://snomed.info/sct/m/version/20240101"),
    "umls": (UMLS, UMLS_TERMS, "2024AB"),
    "athena": (ATHENA, ATHENA_TERMS, "v5.0 29-FEB-24"),
}


@pytest.mark.parametrize("name", RELEASES)
def test_a_release_is_read_from_its_folder_or_its_zip(tmp_path, name):
    files, terms, version = RELEASES[name]
    write(tmp_path / "release" / "inner", files)
    for path in (tmp_path / "release", shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "release")):
        terminology = load_terminology(path)
        assert (terminology.terms, terminology.version) == (terms, version)
        assert terminology.system.startswith("http")


@pytest.mark.parametrize("name", RELEASES)
def test_one_file_of_a_release_brings_those_beside_it(tmp_path, name):
    files, terms, _ = RELEASES[name]
    flat = {path.rpartition("/")[2]: content for path, content in files.items()}
    write(tmp_path, flat)
    for file in list(flat)[:2]:
        assert load_terminology(tmp_path / file).terms == terms


@pytest.mark.parametrize("name", RELEASES)
def test_no_file_of_a_release_is_taken_for_a_list_whatever_its_name(tmp_path, name):
    files, terms, _ = RELEASES[name]
    main, second = list(files.values())[:2]
    with pytest.raises(InputError, match=r"Pass .*folder"):
        load_terminology(write(tmp_path, {"list.txt": second}) / "list.txt")
    if name != "snomed":
        (tmp_path / "list.txt").write_bytes(gzip.compress(main.encode("utf-8-sig")))
        assert list(load_terminology(tmp_path / "list.txt").ids) == [term.id for term in terms]


@pytest.mark.parametrize("name", RELEASES)
def test_the_digest_of_a_release_covers_its_files_and_the_choices(tmp_path, name):
    files = RELEASES[name][0]
    choices = ({}, {"language": "es"}, {"domain": "es"}, {"vocabulary": "es"}, {"under": "es"})
    digests = [TerminologyFile(write(tmp_path, files), **choice).digest for choice in choices]
    assert TerminologyFile(write(tmp_path, {"notes.txt": "unread"})).digest == digests[0]
    for file in files:
        digests.append(TerminologyFile(write(tmp_path, {file: files[file] + "\n"})).digest)
    assert len(set(digests)) == len(digests)


@pytest.mark.parametrize(
    ("name", "choices", "names"),
    [
        ("snomed", {"language": "SPA"}, ["migraña"]),
        ("snomed", {"language": ["en", "es"], "domain": "Disorder"}, ["Migraine", '"Sore head', "migraña"]),
        ("umls", {"language": "es"}, ["Fiebre"]),
        ("umls", {"vocabulary": "rxnorm"}, ["Aspirin"]),
        ("umls", {"domain": "T121"}, ["Aspirin"]),
        ("umls", {"domain": "Pharmacologic Substance"}, ["Aspirin"]),
        ("athena", {"domain": "Drug"}, ["Aspirin"]),
        ("athena", {"vocabulary": "ICD10CM"}, ["Pain in throat and chest"]),
        ("athena", {"language": "es", "under": "1"}, ["Pain", "dolor", '"Pain, chest']),
    ],
)
def test_language_vocabulary_and_domain_can_be_chosen(tmp_path, name, choices, names):
    terminology = TerminologyFile(write(tmp_path, RELEASES[name][0]), **choices).read()
    assert [name for term in terminology for name in term.names] == names


def test_athenas_headings_are_not_billable_and_a_named_column_makes_it_a_table(tmp_path):
    concepts = write(tmp_path, ATHENA) / "CONCEPT.csv"
    assert TerminologyFile(concepts, vocabulary="ICD10CM").read()[0].billable is False
    assert "R07" in ids(concepts, term_column="concept_name", id_column="concept_code")


def test_a_snapshot_is_read_in_place_of_the_full_files(tmp_path):
    snapshot = {CONCEPTS.replace("Full", "Snapshot"): tabs(f"{RF2}|definitionStatusId", "4|20200101|1|m|d")}
    assert ids(write(tmp_path, SNOMED | snapshot)) == ["4"]


@pytest.mark.parametrize(
    ("files", "choices", "message"),
    [
        (UMLS, {"vocabulary": "MESH"}, "--terms-vocabulary.*'MESH'.*MSH, MSHSPA, RXNORM"),
        (UMLS, {"language": "de"}, "--terms-language.*ENG, SPA"),
        (UMLS, {"language": "es", "vocabulary": "RXNORM"}, "Choose more of it"),
        (ATHENA, {"domain": "Conditions"}, "--terms-domain.*Condition, Drug"),
        (SNOMED, {"vocabulary": "MSH"}, "--terms-vocabulary.*leave that out"),
        ({"MRCONSO.RRF": UMLS["MRCONSO.RRF"]}, {"domain": "T184"}, "Put MRSTY.RRF beside"),
        (UMLS | {"MRCONSO.RRF": UMLS["MRCONSO.RRF"][:-20]}, {}, "MRCONSO.RRF, line 5: expected the 18"),
        (SNOMED | {DESCRIPTIONS: SNOMED[DESCRIPTIONS][:-30]}, {}, "Description.*line 9: 7 cells"),
        (ATHENA | {"CONCEPT_SYNONYM.csv": "concept_id\n"}, {}, "no column 'concept_synonym_name'"),
        ({name.replace("Full", "Delta"): text for name, text in SNOMED.items()}, {}, "from Snapshot or Full"),
        (UMLS | {"old/MRCONSO.RRF": ""}, {}, "has both"),
        (UMLS | ATHENA, {}, "more than one"),
        ({"terms.csv": "fever"}, {}, "holds none"),
    ],
    ids=range(13),
)
def test_a_wrong_choice_or_a_damaged_release_is_refused(tmp_path, files, choices, message):
    with pytest.raises(InputError, match=message):
        ids(write(tmp_path, files), **choices)


def json_file(folder, document):
    """Its name does not say JSON, and its keys are sorted, so the telling one is not the first."""
    return write(folder, {"terms.txt": "\ufeff" + json.dumps(document, sort_keys=True)}) / "terms.txt"


def coded(code, **fields):
    return {"code": code, "display": code.title(), **fields}


def value_set(**fields):
    return {"resourceType": "ValueSet", **fields}


CODE_SYSTEM = {
    "resourceType": "CodeSystem",
    "url": "urn:aches",
    "version": "2",
    "concept": [
        coded(
            "pain",
            designation=[{"language": "en-GB", "value": "Ache"}, {"language": "de", "value": "Schmerz"}],
            property=[{"code": "notSelectable", "valueBoolean": True}],
            concept=[coded("migraine", property=[{"code": "parent", "valueCode": "head"}])],
        ),
        {"code": "head"},
        coded("megrim", property=[{"code": "status", "valueCode": "retired"}]),
    ],
}


def test_a_code_system_keeps_its_nesting_designations_and_properties(tmp_path):
    terminology = load_terminology(json_file(tmp_path, CODE_SYSTEM))
    assert (terminology.system, terminology.version) == ("urn:aches", "2")
    assert terminology.terms == [
        Term("pain", "Pain", None, ("Ache",), billable=False),
        Term("migraine", "Migraine", parents=("pain", "head")),
        Term("head", "head"),
    ]
    german = TerminologyFile(tmp_path / "terms.txt", language="de").read()
    assert [term.term for term in german] == ["Schmerz", "Migraine", "head"]


def test_a_value_set_is_read_from_its_expansion_or_its_lists(tmp_path, caplog):
    compose = {
        "include": [{"system": "urn:a", "concept": [coded("pain"), coded("itch"), {"code": "bare"}]}],
        "exclude": [{"system": "urn:a", "concept": [{"code": "itch"}]}],
    }
    assert ids(json_file(tmp_path, value_set(compose=compose))) == ["pain"]
    assert "without a display name are passed over: 1" in caplog.text
    group = {"abstract": True, "display": "Aches", "contains": [coded("ache", system="urn:b")]}
    expanded = value_set(compose=compose, expansion={"total": 9, "contains": [group]})
    terminology = load_terminology(json_file(tmp_path, expanded))
    assert (terminology.terms, terminology.system) == ([Term("ache", "Ache")], "urn:b")
    assert "1 of 9 codes" in caplog.text


def test_a_code_in_two_systems_needs_a_choice(tmp_path):
    parts = [{"system": system, "concept": [coded("pain")]} for system in ("urn:a", "urn:b")]
    path = json_file(tmp_path, value_set(compose={"include": parts}))
    assert TerminologyFile(path, vocabulary="urn:b").read().system == "urn:b"
    with pytest.raises(InputError, match="--terms-vocabulary"):
        load_terminology(path)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (value_set(compose={"include": [{"concept": [coded("a")]}, {"filter": [{}]}]}), r"filter.*\$expand"),
        (value_set(compose={"include": [{"concept": [{"code": "a"}]}]}), "without their names"),
        ({"resourceType": "CodeSystem", "content": "not-present"}, "does not list its concepts"),
        ({"resourceType": "Bundle"}, "got a Bundle"),
        ({"resourceType": "CodeSystem", "concept": ["pain"]}, "does not follow its standard"),
        ({"graphs": [{"nodes": [{"lbl": "pain"}]}]}, "does not follow its standard"),
    ],
)
def test_json_that_lists_no_terms_is_refused(tmp_path, document, message):
    with pytest.raises(InputError, match=message):
        load_terminology(json_file(tmp_path, document))


ONTOLOGY = [
    Term("X:1", "Pain"),
    Term("X:2", "Chest trouble"),
    Term("X:3", "Pain, chest", None, ("Sore chest",), ("X:1", "X:2"), ("X:7", "X:8", "X:9")),
]
OBO = r"""format-version: 1.2
data-version: x/releases/2024-05-06
ontology: x

[Term]
id: X:1
name: Pain

[Term]
id: X:2
name: Chest trouble

[Term]
id: X:3
name: Pain\, chest
alt_id: X:7
synonym: "Sore chest" EXACT []
is_a: X:1 ! Pain
is_a: X:2 {source="somewhere"} ! Chest trouble

[Term]
id: X:8
name: obsolete Chest pain
is_obsolete: true
replaced_by: X:3

[Term]
id: X:9
name: obsolete Thoracalgia
is_obsolete: true
replaced_by: X:8
"""


def obo_graph():
    iri = "http://purl.obolibrary.org/obo/{}".format
    synonyms = [{"pred": "hasExactSynonym", "val": "Sore chest"}, {"pred": "hasBroadSynonym", "val": "Ache"}]
    merged = [{"pred": "http://www.geneontology.org/formats/oboInOwl#hasAlternativeId", "val": "X:7"}]
    nodes = [
        {"id": iri("X_1"), "lbl": "Pain"},
        {"id": iri("X_2"), "lbl": "Chest trouble", "type": "CLASS"},
        {
            "id": iri("X_3"),
            "lbl": "Pain, chest",
            "meta": {"synonyms": synonyms, "basicPropertyValues": merged},
        },
        {"id": iri("X_4"), "type": "CLASS"},
        {"id": iri("X_5"), "lbl": "part of", "type": "PROPERTY"},
    ]
    for retired, current in (("X_8", iri("X_3")), ("X_9", "X:8")):
        replaced = [{"pred": iri("IAO_0100001"), "val": current}]
        nodes.append({"id": iri(retired), "meta": {"deprecated": True, "basicPropertyValues": replaced}})
    edges = [
        {"sub": iri(child), "pred": kind, "obj": iri(parent)}
        for child, kind, parent in (
            ("X_3", "is_a", "X_1"),
            ("X_3", "is_a", "X_2"),
            ("X_2", iri("X_5"), "X_1"),
        )
    ]
    meta = {"version": iri("x/releases/2024-05-06/x.json")}
    return json.dumps({"graphs": [{"id": iri("x.owl"), "meta": meta, "nodes": nodes, "edges": edges}]})


@pytest.mark.parametrize("content", [OBO, obo_graph()], ids=["obo", "json"])
def test_an_ontology_keeps_parents_and_retired_ids_in_either_format(tmp_path, content):
    terminology = load_terminology(write(tmp_path, {"terms.txt": content}) / "terms.txt")
    assert terminology.terms == ONTOLOGY
    assert (terminology.system, terminology.version) == ("http://purl.obolibrary.org/obo/x.owl", "2024-05-06")


@pytest.mark.parametrize(
    ("name", "content", "choices", "message"),
    [
        ("a.txt", "@prefix owl: <urn:owl> .\n", {}, "OWL is not read"),
        ("MRREL.RRF", "C0000001|A1|SCUI|RB|C0000002|\n", {}, "not laid out as"),
        ("a.xml", "<CodeSystem/>", {}, "only XML"),
        ("a.xml", "<ICD10CM.index/>", {}, "as --synonyms"),
        ("a.csv", "Level,Term,See,Code\n0,Ache,,R52\n", {}, "as --synonyms"),
        ("a.zip", "PK\x03\x04cut", {}, "damaged zip"),
        ("a.csv", "term\nfever\n", {"language": "de"}, "Leave them out"),
    ],
)
def test_a_file_of_another_kind_is_refused(tmp_path, name, content, choices, message):
    with pytest.raises(InputError, match=message):
        ids(write(tmp_path, {name: content}) / name, **choices)
