"""Has a sentence encoder of the user's choice read the short spans that the default left unexplained."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from medmatch.comparing import comparison
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.names import Origin
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import Places, between, each
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.proposal import Proposal
from medmatch.retrieval.retriever import Retriever
from medmatch.scoring.texts import TextScorer
from medmatch.text.document import Document

COLUMNS = (*comparison.COLUMNS, "similarity", "similarity_margin", "overlap_margin", "is_negated")
MOST_WORDS = 4  # in a span, which bounds the encoder's work
NGRAM_WEIGHT = 0.1  # small, since the names' words have had their turn
LEAST_SIMILARITY = 0.55  # below which the verifier accepts next to nothing


@dataclass(frozen=True)
class EncoderScorer:
    """Returns the mentions of `default`, and its own. They may overlap."""

    default: TextScorer
    retriever: Retriever

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        verifier = self.default.verifier
        usual = verifier.calibrations["detection"].threshold
        found = self.default(documents, min(threshold, usual))
        candidates = list(
            self.candidates(documents, [[one for one in own if one.score >= usual] for own in found])
        )
        scores = verifier.trees["encoder"]([row for _, _, row in candidates]).round(4).tolist()
        for (document, proposal, _), score in zip(candidates, scores, strict=True):
            found[document].append(replace(proposal, score=score))
        return [[one for one in proposals if one.score >= threshold] for proposals in found]

    def candidates(
        self, documents: Sequence[Document], explained: Sequence[Sequence[Proposal]]
    ) -> Iterator[tuple[int, Proposal, tuple[float, ...]]]:
        """Yield each unexplained span's document, nearest term and features."""
        for number, document in enumerate(documents):
            taken = {(one.span.turn, start) for one in explained[number] for start, _ in one.span.pieces}
            spans = [
                (one, span) for one in self.default.aligner.passages(document) for span in _spans(one, taken)
            ]
            found = self.retriever([_phrase(*pair) for pair in spans], 2, NGRAM_WEIGHT)
            near = [
                (*pair, hits)
                for pair, hits in zip(spans, found, strict=True)
                if hits[0].similarity >= LEAST_SIMILARITY
            ]
            for passage, own in groupby(near, itemgetter(0)):
                rivals = list(own)
                for _, span, (hit, *others) in rivals:
                    name = self.default.lexicon.name_of(Entry(hit.term, hit.name, Origin.SYNONYM))
                    # An encoder sees no case, and would take the acronym ARM for an arm.
                    if (
                        name.units
                        and not hit.name.isupper()
                        and self.default.may_describe(hit.term, passage, span)
                    ):
                        best = max(hits[0].similarity for _, other, hits in rivals if other & span)
                        margins = (
                            hit.similarity - rival
                            for rival in (others[0].similarity if others else 0.0, best)
                        )
                        row = comparison.compare(Candidate.within(name, passage, span)).row
                        proposal = Proposal(
                            hit.term, hit.name, passage.span_of(span), 0.0, is_paraphrase=True
                        )
                        yield (
                            number,
                            proposal,
                            (*row, hit.similarity, *margins, bool(span & passage.listed("negations"))),
                        )


def _spans(passage: Passage, taken: set[tuple[int, int]]) -> Iterator[Places]:
    """Yield runs of whole words within a clause that begin and end with a word of substance."""
    barred = sum(1 << n for n, token in enumerate(passage.tokens) if (passage.turn, token.start) in taken)
    telling = passage.content & ~passage.listed("neutral", "body_parts", "negations")
    for clause in passage.clauses:
        edges = [place for place in clause if not passage.inside_words >> place & 1] + [clause.stop]
        for first in range(len(edges)):
            for start, end in ((edges[first], end) for end in edges[first + 1 : first + 1 + MOST_WORDS]):
                span = between(start, end)
                is_trimmed = passage.content >> start & passage.content >> end - 1 & 1
                if is_trimmed and not span & barred and (span & telling or end != edges[first + 1]):
                    yield span


def _phrase(passage: Passage, span: Places) -> str:
    """Chinese characters are not spaced."""
    joined = passage.characters & passage.characters << 1
    return "".join(" " * (not joined >> n & 1) + passage.tokens[n].form for n in each(span)).strip()
