import json
import random
import shutil
from collections import Counter

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from medmatch import Detector, Matcher
from medmatch.data.pairs import public_target, split_fold
from medmatch.data.slots import sample_shots
from medmatch.training.options import PairOptions, SlotOptions
from medmatch.training.pairs import train_pairs
from medmatch.training.self_training import unlabelled_texts
from medmatch.training.slot_data import load_slot_data
from medmatch.training.slots import train_slots
from medmatch.training.word_vectors import read_word_vectors
from modeling_dabimpm.negatives import Pair
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.sampling import TermSampler
from tests import tiny


def weights(folder):
    return load_file(folder / "model.safetensors")


def without_context_head(folder):
    """That head is added once training has ended."""
    return {name: tensor for name, tensor in weights(folder).items() if "context_head." not in name}


def history(folder):
    return json.loads((folder / "trainer_state.json").read_text())["log_history"]


def test_the_best_validation_checkpoint_is_kept_with_its_calibration(slot_model):
    state = json.loads((slot_model / "trainer_state.json").read_text())
    best = slot_model / f"checkpoint-{state['best_global_step']}"
    torch.testing.assert_close(without_context_head(slot_model), weights(best), atol=0, rtol=0)
    assert Detector(slot_model)("queasy") == Detector(best)("queasy")
    top = max(entry.get("eval_micro_f1", 0) for entry in state["log_history"])
    assert json.loads((slot_model / "all_results.json").read_text())["eval_micro_f1"] == top


@pytest.mark.parametrize("flags", [(), ("--eval_strategy", "no"), ("--save_strategy", "epoch")])
def test_a_finished_run_can_be_run_again(cli, encoder, slot_file, tmp_path, flags):
    command = ("train", "slots", "--train_file", slot_file, "--model_name_or_path", encoder, *flags)
    first, again = (cli(*command, "--max_steps", 3, "--output_dir", tmp_path) for _ in range(2))
    assert "Resuming" in again.err
    assert again.records[0]["eval_micro_f1"] == first.records[0]["eval_micro_f1"]


def test_joint_learns_too(encoder, slot_file, tmp_path):
    options = SlotOptions(train_file=slot_file, model_name_or_path=encoder, layout="joint", frozen_layers=0)
    assert (
        train_slots(options, output_dir=str(tmp_path), max_steps=300, learning_rate=3e-3)["eval_micro_f1"]
        > 0.9
    )


def test_bad_slot_data_is_refused_before_training(cli, encoder, tmp_path):
    def train(content, *flags):
        (tmp_path / "a.csv").write_text(content)
        arguments = ("--model_name_or_path", encoder, "--output_dir", tmp_path / "out", *flags)
        return cli("train", "slots", "--train_file", tmp_path / "a.csv", *arguments)

    (tmp_path / "terms.txt").write_text("fever\n")
    good = "text,labels\na,fever\nb,fevre\n"
    assert train(good, "--terms", tmp_path / "terms.txt").refusal(
        "a.csv, line 3", "'fevre'", "Did you mean 'fever'"
    )
    assert train("text,notes\na,b\n").refusal("a.csv, line 1", "'labels'")
    assert train("text,labels\na,\nb,\n").refusal("vocabulary is empty")
    assert train(good, "--validation_file", "gone.csv").refusal("gone.csv")
    assert train(good, "--model_name_or_path", tmp_path).refusal("not a checkpoint")
    assert train(good, "--num_layers", 9).refusal("--num_layers from 1 to 3")
    assert train(good + "".join(f"d{n},{'a ' * 99}\n" for n in range(9)), "--layout", "joint").refusal(
        "room for terms"
    )
    assert train(good, "--lerning_rate", 1).refusal("--lerning_rate")
    assert train(good, "--dataset_name", "msl").refusal("either")
    assert cli(
        "train", "slots", "--dataset_name", "msl", "--data_dir", tmp_path, "--output_dir", "x"
    ).refusal("train.json")
    assert not (tmp_path / "out").exists()


