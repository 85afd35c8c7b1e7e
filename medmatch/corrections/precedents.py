"""Reads reviewed rows as the detector reads any text. Each is read once, however often it is passed again."""

from __future__ import annotations

from functools import lru_cache
from itertools import takewhile

import numpy as np

from medmatch.corrections.examples import Example
from medmatch.corrections.sheet import Correction
from medmatch.corrections.usage import Usage, usages
from medmatch.corrections.wordings import runs_of, words_of
from medmatch.languages import Role
from medmatch.languages.tokens import Token, tokens_between
from medmatch.lexicon.places import between
from medmatch.proposing.proposal import Proposal, Scorer
from medmatch.proposing.words import NEARBY
from medmatch.scoring.texts import TextScorer
from medmatch.text.document import Document, Span
from medmatch.text.reader import Reader

LEAST_SCORE = 0.02  # of a proposal that examples may lift
ROWS_REMEMBERED = 2**14
MOST_SMALL_WORDS = 2  # as in "a very"


class Precedents:
    """
    Args:
        scorer: The one whose scores the examples shift. A TSPMN's are left alone: it learns by fine-tuning.
    """

    def __init__(self, reader: Reader, default: TextScorer, scorer: Scorer | None) -> None:
        self.reader, self.default, self.scorer = reader, default, scorer
        self.usual_threshold = default.verifier.calibrations["detection"].threshold
        self.closeness = lru_cache(ROWS_REMEMBERED)(self._closeness)
        self.usage = lru_cache(ROWS_REMEMBERED)(self._usage)
        self.example = lru_cache(ROWS_REMEMBERED)(self._example)
        self._proposals = lru_cache(2**4)(self._proposals_in)  # a sentence's rows follow each other

    def vector_of(self, term: int) -> np.ndarray:
        return self.default.targets.rows[np.array(term)]

    def _closeness(self, words: str, term: int) -> float:
        return float(self.default.vectors([words])[0] @ self.vector_of(term))

    def _usage(self, row: Correction) -> Usage:
        document, span = self._located(row)
        return usages(document, [span], self.default.vectors)[0]

    def _example(self, row: Correction, term: int, is_right: bool) -> Example:
        """The code that a reviewer was shown may have been made from another term's proposal."""
        document, span = self._located(row)
        span = self._narrowed(document, span, term)
        here = [one for one in self._proposals(row.own_sentence or row.evidence) if one.span.overlaps(span)]
        own = [one for one in here if one.term == term]
        terminology = self.default.lexicon.terminology
        if not own and terminology[term].billable and terminology.find(row.id) == term:
            own = here
        return Example(
            with_its_degree(document, span), term, is_right, max((one.score for one in own), default=0.0)
        )

    def _proposals_in(self, sentence: str) -> list[Proposal]:
        assert self.scorer is not None
        return self.scorer([self.reader(sentence)], LEAST_SCORE)[0]

    def _located(self, row: Correction) -> tuple[Document, Span]:
        text = row.own_sentence or row.evidence
        document, runs = self.reader(text), runs_of(words_of(row.evidence), text)
        tokens = runs[(row.evidence_number or 1) - 1]
        return document, document.located(Span(0, tuple(token[:2] for token in tokens)))

    def _narrowed(self, document: Document, span: Span, term: int) -> Span:
        """Of evidence with several clauses, such as a whole message, the one nearest to the term teaches."""
        clauses = []
        for passage in self.default.aligner.passages(document):
            marked = passage.places_of(span)
            within = (marked & between(clause.start, clause.stop) for clause in passage.clauses)
            clauses += [passage.span_of(places) for places in within if places]
        if len(clauses) < 2:
            return span
        return max(clauses, key=lambda clause: self._closeness(document.words_at(clause), term))


def with_its_degree(document: Document, span: Span) -> str:
    """Return a span's words with any small ones before them, since "very tired" is not "tired"."""
    sentence, language = document.sentence_at(span), document.language

    def is_small(token: Token) -> bool:
        is_listed = language.unit(token.form) in language.units("incidental", "negations")
        return is_listed or language.role(token.form) is Role.STOP

    before = tokens_between(sentence.tokens, span.start - NEARBY, span.start) if sentence else []
    small = list(takewhile(is_small, reversed(before[-MOST_SMALL_WORDS:])))
    return document.contents[span.turn][small[-1].start if small else span.start : span.end]
