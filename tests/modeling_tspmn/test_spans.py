"""A TSPMN that carries term vectors: its table, its best spans, and its batches."""

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from medmatch.training.options import PretrainOptions
from medmatch.training.ready_slots.recipe import untrained_model
from modeling_tspmn import SlotFillingPipeline, TSPMNForTermMatching
from modeling_tspmn.spans_tspmn import LONGEST_SPAN, SOFTENING, Spans
from tests import tiny

VECTORS = tiny.make_vectors()


@pytest.fixture(scope="module")
def fill(encoder, tmp_path_factory):
    """It is saved and opened again, and scores by its vectors alone."""
    model, processor = untrained_model(PretrainOptions(model_name_or_path=encoder), VECTORS)
    model.matching_head.trained.fill_(1)
    model.config.span_weights = {"vectors": [1.0, 0.2], "encoder": [0.0, 0.0]}
    model.save_pretrained(folder := tmp_path_factory.mktemp("with-vectors"))
    return SlotFillingPipeline(TSPMNForTermMatching.from_pretrained(folder), processor.tokenizer)


def test_the_table_gives_a_phrase_the_vector_that_the_term_vectors_give(fill):
    phrases = ["skull pounds", "emesis", "so hot emesis cough", "can't cough", "unheard hacking"]
    ids = fill.tokenizer(phrases, padding=True, return_tensors="pt")["input_ids"]
    found = normalize(fill.model.tspmn.word_table(ids).sum(1), dim=1)
    assert np.allclose(found, VECTORS(phrases), atol=0.01)


def test_cosines_are_those_of_plain_sums_within_clauses():
    torch.manual_seed(0)
    tokens, term = torch.randn(1, 24, 6), torch.randn(6)
    words, starts, breaks = (torch.ones(1, 24, dtype=torch.bool) for _ in range(3))
    words[0, 0], starts[0, [3, 9]], breaks[0] = False, False, torch.arange(24) == 5
    spans = Spans(words, starts, breaks)
    of_spans, of_clauses = spans.cosines(tokens, term[None, None], torch.tensor([0]))

    def cosine(first, stop):
        total = tokens[0, first:stop].sum(0)
        return pytest.approx(float(total @ term / term.norm() / (total @ total + SOFTENING).sqrt()), abs=1e-4)

    expected = set()
    for opening, closing in ((1, 5), (6, 24)):
        edges = [place for place in range(opening, closing + 1) if place not in (3, 9)]
        for first, stop in ((a, b) for a in edges for b in edges if 0 < b - a <= LONGEST_SPAN):
            expected.add((first, stop - first - 1))
            assert of_spans[0, 0, first, stop - first - 1].item() == cosine(first, stop)
            assert of_clauses[0, 0, first, 0].item() == cosine(opening, closing)
    assert set(map(tuple, spans.allowed[0].nonzero().tolist())) == expected


def test_before_training_it_finds_what_the_vectors_know_with_its_evidence(fill):
    found = fill("hello doctor, temples throb, queasy", terms=["headache", "nausea", "cough"])
    assert {one["term"]: one["evidence"]["text"] for one in found} == {
        "headache": "temples throb",
        "nausea": "queasy",
    }


def test_a_term_is_read_with_its_description(fill):
    terms = [{"id": "bare", "term": "pathway"}, {"id": "told", "term": "pathway", "description": "a fever"}]
    assert [one["id"] for one in fill("burning up", terms=terms)] == ["told"]


def test_a_score_depends_on_no_other_text_or_term(fill, monkeypatch):
    monkeypatch.setattr(fill.model.config, "span_weights", {"vectors": [0.4, 0.2], "encoder": [0.4, 0.2]})
    texts = ["so hot", "...", "please help " * 60 + "hacking", "emesis, can't"]
    terms = ["fever", "cough at night since monday", "emesis"]
    for text, together in zip(texts, fill(texts, terms=terms, threshold=0), strict=True):
        alone = {term: fill(text, terms=[term], threshold=0)[0]["score"] for term in terms}
        assert {one["term"]: one["score"] for one in together} == pytest.approx(alone, abs=1e-4)
