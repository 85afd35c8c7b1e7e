"""A scorer whose proposals a reviewer's examples add to, raise and lower."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from medmatch.comparing.descriptions import may_describe
from medmatch.corrections.examples import UNPROPOSED, Examples, shifted
from medmatch.corrections.precedents import LEAST_SCORE, with_its_degree
from medmatch.corrections.wordings import is_among, words_of
from medmatch.languages import CHINESE, ENGLISH
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import between
from medmatch.proposing.clauses import ClauseSums
from medmatch.proposing.proposal import Proposal, Scorer
from medmatch.proposing.vectors import Nearest, best_spans
from medmatch.proposing.words import PASSAGES_PER_BLOCK
from medmatch.scoring.texts import TextScorer
from medmatch.text.blocks import blocks
from medmatch.text.document import Document
from medmatch.vectors.table import unit

NEAREST = 3  # examples that a clause is searched for
LEAST_FOR_A_CLAUSE = 0.4  # its cosine with one of those


class Rescorer:
    def __init__(self, scorer: Scorer, default: TextScorer, examples: Examples) -> None:
        self.scorer, self.default, self.examples = scorer, default, examples
        self._sums, self._leniency = ClauseSums(default.vectors), examples.leniency
        self._rows, self._terms = examples.rows[examples.attracts], examples.terms[examples.attracts]

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        found = map(self._rescored, documents, self.scorer(documents, min(threshold, LEAST_SCORE)))
        return [[one for one in proposals if one.score >= threshold] for proposals in found]

    def _rescored(self, document: Document, proposals: list[Proposal]) -> list[Proposal]:
        if document.language not in (ENGLISH, CHINESE):  # which are all that the vectors know
            return proposals
        rescored = []
        for proposal, shift in self._with_shifts(document, proposals):
            if shift < 0 and self._is_own_name(document, proposal):
                shift = 0
            rescored.append(replace(proposal, score=shifted(proposal.score, shift + self._leniency)))
        for passages in blocks(self.default.aligner.passages(document), lambda _: 1, PASSAGES_PER_BLOCK):
            attracted = self._with_shifts(document, list(dict.fromkeys(self._attracted(passages))))
            rescored += [
                replace(one, score=shifted(one.score, shift)) for one, shift in attracted if shift > 0
            ]
        return rescored

    def _with_shifts(self, document: Document, proposals: list[Proposal]) -> list[tuple[Proposal, float]]:
        if not proposals:
            return []
        wordings = [with_its_degree(document, one.span) for one in proposals]
        shifts = self.examples.shifts(wordings, [one.term for one in proposals], document.language)
        return list(zip(proposals, shifts.tolist(), strict=True))

    def _is_own_name(self, document: Document, proposal: Proposal) -> bool:
        """Examples know no senses, so they would lower such a name everywhere."""
        names = self.default.lexicon.terminology[proposal.term].names
        return is_among(words_of(document.words_at(proposal.span)), names)

    def _attracted(self, passages: Sequence[Passage]) -> Iterator[Proposal]:
        """Yield the words of each clause that are most like each of its nearest examples."""
        if not len(self._terms):
            return
        clauses, lexicon = self._sums(passages, [len(passages)]), self.default.lexicon
        vectors = unit(clauses.sum(clauses.starts[:-1], clauses.starts[1:]))
        nearest = Nearest.of(vectors, self._rows, min(NEAREST, len(self._rows)))
        numbers, ranks = np.nonzero(nearest.cosines >= LEAST_FOR_A_CLAUSE)
        if not len(numbers):
            return
        examples = nearest.numbers[numbers, ranks]
        spans = best_spans(clauses, numbers, self._terms[examples], self._rows[examples])
        firsts, lasts = clauses.places[spans.starts, 0].tolist(), clauses.places[spans.stops - 1, 1].tolist()
        for clause, first, last, term in zip(spans.clauses, firsts, lasts, spans.terms.tolist(), strict=True):
            passage, places = passages[clauses.passages[clause]], between(first, last + 1)
            if may_describe(passage, places, term, lexicon):
                name, span = lexicon.terminology[term].term, passage.span_of(places)
                yield Proposal(term, name, span, UNPROPOSED, is_paraphrase=True, is_exact=True)
