"""Scores running text with no trained model: documents go in, and each one's `Proposal`s come out.

The names' words propose first, and the verifier's `words` trees weigh each such candidate. The term vectors
then add their own, and its `meaning` trees score them all.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from medmatch.comparing.blocks import COLUMNS, Block, Spelt, blocks_of
from medmatch.comparing.descriptions import may_describe
from medmatch.comparing.meaning import Similarities, similarities
from medmatch.languages import CHINESE, ENGLISH
from medmatch.lexicon.concepts import concepts
from medmatch.lexicon.names import shared_form
from medmatch.lexicon.places import between, first_of, last_of
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.clauses import Clauses, ClauseSums
from medmatch.proposing.proposal import Proposal
from medmatch.proposing.targets import open_targets
from medmatch.proposing.vectors import Meanings, Spans, beside, joined, proposed
from medmatch.proposing.words import Aligner
from medmatch.scoring.senses import shipped_senses
from medmatch.scoring.verifier import Verifier
from medmatch.text.document import Document
from medmatch.vectors.table import TermVectors

MEANING_COLUMNS = (*Similarities._fields, "term_synonyms")
ORIGIN, COMMONNESS = COLUMNS.index("origin"), COLUMNS.index("rarest_found")
UNSPELT = (0, -1, 0)  # the words' score, origin and commonness of what only the vectors propose
LEAST_WORD_SCORE = 0.03  # below which the vectors almost never lift a candidate to the threshold
LEAST_TO_KEEP_ITS_WORDS = 0.2  # from the vectors' candidates for the same term
LEAST_FOR_A_KIND = 0.35  # the cosine of a concept with a term that its name ends in: not so for hay fever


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
                    owner = block.documents[field.passages[number]]
                    found[owner] += self._in_its_sense(documents[owner], proposal, threshold)
        return found

    def _in_its_sense(self, document: Document, proposal: Proposal, threshold: float) -> list[Proposal]:
        """Only a medical term is checked: a team's "Discharge" may well mean leaving hospital."""
        if self.lexicon.terminology.system or self.targets.is_concept[proposal.term]:
            highest = shipped_senses().highest_score(document, proposal.span)
            if highest < proposal.score:
                return [replace(proposal, score=highest)] if highest >= threshold else []
        return [proposal]

    def field(self, block: Block, word_scores: np.ndarray) -> Field:
        """Join the vectors' candidates to those spelt ones that have a chance, and compare them all."""
        clauses, known = self._sums(block.passages, block.lengths), self.vectors.known
        meanings = Meanings.of(clauses, self.targets, known)
        likely = [n for n, one in enumerate(block.spelt) if one.floor or word_scores[n] >= LEAST_WORD_SCORE]
        spelt = [block.spelt[number] for number in likely]
        named = self._spans_of(spelt, clauses)
        sure = named.where(word_scores[likely] >= LEAST_TO_KEEP_ITS_WORDS)
        described = proposed(clauses, meanings, self.targets, known)
        spans = joined(named, beside(sure, described, len(clauses.sums)))
        passages, others = clauses.passages[spans.clauses].tolist(), len(spans.terms) - len(spelt)
        found = [(word_scores[n], block.spelt[n].row[ORIGIN], block.spelt[n].row[COMMONNESS]) for n in likely]
        is_spaced = [not block.passages[number].characters for number in passages]
        words = np.column_stack([np.reshape(found + [UNSPELT] * others, (-1, len(UNSPELT))), is_spaced])
        columns = similarities(spans, words, clauses, meanings, self.targets, known, self._negation)
        features = np.stack([*columns, self.lexicon.synonym_counts[spans.terms]], 1, dtype=np.float32)
        places = np.stack([clauses.places[spans.starts, 0], clauses.places[spans.stops - 1, 1]], 1).tolist()
        floors = [one.floor for one in spelt] + [0.0] * others
        return Field(block, spelt, spans, passages, places, features, floors)

    def _spans_of(self, spelt: list[Spelt], clauses: Clauses) -> Spans:
        rows = [(n, first_of(one.places), last_of(one.places), one.name.term) for n, one, _, _ in spelt]
        passages, first, last, terms = np.array(rows, int).reshape(-1, 4).T
        starts, ends = clauses.words_at(passages, first), clauses.words_at(passages, last)
        numbers = clauses.starts.searchsorted(ends, "right") - 1
        return Spans(numbers, starts, ends + 1, terms, self.targets.rows[terms], np.zeros(len(terms)))

    def proposal(self, field: Field, number: int, score: float) -> Proposal | None:
        """Return None if the candidate's words contradict its term, or name something else."""
        unlisted = field.block.unlisted[field.passages[number]]
        if number < len(field.spelt):
            places, vector = field.spelt[number].candidate.places, field.spans.targets[number]
            for one in unlisted:
                is_longer = places != one.places and not places & ~one.places
                if is_longer and self._known.get(self._concept(one), vector) @ vector < LEAST_FOR_A_KIND:
                    return None
            return field.spelt[number].proposal(score)
        passage, position = field.block.passages[field.passages[number]], int(field.spans.terms[number])
        term, (first, last) = self.lexicon.terminology[position], field.places[number]
        span = between(first, last + 1)
        if any(one.places & span and one.places & ~span & passage.listed("negations") for one in unlisted):
            return None  # "no strength" is a complaint, and denies nothing
        if self.targets.is_concept[position] and not term.description:
            # "I threw up" is no nausea, however near the two are. A headache is a pain: it is a "head pain".
            for names in (concepts()[self._concept(one)].names for one in unlisted if one.places & span):
                if not any(shared_form(name).endswith(shared_form(term.term)) for name in names):
                    return None
        if not may_describe(passage, span, position, self.lexicon):
            return None
        return Proposal(position, term.term, passage.span_of(span), score, is_paraphrase=True, is_exact=True)

    def _concept(self, unlisted: Candidate) -> str:
        return self._concepts[unlisted.name.term - len(self.lexicon.terminology)]


def lifted(probability: float, floor: float) -> float:
    """Return a candidate's score. Those that are lifted to their floor keep the verifier's order."""
    return round(max(probability, floor + probability / 10), 4)
