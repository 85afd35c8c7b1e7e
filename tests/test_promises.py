"""What was released keeps working: stored files, and the names and flags that the manual shows.

Each `v<N>` folder was written by the first code with that format version.
"""

import dataclasses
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
DOCUMENTED = json.loads((STORED / "documented.json").read_text())
SIGNATURES = PUBLIC["python"] | DOCUMENTED["python"]


def detected(folder):
    return [
        [f["id"], f["score"]]
        for model in sorted(folder.glob("tspmn-*"), reverse=True)
        for f in Detector(model, threshold=0)("a cab")
    ]


def statuses(folder):
    detect = Detector(folder / "tspmn-late", threshold=0)
    return [
        [f["status"], f["score"]] for text in ("a cab", "c", "b a " * 9 + "cab " * 9) for f in detect(text)
    ]


def matched(folder):
    return [["", Matcher(folder / "dabimpm")("a cab", "b")["score"]]]


def linked(folder, name="linker"):
    return [[own["id"], own["score"]] for own in Linker(model=folder / name)("cab b")["candidates"]]


def searched(folder):
    vectors = SentenceEncoder(folder / "linker")(["cab b"])
    (hits,) = load_index(folder / "index.safetensors").search(["cab b"], vectors, 2, 0.3)
    return [[hit.name, hit.similarity] for hit in hits]


def described(folder):
    """Its scores would be those of the package's vectors, which are no part of it."""
    return [[term.description, len(term.names)] for term in Detector(folder / "bundle").terminology]


JOBS = {"detect": detected, "status": statuses, "match": matched, "link": linked, "index": searched}
JOBS["bundle"] = lambda folder: linked(folder, "bundle")
JOBS["descriptions"] = described
JOBS["members"] = lambda folder: [
    [name, len(one)] for name, one in Detector(folder / "bundle").terminology.members.items()
]
JOBS["systems"] = lambda folder: [[t.system, len(t.names)] for t in Detector(folder / "bundle").terminology]


@pytest.mark.parametrize("folder", sorted(STORED.glob("v*")), ids=lambda folder: folder.name)
def test_stored_models_and_indexes_give_the_answers_they_first_gave(folder):
    for job, expected in json.loads((folder / "answers.json").read_text()).items():
        found = JOBS[job](folder)
        assert [name for name, _ in found] == [name for name, _ in expected]
        assert np.allclose([score for _, score in found], [score for _, score in expected], atol=1e-3)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_public_name_keeps_its_arguments(name):
    parameters = inspect.signature(pkgutil.resolve_name(name)).parameters
    promised = SIGNATURES[name].split()
    named = [own.name for own in parameters.values() if own.kind not in (own.VAR_KEYWORD, own.VAR_POSITIONAL)]
    assert [own for own in named if own in promised] == promised
    assert all(parameters[own].default is not inspect.Parameter.empty for own in named if own not in promised)


def test_results_are_frozen_dataclasses_that_keep_their_fields():
    terms = ["fever", "cough"]
    ((finding,),) = Detector(terms=terms).detect(["fever"])
    (link,) = Linker(terms).link(["fever and cough"], [""])
    (match,) = Matcher().match([("fever", "fever")])
    for result, fields in (
        (finding, "id term slot score status evidence review"),
        (finding.evidence, "start end text turn"),
        (link, "id term score candidates parts review"),
        (link.candidates[0], "id term score"),
        (link.parts[0], "text id term score"),
        (match, "match score review"),
    ):
        assert set(fields.split()) <= {field.name for field in dataclasses.fields(result)}
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(result, fields.split()[0], None)


@pytest.mark.parametrize("name", DOCUMENTED["importable"])
def test_a_name_in_the_manual_can_be_imported(name):
    assert callable(pkgutil.resolve_name(name))


@pytest.mark.parametrize("command", PUBLIC["commands"])
def test_a_command_keeps_its_flags(cli, command):
    shown = cli(*command.split(), "--help").out.replace(",", " ").split()
    assert set(PUBLIC["commands"][command].split()) <= set(shown)
