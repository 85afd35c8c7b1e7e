"""Lays a document's measurements over its mentions, whichever scorer found those.

Results add and refute mentions before corrections and context, so that both apply to what they add.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from medmatch.details.kinds import Kinds
from medmatch.details.model import Kind
from medmatch.details.reader import AttributeReader
from medmatch.details.values.attributes import give_results
from medmatch.details.values.judging import Judge
from medmatch.details.values.measurements import measurements_in
from medmatch.details.values.mentions import SCORE, Overlay
from medmatch.details.values.model import NORMAL, Analyte
from medmatch.details.values.names import Named
from medmatch.details.values.ranges import Ranges
from medmatch.details.values.terms import ResultTerms
from medmatch.details.values.vocabulary import key_of, vocabulary
from medmatch.lexicon.lexicon import Lexicon
from medmatch.proposing.homonyms import cue
from medmatch.proposing.proposal import Proposal
from medmatch.terminology.clinical import MEDICINE
from medmatch.text.document import Document, Sentence, Span


class ValueReader:
    def __init__(self, lexicon: Lexicon, kinds: Kinds, ranges: Ranges) -> None:
        self.terms, self.kinds, self.ranges = ResultTerms(lexicon), kinds, ranges

    def __call__(
        self, document: Document, proposals: list[Proposal], threshold: float
    ) -> tuple[list[Proposal], AttributeReader]:
        """Return the mentions as the results leave them, and the reader of their `result` and `flag`."""
        by_sentence = cache(partial(_by_sentence, document, proposals))

        def mentions(sentence: Sentence) -> dict[int, Named]:
            return {one.start: one for one in self._possible_tests(document, by_sentence().get(sentence, ()))}

        judge, outcomes = Judge(document, self.ranges), []
        for measurement in measurements_in(document, lambda: self.terms.analytes, mentions):
            nearby = by_sentence()[document.sentence_at(measurement.span)]
            if any(self._is_a_medicine(document, measurement.span, one) for one in nearby):
                continue
            stated = judge.stated(measurement)
            flag = stated or judge.by_ranges(measurement)
            overlay = Overlay(document, measurement, nearby, self.terms, self.kinds, threshold <= SCORE)
            outcomes.append(overlay.apply(flag, flag if stated or (flag and flag.word != NORMAL) else None))
        if outcomes:
            proposals = [one for found in by_sentence().values() for one in found]
        return proposals, partial(give_results, outcomes)

    def _is_a_medicine(self, document: Document, name: Span, mention: Proposal) -> bool:
        """Return whether a test's name is that of a medicine with its dose: "vitamin D3 2000 IU"."""
        if not (mention.span.overlaps(name) and self.kinds(mention.term) is Kind.MEDICINE):
            return False
        sentence, dose = document.sentence_at(name), cue(document.language, MEDICINE, "amount_after")
        is_prescribed = sentence and sentence.section and sentence.section.name == "medications"
        return bool(is_prescribed or dose.match(document.contents[name.turn], mention.span.end))

    def _possible_tests(self, document: Document, proposals: Sequence[Proposal]) -> Iterator[Named]:
        """Yield the mentions that are named in one piece, and are tests or of no known kind."""
        words = vocabulary(document.language)
        for one in proposals:
            kind, span = self.kinds(one.term), one.span
            if kind in (Kind.TEST, None) and not one.is_paraphrase:
                key = key_of(text := document.words_at(span))
                if len(key) <= len(key_of(one.name)) + 1 and (kind or not words.has_a_result(text)):
                    yield Named(span.start, span.end, Analyte(key, is_doubtful=kind is None))


def _by_sentence(document: Document, proposals: list[Proposal]) -> dict[Sentence | None, list[Proposal]]:
    found = defaultdict(list)
    for proposal in proposals:
        found[document.sentence_at(proposal.span)].append(proposal)
    return found
