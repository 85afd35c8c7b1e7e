"""Several terminologies in one pass each give what they would give alone."""

import csv
import pickle
from pathlib import Path

import pytest

from medmatch import Detector, InputError, Linker, Term, Terminology, findings_frame, load_terminology
from medmatch.terminology import Terminologies, TerminologyFile
from medmatch.text import reader

SYMPTOMS = (
    "id,term,parent,system\n0,symptom,,urn:s\n1,fever,0,urn:s\n2,cough,0,urn:s\n3,multiple sclerosis,,urn:s\n"
)
SITE = "id,term,synonyms\n1,warfarin,\n2,pyrexia,fever\n4,morphine sulfate,MS\n"
TEXTS = [
    "No fever. She has a cough and takes warfarin.",
    "Known MS, feverrr today",
    "",
    [{"role": "doctor", "content": "Any fever?"}, {"role": "patient", "content": "No, only a cough."}],
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("symptoms.csv").write_text(SYMPTOMS)
    Path("site.csv").write_text(SITE)


BOTH = ["symptoms.csv", "site.csv"]
FLAGS = ("--terms", BOTH[0], "--terms", BOTH[1])


def found(findings):
    return sorted((one["terminology"], one["id"]) for one in findings)


def unnamed(result):
    return {name: value for name, value in result.items() if name != "terminology" and value is not None}


def test_each_gives_what_it_would_alone_and_says_its_system():
    together = Detector(terms=BOTH)(TEXTS)
    for name in BOTH:
        own = [[unnamed(one) for one in findings if one["terminology"] == name] for findings in together]
        assert own == [list(map(unnamed, findings)) for findings in Detector(terms=name)(TEXTS)]
    assert {(one["id"], one["term"], one["system"]) for one in together[0]} == {
        *[("1", "fever", "urn:s"), ("2", "cough", "urn:s")],
        *[("1", "warfarin", None), ("2", "pyrexia", None)],
    }


def test_a_text_is_cleaned_and_split_once(monkeypatch):
    detect, calls = Detector(terms=BOTH), []
    for name in ("cleaned", "sentence_spans"):
        step = getattr(reader, name)
        monkeypatch.setattr(reader, name, lambda *given, step=step: calls.append(step) or step(*given))
    assert len(detect(TEXTS[0])) == 4
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("terms", "names"),
    [
        ([Path("site.csv"), "symptoms.csv"], ["site.csv", "symptoms.csv"]),
        (("site.csv", ["fever"], {"Sign": ["rash"]}), ["site.csv", "terms[1]", "terms[2]"]),
        ([Terminology([Term("a", "fever")]), "site.csv", "site.csv"], ["terms[0]", "site.csv"]),
        (["hpo", TerminologyFile("hpo", under="HP:0025031")], ["hpo", "hpo (2)"]),
        (["hpo", "ICD10CM"], ["hpo", "icd10cm"]),
    ],
)
def test_the_lists_that_stand_for_terminologies(terms, names):
    assert list(load_terminology(terms).sources) == names


def test_a_list_of_terms_stays_one_whatever_files_there_are(caplog):
    Path("billing").mkdir()
    for terms in (["billing"], ["clinical", "admin"], ["hpo", "fever"]):
        terminology = load_terminology(terms)
        assert not isinstance(terminology, Terminologies) and terminology.ids == terms
    assert caplog.text.count("is read as a term") == 1
    with pytest.raises(InputError, match="no such file"):
        Detector(terms=["site.csv", "missing.csv"])
    with pytest.raises(InputError, match="TerminologyFile"):
        Detector(terms=BOTH, under="1")


def test_link_gives_each_ones_answer_under_the_best(cli):
    link = Linker(BOTH)("warfarin")
    assert (link["id"], link["term"], link["terminology"], link["system"]) == (
        "1",
        "warfarin",
        "site.csv",
        None,
    )
    assert list(map(unnamed, link["links"])) == [unnamed(Linker(name)("warfarin")) for name in BOTH]
    rows = cli("link", "fever", *FLAGS, "--shape", "findings").records
    assert [(row["terminology"], row["id"], row["system"]) for row in rows] == [
        ("symptoms.csv", "1", "urn:s"),
        ("site.csv", "2", None),
    ]


def test_a_billable_code_is_withheld_only_by_its_own_terminology():
    billing = Terminology([Term("R50.9", "fever", billable=True)])
    assert [one["id"] for one in Linker([billing, "symptoms.csv"])("no fever")["links"]] == [None, "1"]


