"""Scores running text with no trained model: documents go in, and each one's `Proposal`s come out.

The names' words propose first, and the verifier's `words` trees weigh each such candidate. The term vectors
then add their own, and its `meaning` trees score them all.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np

from medmatch.comparing import comparison
from medmatch.comparing.conflicts import conflict_in
from medmatch.comparing.meaning import ByWords, similarities
from medmatch.comparing.pruning import is_a_service, pruned
from medmatch.comparing.setting import Margins, Setting, margins_of, setting_of
from medmatch.languages import CHINESE, ENGLISH
from medmatch.languages.tokens import is_label
from medmatch.lexicon.concepts import concepts
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.names import Origin, shared_form
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import Places, between, first_of, last_of
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.clauses import Clauses, ClauseSums
from medmatch.proposing.proposal import Proposal
from medmatch.proposing.targets import open_targets
from medmatch.proposing.vectors import Meanings, Spans, beside, joined, proposed
from medmatch.proposing.words import PASSAGES_PER_BLOCK, Aligner
from medmatch.scoring.floors import floor_of, lifted
from medmatch.scoring.verifier import Verifier
from medmatch.text.blocks import blocks
from medmatch.text.document import Document
from medmatch.vectors.table import TermVectors

COLUMNS = comparison.COLUMNS + Setting._fields + Margins._fields
LEAST_WORD_SCORE = 0.03  # below which the vectors almost never lift a candidate to the threshold
LEAST_TO_KEEP_ITS_WORDS = 0.2  # from the vectors' candidates for the same term
LEAST_FOR_A_KIND = 0.35  # the cosine of a concept with a term that its name ends in: not so for hay fever
EVERYDAY = 5.0  # a Zipf frequency. Such a word may speak for a team's category, but not for a code
LONGEST_SERVICE = 3  # tokens, as in "sleep apnea clinic"


class Spelt(NamedTuple):
    """A candidate that the words of this passage of a block spell, with its features and its least score."""

    passage: int
    candidate: Candidate
    row: tuple[float, ...]
    floor: float

    def proposal(self, score: float) -> Proposal:
        name, span = self.candidate.name, self.candidate.passage.span_of(self.candidate.places)
        return Proposal(name.term, name.text, span, score, is_shared=name.origin >= Origin.WORDING)


class Block:
    """Passages that are scored together, and what their words spell.

    Args:
        runs: Each a run of one document's passages, with that document's number.

    Attributes:
        unlisted: For each passage, the built-in concepts that it spells and the terminology lacks.
    """

    def __init__(self, runs: list[list[tuple[Passage, int]]], aligner: Aligner) -> None:
        self.passages, self.documents = map(list, zip(*chain.from_iterable(runs), strict=True))
        self.lengths = list(map(len, runs))
        self.spelt: list[Spelt] = []
        self.unlisted: list[list[Candidate]] = []
        for number, found in enumerate(map(pruned, aligner(self.passages))):
            self.unlisted.append([one for one in found if one.name.origin is Origin.UNLISTED and one.is_sure])
            listed = sorted(
                (one for one in found if one.name.origin is not Origin.UNLISTED), key=lambda one: -one.fit
            )
            for one in listed:
                compared, setting, margins = comparison.compare(one), setting_of(one), margins_of(one, listed)
                floor = floor_of(one, compared, setting, margins)
                self.spelt.append(Spelt(number, one, compared.row + setting + margins, floor))


def blocks_of(aligner: Aligner, documents: Sequence[Document]) -> Iterator[Block]:
    """Yield passages a block at a time, so that memory does not grow with a text's length.

    A document is cut in the same places whatever stands before it, so that its findings stay the same.
    """

    def runs() -> Iterator[list[tuple[Passage, int]]]:
        for number, document in enumerate(documents):
            passages = zip(aligner.passages(document), repeat(number))
            while run := list(islice(passages, PASSAGES_PER_BLOCK)):
                yield run

    return (Block(some, aligner) for some in blocks(runs(), len, PASSAGES_PER_BLOCK))


@dataclass(frozen=True)
class Field:
    """All of a block's candidates: first the `spelt` ones, and then those that only the vectors propose."""

    block: Block
    spelt: list[Spelt]
    spans: Spans
    passages: list[int]
    places: list[list[int]]  # each one's first and last token
    features: np.ndarray
    floors: list[float]


