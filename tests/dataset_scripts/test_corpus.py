"""The repository's own corpus, as its loading script reads it."""

from collections import Counter

import pytest

import dataset_scripts
from benchmarks import teams
from benchmarks.corpora import json_lines
from dataset_scripts.medmatch_corpus import NOTHING, message
from medmatch.retrieval.ngrams import spelling


@pytest.fixture(scope="module")
def corpus():
    return {
        name: dataset_scripts.load("medmatch_corpus", name, teams.CORPUS)
        for name in ("descriptions", "messages")
    }


def rows(splits):
    return [row for split in splits.values() for row in split.to_list()]


def test_evidence_keeps_its_place_and_its_context():
    row = message(
        "[No fever](hot absent), but [my ears ring](?tinnitus) and I [cough blood](cough+bleed).",
        {"hot", "cough", "bleed"},
    )
    assert (row["text"], row["labels"]) == (
        "No fever, but my ears ring and I cough blood.",
        ["cough", "bleed"],
    )
    assert [(row["text"][m["start"] : m["end"]], m["listed"], m["status"]) for m in row["mentions"][:2]] == [
        ("No fever", True, "absent"),
        ("my ears ring", False, "present"),
    ]
    with pytest.raises(ValueError, match="'fevr'"):
        message("[hot](fevr)", {"fever"})


def test_no_concept_and_no_team_is_in_both_splits(corpus):
    for name, key in (("descriptions", "concept"), ("messages", "team")):
        train, validation = ({value.lower() for value in split[key]} for split in corpus[name].values())
        assert validation and train.isdisjoint(validation)


def test_it_has_both_languages_and_no_stray_markup(corpus):
    described = Counter(row["language"] for row in rows(corpus["descriptions"]) if row["concept"] != NOTHING)
    assert described["en"] >= 30_000 and described["zh"] >= 5000
    assert not any("](" in row["text"] for row in rows(corpus["messages"]))


def test_no_test_message_is_in_it(corpus):
    written = {spelling(row["text"]) for splits in corpus.values() for row in rows(splits)}
    paths = [*teams.LABELS.glob("categories/*.jsonl"), teams.LABELS / "emergencies.jsonl"]
    assert len(paths) == 4
    assert written.isdisjoint(spelling(row["text"]) for path in paths for row in json_lines(path))
