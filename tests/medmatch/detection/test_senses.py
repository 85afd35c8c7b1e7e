"""A word counts in its medical sense, and a term claims no more than the text. Model-written sentences."""

import pytest

from medmatch import Detector, Linker


@pytest.fixture(scope="module")
def hpo():
    return Detector()


def terms(detector, text):
    return {found["term"] for found in detector(text)}


@pytest.mark.parametrize(
    ("term", "medical", "other"),
    [
        ("Depression", "Her depression is deepening.", "Rain collects in a depression in the lawn."),
        ("Seizure", "He had a seizure in the night.", "Customs announced the seizure of the cargo."),
        ("Shock", "She arrived in shock, pale and hypotensive.", "The price of the tickets was a shock."),
        ("Stroke", "He had a stroke and cannot lift his arm.", "It was a stroke of genius to book early."),
    ],
)
def test_a_word_is_found_in_its_medical_sense_only(hpo, term, medical, other):
    assert term in terms(hpo, medical)
    assert term not in terms(hpo, other)


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("Anxiety", "Could you write a letter for the airline about my anxiety?"),
        ("Cough", "Can I fly to Spain with a cough?"),
        ("Skin rash", "Afternoon all, rash again today, could someone ring me"),
        ("Confusion", "hi team, confusion tonight, please advise"),
        ("Fever", "The school sent him home with a fever."),
    ],
)
def test_an_everyday_topic_hides_no_finding(hpo, term, text):
    assert term in terms(hpo, text)


@pytest.mark.parametrize(
    "text",
    [
        "There is no radiation to the jaw.",
        "No radiation",
        "Here are my blood pressure readings",
        "I am not getting any better",
        "I am feeling a bit better",
        "We gave 45 mg at noon.",
        "Her teeth were normal for her age.",
        "I have measured my temperature",
    ],
)
def test_stems_and_units_join_no_unrelated_words(hpo, text):
    assert terms(hpo, text) == set()


@pytest.mark.parametrize("text", ["Bowels no trouble", "Appetite no concerns", "Breathing is not an issue"])
def test_a_denied_problem_describes_none(text):
    detect = Detector(terms=["Diarrhea or constipation", "Poor appetite", "Shortness of breath"])
    assert not [found.term for found in detect.detect([text])[0] if found.is_affirmed]


def test_the_back_of_something_is_not_the_back(hpo):
    assert "Back pain" not in terms(hpo, "I hurt the back of my knee")
    assert "Headache" in terms(hpo, "Pain at the back of my head")


def test_a_bare_synonym_does_not_give_a_term_that_claims_more():
    listed = [{"id": "1", "term": "Recurrent boils", "synonyms": ["Boils", "Frequent boils"]}]
    detect, link = Detector(terms=listed), Linker(listed)
    assert terms(detect, "She has boils on her neck.") == set()
    assert terms(detect, "She has frequent boils on her neck.") == {"Recurrent boils"}
    assert link("frequent boils")["id"] == "1"


def test_a_first_infection_is_not_a_recurrent_one(hpo):
    recurrent = "Recurrent urinary tract infections"
    assert recurrent not in terms(hpo, "This is her first urinary tract infection.")
    assert recurrent in terms(hpo, "She gets frequent urinary tract infections.")
