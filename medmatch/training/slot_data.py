"""The labelled texts that `train slots` is asked to learn from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from medmatch.data.labelled import LabelledText, read_labelled_texts
from medmatch.data.slots import index_labels, public_texts, sample_shots
from medmatch.data.splits import hold_out
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.models.cards import DataSource
from medmatch.terminology import Term, Terminology, load_terminology, normalise
from medmatch.training.options import SlotOptions, check_source
from modeling_tspmn.collators import SlotExample


@dataclass(frozen=True)
class SlotData:
    terminology: Terminology
    train: list[SlotExample]
    validation: list[SlotExample]
    test: list[SlotExample]
    provenance: DataSource = field(default_factory=DataSource)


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
        terminology = load_terminology(options.terms, options.terms_encoding)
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
    provenance = DataSource.of(options.dataset_name)
    return SlotData(terminology, train, validation, examples.get("test", []), provenance)
