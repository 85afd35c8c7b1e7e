"""A terminology's hierarchy, its stored form, and `--synonyms`, `--under` and `--roll-up`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medmatch.cli import parser
from medmatch.cli.flags import terms_of
from medmatch.data.labelled import Label, LabelledText
from medmatch.data.links import own_mentions
from medmatch.data.slots import index_labels
from medmatch.errors import InputError
from medmatch.files.arrays import Strings, map_arrays, save_arrays
from medmatch.files.layout import Layout
from medmatch.models.linker_folder import LinkerFiles
from medmatch.terminology import (
    ICD10CM,
    RollUp,
    Term,
    Terminology,
    TerminologyFile,
    load_terminology,
    stored,
    terminology_source,
)
from medmatch.training.corpus import load_dictionary
from medmatch.training.link_data import load_link_data
from medmatch.training.options import LinkerOptions, SlotOptions
from medmatch.training.slot_data import load_slot_data

TERMS = [
    Term("I21", "Heart trouble", "Heart", billable=False),
    Term("R07", "Pain", None, ("疼",), billable=False),
    Term("I21.9", "Infarction", "Heart", (), ("I21", "R07"), ("410",), True),
    Term("I21.9A", "Old infarction", parents=("I21.9", "elsewhere")),
]


@pytest.fixture(params=["in memory", "stored"])
def terminology(request, tmp_path):
    terminology = Terminology(TERMS, ICD10CM, "2026")
    if request.param == "in memory":
        return terminology
    save_arrays(stored.to_arrays(terminology), tmp_path / "terms.safetensors")
    return stored.from_arrays(map_arrays(tmp_path / "terms.safetensors"))


@pytest.fixture
def saved(tmp_path):
    def save(name, content, encoding="utf-8"):
        (tmp_path / name).write_text(content, encoding=encoding)
        return tmp_path / name

    return save


def added(terminology, *files):
    longer = terminology_source(terminology, files)
    assert (list(longer.ids), longer.system) == (list(terminology.ids), terminology.system)
    new = {term.id: term.names[len(old.names) :] for term, old in zip(longer, terminology, strict=True)}
    return {id: names for id, names in new.items() if names}


def test_a_terminology_knows_its_terms_hierarchy_and_former_ids(terminology):
    assert (terminology.terms, terminology.terms[-2:], terminology.version) == (TERMS, TERMS[-2:], "2026")
    assert terminology.digest == Terminology(TERMS, ICD10CM, "2026").digest
    assert (terminology.children(1), terminology.parents(3), terminology.ancestors(3)) == (
        [2],
        [2],
        {0, 1, 2},
    )
    assert (terminology.find("410"), terminology.find("疼"), terminology.find_id("Pain")) == (2, 1, None)
    branch = terminology.under(["410"])
    assert (branch.terms, branch.system, branch.ancestors(1)) == (TERMS[2:], ICD10CM, {0})


def test_a_stored_terminology_decodes_no_term_to_walk_its_hierarchy(monkeypatch):
    terminology = stored.from_arrays(stored.to_arrays(Terminology(TERMS)))
    monkeypatch.setattr(stored, "Term", None)
    assert terminology.ancestors(terminology.find("410")) == {0, 1}


def test_a_linkers_folder_keeps_the_hierarchy_and_the_code_system(terminology, tmp_path):
    LinkerFiles(terminology=terminology).write(tmp_path)
    kept = LinkerFiles.read(tmp_path).terminology
    assert (kept.terms, kept.system, kept.version) == (TERMS, ICD10CM, "2026")


def test_a_cycle_ends():
    cycle = Terminology([Term("a", "a", parents="b"), Term("b", "b", parents=("a", "b")), Term("c", "c")])
    assert (cycle.ancestors(0), cycle.under("a").ids) == ({1}, ["a", "b"])


def test_a_term_rolls_up_to_itself_and_its_ancestors(terminology):
    roll_up = RollUp(terminology, ["R07", "410"])
    assert roll_up("I21.9") == [{"id": "R07", "term": "Pain"}, {"id": "I21.9", "term": "Infarction"}]
    assert (roll_up("I21"), roll_up(None)) == ([], [])
    with pytest.raises(InputError, match="--roll-up: 'I99' is not in"):
        RollUp(terminology, "I99")
    with pytest.raises(InputError, match="--under: 'I99' is not in"):
        terminology.under("I99")


def test_a_term_survives_its_dictionary_and_never_splits_a_string():
    assert [Term.from_dict(term.to_dict()) for term in TERMS] == TERMS
    assert load_terminology([term.to_dict() for term in TERMS[:3]]).terms == TERMS[:3]
    assert list(Term("a", "b").to_dict()) == ["id", "term", "slot", "synonyms"]
    assert Term("a", "b", synonyms="pyrexia").synonyms == ("pyrexia",)
    assert Term.from_dict({"term": "b", "synonyms": "pyrexia", "parents": None}).names == ("b", "pyrexia")


@given(st.lists(st.text(st.characters())))
def test_strings_are_a_list(strings):
    lazy = Strings.from_arrays(Strings.of(strings).to_arrays("names"), "names")
    assert (list(lazy), lazy[::-1], len(lazy)) == (strings, strings[::-1], len(strings))


def test_a_column_of_parents_holds_ids_or_names(saved, caplog):
    rows = '1,"Pain, chest",,no\n2,Lung,,\n3,Pleurisy,"Pain, chest",yes\n'
    rows += '3,Stitch,2,\n4,Both,"1, 2",\n5,Lost,9,\n'
    terminology = load_terminology(saved("terms.csv", f"Code,Name,Parent ID,Billable\n{rows}"))
    assert [term.parents for term in terminology] == [(), (), ("1", "2"), ("1", "2"), ()]
    assert [term.billable for term in terminology] == [False, None, True, None, None]
    assert "passed over: 1, such as '9'" in caplog.text
    assert load_terminology([{"term": "a"}, {"term": "b", "parent": "a"}]).children(0) == [1]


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


@pytest.fixture
def terms_path(saved):
    return saved("terms.csv", "id,term,slot,parent\n1,pain,Sign,\n2,migraine,Disease,1\n3,cyst,Disease,\n")


def test_changes_to_a_file_add_up_and_change_its_digest(terms_path, saved):
    plain = TerminologyFile(terms_path)
    assert len(plain.read()) == 3
    named = terminology_source(plain, saved("a.csv", "id,term\n2,megrim\n3,lump\n"), "1")
    narrow = terminology_source(named, under=["megrim"])
    assert [len(file.read()) for file in (plain, named, narrow)] == [3, 2, 1]
    digests = {file.digest for file in (plain, named, narrow)}
    digests.add(TerminologyFile(terms_path, synonyms=saved("a.csv", "id,term\n2,ache\n"), under="1").digest)
    assert len(digests) == 4


@pytest.mark.parametrize("command", ["detect", "link", "evaluate", "demo"])
def test_each_command_takes_the_flags(terms_path, saved, command):
    base = [command, "--input", "a.csv"] if command == "evaluate" else [command]
    synonyms = ["--synonyms", str(saved("a.csv", "id,term\n2,痛\n", "big5")), "--synonyms-encoding", "big5"]
    flags = [*base, "--terms", str(terms_path), *synonyms, "--under", "2", "--terms-domain", "disease"]
    assert [term.names for term in terms_of(parser().parse_args(flags)).read()] == [("migraine", "痛")]
    with pytest.raises(InputError, match="--under goes with --terms"):
        terms_of(parser().parse_args([*base, "--under", "2"]))


def test_the_recipes_read_their_terms_in_the_given_encoding(saved):
    terms = str(saved("terms.csv", "term,synonyms\nжар,зной\nболь,резь\n", "koi8-r"))
    texts = str(saved("texts.csv", "text,labels\n" + "".join(f"hot {n},жар\n" for n in range(20))))
    slots = load_slot_data(SlotOptions(terms=terms, terms_encoding="koi8-r", train_file=texts), 0)
    links = load_link_data(LinkerOptions(terms=terms, terms_encoding="koi8-r"), 0)
    assert slots.terminology.ids == links.terminology.ids == ["жар", "боль"]
    with pytest.raises(InputError, match="not valid ascii"):
        load_dictionary([terms], "ascii")


def test_an_unknown_label_is_not_quoted_if_it_could_be_a_patients_text(saved):
    terminology, text = Terminology(TERMS), "Ann Lee feels faint"
    with pytest.raises(InputError, match="line 2") as as_id:
        own_mentions(str(saved("a.csv", f"text,id\nI21,{text}\n")), Layout(), terminology)
    with pytest.raises(InputError, match="line 2") as as_label:
        index_labels([LabelledText("I21", (Label.parse(text),), "line 2")], terminology)
    assert "Ann" not in f"{as_id.value} {as_label.value}"
