import pytest

from medmatch.models.pipelines import phrase_matching
from tests import tiny

POSITIVES = tiny.positive_pairs()
NEGATIVES = [{**pair, "text_pair": POSITIVES[n - 9]["text_pair"]} for n, pair in enumerate(POSITIVES)]


@pytest.fixture(scope="module")
def same(pair_model):
    return phrase_matching(pair_model)


def test_it_has_learnt_from_positive_pairs_alone(same):
    assert sum(answer["match"] for answer in same(POSITIVES)) >= 34
    assert sum(answer["match"] for answer in same(NEGATIVES)) <= 4


@pytest.mark.parametrize("batch_size", [1, 3, None])
def test_alone_equals_batched(same, batch_size):
    pairs = [{"text": "pain " * n + "☃", "text_pair": p["text_pair"]} for n, p in enumerate(POSITIVES[:7])]
    batched = [answer["score"] for answer in same(pairs, batch_size=batch_size)]
    assert batched == pytest.approx([same(pair)["score"] for pair in pairs], abs=1e-5)


def test_a_repeated_phrase_is_encoded_once(same, monkeypatch):
    encode, rows = same.scorer.encode, []
    monkeypatch.setattr(same.scorer, "encode", lambda **i: rows.append(len(i["input_ids"])) or encode(**i))
    same([("liver pain", pair["text_pair"]) for pair in POSITIVES], batch_size=4)
    assert sum(rows) == 1 + len(POSITIVES)


def test_empty_and_identical_phrases_need_no_model(same):
    answers = same([("", "pain"), ("", ""), ("Liver  PAIN", "liver pain"), ("☃☄", "☃☄")])
    assert [(a["match"], a["score"]) for a in answers] == [(False, 0), (False, 0), (True, 1), (True, 1)]


def test_a_long_phrase_is_read_to_its_end_or_refused(same):
    first, second = (
        same({"text": "of " * 999 + last, "text_pair": "cyst renal"}) for last in ("cyst", "pain")
    )
    assert first["score"] != second["score"]
    with pytest.raises(ValueError, match="at most 2048 words, got one of 3000"):
        same({"text": "of " * 3000, "text_pair": "pain"})


@pytest.mark.parametrize(
    "inputs", ["pain", {"text": "pain"}, [{"text": "a", "text_pair": None}], ["ab", "cd"]]
)
def test_anything_but_pairs_is_refused(same, inputs):
    with pytest.raises(TypeError, match="text_pair"):
        same(inputs)
