"""Texts labelled with terms, checked against their vocabulary."""

from __future__ import annotations

import difflib
import random
from collections.abc import Iterable, Sequence

from medmatch.data.labelled import Label, LabelledText
from medmatch.data.splits import load_public
from medmatch.errors import InputError
from medmatch.terminology import Term, Terminology
from modeling_tspmn import STATUSES
from modeling_tspmn.collators import SlotExample

PUBLIC = ("msl", "meddg", "psytar", "cmdd", "negex")


def public_texts(name: str, data_dir: str | None) -> tuple[dict[str, list[LabelledText]], Terminology]:
    """A public data set's labelled texts by split, and its vocabulary."""
    splits = {
        split: [
            LabelledText(row["text"], tuple(map(Label.parse, row["labels"])), f"{name} {split}, row {n}")
            for n, row in enumerate(rows, 1)
        ]
        for split, rows in load_public(name, PUBLIC, data_dir).items()
    }
    terms = load_public(name, PUBLIC, data_dir, "terms")["train"]
    return splits, Terminology(map(Term.from_dict, terms))


def index_labels(texts: Iterable[LabelledText], terminology: Terminology) -> list[SlotExample]:
    examples = []
    for text in texts:
        labels, statuses = {}, {}
        for label in text.labels:
            index = terminology.find(label.term)
            if index is None:
                close = difflib.get_close_matches(label.term, [t.term for t in terminology], n=1)
                hint = f"Did you mean {close[0]!r}? Otherwise add" if close else "Correct it, or add"
                raise InputError(
                    f"{text.where}: the label {label.term!r} is not in the vocabulary. "
                    f"{hint} it to a file of terms and pass that as --terms."
                )
            labels[index] = 1.0
            if label.status is not None:
                statuses[index] = STATUSES.index(label.status)
        examples.append(SlotExample(text.text, labels, statuses))
    return examples


def sample_shots(examples: Sequence[SlotExample], shots: int, seed: int) -> list[SlotExample]:
    """The paper's few-shot protocol: for each term, `shots` more of the texts that express it."""
    if shots < 1:
        raise InputError(f"Expected --shots of 1 or more, got {shots}.")
    order = random.Random(seed).sample(range(len(examples)), len(examples))
    chosen: set[int] = set()
    for term in sorted({term for example in examples for term in example.labels}):
        chosen.update([i for i in order if term in examples[i].labels and i not in chosen][:shots])
    return [examples[index] for index in sorted(chosen)]