def test_a_flag_belongs_to_the_terms_before_it(cli):
    Path("names.csv").write_text("id,term\n1,rat poison\n")
    first, second = (
        ("--terms", "symptoms.csv", "--under", "2"),
        ("--terms", "site.csv", "--synonyms", "names.csv"),
    )
    (record,) = cli("detect", "fever, cough, rat poison", *first, *second, "--terms-system", "urn:w").records
    assert found(record["terms"]) == [("site.csv", "1"), ("site.csv", "2"), ("symptoms.csv", "2")]
    assert {one["system"] for one in record["terms"]} == {"urn:s", "urn:w"}
    assert cli("detect", "a", "--terms-system", "urn:w", *FLAGS).refusal("right after")
    assert cli("detect", "a", *FLAGS, "--under", "0").refusal("follows --terms site.csv")
    assert cli("detect", "a", "--terms", "site.csv", "--terms", "hpo", "--term-column", "x").refusal("hpo")
    assert cli("detect", "a", *FLAGS, "--output", "symptoms.csv").refusal("also an input")
    assert cli("evaluate", "--input", "site.csv", *FLAGS).refusal("one terminology")


def test_counts_and_roll_up_keep_equal_ids_apart(cli):
    rows = cli("detect", "cough", "warfarin", "fever", *FLAGS, "--roll-up", "0", "--shape", "counts").records
    assert {(row["terminology"], row["id"], row["system"], row["texts"]) for row in rows} == {
        *[("symptoms.csv", "0", "urn:s", 2), ("symptoms.csv", "1", "urn:s", 1)],
        *[("symptoms.csv", "2", "urn:s", 1), ("site.csv", "1", None, 1), ("site.csv", "2", None, 1)],
    }
    assert cli("detect", "a", *FLAGS, "--roll-up", "9").refusal("--roll-up")


def test_a_verdict_holds_for_the_terminology_of_its_row(cli):
    cli("detect", "A cough and fever.", *FLAGS, "--shape", "findings", "--output", "sheet.csv")
    with open("sheet.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    marked = [row | {"verdict": "wrong"} for row in rows if row["term"] == "pyrexia"]
    detect = Detector(terms=BOTH, corrections=marked)
    assert found(detect("A cough and fever.")) == [("symptoms.csv", "1"), ("symptoms.csv", "2")]
    assert len(detect.with_corrections([])("A cough and fever.")) == 3


def test_a_correction_may_move_words_to_another_terminology():
    row = {"evidence": "coughing", "id": "2", "terminology": "symptoms.csv", "correct_id": "warfarin"}
    assert found(Detector(terms=BOTH, corrections=[row])("coughing")) == [("site.csv", "1")]
    for row, message in [({"correct_id": "1"}, "column 'terminology'"), ({"correct_id": "9"}, "in none")]:
        with pytest.raises(InputError, match=message):
            Detector(terms=BOTH, corrections=[row | {"evidence": "hot"}])


@pytest.mark.parametrize(("shape", "key"), [("fhir", "id"), ("note-nlp", "note_nlp_id")])
def test_a_code_that_two_terminologies_share_is_exported_once_with_its_usual_id(cli, shape, key):
    Path("again.csv").write_text("id,term,system\n1,fever,urn:s\n")

    def ids(*flags):
        return [record[key] for record in cli("detect", "fever", *flags, "--shape", shape).records]

    assert ids(*FLAGS, "--terms", "again.csv") == ids(*FLAGS[:2]) + ids(*FLAGS[2:])


def test_they_survive_pickling_and_a_bundle(cli):
    detect = Detector(terms=BOTH, roll_up="0", corrections=[{"evidence": "hacking", "correct_id": "cough"}])
    plain, expected, link = Detector(terms=BOTH)(TEXTS), detect([*TEXTS, "hacking"]), Linker(BOTH)("fever")
    assert pickle.dumps(detect) != pickle.dumps(Detector(terms=BOTH[::-1]))
    assert cli("bundle", *FLAGS, "--output", "bundle").status == 0
    for name in BOTH:
        Path(name).unlink()
    assert pickle.loads(pickle.dumps(detect))([*TEXTS, "hacking"]) == expected
    assert Detector("bundle")(TEXTS) == plain
    assert Linker(model="bundle")("fever") == link


def test_a_frame_names_each_rows_terminology():
    frame = findings_frame(["fever", "thanks"], Detector(terms=BOTH))
    assert frame["terminology"].fillna("").tolist() == [*BOTH, ""]


def test_spacy_keeps_equal_ids_in_one_place_apart():
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.add_pipe("medmatch", config={"terms": ["site.csv", [{"id": "2", "term": "fever"}]]})
    doc = nlp("A fever")
    assert {(span.id_, span.kb_id_, span._.medmatch["term"]) for span in doc.spans["medmatch"]} == {
        ("site.csv", "2", "pyrexia"),
        ("terms[1]", "2", "fever"),
    }
