"""The default finder: words and term vectors propose mentions, and the verifier scores each.

Documents go in, and each one's scored `Proposal`s come out, with their overlaps still unresolved.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat

import numpy as np

from medmatch.alignment.aligner import PASSAGES_PER_PRODUCT, Aligner
from medmatch.alignment.alignment import Alignment
from medmatch.alignment.passage import Passage
from medmatch.alignment.wordings import concepts
from medmatch.detection.finders.alignment import NamedMention, Names, names_in
from medmatch.detection.meaning.clauses import ClauseReader, Clauses
from medmatch.detection.meaning.comparison import Named, compared
from medmatch.detection.meaning.proposals import Meanings, Spans, beside, joined, proposed
from medmatch.detection.meaning.refusals import (
    is_contradicted,
    is_no_finding,
    is_one_everyday_word,
    names_another,
)
from medmatch.detection.meaning.targets import open_targets
from medmatch.detection.mentions import Proposal, lifted
from medmatch.text.blocks import blocks
from medmatch.text.document import Document, Span
from medmatch.vectors.table import TermVectors
from medmatch.verifier import Verifier

LEAST_WORD_SCORE = 0.03
LEAST_TO_KEEP_ITS_WORDS = 0.2  # from the vectors' candidates for the same term
LEAST_FOR_A_KIND = 0.35  # the cosine of a concept with a term that its name ends in: not so for hay fever
NEGATIONS = "no not can't 不 没有"


@dataclass(frozen=True)
class Block:
    """Passages that are read together, with each one's document, and the lengths of their runs in one."""

    passages: list[Passage]
    documents: list[int]
    runs: list[int]


def blocks_of(aligner: Aligner, documents: Sequence[Document]) -> Iterator[Block]:
    """Yield passages a block at a time, so that memory does not grow with a text's length.

    A document is cut in the same places whatever stands before it, so that its findings stay the same.
    """

    def runs() -> Iterator[list[tuple[Passage, int]]]:
        for number, document in enumerate(documents):
            passages = zip(aligner.passages(document), repeat(number))
            while run := list(islice(passages, PASSAGES_PER_PRODUCT)):
                yield run

    for some in blocks(runs(), len, PASSAGES_PER_PRODUCT):
        passages, numbers = zip(*chain.from_iterable(some), strict=True)
        yield Block(list(passages), list(numbers), list(map(len, some)))


@dataclass(frozen=True)
class Candidates:
    """Those of one block: first the `named` ones, and then those that only the vectors propose."""

    block: Block
    clauses: Clauses
    named: list[NamedMention]
    unlisted: list[list[Alignment]]
    spans: Spans
    documents: list[int]
    features: np.ndarray
    floors: list[float]


class MeaningFinder:
    """
    Args:
        digest: The one that the terminology's indexes are cached under, if they may be.
    """

    def __init__(
        self, aligner: Aligner, vectors: TermVectors, verifier: Verifier, digest: str | None
    ) -> None:
        self.aligner, self.vectors, self.verifier = aligner, vectors, verifier
        self.targets = open_targets(aligner, vectors, digest)
        self._read = ClauseReader(vectors)
        self._concepts = list(concepts())
        self._known = dict(zip(vectors.known.names, vectors.known.vectors, strict=True))
        self._negation = vectors([NEGATIONS])[0]

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        found: list[list[Proposal]] = [[] for _ in documents]
        trees = self.verifier.trees
        for block in blocks_of(self.aligner, documents):
            names = names_in(self.aligner, block.passages)
            word_scores = trees["alignment"]([one.features for one in names.mentions])
            candidates = self.candidates(block, names, word_scores)
            scores = map(lifted, trees["meaning"](candidates.features).tolist(), candidates.floors)
            for number, score in enumerate(scores):
                if score >= threshold and (proposal := self.proposal(candidates, number, score)):
                    found[candidates.documents[number]].append(proposal)
        return found

    def candidates(self, block: Block, names: Names, word_scores: np.ndarray) -> Candidates:
        """Join the vectors' candidates to those named mentions that have a chance, and compare them all."""
        clauses, known = self._read(block.passages, block.runs), self.vectors.known
        meanings = Meanings.of(clauses, self.targets, known)
        likely = [
            n for n, one in enumerate(names.mentions) if one.floor or word_scores[n] >= LEAST_WORD_SCORE
        ]
        named = [names.mentions[number] for number in likely]
        spelt = self._spans_of(named, clauses)
        sure = spelt.where(word_scores[likely] >= LEAST_TO_KEEP_ITS_WORDS)
        described = beside(sure, proposed(clauses, meanings, self.targets, known), len(clauses.sums))
        spans = joined(spelt, described)
        passages, others = clauses.passages[spans.clauses].tolist(), len(described.terms)
        by_words = Named(
            scores=np.pad(word_scores[likely], (0, others)),
            origins=np.array([one.alignment.name.origin for one in named] + [-1] * others),
            is_chinese=np.array([bool(block.passages[number].inside_words) for number in passages]),
        )
        features = compared(spans, by_words, clauses, meanings, self.targets, known, self._negation)
        return Candidates(
            block,
            clauses,
            named,
            names.unlisted,
            spans,
            documents=[block.documents[number] for number in passages],
            features=np.stack(features, 1, dtype=np.float32),
            floors=[one.floor for one in named] + [0.0] * others,
        )

    def _spans_of(self, named: list[NamedMention], clauses: Clauses) -> Spans:
        rows = [
            (one.passage, one.alignment.places[0], one.alignment.places[-1], one.alignment.name.term)
            for one in named
        ]
        passages, first, last, terms = np.array(rows, int).reshape(-1, 4).T
        starts, ends = clauses.words_at(passages, first), clauses.words_at(passages, last)
        return Spans(
            clauses.starts.searchsorted(ends, "right") - 1,
            starts,
            ends + 1,
            terms,
            self.targets.rows(terms),
            np.zeros(len(terms)),
        )

    def proposal(self, candidates: Candidates, number: int, score: float) -> Proposal | None:
        """Return None if the candidate's words contradict its term, or name something else."""
        if number >= len(candidates.named):
            return self._described(candidates, number, score)
        mention = candidates.named[number]
        places, term = set(mention.alignment.places), candidates.spans.targets[number]
        longer = (one for one in candidates.unlisted[mention.passage] if places < set(one.places))
        if any(self._known.get(self._concept(one), term) @ term < LEAST_FOR_A_KIND for one in longer):
            return None
        return mention.proposal(score)

    def _described(self, candidates: Candidates, number: int, score: float) -> Proposal | None:
        clauses, spans = candidates.clauses, candidates.spans
        position, within = int(spans.terms[number]), clauses.passages[spans.clauses[number]]
        passage, term = candidates.block.passages[within], self.aligner.lexicon.terminology[position]
        places = range(
            clauses.places[spans.starts[number], 0], clauses.places[spans.stops[number] - 1, 1] + 1
        )
        if is_no_finding(passage, places) or is_contradicted(passage, places, term):
            return None
        if self.aligner.lexicon.terminology.system and is_one_everyday_word(passage, places):
            return None
        is_one_concept = self.targets.is_concept[position] and not term.description
        others = candidates.unlisted[within] if is_one_concept else ()
        if any(names_another(one, self._concept(one), places, term.term) for one in others):
            return None
        span = Span(passage.turn, tuple(dict.fromkeys([passage.tokens[place][:2] for place in places])))
        return Proposal(position, term.term, span, score, is_paraphrase=True, is_exact=True)

    def _concept(self, unlisted: Alignment) -> str:
        return self._concepts[unlisted.name.term - len(self.aligner.lexicon.terminology)]
