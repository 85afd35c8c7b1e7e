"""Two real processes on loopback, through the example scripts."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file

from modeling_dabimpm import building
from tests import tiny
from tests.conftest import ROOT, launch

pytestmark = pytest.mark.integration

EXAMPLES = ROOT / "examples"
SGD = ("--optim", "sgd", "--learning_rate", 0.1, "--warmup_steps", 0)


def world_size(checkpoint):
    return len(list(checkpoint.glob("rng_state*.pth")))


def test_accumulation_and_two_processes_match_one_large_batch(cli, encoder, pair_file, tmp_path):
    for part in building.from_input_embeddings(encoder, hidden_size=8, perspectives=2, dropout=0.0):
        part.save_pretrained(tmp_path / "start")
    source = tiny.write_lines(
        tmp_path / "s.jsonl", [{"text": f"a {n}", "text_pair": f"{n} b"} for n in range(20)]
    )
    common = (
        "--train_file",
        pair_file,
        "--source_file",
        source,
        "--model_name_or_path",
        tmp_path / "start",
        *SGD,
    )

    def flags(name, batch):
        own = ("--output_dir", tmp_path / name, "--per_device_train_batch_size", batch)
        return (*common, *own, "--method", "adversarial", "--max_steps", 3, "--eval_steps", 3)

    (large,) = cli("train", "pairs", *flags("large", 16)).records
    cli("train", "pairs", *flags("accumulated", 4), "--gradient_accumulation_steps", 4)
    (shared,) = launch(EXAMPLES / "run_phrase_matching.py", *flags("shared", 8)).records
    assert (world_size(tmp_path / "shared" / "checkpoint-3"), shared["eval_accuracy"]) == (
        2,
        large["eval_accuracy"],
    )
    weights = {
        name: load_file(tmp_path / name / "model.safetensors")
        for name in ("start", "large", "accumulated", "shared")
    }
    assert not weights["large"]["bimpm.matcher.weights"].equal(weights["start"]["bimpm.matcher.weights"])
    for name in ("accumulated", "shared"):
        torch.testing.assert_close(weights[name], weights["large"], atol=1e-5, rtol=0)


@pytest.mark.parametrize("script", ["run_slot_filling.py", "run_pretrain.py"])
def test_two_processes_train_evaluate_and_resume_to_the_same_weights(encoder, slot_file, tmp_path, script):
    (tmp_path / "terms.txt").write_text("\n".join(tiny.FILLER))
    out = tmp_path / "out"
    flags = ["--train_file", slot_file, "--model_name_or_path", encoder, "--output_dir", out]
    flags += ["--max_steps", 4, "--save_steps", 2, "--save_total_limit", 9]
    flags += ["--dictionary", tmp_path / "terms.txt"] if "pretrain" in script else []
    (results,) = launch(EXAMPLES / script, *flags).records
    assert world_size(out / "checkpoint-2") == 2
    assert results == json.loads((out / "all_results.json").read_text())
    shutil.move(out / "checkpoint-4", tmp_path / "whole")
    assert "Resuming from" in launch(EXAMPLES / script, *flags).err
    torch.testing.assert_close(
        *(load_file(f / "model.safetensors") for f in (out / "checkpoint-4", tmp_path / "whole"))
    )


def test_two_processes_teach(encoder, slot_file, tmp_path):
    (tmp_path / "terms.txt").write_text("腹痛\n", encoding="utf-8")
    flags = ["--input", slot_file, "--terms", tmp_path / "terms.txt", "--model_name_or_path", encoder]
    outcome = launch("-m", "medmatch", "teach", *flags, "--max_steps", 4, "--output_dir", tmp_path / "out")
    assert "agreement_micro_f1" in outcome.out, outcome.err
