"""Has a sentence encoder of the user's choice read the short spans that the default left unexplained."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from medmatch.comparing import comparison
from medmatch.comparing.descriptions import may_describe
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.names import Origin
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import Places, between, each
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.proposal import Proposal
from medmatch.retrieval.index import Hit
from medmatch.retrieval.retriever import Retriever
from medmatch.scoring.texts import TextScorer
from medmatch.text.document import Document

COLUMNS = (*comparison.COLUMNS, "similarity", "similarity_margin", "overlap_margin", "is_negated")
MOST_WORDS = 4  # in a span, which bounds the encoder's work
NGRAM_WEIGHT = 0.1  # small, since the names' words have had their turn
LEAST_SIMILARITY = 0.55  # below which the verifier accepts next to nothing

Features = tuple[float, ...]
Row = tuple[int, Proposal, Features]  # with its document's number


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

    def candidates(self, documents: Sequence[Document], explained: Sequence[list[Proposal]]) -> Iterator[Row]:
        """Yield each unexplained span's document, nearest term and features."""
        for number, document in enumerate(documents):
            taken = {(one.span.turn, start) for one in explained[number] for start, _ in one.span.pieces}
            spans = {
                passage: list(_spans(passage, taken)) for passage in self.default.aligner.passages(document)
            }
            phrases = [_phrase(passage, span) for passage, own in spans.items() for span in own]
            found = iter(self.retriever(phrases, 2, NGRAM_WEIGHT))
            for passage, own in spans.items():
                yield from (
                    (number, *one) for one in self._compared(passage, {span: next(found) for span in own})
                )

    def _compared(
        self, passage: Passage, hits: dict[Places, list[Hit]]
    ) -> Iterator[tuple[Proposal, Features]]:
        """An encoder sees no case, and would take the acronym ARM for an arm."""
        lexicon = self.default.lexicon
        for span, (hit, *others) in hits.items():
            if hit.similarity < LEAST_SIMILARITY or hit.name.isupper():
                continue
            name = lexicon.name_of(Entry(hit.term, hit.name, Origin.SYNONYM))
            candidate = Candidate.within(name, passage, span)
            if name.units and may_describe(passage, span, hit.term, lexicon):
                runner_up = others[0].similarity if others else 0.0
                best = max(own[0].similarity for other, own in hits.items() if other & span)
                margins = hit.similarity - runner_up, hit.similarity - best
                is_negated = bool(span & passage.listed("negations"))
                row = (*comparison.compare(candidate).row, hit.similarity, *margins, is_negated)
                yield Proposal(hit.term, hit.name, passage.span_of(span), 0.0, is_paraphrase=True), row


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
