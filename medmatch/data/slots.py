"""Texts labelled with terms, checked against their vocabulary."""

from __future__ import annotations

import difflib
import random
from collections.abc import Iterable, Sequence

from medmatch.data.labelled import Label, LabelledText
from medmatch.data.splits import load_public
from medmatch.errors import InputError
from medmatch.files.cells import quoted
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
            position = _position(label.term, terminology, text.where)
            labels[position] = 1.0
            if label.status is not None:
                statuses[position] = STATUSES.index(label.status)
        examples.append(SlotExample(text.text, labels, statuses))
    return examples


def _position(label: str, terminology: Terminology, where: str) -> int:
    position = terminology.find(label)
    if position is None:
        close = difflib.get_close_matches(label, [term.term for term in terminology], n=1)
        hint = f"Did you mean {close[0]!r}? Otherwise add" if close else "Correct it, or add"
        raise InputError(
            f"{where}: the label ({quoted(label)}) is not in the vocabulary. "
            f"{hint} it to a file of terms and pass that as --terms."
        )
    return position


def sample_shots(examples: Sequence[SlotExample], shots: int, seed: int) -> list[SlotExample]:
    """The paper's few-shot protocol: for each term, `shots` more of the texts that express it."""
    if shots < 1:
        raise InputError(f"Expected --shots of 1 or more, got {shots}.")
    shuffled = random.Random(seed).sample(range(len(examples)), len(examples))
    terms = set().union(*(example.labels for example in examples))
    chosen: set[int] = set()
    for term in sorted(terms):
        unused = [index for index in shuffled if term in examples[index].labels and index not in chosen]
        chosen.update(unused[:shots])
    return [examples[index] for index in sorted(chosen)]
