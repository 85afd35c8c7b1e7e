"""Texts labelled with terms, checked against their vocabulary."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence

from medmatch.data.labelled import Label, LabelledText, position_of
from medmatch.data.splits import load_public
from medmatch.errors import check_count
from medmatch.terminology import Term, Terminology
from modeling_tspmn import STATUSES
from modeling_tspmn.collators import SlotExample

PUBLIC = ("msl", "meddg", "psytar", "cmdd", "negex")


def public_texts(name: str, data_dir: str | None) -> tuple[dict[str, list[LabelledText]], Terminology]:
    """A public data set's labelled texts by split, and its vocabulary."""
    splits = {}
    for split, rows in load_public(name, PUBLIC, data_dir).items():
        splits[split] = [
            LabelledText(row["text"], tuple(map(Label.parse, row["labels"])), f"{name} {split}, row {number}")
            for number, row in enumerate(rows, 1)
        ]
    terms = load_public(name, PUBLIC, data_dir, "terms")["train"]
    return splits, Terminology(map(Term.from_dict, terms))


def index_labels(texts: Iterable[LabelledText], terminology: Terminology) -> list[SlotExample]:
    """Return the texts with each label as its term's position in the vocabulary."""
    examples = []
    for text in texts:
        labels = {}
        statuses = {}
        for label in text.labels:
            position = position_of(label.term, terminology, text.where)
            labels[position] = 1.0
            if label.status is not None:
                statuses[position] = STATUSES.index(label.status)
        examples.append(SlotExample(text.text, labels, statuses))
    return examples


def sample_shots(examples: Sequence[SlotExample], shots: int, seed: int) -> list[SlotExample]:
    """The paper's few-shot protocol: for each term, `shots` more of the texts that express it."""
    check_count("--shots", shots)
    shuffled = random.Random(seed).sample(range(len(examples)), len(examples))
    terms = set().union(*(example.labels for example in examples))
    chosen: set[int] = set()
    for term in sorted(terms):
        unused = [index for index in shuffled if term in examples[index].labels and index not in chosen]
        chosen.update(unused[:shots])
    return [examples[index] for index in sorted(chosen)]
