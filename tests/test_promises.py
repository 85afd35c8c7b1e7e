"""What was released keeps working: stored files, and public names and flags.

`stored/` only ever grows. Each `v<N>` folder was written by the first code with that format version.
"""

import inspect
import json
import pkgutil
from pathlib import Path

import numpy as np
import pytest

from medmatch import Detector, Linker, Matcher
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.retrieval.store import load_index

STORED = Path(__file__).parent / "stored"
PUBLIC = json.loads((STORED / "public.json").read_text())


def answers(folder):
    detected, phrase = (
        (Detector(folder / name, threshold=0)("a cab") for name in ("tspmn-late", "tspmn-joint")),
        "cab b",
    )
    (hits,) = load_index(folder / "index.safetensors").search(
        [phrase], SentenceEncoder(folder / "linker")([phrase]), 2, 0.3
    )
    linked = Linker(model=folder / "linker")(phrase)["candidates"]
    return {
        "detect": [[found["id"], found["score"]] for own in detected for found in own],
        "match": [["", Matcher(folder / "dabimpm")("a cab", "b")["score"]]],
        "link": [[candidate["id"], candidate["score"]] for candidate in linked],
        "index": [[hit.name, hit.similarity] for hit in hits],
    }


@pytest.mark.parametrize("folder", sorted(STORED.glob("v*")), ids=lambda folder: folder.name)
def test_stored_models_and_indexes_give_the_answers_they_first_gave(folder):
    expected = json.loads((folder / "answers.json").read_text())
    for job, found in answers(folder).items():
        assert [name for name, _ in found] == [name for name, _ in expected[job]]
        assert np.allclose([score for _, score in found], [score for _, score in expected[job]], atol=1e-3)


@pytest.mark.parametrize("name", PUBLIC["python"])
def test_a_public_name_keeps_its_arguments(name):
    parameters = inspect.signature(pkgutil.resolve_name(name)).parameters
    promised = PUBLIC["python"][name].split()
    named = [own.name for own in parameters.values() if own.kind not in (own.VAR_KEYWORD, own.VAR_POSITIONAL)]
    assert [own for own in named if own in promised] == promised
    assert all(parameters[own].default is not inspect.Parameter.empty for own in named if own not in promised)


@pytest.mark.parametrize("command", PUBLIC["commands"])
def test_a_command_keeps_its_flags(cli, command):
    shown = cli(*command.split(), "--help").out.replace(",", " ").split()
    assert set(PUBLIC["commands"][command].split()) <= set(shown)
