"""Pairs from a terminology, self-training, the papers' presets, and matching with no model."""

import json
import random
from dataclasses import replace

import pytest
import torch

from medmatch import InputError, Matcher, Term, Terminology
from medmatch.data.pairs import Domain
from medmatch.data.terminology_pairs import terminology_domain
from medmatch.models.checkpoints import Checkpoint
from medmatch.training.feeds import feeds_of
from medmatch.training.options import PairOptions, SlotOptions
from modeling_dabimpm.losses_dabimpm import IGNORED, own_labels
from modeling_dabimpm.negatives import Pair
from modeling_dabimpm.sampling import PairStream
from modeling_tspmn import TSPMNProcessor
from modeling_tspmn.collators import SlotExample, TermMatchingCollator
from tests import tiny

TERMS = [Term(organ, organ) for organ in tiny.ORGANS]
TERMS += [
    Term(p["text"], p["text"], synonyms=p["text_pair"], parents=p["text"].split()[0])
    for p in tiny.positive_pairs()
]


def test_a_terminologys_negatives_are_siblings_or_contrasts_of_the_same_split():
    terminology = Terminology(TERMS)
    domain = terminology_domain(terminology, 0, "hard")
    trained = {pair.concept for pair in domain.train}
    for pair, negative in zip(
        domain.train, domain.negatives.hard(domain.train, [0] * len(domain.train)), strict=True
    ):
        other = terminology[terminology.find(negative.text_pair)].id
        assert other in trained and len(set(other.split()) & set(pair.concept.split())) == 1
    assert trained.isdisjoint(terminology[terminology.find(pair.text_pair)].id for pair in domain.test)
    with pytest.raises(InputError, match="have a synonym"):
        terminology_domain(Terminology(TERMS[:9]), 0, "hard")


def test_a_term_with_many_names_is_never_its_own_negative():
    terms = [replace(term, synonyms=tuple(f"{term.term} {n}" for n in range(20))) for term in TERMS]
    terminology = Terminology(terms)
    domain = terminology_domain(terminology, 0, "hard")
    made = domain.negatives.hard(domain.train, [0] * len(domain.train))
    for pair in [*made, *(pair for pair in domain.test if not pair.label)]:
        assert pair.text_pair not in terminology[terminology.find_id(pair.concept)].names


def test_a_matcher_learns_from_a_terminology_alone(cli, encoder, tmp_path):
    terms = tiny.write_lines(tmp_path / "terms.jsonl", [term.to_dict() for term in TERMS])
    flags = ("--model_name_or_path", encoder, "--output_dir", tmp_path / "out", "--max_steps", 150)
    assert cli("train", "pairs", "--terms", terms, *flags).records[0]["test_accuracy"] > 0.7


def test_own_labels_take_the_surest_of_each_answer_whatever_their_shares():
    margins = torch.tensor([9.0, 1.0, -1.0, -2.0, -3.0, -4.0, -5.0, -6.0, 20.0])
    logits = torch.stack([torch.zeros(9), margins], dim=1)
    labels = own_labels(logits, torch.arange(9) < 8, share=0.5)
    assert labels.tolist() == [1, *[IGNORED] * 4, 0, 0, 0, IGNORED]


def test_self_training_starts_late_and_never_reads_the_targets_labels(cli, encoder, pair_file, tmp_path):
    weights = []
    for label in (0, 1):
        target = tiny.write_lines(
            tmp_path / "t.jsonl", [pair | {"label": label} for pair in tiny.positive_pairs()]
        )
        folder = tmp_path / str(label)
        flags = (
            "--model_name_or_path",
            encoder,
            "--output_dir",
            folder,
            "--max_steps",
            10,
            "--logging_steps",
            1,
            "--eval_strategy",
            "no",
        )
        outcome = cli(
            "train",
            "pairs",
            "--source_file",
            pair_file,
            "--train_file",
            target,
            "--method",
            "source",
            "--self_training",
            *flags,
        )
        assert outcome.status == 0, outcome.err
        weights.append((folder / "model.safetensors").read_bytes())
    logs = json.loads((folder / "trainer_state.json").read_text())["log_history"]
    assert [log["self_training_loss"] > 0 for log in logs if "loss" in log] == [False] * 3 + [True] * 7
    assert weights[0] == weights[1]


def test_a_preset_fills_in_only_what_is_not_given(cli, encoder, slot_file, tmp_path):
    assert (PairOptions().negatives, PairOptions(preset="paper").negatives) == ("mixed", "random")
    assert PairOptions(preset="paper", negatives="mixed").negatives == "mixed"
    assert SlotOptions(preset="paper").arguments({"learning_rate": 1})["learning_rate"] == 1
    flags = (
        "--train_file",
        slot_file,
        "--model_name_or_path",
        encoder,
        "--output_dir",
        tmp_path,
        "--max_steps",
        1,
    )
    assert cli("train", "slots", "--preset", "paper", *flags).status == 0
    config = json.loads((tmp_path / "config.json").read_text())
    assert (config["layout"], config["calibration"]["threshold"]) == ("joint", 0.5)


def test_joint_trains_on_the_groups_that_it_predicts_on(slot_model):
    processor = TSPMNProcessor(
        Checkpoint.open(slot_model).tokenizer(), layout="joint", terms_per_sequence=3, window=40
    )
    collator = TermMatchingCollator(processor, [{"term": f"cyst {n}"} for n in range(20)], max_terms=7)
    groups = [list(group) for group in processor.group(collator.terms)]
    for own in (0, 10, 19):
        (terms,) = collator.candidates([SlotExample("a", {own: 1.0})], random.Random(own))
        read = [
            terms[group.start : group.stop] for group in processor.group([collator.terms[n] for n in terms])
        ]
        assert own in terms and len(read) == 2 and all(group in groups for group in read)


def test_with_no_model_words_decide_where_spelling_misleads(encoder):
    match = Matcher(encoder)
    same = [("heart attack", "myocardial infarction"), ("pain in the knee", "knee pain"), ("Gout", "gout")]
    different = [
        ("hyperkalemia", "hypokalemia"),
        ("left hip pain", "right hip pain"),
        ("type 1 diabetes", "type 2 diabetes"),
        ("ER+ breast cancer", "ER- breast cancer"),
        ("BMI > 40", "BMI < 40"),
        ("", ""),
    ]
    assert [one.match for one in match.match(same + different)] == [True] * 3 + [False] * 6
    assert match.match(same) == match.match([pair[::-1] for pair in same])
    with pytest.raises(InputError, match="limit"):
        match("a" * 3000, "b")


def test_shortened_words_are_new_on_each_pass_and_leave_unlabelled_pairs_alone():
    pair = Pair("chronic pyelonephritis 2", "lasting kidney infection 2", True)
    domain = Domain([pair], None, [], [])
    feeds = feeds_of(PairOptions(method="unsupervised", shorten_words=True), domain, domain, 0)
    stream = PairStream(feeds, 400, seed=0)
    met = [stream[index][0] for index in range(400)]
    assert met == [stream[index][0] for index in range(400)]
    assert {one for one in met if one.label is None} == {replace(pair, label=None)}
    labelled = {one for one in met if one.label}
    assert pair in labelled and len(labelled) > 30
    assert {"chronic", "chron", "chrnc"} <= {one.text.split()[0] for one in labelled}
    for one in labelled:
        assert pair.text == one.text or pair.text_pair == one.text_pair
        assert [word[0] for word in f"{one.text} {one.text_pair}".split()] == list("cp2lki2")
