import gzip
import json
import math
import random

import numpy as np
import pytest
import torch

from dataset_scripts.medmatch_corpus import split_of
from medmatch import Detector, Linker
from medmatch.jobs.toolbox import Toolbox
from medmatch.training.options import VectorOptions
from medmatch.training.vectors import model, sources, train_vectors
from medmatch.training.vectors.quizzes import Quizzes
from medmatch.training.vectors.vocabulary import build_tokenizer
from medmatch.vectors.table import TermVectors

# Made-up words, so that only this corpus can have taught them.
DESCRIBED = (
    "fever|glorp skin|so glorp today\ncough|snarf chest|snarf all night\nNONE|thank you|see you soon\n"
)
TEAM = "team: T\n\nbill|Billing|Money owed.\nfever|Fever|Hot.\n\n"
TEAM += "I got a [{}](bill), thanks. [No glorp](fever absent).\n"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    teams = {split_of(f"team{n}", 3): f"team{n}" for n in range(9)}
    files = {
        "descriptions/en/a.txt": DESCRIBED,
        "descriptions/zh/a.txt": "fever|咕噜咕噜\n",
        f"teams/en/{teams['train']}.txt": TEAM.format("wibble"),
        f"teams/en/{teams['validation']}.txt": TEAM.format("heldout"),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return folder


def test_the_loss_is_a_cross_entropy_with_none_of_these_as_an_answer():
    torch.manual_seed(0)
    texts, terms = (torch.nn.functional.normalize(torch.randn(count, 5)) for count in (3, 4))
    answers = [[1], [], [0, 3]]
    table = torch.tensor([[term in own for term in range(4)] for own in answers])
    for text, own, loss in zip(texts, answers, model.quiz_losses(texts, terms, table), strict=True):
        odds = [math.exp(model.SHARPNESS * float(text @ term)) for term in terms]
        nothing = math.exp(model.SHARPNESS * model.COSINE_OF_NOTHING)
        right = sum(odds[term] for term in own) if own else nothing
        assert float(loss) == pytest.approx(-math.log(right / (sum(odds) + nothing)), abs=1e-4)


def test_a_word_that_has_no_token_is_spelt_in_pieces():
    tokenizer = build_tokenizer([("Sore throat 感冒了", True)], ["tablet"])
    assert tokenizer.encode("SORE, tablets; 感冒").tokens == ["▁sore", "▁tablet", "s", "▁", "感冒"]


def test_a_validation_team_can_be_held_out_and_a_denial_has_no_term(corpus):
    gathered = sources.gather(corpus, None, hold_out=True)
    (team,) = gathered.teams
    assert {("wibble", (0,)), ("No glorp", ()), ("thanks", ())} == {
        (text, tuple(ids)) for text, ids in team.examples
    }
    assert not any("heldout" in text for text, _ in gathered.texts())
    assert [len(sources.gather(corpus, None, share).teams) for share in (0.0, 1.0)] == [0, 2]


def test_a_published_concept_joins_the_one_that_has_its_name(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_hpo", list)
    rows = {
        "mondo": {
            "id": "M:2",
            "term": "Pyrexia",
            "synonyms": ["hot state"],
            "description": "Heat. More.",
            "parent": ["M:1"],
        },
        "mesh": {"id": "D1", "term": "Struvite", "synonyms": [], "parent": [], "trees": ["D01"]},
        "medicines": {
            "term": "Sertraline",
            "synonyms": ["Zoloft", "Apo Sertraline"],
            "xrefs": ["medlineplus:a1"],
        },
    }
    for name, row in rows.items():
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    gathered = sources.gather(corpus, tmp_path)
    (fever,) = (concept for concept in gathered.concepts if "hot state" in concept.names)
    assert (fever.names[0], fever.definitions, "glorp skin" in fever.descriptions) == (
        "fever",
        ["Heat"],
        True,
    )
    assert gathered.medicines == ["Sertraline", "Zoloft"]
    assert not any("Struvite" in concept.names for concept in gathered.concepts)


def test_a_quiz_depends_on_the_seed_and_its_number_alone(corpus):
    gathered = sources.gather(corpus, None)
    first, second = Quizzes(gathered, 20, seed=1), Quizzes(gathered, 20, seed=1)
    order = random.Random(0).sample(range(20), 20)
    assert {number: second[number] for number in order} == dict(enumerate(first))
    assert Quizzes(gathered, 20, seed=2)[0] != first[0]


def test_trained_vectors_learn_their_corpus_and_serve_as_a_model(corpus, encoder, tmp_path):
    options = VectorOptions(corpus_dir=str(corpus), size=32, english_encoder=encoder, chinese_encoder=encoder)
    train_vectors(
        options, output_dir=str(tmp_path), max_steps=120, learning_rate=0.03, per_device_train_batch_size=6
    )
    vectors = TermVectors.read(tmp_path)
    nearest = (
        vectors(["glorp", "snarf", "wibble", "咕噜咕噜"]) @ vectors(["fever", "cough", "Billing"]).T
    ).argmax(1)
    assert nearest.tolist() == [0, 1, 2, 0]
    assert np.allclose(np.linalg.norm(vectors.known.vectors, axis=1), 1, atol=0.01)
    assert Linker(["fever", "cough"], tmp_path)("snarf")["candidates"][0]["term"] == "cough"
    assert Detector(tmp_path, ["Billing", "Parking"], threshold=0)("a wibble")[0]["term"] == "Billing"
    served = Toolbox(model=str(tmp_path), terms=["fever", "cough"])
    assert served.new_linker(served.new_detector())("snarf")["candidates"][0]["term"] == "cough"
