"""Labelled texts from a public data set or the user's files, checked against their vocabulary."""

from __future__ import annotations

import difflib
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from medmatch.cards import Provenance
from medmatch.errors import InputError
from medmatch.files.records import Label, LabelledText, Layout, read_labelled_texts
from medmatch.terminology import Term, Terminology, load_terminology, normalise
from medmatch.training.options import SlotOptions
from medmatch.training.splits import check_source, hold_out, load_public
from modeling_tspmn import STATUSES
from modeling_tspmn.collators import SlotExample

PUBLIC = ("msl", "meddg", "psytar", "cmdd", "negex")


@dataclass(frozen=True)
class SlotData:
    terminology: Terminology
    train: list[SlotExample]
    validation: list[SlotExample]
    test: list[SlotExample]
    provenance: Provenance = field(default_factory=Provenance)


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


def _labels_as_terms(texts: Iterable[LabelledText]) -> Terminology:
    """Each label once, as it is mostly spelt."""
    counts = Counter(label.term for text in texts for label in text.labels)
    spellings = {normalise(name): name for name, _ in reversed(counts.most_common())}
    return Terminology(Term(name, name) for _, name in sorted(spellings.items()))


def load_slot_data(options: SlotOptions, seed: int) -> SlotData:
    check_source(options)
    splits: dict[str, list[LabelledText]] = {}
    terminology = None
    if options.dataset_name:
        splits, terminology = public_texts(options.dataset_name, options.data_dir)
    if options.terms:
        terminology = load_terminology(options.terms)
    for split in ("train", "validation", "test"):
        if path := getattr(options, f"{split}_file"):
            splits[split] = read_labelled_texts(path, Layout.of(options), terminology)
    source = options.train_file or options.dataset_name
    if not any(text.labels for text in splits["train"]):
        raise InputError(f"{source}: no text has a label, so the vocabulary is empty. Add labels.")
    terminology = terminology or _labels_as_terms(splits["train"])
    examples = {split: index_labels(texts, terminology) for split, texts in splits.items()}
    train, validation = examples["train"], examples.get("validation")
    if validation is None:
        train, validation = hold_out(train, lambda example: repr(example.text), seed, source)
    if options.shots is not None:
        train = sample_shots(train, options.shots, seed)
    provenance = Provenance.of(options.dataset_name)
    return SlotData(terminology, train, validation, examples.get("test", []), provenance)


def sample_shots(examples: Sequence[SlotExample], shots: int, seed: int) -> list[SlotExample]:
    """The paper's few-shot protocol: for each term, `shots` more of the texts that express it."""
    if shots < 1:
        raise InputError(f"Expected --shots of 1 or more, got {shots}.")
    order = random.Random(seed).sample(range(len(examples)), len(examples))
    chosen: set[int] = set()
    for term in sorted({term for example in examples for term in example.labels}):
        chosen.update([i for i in order if term in examples[i].labels and i not in chosen][:shots])
    return [examples[index] for index in sorted(chosen)]