def test_shots_take_so_many_texts_for_each_term():
    examples = [SlotExample(str(n), {n % 4: 1.0}) for n in range(40)]
    assert Counter(term for e in sample_shots(examples, 2, 0) for term in e.labels) == dict.fromkeys(
        range(4), 2
    )
    assert sample_shots(examples, 2, 0) == sample_shots(examples, 2, 0) != sample_shots(examples, 2, 1)


def test_self_training_joins_in_but_never_sees_held_out_texts(encoder, slot_file, tmp_path):
    rows = tiny.messages(400, seed=0) + tiny.messages(99, seed=9)
    unlabelled = tiny.write_lines(tmp_path / "u.jsonl", rows)
    options = SlotOptions(
        train_file=slot_file, model_name_or_path=encoder, shots=2, unlabelled_file=unlabelled
    )
    data = load_slot_data(options, 42)
    texts = unlabelled_texts(options, data)
    assert len(texts) > 100 and not set(texts) & {example.text for example in data.validation}
    train_slots(options, output_dir=str(tmp_path / "out"), num_train_epochs=1)
    assert history(tmp_path / "out")[-1]["step"] > len(texts) / 16


def test_ctd_joins_in_but_never_sees_held_out_texts(encoder, slot_file, tmp_path, monkeypatch):
    def written(name, *texts):
        return tiny.write_lines(tmp_path / name, [{"text": text, "labels": ["fever"]} for text in texts])

    (tmp_path / "terms.txt").write_text("hello doctor\nmonday\nnight\n")
    options = SlotOptions(
        train_file=slot_file,
        validation_file=written("validation.jsonl", "so hot since monday"),
        test_file=written("test.jsonl", "burning up at night"),
        ctd_file=written("corpus.jsonl", "So hot  since Monday", "burning up at night", "hello doctor"),
        dictionary=(str(tmp_path / "terms.txt"),),
        model_name_or_path=encoder,
    )
    sample, sampled = TermSampler.__call__, set()
    monkeypatch.setattr(
        TermSampler, "__call__", lambda self, texts, rng: sampled.update(texts) or sample(self, texts, rng)
    )
    train_slots(options, output_dir=str(tmp_path / "out"), max_steps=4)
    assert sampled == {"hello doctor"}


def test_a_matcher_records_the_public_fold_that_it_was_trained_on(encoder, pair_file, tmp_path):
    rows = [f"{n}\t{pair['text_pair']}\t{pair['text']}\n" for n, pair in enumerate(tiny.positive_pairs())]
    for split in ("train", "validation", "test"):
        (tmp_path / f"AskAPatient.fold-0.{split}.txt").write_text("".join(rows))
    public = {"dataset_name": "askapatient", "data_dir": str(tmp_path), "fold": 3}
    for name, start, data, expected in (
        ("own", encoder, {"train_file": pair_file}, (None, None)),
        ("public", tmp_path / "own", public, ("askapatient", 3)),
        ("tuned", tmp_path / "public", {"train_file": pair_file}, ("askapatient", 3)),
    ):
        options = PairOptions(**data, model_name_or_path=str(start), method="target")
        train_pairs(options, output_dir=str(tmp_path / name), max_steps=1)
        config = json.loads((tmp_path / name / "config.json").read_text())
        assert (config["dataset_name"], config["fold"], config["format_version"]) == (*expected, 3)


def test_a_fault_of_ours_while_building_a_model_is_not_blamed_on_the_user(
    cli, encoder, slot_file, pair_file, tmp_path, monkeypatch
):
    def faulty(*arguments, **settings):
        raise ValueError("our bug")

    monkeypatch.setattr("medmatch.training.tspmn.from_encoder", faulty)
    monkeypatch.setattr("modeling_dabimpm.building.from_input_embeddings", faulty)
    for kind, file in (("slots", slot_file), ("pairs", pair_file)):
        with pytest.raises(ValueError, match="our bug"):
            cli(
                "train", kind, "--train_file", file, "--model_name_or_path", encoder, "--output_dir", tmp_path
            )