class TextScorer:
    """Its mentions may overlap.

    Args:
        digest: The one that the terminology's indexes are cached under, if they may be.
    """

    def __init__(
        self, aligner: Aligner, vectors: TermVectors, verifier: Verifier, digest: str | None
    ) -> None:
        self.aligner, self.lexicon, self.vectors, self.verifier = aligner, aligner.lexicon, vectors, verifier
        self.targets = open_targets(aligner, vectors, digest)
        self._sums = ClauseSums(vectors)
        self._concepts = list(concepts())
        self._known = dict(zip(vectors.known.names, vectors.known.vectors, strict=True))
        (self._negation,) = vectors([" ".join(sorted(ENGLISH.words("negations", "inability")))])

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        """In a language that the vectors do not know, the words' score stands."""
        found: list[list[Proposal]] = [[] for _ in documents]
        trees = self.verifier.trees
        for block in blocks_of(self.aligner, documents):
            field = self.field(block, trees["words"]([one.row for one in block.spelt]))
            is_known = [block.passages[number].language in (ENGLISH, CHINESE) for number in field.passages]
            scores = np.where(is_known, trees["meaning"](field.features), field.features[:, 0]).tolist()
            for number, score in enumerate(map(lifted, scores, field.floors)):
                if score and score >= threshold and (proposal := self.proposal(field, number, score)):
                    found[block.documents[field.passages[number]]].append(proposal)
        return found

    def field(self, block: Block, word_scores: np.ndarray) -> Field:
        """Join the vectors' candidates to those spelt ones that have a chance, and compare them all."""
        clauses, known = self._sums(block.passages, block.lengths), self.vectors.known
        meanings = Meanings.of(clauses, self.targets, known)
        likely = [n for n, one in enumerate(block.spelt) if one.floor or word_scores[n] >= LEAST_WORD_SCORE]
        spelt = [block.spelt[number] for number in likely]
        named = self._spans_of(spelt, clauses)
        sure = named.where(word_scores[likely] >= LEAST_TO_KEEP_ITS_WORDS)
        spans = joined(
            named, beside(sure, proposed(clauses, meanings, self.targets, known), len(clauses.sums))
        )
        passages, others = clauses.passages[spans.clauses].tolist(), len(spans.terms) - len(spelt)
        by_words = ByWords(
            scores=np.pad(word_scores[likely], (0, others)),
            origins=np.array([one.candidate.name.origin for one in spelt] + [-1] * others),
            is_spaced=np.array([not block.passages[number].characters for number in passages]),
        )
        columns = similarities(spans, by_words, clauses, meanings, self.targets, known, self._negation)
        places = np.stack([clauses.places[spans.starts, 0], clauses.places[spans.stops - 1, 1]], 1).tolist()
        floors = [one.floor for one in spelt] + [0.0] * others
        return Field(block, spelt, spans, passages, places, np.stack(columns, 1, dtype=np.float32), floors)

    def _spans_of(self, spelt: list[Spelt], clauses: Clauses) -> Spans:
        rows = [
            (number, first_of(one.places), last_of(one.places), one.name.term) for number, one, _, _ in spelt
        ]
        passages, first, last, terms = np.array(rows, int).reshape(-1, 4).T
        starts, ends = clauses.words_at(passages, first), clauses.words_at(passages, last)
        numbers = clauses.starts.searchsorted(ends, "right") - 1
        return Spans(numbers, starts, ends + 1, terms, self.targets.rows[terms], np.zeros(len(terms)))

    def proposal(self, field: Field, number: int, score: float) -> Proposal | None:
        """Return None if the candidate's words contradict its term, or name something else."""
        passage, unlisted = (
            field.block.passages[field.passages[number]],
            field.block.unlisted[field.passages[number]],
        )
        if number < len(field.spelt):
            places, vector = field.spelt[number].candidate.places, field.spans.targets[number]
            longer = (
                self._concept(one) for one in unlisted if places != one.places and not places & ~one.places
            )
            is_a_kind = all(
                self._known.get(concept, vector) @ vector >= LEAST_FOR_A_KIND for concept in longer
            )
            return field.spelt[number].proposal(score) if is_a_kind else None
        position, (first, last) = int(field.spans.terms[number]), field.places[number]
        term, span = self.lexicon.terminology[position], between(first, last + 1)
        if self.targets.is_concept[position] and not term.description:
            # "I threw up" is no nausea, however near the two are. A headache is a pain: it is a "head pain".
            for names in (concepts()[self._concept(one)].names for one in unlisted if one.places & span):
                if not any(shared_form(name).endswith(shared_form(term.term)) for name in names):
                    return None
        if not self.may_describe(position, passage, span):
            return None
        return Proposal(position, term.term, passage.span_of(span), score, is_paraphrase=True, is_exact=True)

    def may_describe(self, position: int, passage: Passage, span: Places) -> bool:
        """Check what no embedding can see: idioms, acronyms, services, numbers and contradictions.

        A name with a number is found by its words alone, unless it has a description, as "Pathway 7" may.
        """
        terminology, last, size = self.lexicon.terminology, last_of(span), span.bit_count()
        is_ambiguous = passage.tokens[last].text in passage.language.words("ambiguous")
        if size == 1 and (
            is_ambiguous or (terminology.system and passage.words[last].commonness >= EVERYDAY)
        ):
            return False
        if size <= LONGEST_SERVICE and (is_a_service(passage, last) or is_a_service(passage, last + 1)):
            return False
        name = self.lexicon.name_of(Entry(position, terminology[position].term, Origin.TERM))
        if any(map(is_label, name.units)) and not terminology[position].description:
            return False
        return all(span & ~idiom for idiom in passage.idioms) and not conflict_in(
            Candidate.within(name, passage, span)
        )

    def _concept(self, unlisted: Candidate) -> str:
        return self._concepts[unlisted.name.term - len(self.lexicon.terminology)]
