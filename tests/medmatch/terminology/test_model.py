import pickle
from dataclasses import replace

import pytest

from medmatch.errors import InputError
from medmatch.models.linker_folder import LinkerFiles
from medmatch.terminology import (
    ICD10CM,
    RollUp,
    Term,
    Terminology,
    TerminologyFile,
    load_terminology,
    stored,
)
from tests.medmatch.terminology.conftest import TERMS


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


def test_a_column_of_parents_holds_ids_or_names(saved, caplog):
    rows = '1,"Pain, chest",,no\n2,Lung,,\n3,Pleurisy,"Pain, chest",yes\n'
    rows += '3,Stitch,2,\n4,Both,"1, 2",\n5,Lost,9,\n'
    terminology = load_terminology(saved("terms.csv", f"Code,Name,Parent ID,Billable\n{rows}"))
    assert [term.parents for term in terminology] == [(), (), ("1", "2"), ("1", "2"), ()]
    assert [term.billable for term in terminology] == [False, None, True, None, None]
    assert "passed over: 1, such as '9'" in caplog.text
    assert load_terminology([{"term": "a"}, {"term": "b", "parent": "a"}]).children(0) == [1]


def test_a_term_keeps_its_own_code_system_wherever_it_is_stored(tmp_path):
    table = tmp_path / "mixed.csv"
    table.write_text("id,term,parent,system\nD1,itch,,urn:a\n2-1,sodium,,urn:b\nX,tickle,D1,\n")
    (tmp_path / "names.csv").write_text("id,term\n2-1,Na\n")
    mixed = TerminologyFile(table, synonyms=tmp_path / "names.csv").read()
    LinkerFiles(terminology=mixed).write(tmp_path)
    kept = pickle.loads(pickle.dumps(stored.from_arrays(stored.to_arrays(mixed))))
    listed = load_terminology([term.to_dict() for term in mixed])
    for one in (mixed, kept, listed, LinkerFiles.read(tmp_path).terminology):
        assert list(map(one.system_of, one)) == ["urn:a", "urn:b", None]
    assert mixed.digest != Terminology(replace(term, system=None) for term in mixed).digest
    defaulted = Terminology(mixed, "urn:c").under("D1")
    assert list(map(defaulted.system_of, defaulted)) == ["urn:a", "urn:c"]
