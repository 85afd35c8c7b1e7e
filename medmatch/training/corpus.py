"""Unlabelled text and the dictionary that is found in it."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.cells import as_text
from medmatch.files.layout import Layout
from medmatch.terminology import Term, Terminology, load_terminology, normalise
from medmatch.text.inputs import with_two_roles
from medmatch.training.options import SlotOptions
from modeling_tspmn import TSPMNProcessor
from modeling_tspmn.dictionary import EmptyDictionaryError, Match, TermDictionary, fold
from modeling_tspmn.sampling import MaskedText, TermSampler, names_in, visits
from modeling_tspmn.texts_tspmn import Text, turns_of

MOST_TEXTS_REMEMBERED, REHEARSED_TEXTS = 50_000, 20_000  # they bound memory
LABELLED_PER_REHEARSED = 4  # so that rehearsal adds about a quarter to the cost of a step


def read_texts(path: str, layout: Layout) -> Iterator[Text]:
    return (with_two_roles(as_text(row.get("text"), row.where)) for row in layout.open(path, columns.TEXT))


def wording(text: Text) -> str:
    """Return what two copies of a text share, whatever their case, spacing and speakers."""
    return normalise("".join(content for _, content in turns_of(text))).replace(" ", "")


class DetectedDictionary(TermDictionary):
    """Finds names as `medmatch detect` does: in other forms and orders too, and by everyday wordings."""

    def __init__(self, concepts: Sequence[Sequence[str]]) -> None:
        super().__init__(concepts)
        numbers = {name: str(number) for number, name in enumerate(self.names)}
        terms = []
        for names in concepts:
            if known := [name for name in names if fold(name.strip()) in numbers]:
                terms.append(Term(numbers[fold(known[0].strip())], known[0], synonyms=tuple(known[1:])))
        self._detector = Detector(terms=Terminology(terms))
        self._found: dict[str, list[Match]] = {}  # a text is asked about several times in a row

    def find(self, text: str) -> list[Match]:
        if text not in self._found:
            if len(self._found) >= MOST_TEXTS_REMEMBERED:
                self._found = {}
            matches = self._found[text] = []
            for finding in self._detector.detect([text])[0]:
                matches += [(mention.start, mention.end, int(finding.id)) for mention in finding.mentions]
        return self._found[text]


def load_dictionary(
    names: Sequence[str], encoding: str | None = None, labeller: str = "strings"
) -> TermDictionary:
    if not names:
        raise InputError("Pass --dictionary: one or more term lists or terminologies, such as hpo.")
    concepts = [term.names for name in names for term in load_terminology(name, encoding)]
    try:
        return DetectedDictionary(concepts) if labeller == "detector" else TermDictionary(concepts)
    except EmptyDictionaryError as error:
        raise InputError(f"{', '.join(names)}: {error}") from error


@dataclass(frozen=True)
class CorpusCounts:
    """In how many texts each name occurs, and how many examples one pass gives."""

    frequencies: Counter[int]
    examples: int

    @classmethod
    def of(
        cls, texts: Iterable[Text], dictionary: TermDictionary, max_positives: int, name: str
    ) -> CorpusCounts:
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
    options: SlotOptions, processor: TSPMNProcessor, held_out: Container[str]
) -> Callable[[int, random.Random], list[MaskedText]] | None:
    """CTD examples for fine-tuning batches, so that other terms than the labels' are not forgotten.

    Args:
        held_out: The `wording` of each validation and test text. None of them is used.
    """
    if options.ctd_file is None:
        if options.dictionary:
            raise InputError("--dictionary goes with --ctd_file. For the vocabulary, pass --terms.")
        return None
    dictionary = load_dictionary(options.dictionary, options.terms_encoding)
    corpus = read_texts(options.ctd_file, Layout(encoding=options.encoding))
    usable = (text for text in corpus if wording(text) not in held_out and names_in(dictionary, text))
    texts = list(islice(usable, REHEARSED_TEXTS))
    source = f"{options.ctd_file}, without any validation and test texts"
    sampler = TermSampler(processor, dictionary, CorpusCounts.of(texts, dictionary, 1, source).frequencies)
    return lambda size, rng: sampler(rng.choices(texts, k=max(1, size // LABELLED_PER_REHEARSED)), rng)
