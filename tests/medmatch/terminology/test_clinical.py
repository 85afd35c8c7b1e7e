import re
from collections import Counter

import pytest

from benchmarks.clinical.sources import TABLES, lines
from medmatch.languages import CHINESE
from medmatch.lexicon.concepts import concepts
from medmatch.terminology import TerminologyFile, clinical, load_terminology, normalise

IDS = {
    "http://human-phenotype-ontology.org": r"HP:\d{7}",
    "http://purl.obolibrary.org/obo/mondo.owl": r"MONDO:\d{7}",
    "http://id.nlm.nih.gov/mesh": r"D\d{6,9}",
    "https://www.drugbank.ca": r"DB\d{5}",
    "http://loinc.org": r"\d+-\d",
    clinical.LOCAL: r"MEDMATCH:[\w-]+",
}


@pytest.fixture(scope="module")
def terms():
    return load_terminology("clinical")


def test_each_id_is_of_its_system(terms):
    assert {term.slot for term in terms} == {"Symptom", "Disease", "Medicine", "Examination"}
    assert [term.id for term in terms if not re.fullmatch(IDS[term.system], term.id)] == []


def test_no_two_terms_share_a_name(terms):
    names = Counter(name for term in terms for name in set(map(normalise, term.names)))
    assert [name for name, count in names.items() if count > 1] == []


def test_parents_are_terms_and_form_no_cycle(terms):
    assert all(parent in terms for term in terms for parent in term.parents)
    assert not any(
        position in terms.ancestors(parent)
        for position in range(len(terms))
        for parent in terms.parents(position)
    )


def test_every_built_in_concept_is_named(terms):
    assert [key for key in concepts() if key not in terms] == []


def test_the_shipped_file_has_each_medicine_of_the_tables(terms):
    for line in lines(*TABLES.glob("medicines/*.txt")):
        assert set(map(normalise, line.synonyms)) <= set(map(normalise, terms[terms.find(line.name)].names))


def test_it_is_small_and_has_chinese_names(terms):
    assert sum(path.stat().st_size for path in clinical.FILE.parent.iterdir()) < 3e6
    named = Counter(term.slot for term in terms if any(map(CHINESE.script.search, term.synonyms)))
    assert named["Medicine"] >= 300 and named["Examination"] >= 100


def test_a_slot_or_a_class_may_be_chosen():
    antibiotics = TerminologyFile("clinical", domain="Medicine", under="antibiotic").read()
    assert "Keflex" in antibiotics and "ibuprofen" not in antibiotics
