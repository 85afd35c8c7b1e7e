"""Gathers the English text that the ready TSPMN learns from: concepts, teams' messages and running text."""

from __future__ import annotations

import gzip
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import dataset_scripts
from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.resources import lines_of
from medmatch.terminology import Term
from medmatch.training.made_up import made_up_texts
from medmatch.training.teaching.lessons import lessons_of, passages_of
from medmatch.training.vectors.sources import Synonymy, gather
from modeling_tspmn import STATUSES
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.texts_tspmn import Text

Row = dict[str, Any]

TEACHERS_TERMS = "clinical"  # which has medicines and examinations, as the corpus hardly does
# Of the passages of running text. The made-up ones deny and doubt, which the others seldom do.
SHARES = {"mts_dialog": 0.4, "primock57": 0.15, "medquad": 0.2, "made_up": 0.25}
TEAMS_PER_HELD_OUT = 3  # of the validation teams: a calibration needs few, and messages are scarce
MEDQUAD_STRIDE = 10  # one answer in so many is more than a run can use


@dataclass(frozen=True)
class LabelledSet:
    """Texts whose labels index `terms`."""

    terms: list[Term]
    examples: list[SlotExample]


@dataclass(frozen=True)
class ReadySources:
    """
    Args:
        nothing: Clauses that state no problem.
        senses: For each word that has several, sentences with whether it names a health problem there.
        running: Passages with the default detector's scores, statuses and evidence.
    """

    concepts: list[Synonymy]
    nothing: list[str]
    teams: list[LabelledSet]
    senses: dict[str, list[tuple[str, bool]]]
    running: LabelledSet

    @classmethod
    def gather(cls, corpus: Path, data: Path | None, passages: int, seed: int) -> ReadySources:
        """
        Args:
            data: The folder with `knowledge`, `mts_dialog`, `primock57` and `medquad`, if they are wanted.
        """
        known = gather(corpus, data and data / "knowledge", hold_out=True)
        concepts = [concept for concept in map(_in_english, known.concepts) if concept.names]
        running = _running_text(data, passages, seed)
        return cls(concepts, _english(known.nothing), split_teams(corpus)[0], _senses(corpus), running)


def _english(texts: list[str]) -> list[str]:
    return [text for text in texts if not HAN_CHARACTER.search(text)]


def _in_english(concept: Synonymy) -> Synonymy:
    return replace(concept, names=_english(concept.names), descriptions=_english(concept.descriptions))


def split_teams(corpus: Path) -> tuple[list[LabelledSet], list[LabelledSet]]:
    """Return the teams to train on, and some of the corpus's validation teams to calibrate on."""
    train, others = _teams(corpus, "train"), _teams(corpus, "validation")
    spare = [team for number, team in enumerate(others) if number % TEAMS_PER_HELD_OUT]
    return train + spare, others[::TEAMS_PER_HELD_OUT]


def _teams(corpus: Path, split: str) -> list[LabelledSet]:
    """A term that is denied, or another person's, is expressed too: its status says which."""
    rows: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for config in ("terms", "messages"):
        splits = dataset_scripts.load("medmatch_corpus", config, corpus)
        for row in splits[split].to_list() if split in splits else ():
            if row["language"] == ENGLISH.code:
                rows[row["team"]][config].append(row)
    return [_team(own["terms"], own["messages"]) for own in rows.values()]


def _team(terms: list[Row], messages: list[Row]) -> LabelledSet:
    ids, examples = [term["id"] for term in terms], []
    for message in messages:
        listed = (mention for mention in message["mentions"] if mention["listed"])
        statuses = {ids.index(mention["term"]): STATUSES.index(mention["status"]) for mention in listed}
        examples.append(SlotExample(message["text"], dict.fromkeys(statuses, 1.0), statuses))
    return LabelledSet(list(map(Term.from_dict, terms)), examples)


def _senses(corpus: Path) -> dict[str, list[tuple[str, bool]]]:
    senses = defaultdict(list)
    for line in lines_of(corpus / "senses.tsv"):
        verdict, before, word, after = re.split(r"[\t\[\]]", line, maxsplit=3)
        senses[ENGLISH.forms.lemma(word.lower())].append((before + word + after, verdict == "yes"))
    return dict(senses)


def _running_text(data: Path | None, count: int, seed: int) -> LabelledSet:
    teacher = Detector(terms=TEACHERS_TERMS)
    names = [term.term.lower() for term in teacher.terminology]
    texts = made_up_texts(_english(names), round(count * SHARES["made_up"]), random.Random(seed))
    for name, own in _open_texts(data) if data else ():
        texts += passages_of(own, (), round(count * SHARES[name]), seed)
    return LabelledSet(list(teacher.terminology), lessons_of(teacher, texts))


def _open_texts(data: Path) -> Iterator[tuple[str, list[Text]]]:
    """MTS-Dialog's validation set and PriMock57's even rows are kept for testing."""
    yield "mts_dialog", dataset_scripts.load("mts_dialog", data_dir=data / "mts_dialog")["train"]["text"]
    consultations = _rows(data / "primock57" / "consultations.jsonl.gz")[::2]
    yield "primock57", [row[column] for row in consultations for column in ("transcript", "note")]
    yield "medquad", [row["answer"] for row in _rows(data / "medquad" / "answers.jsonl.gz")[::MEDQUAD_STRIDE]]


def _rows(path: Path) -> list[Row]:
    if not path.is_file():
        raise InputError(f"--data_dir has no {path.parent.name}/{path.name}. docs/ready.md has its layout.")
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))
