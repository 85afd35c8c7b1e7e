import random
import re
from collections import Counter
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tspmn import TSPMNForTermMatching, TSPMNProcessor
from modeling_tspmn.building import from_encoder
from modeling_tspmn.collators import PreTrainingCollator, SlotExample, TermMatchingCollator
from modeling_tspmn.dictionary import TermDictionary, leftmost_longest
from modeling_tspmn.sampling import CorpusStream, TermSampler

CONCEPTS = [
    ["chest pain"],
    ["pain"],
    ["fever", "burning up"],
    ["腹痛", "肚子疼"],
    ["cough"],
    ["liver"],
    ["发烧"],
]
DICTIONARY = TermDictionary(CONCEPTS)
WORDS = [*DICTIONARY.names, "Fever", "painful", "chest", "no", "，", "肚子", "😀"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join)


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return from_encoder(TSPMNForTermMatching, encoder)[1]


def occurrences(name, text):
    edge = r"\b" if name.isascii() else ""
    return [found.span() for found in re.finditer(f"{edge}{name}{edge}", text.lower())]


def sampler(tokenizer, layout="late", **shares):
    processor = TSPMNProcessor(tokenizer, layout, window=24, terms_per_sequence=6, max_positions=128)
    return TermSampler(processor, DICTIONARY, Counter(range(len(DICTIONARY.names))), **shares)


@given(TEXTS)
def test_the_dictionary_finds_what_a_plain_search_finds(text):
    expected = [(*span, n) for n, name in enumerate(DICTIONARY.names) for span in occurrences(name, text)]
    assert sorted(DICTIONARY.find(text)) == sorted(expected)


def test_the_longest_of_nested_terms_is_the_positive():
    assert leftmost_longest(DICTIONARY.find("İ chest pain, pain")) == [(2, 12, 0), (14, 18, 1)]


@given(TEXTS, st.integers())
def test_every_occurrence_of_a_masked_term_is_masked_and_nothing_else(tokenizer, text, seed):
    (example,) = sampler(tokenizer, visible_share=0, synonym_share=0)([text], random.Random(seed))
    positives = [name for name, label in zip(example.names, example.labels, strict=True) if label]
    spans = [span for name in positives for span in occurrences(name, text)]
    assert bool(positives) == bool(DICTIONARY.find(text))
    for token, place, label in zip(
        example.window.ids, example.window.places, example.token_labels, strict=True
    ):
        inside = bool(place) and any(start <= place[1] < end for start, end in spans)
        assert (token == tokenizer.mask_token_id) == (label != -100) == inside


@given(st.lists(TEXTS, min_size=1, max_size=3), st.integers())
def test_no_negative_occurs_in_the_text_or_is_a_synonym_of_what_does(tokenizer, texts, seed):
    for text, example in zip(
        texts, sampler(tokenizer, synonym_share=0.5)(texts, random.Random(seed)), strict=True
    ):
        found = {
            name for concept in CONCEPTS if any(occurrences(n, text) for n in concept) for name in concept
        }
        for name, label in zip(example.names, example.labels, strict=True):
            assert (name in found) == bool(label)


@pytest.mark.parametrize("layout", ["late", "joint"])
def test_token_labels_sit_on_the_masks_and_batches_are_seeded(tokenizer, layout):
    terms = sampler(tokenizer, layout, visible_share=0)
    collate, items = (
        PreTrainingCollator(terms.processor, terms),
        [(0, "no chest pain"), (1, "有肚子疼 cough")],
    )
    batch = collate(items)
    masks = batch["input_ids"] == tokenizer.mask_token_id
    assert masks.equal(batch["token_labels"] != -100)
    assert (
        tokenizer.convert_ids_to_tokens(batch["token_labels"][masks]) == "chest pain 肚 子 疼 cough".split()
    )
    assert all(batch[name].equal(value) for name, value in collate(items).items())


def test_the_stream_repeats_the_texts_with_terms_in_a_seeded_order():
    corpus = [f"cough {n}" for n in range(30)] + ["nothing here"]

    def first(seed):
        return [text for _, text in islice(CorpusStream(lambda: corpus, DICTIONARY, 4, seed), 60)]

    assert Counter(first(0)) == dict.fromkeys(corpus[:30], 2)
    assert first(0) == first(0) != first(1)


@given(st.lists(st.sets(st.integers(0, 199), max_size=12), min_size=1, max_size=4))
def test_a_large_vocabulary_is_sampled_without_losing_a_label(tokenizer, label_sets):
    collator = TermMatchingCollator(
        TSPMNProcessor(tokenizer), [{"term": f"pain {n}"} for n in range(200)], max_terms=8
    )
    examples = [SlotExample("pain", dict.fromkeys(labels, 1.0)) for labels in label_sets]
    for labels, terms in zip(label_sets, collator.candidates(examples, random.Random(0)), strict=True):
        assert labels < set(terms)
        assert len(terms) == len(set(terms)) <= max(8, len(labels) + 4)
    assert collator(examples)["labels"].sum() == sum(map(len, label_sets))
