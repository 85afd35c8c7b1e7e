"""What every job promises, with no model and with each kind of model.

The trained models here are tiny and were taught nothing of these terms. With a threshold of 0 they would
say yes to anything, so only the shared stages can keep the promises.
"""

import pytest

from medmatch import Detector, Linker, Matcher

TERMS = [
    {"id": "B", "term": "Burn", "billable": False},
    {"id": "B1", "term": "First degree burn", "billable": True, "parents": ["B"]},
    {"id": "B9", "term": "Burn, unspecified", "billable": True, "parents": ["B"]},
    {"id": "K", "term": "Left kidney stone", "billable": True},
    {"id": "L", "term": "Hodgkin lymphoma", "billable": True},
    {"id": "S", "term": "Low serum sodium", "billable": True},
    {"id": "O", "term": "Small bowel obstruction", "billable": True},
    {"id": "P", "term": "Patellofemoral pain syndrome", "billable": True},
]
NAMES = {term["id"]: term["term"] for term in TERMS}
MODELS = {
    "detect": (None, "encoder", "link_model", "slot_model"),
    "link": (None, "encoder", "link_model"),
    "match": (None, "encoder", "pair_model"),
}
SETUPS = [(job, model) for job, models in MODELS.items() for model in models]


class Job:
    """Gives any job one form: the terms that it takes a phrase for, with their scores."""

    def __init__(self, job, model):
        self.job = job
        self.run = {
            "detect": lambda: Detector(model, TERMS, threshold=0),
            "link": lambda: Linker(TERMS, model, threshold=0),
            "match": lambda: Matcher(model, threshold=0.06),
        }[job]()

    def __call__(self, phrase):
        if self.job == "match":
            answers = self.run.match([(phrase, name) for name in NAMES.values()])
            return {id: answer.score for id, answer in zip(NAMES, answers, strict=True) if answer.match}
        found = self.run(phrase) if self.job == "detect" else self.run(phrase, top_k=len(TERMS))["candidates"]
        return {one["id"]: one["score"] for one in found if one["score"]}


@pytest.fixture(scope="module", params=SETUPS, ids=str)
def job(request):
    name, model = request.param
    return Job(name, model and request.getfixturevalue(model))


@pytest.mark.parametrize(
    ("phrase", "id"),
    [
        ("third degree burn", "B1"),
        ("right kidney stone", "K"),
        ("non-Hodgkin lymphoma", "L"),
        ("high serum sodium", "S"),
    ],
)
def test_a_contradiction_is_refused(job, phrase, id):
    assert id in job(NAMES[id])
    assert id not in job(phrase)


@pytest.mark.parametrize(("short", "id"), [("SBO", "O"), ("PFPS", "P")])
def test_a_short_form_is_spelt_out(job, short, id):
    assert job(short)[id] >= 0.5


@pytest.mark.parametrize(("name", "model"), [one for one in SETUPS if one[0] != "match"], ids=str)
def test_a_billable_code_is_given(name, model, request):
    """`match` answers with no code."""
    job = Job(name, model and request.getfixturevalue(model))
    found = [one["id"] for one in job.run("burn")] if name == "detect" else [job.run("burn")["id"]]
    assert "B9" in found and "B" not in found
