"""Finding what is described, and reading a team's own categories. The sentences are model-written."""

import pickle

import pytest

from medmatch import Detector, load_terminology
from medmatch.lexicon.categories import alternatives
from medmatch.lexicon.concepts import concept_forms

CATEGORIES = """\
id,name,description
gut,Nausea or vomiting,Feeling sick or being sick.
eye,Eye problem,"Changes in sight, or a red or sore eye."
sleep,Trouble sleeping,Cannot fall asleep or stay asleep.
harm,Self-harm risk,Thoughts of suicide or of hurting oneself.
tired,Fatigue,Unusual tiredness.
refill,Repeat prescription,Needs more of a medicine.
bill,Billing,Questions on charges and payments.
r7,Pathway 7,Trouble with a urinary catheter or its bag.
"""


@pytest.fixture(scope="module")
def terms(tmp_path_factory):
    path = tmp_path_factory.mktemp("categories") / "categories.csv"
    path.write_text(CATEGORIES)
    return path


@pytest.fixture(scope="module")
def team(terms):
    return Detector(terms=terms)


def affirmed(detector, text):
    return {finding.id for finding in detector.detect([text])[0] if finding.is_affirmed}


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Dizziness/fainting", ["Dizziness", "fainting"]),
        ("Blurred or double vision", ["Blurred vision", "double vision"]),
        ("Pain in arm or leg", ["Pain in arm", "Pain in leg"]),
        ("Fever, chills or rigors", ["Fever", "chills", "rigors"]),
        ("Nausea and vomiting", ["Nausea", "vomiting"]),
        ("Signs of sepsis", ["sepsis"]),
        ("Bleeding (rectal)", []),
        ("恶心或呕吐", ["恶心", "呕吐"]),
        ("中风征兆", ["中风"]),
        ("Wound redness or swelling", ["Wound redness", "Wound swelling"]),
        ("Pain or swelling at injection site", ["Pain at injection site", "swelling at injection site"]),
        ("Sore throat or cough", ["Sore throat", "cough"]),
        ("Chest pain or palpitations", ["Chest pain", "palpitations"]),
        ("Eye problem", []),
        ("Hand, foot and mouth disease", []),
        ("Cough with blood or pus", []),
        ("Hepatitis B or C", []),
    ],
)
def test_a_name_is_read_as_people_mean_it(name, parts):
    assert alternatives(name, concept_forms()) == parts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Puking since breakfast.", {"gut"}),
        ("The print in the paper has gone all fuzzy.", {"eye"}),
        ("I toss and turn until dawn.", {"sleep"}),
        ("Everyone would be better off if I were dead.", {"harm"}),
        ("I'm down to my last two tablets.", {"refill"}),
        ("You charged my card twice.", {"bill"}),
        ("晚上翻来覆去到天亮", {"sleep"}),
        ("Thanks, see you at the garden party.", set()),
    ],
)
def test_a_described_problem_is_found(team, text, expected):
    assert affirmed(team, text) == expected


def test_a_description_is_read_for_its_meaning_and_is_no_synonym(team, terms):
    text = "My catheter is blocked and nothing drains into the bag."
    assert affirmed(team, text) == {"r7"}
    assert affirmed(Detector(terms=[term.term for term in team.terminology]), text) == set()
    assert load_terminology(terms)[0].synonyms == ()
    assert pickle.loads(pickle.dumps(team))(text) == team(text)


@pytest.mark.parametrize("column", ["description", "definition"])
def test_a_description_comes_from_python_too(column):
    assert load_terminology([{"term": "A", column: "What it is."}])[0].description == "What it is."


def test_a_lone_description_column_still_holds_the_names(tmp_path):
    (tmp_path / "codes.csv").write_text("code,description\nR51,Headache\n")
    (term,) = load_terminology(tmp_path / "codes.csv")
    assert (term.term, term.description) == ("Headache", None)


def test_each_problem_of_a_sentence_has_its_own_evidence(team):
    found = {
        one["id"]: one["evidence"]["text"]
        for one in team.with_threshold(0.1)("I toss and turn until dawn, and you charged my card twice.")
    }
    assert "dawn" in found["sleep"] and "charged" not in found["sleep"]
    assert "charged" in found["bill"] and "dawn" not in found["bill"]


def test_context_applies_to_what_is_described(team):
    (relative,) = team("My brother tosses and turns until dawn.")
    assert (relative["id"], relative["subject"]) == ("sleep", "family")
    assert affirmed(team.with_threshold(0.1), "I have no strength left for anything.") == {"tired"}
    assert affirmed(team, "Patient denies wanting to die.") == set()
    assert affirmed(team, "Where is the insomnia clinic?") == set()
    assert affirmed(team, "No fuzziness of sight.") == set()


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("constipation", "My nose is all blocked up."),
        ("vomiting", "I feel queasy."),
        ("headache", "I have an earache."),
        ("fever", "She was treated for glandular fever."),
        ("weight gain", "The weight loss worries me."),
        ("ARM", "He fell on his arm."),
    ],
)
def test_something_else_does_not_go_to_the_lists_only_term(term, text):
    assert Detector(terms=[term])(text) == []


def test_a_thousand_unrelated_terms_change_nothing(team):
    texts = ["I toss and turn until dawn.", "You charged my card twice."]
    longer = Detector(terms=[*team.terminology, *(f"Form {number}" for number in range(1100))])
    assert [affirmed(longer, text) for text in texts] == [affirmed(team, text) for text in texts]


def test_a_text_gets_the_same_findings_wherever_it_stands(team):
    long = "Thanks for the call. I toss and turn until dawn. " * 70
    texts = ["", "...", "the", "You charged my card twice.", long, "😀 不"]
    assert team(texts) == [team(text) for text in texts]


def test_a_bundle_keeps_the_descriptions(cli, terms, tmp_path):
    assert cli("bundle", "--terms", terms, "--output", tmp_path / "bundle").status == 0
    (record,) = cli("detect", "My catheter is blocked.", "--model", tmp_path / "bundle").records
    assert [found["id"] for found in record["terms"]] == ["r7"]


def test_evaluate_counts_what_a_user_would_filter_for(cli, terms, tmp_path):
    rows = ["Vomiting all night,gut", "No vomiting today,", "My aunt has fatigue,", "No fatigue,tired"]
    (tmp_path / "labelled.csv").write_text("\n".join(["text,labels", *rows]))
    (figures,) = cli("evaluate", "--terms", terms, "--input", tmp_path / "labelled.csv").records
    assert (figures["precision"], figures["recall"]) == (1, 0.5)