def test_folds_are_three_one_one_by_concept_and_negatives_stay_inside():
    positives = [Pair(f"phrase {n}", f"name {n // 3}", True, str(n // 3)) for n in range(150)]
    assert Counter(pair for fold in range(5) for pair in split_fold(positives, fold)[2]) == Counter(positives)
    target = public_target(positives, 1, "mixed")
    names = [{pair.text_pair for pair in split} for split in (target.train, target.validation, target.test)]
    assert ([len(own) for own in names], len(set.union(*names))) == ([30, 10, 10], 50)
    assert Counter(pair.label for pair in target.test) == {True: 30, False: 30}


@pytest.mark.parametrize("method", ["unsupervised", "ddc", "adversarial"])
def test_target_labels_matter_only_when_supervised(encoder, pair_file, tmp_path, method):
    for seed in (0, 1):
        rng = random.Random(seed)
        rows = [
            {"text": f"pain {n}", "text_pair": f"{n} ache", "label": rng.random() < 0.5} for n in range(30)
        ]
        files = {"train_file": tiny.write_lines(tmp_path / "t.jsonl", rows), "source_file": pair_file}
        options = PairOptions(**files, model_name_or_path=encoder, method=method, ramp=True, conditioned=True)
        train_pairs(
            options,
            output_dir=str(tmp_path / str(seed)),
            max_steps=4,
            eval_steps=2,
            per_device_train_batch_size=8,
        )
    first, second = weights(tmp_path / "0"), weights(tmp_path / "1")
    assert all(first[name].equal(second[name]) for name in first) == (method != "adversarial")
    logged = (
        {"matching_loss", "mmd_loss"} if method == "ddc" else {"matching_loss", "domain_loss", "joint_loss"}
    )
    assert logged < set(history(tmp_path / "0")[0])


def test_bad_pairs_are_refused_before_training(cli, encoder, pair_file, tmp_path):
    def train(rows, *flags):
        (tmp_path / "a.csv").write_text(f"text,text_pair,label\n{rows}")
        arguments = ("--model_name_or_path", encoder, "--output_dir", tmp_path / "out", *flags)
        return cli("train", "pairs", "--train_file", tmp_path / "a.csv", *arguments)

    good = "".join(f"a{n},b{n},yes\n" for n in range(9))
    assert train("a,b,no\nc,d,no\n").refusal("a.csv", "every pair is labelled as different")
    assert train("a,b,yes\nb,c,yes\n").refusal("no negatives can be made")
    assert train("a,b,yes\nc,,no\n").refusal("line 3", "text_pair is empty")
    assert train(f"{good}{'a ' * 3000},b,yes\n").refusal("2048")
    assert train(good, "--method", "adversarial").refusal("--source_file")
    assert train(good, "--source_file", pair_file, "--per_device_train_batch_size", 6).refusal(
        "multiple of 4"
    )
    assert not (tmp_path / "out").exists()


def test_glove_and_word2vec_files_read_alike_and_train_a_chinese_model(tmp_path):
    words, vectors = list(tiny.CHINESE[2:12]), np.random.default_rng(0).normal(size=(10, 4)).astype("<f4")
    lines = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, vectors, strict=True))
    binary = b"".join(
        word.encode() + b" " + row.tobytes() + b"\n" for word, row in zip(words, vectors, strict=True)
    )
    for name, content in {
        "a.txt": lines.encode(),
        "a.vec": f"10 4\n{lines}".encode(),
        "a.bin": b"10 4\n" + binary,
    }.items():
        (tmp_path / name).write_bytes(content)
        found, table = read_word_vectors(str(tmp_path / name))
        assert found == words and np.allclose(table, vectors)
    rows = [{"text": f"{a}{b}痛", "text_pair": f"{a}{b}病"} for a in words for b in words[:4]]
    options = PairOptions(
        train_file=tiny.write_lines(tmp_path / "p.jsonl", rows), word_vectors=str(tmp_path / "a.bin")
    )
    assert train_pairs(options, output_dir=str(tmp_path / "out"), max_steps=40)["eval_accuracy"] > 0.8
    assert Matcher(tmp_path / "out")("头咳痛", "头咳病")["match"]
    assert "may be patients' words" in (tmp_path / "out" / "README.md").read_text()


@pytest.fixture
def pretrain(cli, encoder, slot_file, tmp_path):
    (tmp_path / "terms.txt").write_text("\n".join([*tiny.FILLER, *tiny.SAID]))
    given = (
        "--train_file",
        slot_file,
        "--dictionary",
        tmp_path / "terms.txt",
        "--model_name_or_path",
        encoder,
    )
    return lambda *flags: cli(
        "pretrain", *given, "--per_device_train_batch_size", 8, "--output_dir", tmp_path / "out", *flags
    )


@pytest.mark.parametrize("layout", ["late", "joint"])
def test_pretraining_lowers_both_losses_and_its_head_carries_into_fine_tuning(
    pretrain, slot_file, tmp_path, layout
):
    (results,) = pretrain("--layout", layout, "--max_steps", 60, "--learning_rate", 3e-3).records
    first = history(tmp_path / "out")[0]
    assert results["ctd_loss"] < first["ctd_loss"] and results["mmtm_loss"] < first["mmtm_loss"]
    assert first["loss"] == pytest.approx(0.9 * first["ctd_loss"] + 0.1 * first["mmtm_loss"], abs=1e-3)
    options = SlotOptions(train_file=slot_file, model_name_or_path=str(tmp_path / "out"))
    train_slots(options, output_dir=str(tmp_path / "tuned"), max_steps=1, learning_rate=0.0)
    tuned, pretrained = weights(tmp_path / "tuned"), weights(tmp_path / "out")
    assert {name.partition(".")[0] for name in set(pretrained) - set(tuned)} == {"token_head", "context_head"}
    torch.testing.assert_close(tuned, {name: pretrained[name] for name in tuned})


def test_the_ablations_train_what_they_say(cli, pretrain, tmp_path):
    pretrain("--objective", "ctd", "--max_steps", 1)
    assert history(tmp_path / "out")[0]["loss"] == pytest.approx(
        history(tmp_path / "out")[0]["ctd_loss"], abs=1e-3
    )
    assert "ctd_loss" not in pretrain("--objective", "mlm", "--max_steps", 2).records[0]
    assert cli("detect", "a", "--model", tmp_path / "out", "--terms", tmp_path / "terms.txt").refusal(
        "untrained"
    )


def test_a_killed_pretraining_resumes_to_the_same_weights_with_dropout_on(pretrain, tmp_path):
    flags = (
        "--max_steps",
        6,
        "--save_steps",
        3,
        "--model_name_or_path",
        tiny.make_encoder(tmp_path / "e", dropout=0.1),
    )
    pretrain(*flags)
    whole = {name: tensor.clone() for name, tensor in weights(tmp_path / "out").items()}
    (tmp_path / "out" / "model.safetensors").unlink()
    (tmp_path / "out" / "checkpoint-6" / "run.sha256").unlink()  # as if killed while saving it
    assert "checkpoint-3" in pretrain(*flags).err
    torch.testing.assert_close(weights(tmp_path / "out"), whole, atol=0, rtol=0)
    shutil.rmtree(tmp_path / "out" / "checkpoint-6")
    assert "Resuming" not in pretrain(*flags, "--seed", 1).err


def test_a_run_killed_after_its_last_step_resumes_to_the_same_weights(pretrain, tmp_path):
    flags = ("--max_steps", 3, "--lr_scheduler_type", "constant")
    pretrain(*flags)
    whole = {name: tensor.clone() for name, tensor in weights(tmp_path / "out").items()}
    (tmp_path / "out" / "model.safetensors").unlink()
    assert "checkpoint-3" in pretrain(*flags).err
    torch.testing.assert_close(weights(tmp_path / "out"), whole, atol=0, rtol=0)


def test_a_useless_dictionary_is_refused_before_pretraining(pretrain, tmp_path):
    for content, message in (
        ("zebra", "no term of the dictionary occurs"),
        ("", "empty"),
        ("a\nb", "2 or more"),
    ):
        (tmp_path / "terms.txt").write_text(content)
        assert pretrain().refusal(message)
    assert not (tmp_path / "out").exists()
