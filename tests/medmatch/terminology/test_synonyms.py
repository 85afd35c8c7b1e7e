import pytest

from medmatch.errors import InputError
from medmatch.terminology import (
    ICD10CM,
    Terminology,
    terminology_source,
)
from tests.medmatch.terminology.conftest import TERMS


def added(terminology, *files):
    longer = terminology_source(terminology, files)
    assert (list(longer.ids), longer.system) == (list(terminology.ids), terminology.system)
    new = {term.id: term.names[len(old.names) :] for term, old in zip(longer, terminology, strict=True)}
    return {id: names for id, names in new.items() if names}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,term\nI21.9,MI\nI21.9,coronary\n"),
        ("a.csv", "410,MI\ni219,coronary\n"),
        ("a.csv", "Synonym;Code\nMI;I21.9\ncoronary;I21.9\n"),
        ("a.csv", "term,synonyms\ninfarction,MI|coronary\n"),
        ("a.csv", "id,name,synonyms\nI21.9,Infarction,MI; coronary\n"),
        ("a.jsonl", '{"id": "I21.9", "synonyms": ["MI", "coronary"]}\n'),
    ],
)
def test_a_sites_list_adds_names(saved, name, content):
    assert added(Terminology(TERMS, ICD10CM), saved(name, content)) == {"I21.9": ("MI", "coronary")}


def test_names_that_cannot_be_added_are_reported(terminology, saved, caplog):
    assert added(terminology, saved("a.csv", "id,term\nR07,ache\nHP:0000001,all\n")) == {"R07": ("ache",)}
    assert "passed over: 1 of 2, such as 'HP:0000001'" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,term\nR99,ache\n", "none of its ids is in the terminology, such as 'R99'"),
        ("id,term\n", "it is empty"),
        ("id,term\nR07,ache\nR07,\n", "line 3: the name is empty"),
        ("id,term\n,ache\n", "line 2: the id is empty"),
        ("ache\npang\n", "id,term"),
        ("Level,Term,See,Code\nfirst,Ache,,R07\n", "line 2: expected the level"),
        ('<?xml version="1.0"?><ICD10CM.tabular/>', "alphabetic index"),
    ],
)
def test_a_bad_file_of_synonyms_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        terminology_source(TERMS[:3], saved("a.csv", content))


def test_translations_add_names_but_not_definitions(terminology, saved):
    babelon = (
        "source_value\tsubject_id\tpredicate_id\ttranslation_value\ttranslation_status\n"
        "Pain\tR07\trdfs:label\tSchmerz; Weh\tOFFICIAL\n"
        "It hurts.\tR07\tIAO:0000115\tEs tut weh.\tOFFICIAL\n"
        "Heart\tI21\trdfs:label\tHeart\tNOT_TRANSLATED\n"
    )
    template = (
        "subject_id\ttranslation_value\nID\tAL oboInOwl:hasExactSynonym@de SPLIT=|\n410\tInfarkt|Schlag\n"
    )
    files = saved("de.babelon.tsv", babelon), saved("de.synonyms.tsv", template)
    assert added(terminology, *files) == {"R07": ("Schmerz; Weh",), "I21.9": ("Infarkt", "Schlag")}


INDEX_CSV = """RowID,Letter,Level,Term,See,SeeAlso,NonEssModif,Code
1,A,0,"Attack, attacks",,Pang,,
2,A,1,heart,"Infarct, acute myocardial",,,
3,A,1,coronary,"Attack, heart",,,
4,A,1,again,"Attack, again",,,
5,A,1,of cancer,"Neoplasm, by site",,,
6,I,0,Infarct,,,(acute),I21.-
7,I,1,"myocardium, myocardial",,,,I21.9
8,I,1,Note: a scar is old,,,,
8,I,2,with,,,,I21.9
9,I,3,old,,,(healed) scar NEC (thin),I21.9A
10,P,0,Pang,"Infarct, with old scar, myocardium, by type",,,
"""


INDEX_XML = """<?xml version="1.0"?><ICD10CM.index><letter><title>A</title>
<mainTerm><title>Attack, attacks</title><seeAlso>Pang</seeAlso>
<term level="1"><title>heart</title><see>Infarct, acute myocardial</see></term>
<term level="1"><title>coronary</title><see>Attack, heart</see></term>
<term level="1"><title>again</title><see>Attack, again</see></term>
<term level="1"><title>of cancer</title><see>Neoplasm, by site</see></term></mainTerm>
<mainTerm><title>Infarct<nemod>(acute)</nemod></title><code>I21.-</code>
<term level="1"><title>myocardium<nemod>(wall)</nemod>, myocardial</title><code>I21.9</code></term>
<term level="1"><title>Note: a scar is old</title><term level="2"><title>with</title><code>I21.9</code>
<term level="3"><title>old<nemod>(healed)</nemod> scar NEC</title><code>I21.9A</code></term></term>
</term></mainTerm>
<mainTerm><title>Pang</title><see>Infarct, with old scar, myocardium, by type</see></mainTerm>
</letter></ICD10CM.index>"""


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", INDEX_CSV), ("a.xml", INDEX_XML)], ids=["csv", "xml"]
)
def test_the_alphabetic_index_is_followed_to_its_codes(saved, caplog, name, content):
    assert added(Terminology(TERMS, ICD10CM), saved(name, content)) == {
        "I21": ("Infarct",),
        "I21.9": ("heart attack", "coronary attack", "myocardium infarct", "myocardial infarct"),
        "I21.9A": ("myocardium infarct with old scar", "Pang"),
    }
    assert "leads to no one code are passed over: 2" in caplog.text
    assert 'like "in" are passed over: 1' in caplog.text
