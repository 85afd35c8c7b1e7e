import datasets
import numpy as np
import pytest

from medmatch import Detector, Linker, Matcher
from medmatch.errors import InputError
from medmatch.export.models import export_model
from medmatch.models import runtime
from medmatch.training.options import PairOptions, SlotOptions
from medmatch.training.pairs import train_pairs
from medmatch.training.slots import train_slots
from tests import tiny

TEXTS = [row["text"] for row in tiny.messages(80, seed=2)] + ["hello doctor, " * 40 + "queasy", ""]


def scores(detector):
    return {(n, f["term"], f["status"]): f["score"] for n, own in enumerate(detector(TEXTS)) for f in own}


@pytest.mark.parametrize(("flags", "tolerance"), [((), 1e-4), (("--int8",), 0.1), (("--prune",), 1e-4)])
def test_an_exported_tspmn_serves_the_same_command(cli, slot_model, slot_file, tmp_path, flags, tolerance):
    (result,) = cli(
        "export", "--model", slot_model, "--output", tmp_path, "--input", slot_file, *flags
    ).records
    exported = Detector(tmp_path)
    exported.scoring.scorer.pipeline.model.forward = None  # only the graph is left to answer
    found, expected = scores(exported), scores(Detector(slot_model))
    assert result["agreement"] > 0.95 and len(found) >= len(expected) - (3 if flags else 0)
    assert found == pytest.approx({key: expected.get(key, 0) for key in found}, abs=tolerance)


def test_pruning_is_judged_by_the_findings_that_it_loses(slot_model, tmp_path, monkeypatch):
    texts = [row["text"] for row in tiny.messages(60, seed=3)]
    assert export_model(slot_model, tmp_path / "mild", prune=True, texts=texts) > 0.99
    monkeypatch.setattr("medmatch.export.models.FINDINGS_PRUNED", 0.5)
    with pytest.raises(InputError, match="agrees with the original only"):
        export_model(slot_model, tmp_path / "harsh", prune=True, texts=texts)
    assert not (tmp_path / "harsh").exists()


def test_joint_with_a_status_head_exports(encoder, tmp_path):
    rows = [
        {"text": f"fever {n}", "labels": [{"term": "fever", "status": "absent"}, "cough"]} for n in range(9)
    ]
    options = SlotOptions(
        train_file=tiny.write_lines(tmp_path / "a.jsonl", rows), model_name_or_path=encoder, layout="joint"
    )
    train_slots(options, output_dir=str(tmp_path / "a"), max_steps=2)
    export_model(tmp_path / "a", tmp_path / "b")
    assert scores(Detector(tmp_path / "b", threshold=0)) == pytest.approx(
        scores(Detector(tmp_path / "a", threshold=0)), abs=1e-4
    )


@pytest.mark.parametrize("phrase_encoder", ["lstm", "transformer", "cross"])
def test_an_exported_matcher_agrees_on_other_shapes(encoder, pair_file, tmp_path, phrase_encoder):
    options = PairOptions(train_file=pair_file, model_name_or_path=encoder, encoder=phrase_encoder)
    train_pairs(options, output_dir=str(tmp_path / "a"), max_steps=2)
    export_model(tmp_path / "a", tmp_path / "b")
    assert export_model(tmp_path / "a", tmp_path / "c", int8=True) > 0.95
    for pairs in (list(zip(TEXTS[:20], TEXTS[20:40], strict=True)), [("a", "b")]):
        found, expected = ([match.score for match in Matcher(tmp_path / name).match(pairs)] for name in "ba")
        assert found == pytest.approx(expected, abs=1e-3)


def test_an_int8_linker_gives_the_same_codes(link_model, tmp_path):
    export_model(link_model, tmp_path, int8=True)
    phrases = [pair["text"] for pair in tiny.positive_pairs()[1:9]]
    found, expected = (
        [link["id"] for link in Linker(model=model)(phrases)] for model in (tmp_path, link_model)
    )
    assert found == expected


def test_an_export_that_finds_nothing_is_refused(cli, slot_model, tmp_path, monkeypatch):
    run = runtime.Graph.__call__

    def silent(graph, **inputs):
        logits, *others = run(graph, **inputs)
        return [logits + np.float32([50, 0]), *others]

    monkeypatch.setattr(runtime.Graph, "__call__", silent)
    for output in (tmp_path, tmp_path / "new"):
        refused = cli("export", "--model", slot_model, "--output", output, "--int8")
        assert refused.refusal("agrees", "not saved")
        assert not list(tmp_path.iterdir())
    assert cli("export", "--model", slot_model, "--output", slot_model).refusal("overwritten")


def test_a_data_set_exports_as_parquet_that_load_dataset_reads(cli, tmp_path):
    (tmp_path / "raw").mkdir()
    for split in ("train", "validation", "test"):
        (tmp_path / "raw" / f"AskAPatient.fold-0.{split}.txt").write_text(f"01\tAche\t{split} hurts\n")
    assert (
        cli(
            "export",
            "--dataset_name",
            "askapatient",
            "--data_dir",
            tmp_path / "raw",
            "--output",
            tmp_path / "out",
        ).status
        == 0
    )
    assert datasets.load_dataset(str(tmp_path / "out"))["test"][0]["text"] == "test hurts"
    assert datasets.load_dataset(str(tmp_path / "out"), "terms")["train"][0]["id"] == "01"
