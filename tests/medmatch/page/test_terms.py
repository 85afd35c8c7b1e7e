import pytest

from tests.conftest import ROOT

TEXT = "A fever and a cough."
STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize(
    ("query", "by_meaning", "first"),
    [("HEAD", False, "S4"), ("pyrex", False, "S1"), ("s3", False, "S3"), ("throwing up", True, "S5")],
)
def test_a_term_is_found_by_name_code_or_meaning(tab, query, by_meaning, first):
    assert tab("terms/search", query=query, by_meaning=by_meaning)["terms"][0]["id"] == first


def test_each_pasted_list_keeps_its_corrections_and_is_offered_at_the_next_start(start):
    tab = start()
    tab("terms/paste", text="fever\ncough")
    first = tab.look()["terminology"]
    assert [term["term"] for term in tab("terms/search", query="")["terms"]] == ["fever", "cough"]
    tab.judge(TEXT, "fever", "fever")
    tab.judge(TEXT, "cough", "cough")
    assert "copied" in tab("terms/paste", text="cough, rash")["warnings"][0]
    tab.look()
    assert tab.rows("term") == [("cough",)]

    tab = start()
    assert tab.rows() == [] and {"key": first, "name": "Pasted list: fever, cough"} in tab.state["choices"]
    tab("terms/choose", key=first)
    tab.look()
    assert tab.rows("term") == [("fever",), ("cough",)]


def test_an_upload_takes_over_only_the_corrections_whose_ids_mean_the_same(tab):
    assert tab.upload("terms/upload", "site.csv", "code,name\n1,fever\n2,cough\n").status_code == 200
    tab.look()
    tab.judge(TEXT, "fever", "1")
    tab.judge(TEXT, "cough", "2")
    tab.upload("terms/upload", "site.csv", "code,name\n1,gout\n2,cough\n")
    tab.look()
    assert tab.rows("term") == [("cough",)]


def test_a_bad_file_is_refused_in_the_pages_words_and_changes_nothing(tab):
    before = tab.state
    detail = tab.upload("terms/upload", "bad.csv", "code,label,kind\n1,gout,x\n").json()["detail"]
    assert "bad.csv" in detail and "--" not in detail and "/" not in detail
    assert tab.look() == before


def test_a_trained_linkers_own_terms_are_searched_and_corrected_apart(start):
    tab = start(linker=str(STORED / "v2" / "linker"), terms=None, model=str(STORED / "v3-bundle" / "bundle"))
    last = tab("terms/search", query="", task="link")["terms"][-1]
    tab.judge("wibble", "wibble", means=last["id"], task="link")
    assert tab.found("wibble", "link") == {last["term"]: "present"}
