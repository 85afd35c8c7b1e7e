import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_dabimpm.negatives import Negatives, Pair, Synonyms
from modeling_dabimpm.sampling import Feed, PairStream
from modeling_dabimpm.trainer import Adaptation

PHRASES = st.sampled_from(["flu", "Flu!", "cold", "chill", "ague", "fever", "pox"])
POSITIVES = st.lists(st.builds(Pair, PHRASES, PHRASES, st.just(True), st.sampled_from("abcd")), min_size=1)


def negatives_of(positives):
    return Negatives(positives, Synonyms(positives))


def test_a_hard_negative_is_the_most_similar_phrase_of_another_concept():
    positives = [
        Pair("latent syphilis", "syphilis, latent", True, "a"),
        Pair("tertiary lues", "late syphilis", True, "b"),
        Pair("flu", "influenza", True, "c"),
    ]
    found = negatives_of(positives).hard(positives[:1] * 2, [0, 1])
    assert [(pair.text_pair, pair.label) for pair in found] == [
        ("late syphilis", False),
        ("influenza", False),
    ]


@given(POSITIVES, st.integers())
def test_a_synonym_is_never_a_negative(positives, seed):
    def concepts(phrase):
        return {
            p.concept
            for p in positives
            if phrase.lower().strip("!") in (p.text.lower().strip("!"), p.text_pair.lower().strip("!"))
        }

    negatives = negatives_of(positives)
    for pair, hard in zip(positives, negatives.hard(positives, [1] * len(positives)), strict=True):
        own = concepts(pair.text) | concepts(pair.text_pair)
        allowed = {p.text_pair for p in positives if not own & concepts(p.text_pair)}
        for negative in (hard, negatives.random(pair, random.Random(seed))):
            assert negative.text_pair in allowed if allowed else negative is None


def test_each_batch_has_both_domains_and_a_stream_of_any_length_costs_nothing():
    source, target = ([Pair(f"{kind} {n}", f"{n} {kind}s", True, str(n)) for n in range(50)] for kind in "st")
    feeds = [
        Feed(source, 0, negatives_of(source), 0.5),
        Feed(target, 1, negatives_of(target), labelled=False),
    ]
    stream = PairStream(feeds, 10**12, seed=0)
    for start in (0, 4096, 10**11):
        batch = [stream[index] for index in range(start, start + 8)]
        assert Counter((domain, pair.label) for pair, domain in batch) == {
            (0, True): 2,
            (0, False): 2,
            (1, None): 4,
        }
        assert batch == [PairStream(feeds, 10**12, seed=0)[index] for index in range(start, start + 8)]
    assert {stream[index][0] for index in range(0, 2048, 4)} == set(source)


def test_the_ramp_rises_from_zero_to_lambda():
    ramp = Adaptation("adversarial", 0.5, ramp=True)
    assert [ramp.weight_at(p) for p in (0, 0.1, 1)] == pytest.approx([0, 0.2311, 0.5], abs=1e-4)
    assert Adaptation("adversarial", 0.5).weight_at(0) == 0.5
