"""An encoder gives sentence-transformers' vectors, or is refused by name."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from medmatch.errors import InputError
from medmatch.export.models import export_model
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.training.linker import train_linker
from medmatch.training.options import LinkerOptions
from tests.conftest import ROOT

PHRASES = ["liver pain", "Liver PAIN", "cyst of the kidney at night", "腹痛", "a"]


def edit(path, **changes):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_bytes()) if path.exists() else {}) | changes))


@pytest.fixture
def cased(encoder, tmp_path):
    """A plain encoder whose tokenizer keeps capitals."""
    folder = Path(shutil.copytree(encoder, tmp_path / "cased"))
    normalizer = json.loads((folder / "tokenizer.json").read_bytes())["normalizer"]
    edit(folder / "tokenizer.json", normalizer=normalizer | {"lowercase": False})
    return folder


def saved(source, pooling="mean", after=(), safe_serialization=True, **settings):
    torch.manual_seed(0)
    parts = [modules.Transformer(str(source)), modules.Pooling(32, pooling), *after]
    folder = source.with_name("saved")
    model = SentenceTransformer(modules=parts, device="cpu", **settings)
    model.save(str(folder), create_model_card=False, safe_serialization=safe_serialization)
    return folder


def theirs(folder):
    return SentenceTransformer(str(folder), device="cpu").encode(PHRASES, normalize_embeddings=True)


def ours(folder, traced=False):
    return SentenceEncoder(folder, traced=traced)(PHRASES)


def elaborate(source):
    layers = [modules.Dense(96, 16), modules.Dense(16, 12, False, torch.nn.Identity()), modules.Normalize()]
    settings = {"prompts": {"query": "the disease "}, "default_prompt_name": "query", "truncate_dim": 8}
    return saved(source, ("mean_sqrt_len_tokens", "max", "cls"), layers, **settings)


def with_flags(source):
    folder = saved(source)
    flags = {"word_embedding_dimension": 32, "pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(flags))
    return folder


def lower_cased(source):
    folder = saved(source)
    edit(folder / "sentence_bert_config.json", do_lower_case=True)
    return folder


def lower_cased_by_transformers(source):
    edit(source / "tokenizer_config.json", tokenizer_class="BertTokenizer", do_lower_case=True)
    return source


ENCODERS = {
    "plain and cased": lambda source: source,
    "first token": lambda source: saved(source, "cls"),
    "a prompt that is not the default": lambda source: saved(source, prompts={"query": "the "}),
    "pickled dense weights": lambda source: saved(source, "max", [modules.Dense(32, 8)], False),
    "pooling flags": with_flags,
    "do_lower_case": lower_cased,
    "tokenizer_config's casing": lower_cased_by_transformers,
}


@pytest.mark.parametrize("name", ENCODERS)
def test_the_vectors_are_sentence_transformers(cased, name):
    folder = ENCODERS[name](cased)
    np.testing.assert_allclose(ours(folder), theirs(folder), atol=1e-5)


def test_dense_layers_and_a_prompt_survive_tracing_exporting_and_training(cased, terms_file, tmp_path):
    folder = elaborate(cased)
    expected = theirs(folder)
    assert expected.shape == (len(PHRASES), 8) and not np.allclose(expected[0], expected[1], atol=1e-3)
    traced = SentenceEncoder(folder)
    np.testing.assert_allclose(traced(PHRASES), expected, atol=1e-5)
    assert traced._graph is not None
    export_model(folder, tmp_path / "export")
    options = LinkerOptions(terms=terms_file, model_name_or_path=str(folder))
    train_linker(options, output_dir=str(tmp_path / "linker"), max_steps=1, learning_rate=0.0)
    for copy in (tmp_path / "export", tmp_path / "linker"):
        np.testing.assert_allclose(ours(copy), expected, atol=1e-5)
        np.testing.assert_allclose(theirs(copy), expected, atol=1e-5)


def test_sapbert_gets_its_first_token_and_so_does_a_copy_under_another_name(cased, tmp_path):
    name = "SapBERT-from-PubMedBERT-fulltext"
    sapbert, mean = (shutil.copytree(cased, tmp_path / folder) for folder in (name, f"{name}-mean-token"))
    np.testing.assert_allclose(ours(sapbert), theirs(saved(cased, "cls")), atol=1e-5)
    np.testing.assert_allclose(ours(mean), theirs(cased), atol=1e-5)
    SentenceEncoder(sapbert).copy_to(tmp_path / "copy")
    digests = [SentenceEncoder(folder).digest for folder in (sapbert, tmp_path / "copy", mean)]
    assert digests[0] == digests[1] != digests[2]


def test_a_default_encoder_and_an_older_linker_read_lower_case(cased, monkeypatch):
    older = ours(ROOT / "tests" / "stored" / "v1" / "linker")
    np.testing.assert_array_equal(older[0], older[1])
    monkeypatch.setattr("medmatch.models.checkpoints.locate", lambda name: cased)
    default = ours("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    np.testing.assert_array_equal(default[0], default[1])


@pytest.mark.parametrize(
    ("file", "changes", "named"),
    [
        ("1_Pooling/config.json", {"pooling_mode": "lasttoken"}, "lasttoken pooling"),
        ("1_Pooling/config.json", {"pooling_mode": ["cls", "weightedmean"]}, "weightedmean pooling"),
        ("1_Pooling/config.json", {"include_prompt": False}, "include_prompt"),
        ("2_Dense/config.json", {"activation_function": "torch.nn.modules.activation.GELU"}, "GELU"),
        ("2_Dense/config.json", {"use_residual": True}, "use_residual"),
        ("config_sentence_transformers.json", {"model_type": "SparseEncoder"}, "SparseEncoder"),
        ("config.json", {"auto_map": {"AutoModel": "modeling.JinaBertModel"}}, "own code .*JinaBertModel"),
        ("config.json", {"architectures": ["BertForCausalLM"]}, "a decoder"),
        ("config.json", {"intermediate_size": 8}, "would be random"),
        ("tokenizer.json", {"post_processor": None}, "no opening or no closing token"),
        ("tokenizer.json", {"model": None}, "damaged"),
    ],
)
def test_what_would_give_other_vectors_is_refused_by_name(cased, file, changes, named):
    folder = elaborate(cased)
    edit(folder / file, **changes)
    with pytest.raises(InputError, match=named):
        ours(folder)


def test_an_unknown_module_is_refused_by_name(cased):
    with pytest.raises(InputError, match="LayerNorm as module 2"):
        SentenceEncoder(saved(cased, after=[modules.LayerNorm(32)]))


@pytest.mark.parametrize("fault", ["own code", "would be random"])
def test_no_command_starts_from_random_weights(cli, cased, slot_file, pair_file, terms_file, tmp_path, fault):
    if fault == "own code":
        edit(cased / "config.json", auto_map={"AutoModel": "modeling.JinaBertModel"})
    else:
        weights = load_file(cased / "model.safetensors")
        renamed = {name.replace("intermediate", "mlp"): tensor.clone() for name, tensor in weights.items()}
        del weights
        save_file(renamed, cased / "model.safetensors")
    training = ("--model_name_or_path", cased, "--output_dir", tmp_path / "out", "--max_steps", 1)
    assert cli("link", "pain", "--terms", terms_file, "--model", cased).refusal(fault)
    assert cli("train", "slots", "--train_file", slot_file, *training).refusal(fault)
    assert cli("train", "pairs", "--train_file", pair_file, *training).refusal(fault)
