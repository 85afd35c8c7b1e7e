import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from medmatch.models.pipelines import slot_filling
from modeling_tspmn import SlotFillingPipeline, TSPMNForTermMatching, TSPMNProcessor
from modeling_tspmn.building import from_encoder
from modeling_tspmn.scoring_tspmn import TermCache
from tests import tiny

TERMS = [*tiny.WORDINGS, *(pair["text"] for pair in tiny.positive_pairs())]
TEXTS = [row["text"] for row in tiny.messages(12, seed=5)]


@pytest.fixture(scope="module")
def fill(slot_model):
    return slot_filling(slot_model)


def scores(found):
    return {entry["term"]: entry["score"] for entry in found}


def test_it_has_learnt_wordings_that_share_no_word_with_their_terms(fill):
    rows = tiny.messages(100, seed=1)
    found = fill([row["text"] for row in rows])
    assert sum(set(scores(own)) == set(row["labels"]) for own, row in zip(found, rows, strict=True)) >= 95


@given(st.lists(st.sampled_from(TERMS), min_size=1, unique=True))
def test_a_score_does_not_depend_on_the_other_terms(fill, terms):
    everything = scores(fill(TEXTS[1], terms=TERMS, threshold=0))
    assert scores(fill(TEXTS[1], terms=terms, threshold=0)) == pytest.approx(
        {t: everything[t] for t in terms}, abs=1e-4
    )


@pytest.mark.parametrize("batch_size", [1, 3, None])
def test_alone_equals_batched(fill, batch_size):
    for text, found in zip(TEXTS, fill(TEXTS, threshold=0, batch_size=batch_size), strict=True):
        assert scores(found) == pytest.approx(scores(fill(text, threshold=0)), abs=1e-4)


def test_a_term_in_the_last_sentence_of_20000_characters_is_found_and_located(fill):
    text = "hello doctor, thank you, " * 800 + "😀 QUEASY"
    (found,) = fill(text)
    evidence = found["evidence"]
    assert found["term"] == "nausea"
    assert evidence["start"] > 19_800
    assert text[evidence["start"] : evidence["end"]] == evidence["text"]


@pytest.mark.parametrize("layout", ["late", "joint"])
def test_many_terms_take_nothing_from_the_text(fill, layout):
    processor = TSPMNProcessor(fill.tokenizer, layout, window=40, max_positions=130)
    inputs = processor("queasy " * 37, [f"liver failure {n}" for n in range(300)])
    assert inputs["input_ids"].shape[1] <= 130
    assert set(inputs["word_mask"].sum(1).tolist()) == {37}
    assert inputs["pair_index"].tolist() == list(range(300))


@given(st.lists(st.text(st.sampled_from("ab É́ 发烧😀\u200b\n[SEP]"), max_size=60), min_size=1, max_size=3))
def test_windows_cover_every_token_and_point_into_the_original_text(fill, contents):
    processor = TSPMNProcessor(fill.tokenizer, window=12)
    (windows,) = processor.split([[{"role": "doctor", "content": content} for content in contents]])
    expected = {
        (turn, *span) for turn, own in enumerate(processor.tokenize(contents)) for span in own.offsets
    }
    assert {place for window in windows for place in window.places if place} == expected
    assert all(len(window.ids) <= 10 and window.places[0] is None for window in windows)
    assert all(fill.tokenizer.sep_token_id not in window.ids for window in windows)


def test_empty_texts_get_empty_results_in_their_places(fill):
    assert [list(scores(own)) for own in fill(["", "queasy", " \n", "\ud83d"])][:3] == [[], ["nausea"], []]
    assert fill([]) == []


def test_each_text_may_have_its_own_terms(fill):
    found = fill(["queasy", "queasy", "so hot"], terms=[["nausea", "cough"], [], ["fever"]], threshold=0)
    assert [list(scores(own)) for own in found] == [["nausea", "cough"], [], ["fever"]]


def test_a_term_scores_as_its_best_name(fill):
    names = scores(fill(TEXTS[1], terms=TERMS[:4], threshold=0))
    terms = [{"term": TERMS[0], "synonyms": TERMS[1:3]}, TERMS[3]]
    expected = {TERMS[0]: max(names[name] for name in TERMS[:3]), TERMS[3]: names[TERMS[3]]}
    assert scores(fill(TEXTS[1], terms=terms, threshold=0)) == pytest.approx(expected, abs=1e-5)
    assert [found["term"] for found in fill("queasy", terms=[{"term": "cough", "synonyms": ["nausea"]}])] == [
        "cough"
    ]


def test_terms_by_slot_and_dialogues(fill):
    dialogue = [{"role": "patient", "content": "hello doctor"}, {"role": "patient", "content": "queasy"}]
    (found,) = fill(dialogue, terms={"Symptom": ["nausea"], "Other": ["cough"]})
    assert (found["slot"], found["id"], found["status"]) == ("Symptom", "nausea", "present")
    assert found["evidence"]["text"] in dialogue[found["evidence"]["turn"]]["content"]


@pytest.mark.parametrize(
    ("text", "terms", "message"),
    [
        ("a", [], "vocabulary is empty"),
        ("a", "cough", "got the string"),
        ("a", [""], "non-empty"),
        ([{"role": "nurse", "content": "a"}], None, "turn 1"),
        ([None], None, "got NoneType"),
        (["a", "b"], [["cough"]], "2 lists"),
    ],
)
def test_bad_arguments_are_named(fill, text, terms, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fill(text, terms=terms)


@pytest.mark.parametrize("change", [lambda w: w.add_(torch.randn_like(w)), lambda w: w.data.mul_(-1)])
def test_term_states_are_computed_once_and_never_stale(slot_model, monkeypatch, change):
    fill, calls = slot_filling(slot_model), []
    encode = fill.model.tspmn.encode_terms
    monkeypatch.setattr(fill.model.tspmn, "encode_terms", lambda *given: calls.append(1) or encode(*given))
    before = scores(fill(TEXTS, threshold=0, batch_size=2)[1])
    fill(TEXTS)
    assert len(calls) == 1
    with torch.no_grad():
        change(fill.model.get_input_embeddings().weight)
    fresh = SlotFillingPipeline(fill.model, fill.tokenizer)
    assert scores(fill(TEXTS[1], threshold=0)) == scores(fresh(TEXTS[1], threshold=0)) != before


def test_a_vocabulary_larger_than_the_cache_gives_the_same_scores(slot_model, fill):
    small = slot_filling(slot_model)
    small.scorer.cache = TermCache(small.model.tspmn, limit=2000)
    terms = [f"{term} {n}" for term in TERMS for n in range(10)]
    expected = scores(fill(TEXTS[0], terms=terms, threshold=0))
    assert scores(small(TEXTS[:2], terms=terms, threshold=0)[0]) == pytest.approx(expected, abs=1e-4)
    assert sum(states.nbytes for states in small.scorer.cache._states.values()) <= 2000


def test_an_untrained_or_missing_head_is_an_error(encoder, fill, tmp_path):
    fill.model.tspmn.save_pretrained(tmp_path)
    for model in (
        from_encoder(TSPMNForTermMatching, encoder)[0],
        TSPMNForTermMatching.from_pretrained(tmp_path),
    ):
        with pytest.raises(ValueError, match=r"untrained.*medmatch train slots"):
            SlotFillingPipeline(model, fill.tokenizer)("queasy", terms=["nausea"])
