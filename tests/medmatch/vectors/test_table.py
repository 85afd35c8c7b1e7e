import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model2vec import StaticModel

from medmatch import Linker, Matcher
from medmatch.errors import InputError
from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.lexicon.concepts import concepts
from medmatch.vectors.table import FOLDER, TermVectors, shipped_vectors
from tests.conftest import run

PHRASES = ["Can’t keep anything down!", "Ménière's disease", "肚子一阵一阵地疼", "BP 180/110", "xqzzyphobia"]


@given(st.lists(st.text(max_size=30), min_size=1, max_size=5))
def test_a_phrase_is_the_normalised_sum_of_its_tokens_rows(phrases):
    vectors = shipped_vectors()
    for tokens, vector in zip(vectors.tokenize(phrases), vectors(phrases), strict=True):
        total = np.zeros(len(vector))
        for token in tokens:
            total += vectors.rows[token] * float(vectors.weights[token])
        assert np.allclose(vector * np.linalg.norm(total), total, atol=1e-4)


def test_model2vec_loads_them_and_gives_the_same_vectors():
    assert np.allclose(
        StaticModel.from_pretrained(FOLDER).encode(PHRASES), shipped_vectors()(PHRASES), atol=1e-4
    )


def test_both_languages_and_both_scripts_share_one_space():
    english, simplified, traditional, other = shipped_vectors()(["dizzy", "头晕", "頭暈", "便秘"])
    assert np.array_equal(simplified, traditional)
    assert english @ simplified > 0.6 > 0.3 > english @ other


def test_each_language_takes_at_most_eight_megabytes():
    vectors = shipped_vectors()
    chinese = np.mean([bool(HAN_CHARACTER.match(token)) for token in vectors.tokenizer.get_vocab()])
    size = sum(path.stat().st_size for path in FOLDER.iterdir())
    assert max(chinese, 1 - chinese) * size < 8 * 2**20


def test_they_know_every_built_in_concept():
    assert set(concepts()) <= set(shipped_vectors().known.names)


def test_a_newer_or_damaged_copy_is_refused(tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "copy")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged"):
        TermVectors.read(folder)
    (folder / "config.json").write_text(json.dumps({"model_type": "model2vec", "medmatch_format_version": 9}))
    with pytest.raises(InputError, match="has 9"):
        TermVectors.read(folder)


def test_link_and_match_go_by_meaning():
    link = Linker(["Insomnia", "Constipation", "Epistaxis", "Tinnitus"])
    assert link("lying awake for hours")["candidates"][0]["term"] == "Insomnia"
    match = Matcher()
    assert (
        match("lying awake for hours", "insomnia")["score"]
        > match("lying awake for hours", "epistaxis")["score"]
    )


@pytest.mark.parametrize("command", [["detect", "queasy"], ["link", "queasy"], ["match", "queasy", "nausea"]])
def test_a_first_run_downloads_nothing_and_imports_no_pytorch(command, tmp_path):
    (tmp_path / "terms.txt").write_text("nausea\nfever\n")
    terms = ["--terms", tmp_path / "terms.txt"] if command[0] != "match" else []
    outcome = run(
        "-X", "importtime", "-m", "medmatch", *command, *terms, environment={"HF_HOME": str(tmp_path / "hub")}
    )
    assert "nausea" in json.dumps(outcome.records)
    assert not {"torch", "transformers", "onnxruntime"} & {
        line.split()[-1] for line in outcome.err.splitlines()
    }
    assert not (tmp_path / "hub").exists()
