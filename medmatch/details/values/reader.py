"""Lays a document's measurements over its mentions, whichever scorer found those.

Results add and refute mentions before corrections and context, so that both apply to what they add.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial

from medmatch.details.kinds import Kinds
from medmatch.details.model import Kind
from medmatch.details.reader import AttributeReader
from medmatch.details.values.attributes import give_results
from medmatch.details.values.index import MentionIndex
from medmatch.details.values.judging import Judge
from medmatch.details.values.measurements import measurements_in
from medmatch.details.values.mentions import SCORE, Overlay
from medmatch.details.values.model import NORMAL, Analyte, Measurement, span_of
from medmatch.details.values.names import Named, NameFinder
from medmatch.details.values.ranges import Ranges
from medmatch.details.values.scales import scales
from medmatch.details.values.specimens import openers
from medmatch.details.values.terms import ResultTerms
from medmatch.details.values.vocabulary import Vocabulary, key_of, vocabulary
from medmatch.lexicon.lexicon import Lexicon
from medmatch.proposing.homonyms import cue
from medmatch.proposing.proposal import Proposal
from medmatch.terminology.clinical import MEDICINE
from medmatch.text.document import Document, Sentence, Span


class ValueReader:
    def __init__(self, lexicon: Lexicon, kinds: Kinds, ranges: Ranges) -> None:
        self.terms, self.kinds, self.ranges = ResultTerms(lexicon), kinds, ranges
        self._has_other_tests = lexicon.terminology.system is None or kinds(0) is not Kind.CONDITION
        self._finder = cache(lambda words: NameFinder(words, self.terms.analytes))
        self._is_wanted = lru_cache(2**12)(self._can_matter)

    def __call__(
        self, document: Document, proposals: list[Proposal], threshold: float
    ) -> tuple[list[Proposal], AttributeReader]:
        """Return the mentions as the results leave them, and the reader of their `result` and `flag`."""
        index, words = MentionIndex(proposals), vocabulary(document.language)

        def names_in(sentence: Sentence) -> list[Named]:
            span = span_of(sentence.turn, sentence.tokens[0].start, sentence.tokens[-1].end)
            tests = self._possible_tests(document, index.near(span), words)
            return self._finder(words)(sentence, {one.start: one for one in tests})

        judge, outcomes = Judge(document, self.ranges), []
        for measurement in measurements_in(document, names_in, self._is_wanted):
            nearby = index.near(measurement.span)
            if any(self._is_a_medicine(document, measurement.span, one) for one in nearby):
                measurement = Measurement(
                    measurement.span, measurement.analyte, has_number=measurement.has_number
                )
            stated = judge.stated(measurement)
            flag = stated or judge.by_ranges(measurement)
            overlay = Overlay(document, measurement, index, self.terms, self.kinds, threshold <= SCORE)
            outcomes.append(overlay.apply(flag, flag if stated or (flag and flag.word != NORMAL) else None))
        reported = {
            (span.turn, span.start) for one in outcomes for span in one.findings if one.measurement.stated
        }
        kept = [
            one
            for one in (index if outcomes else proposals)
            if (one.span.turn, one.span.start) in reported or not self._is_a_bare_test(document, one, words)
        ]
        return kept, partial(give_results, outcomes)

    def _is_a_bare_test(self, document: Document, mention: Proposal, words: Vocabulary) -> bool:
        """Return whether a finding rests only on a test's name, as hypoxemia may on "oxygen saturation"."""
        if len(mention.span.pieces) == 1 and not mention.is_paraphrase:
            return False
        key = key_of(words.pattern("taking").sub("", document.words_at(mention.span)))
        analytes = [one.value for end, senses in words.names.at(key, 0) if end == len(key) for one in senses]
        if not analytes or any(one.is_finding for one in analytes) or key == key_of(mention.name):
            return False
        return self.kinds(mention.term) is Kind.CONDITION

    def _is_a_medicine(self, document: Document, name: Span, mention: Proposal) -> bool:
        """Return whether a test's name is that of a medicine with its dose: "vitamin D3 2000 IU"."""
        if not (mention.span.overlaps(name) and self.kinds(mention.term) is Kind.MEDICINE):
            return False
        sentence, dose = document.sentence_at(name), cue(document.language, MEDICINE, "amount_after")
        is_prescribed = sentence and sentence.section and sentence.section.name == "medications"
        return bool(is_prescribed or dose.match(document.contents[name.turn], mention.span.end))

    def _can_matter(self, analyte: Analyte) -> bool:
        """Return False for an X-ray or a biopsy in a terminology that has no tests, such as HPO."""
        examination = analyte.examination
        if examination is None or examination.kind not in ("imaging", "bedside") or self._has_other_tests:
            return True
        is_needed = examination.name in scales() or examination.name in openers()
        return is_needed or self.terms.test(examination) is not None

    def _possible_tests(
        self, document: Document, proposals: Sequence[Proposal], words: Vocabulary
    ) -> Iterator[Named]:
        """Yield the mentions that may be of a test which is not built in. Each is named in one piece."""
        for one in proposals:
            if not one.is_paraphrase and (kind := self.kinds(one.term)) in (Kind.TEST, None):
                key = key_of(text := document.words_at(one.span))
                is_named = len(key) <= len(key_of(one.name)) + 1 and not words.is_a_name(text)
                if is_named and (kind or not words.has_a_result(text)):
                    yield Named(one.span.start, one.span.end, Analyte(key, is_doubtful=kind is None))
