"""What `teach` is given: a teacher, unlabelled texts, and whatever labels there are."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from medmatch.corrections import Correction, read_corrections
from medmatch.data.labelled import read_labelled_texts
from medmatch.data.slots import index_labels, public_texts, sample_shots
from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.models.cards import DataSource
from medmatch.terminology import TerminologyFile
from medmatch.training.corpus import read_texts, wording
from medmatch.training.options import TeachOptions
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.texts_tspmn import Text

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Materials:
    """The labels of `train`, `validation` and `test` index the teacher's terminology.

    Args:
        may_be_taught: Says whether a passage may become a lesson.
    """

    teacher: Detector
    texts: Iterable[Text]
    train: list[SlotExample] = field(default_factory=list)
    validation: list[SlotExample] = field(default_factory=list)
    test: list[SlotExample] = field(default_factory=list)
    reviewed: list[Correction] = field(default_factory=list)
    provenance: DataSource = field(default_factory=DataSource)
    may_be_taught: Callable[[Text], bool] = bool

    @classmethod
    def load(cls, options: TeachOptions, seed: int) -> Materials:
        if not options.input:
            raise InputError("Pass --input: a file of texts, which need no labels.")
        layout, reviewed = Layout.of(options), read_corrections(options.corrections)
        texts = read_texts(options.input, layout)
        splits, public = (
            public_texts(options.dataset_name, options.data_dir) if options.dataset_name else ({}, None)
        )
        if not (options.terms or public):
            raise InputError("Pass --terms: a file, hpo, clinical or icd10cm.")
        terms = TerminologyFile(options.terms, encoding=options.terms_encoding) if options.terms else public
        teacher = Detector(terms=terms, synonyms=options.synonyms, under=options.under, corrections=reviewed)
        for split in SPLITS:
            if path := getattr(options, f"{split}_file"):
                splits[split] = read_labelled_texts(path, layout, teacher.terminology)
        train, validation, test = (
            index_labels(splits.get(split, ()), teacher.terminology) for split in SPLITS
        )
        if options.shots is not None:
            train = sample_shots(train, options.shots, seed)
        return cls(teacher, texts, train, validation, test, reviewed, DataSource.of(options.dataset_name))

    @property
    def held_out(self) -> set[str]:
        """The labelled texts are no lessons, or the figures on them would flatter the student."""
        return {wording(example.text) for example in [*self.train, *self.validation, *self.test]}
