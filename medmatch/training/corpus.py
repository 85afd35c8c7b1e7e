"""Unlabelled text and the dictionary that is found in it."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from medmatch.errors import InputError, blamed_on
from medmatch.files import columns
from medmatch.files.cells import as_text
from medmatch.files.layout import Layout
from medmatch.terminology import load_terminology
from medmatch.training.options import SlotOptions
from modeling_tspmn import TSPMNProcessor
from modeling_tspmn.dictionary import Dictionary
from modeling_tspmn.sampling import MaskedText, TermSampler, names_in, visits
from modeling_tspmn.texts_tspmn import Text

REHEARSED_TEXTS = 20_000
LABELLED_PER_REHEARSED = 4


def read_texts(path: str, layout: Layout) -> Iterator[Text]:
    return (as_text(row.get("text"), row.where) for row in layout.open(path, columns.TEXT))


def load_dictionary(names: Sequence[str]) -> Dictionary:
    if not names:
        raise InputError("Pass --dictionary: one or more term lists or terminologies, such as hpo.")
    with blamed_on(", ".join(names)):
        return Dictionary(term.names for name in names for term in load_terminology(name))


@dataclass(frozen=True)
class Survey:
    """In how many texts each name occurs, and how many examples one pass gives."""

    frequencies: Counter[int]
    examples: int

    @classmethod
    def of(cls, texts: Iterable[Text], dictionary: Dictionary, max_positives: int, name: str) -> Survey:
        frequencies: Counter[int] = Counter()
        examples = 0
        for text in texts:
            found = names_in(dictionary, text)
            frequencies.update(found)
            examples += visits(len(found), max_positives)
        if not examples:
            raise InputError(
                f"{name}: no term of the dictionary occurs in this corpus. Check that both are in "
                "one language, and that the right column is read."
            )
        return cls(frequencies, examples)


def rehearsal(
    options: SlotOptions, processor: TSPMNProcessor
) -> Callable[[int, random.Random], list[MaskedText]] | None:
    """CTD examples for fine-tuning batches, so that other terms than the labels' are not forgotten."""
    if options.ctd_file is None:
        if options.dictionary:
            raise InputError("--dictionary goes with --ctd_file. For the vocabulary, pass --terms.")
        return None
    dictionary = load_dictionary(options.dictionary)
    corpus = read_texts(options.ctd_file, Layout(encoding=options.encoding))
    texts = list(islice((text for text in corpus if names_in(dictionary, text)), REHEARSED_TEXTS))
    sampler = TermSampler(
        processor, dictionary, Survey.of(texts, dictionary, 1, options.ctd_file).frequencies
    )
    return lambda size, rng: sampler(rng.choices(texts, k=max(1, size // LABELLED_PER_REHEARSED)), rng)
