"""Changes a document's mentions by one measurement: it adds the test and its finding, and refutes others."""

from __future__ import annotations

from dataclasses import replace
from operator import attrgetter

from medmatch.details.kinds import Kinds
from medmatch.details.model import Kind
from medmatch.details.values.attributes import Outcome
from medmatch.details.values.index import MentionIndex
from medmatch.details.values.model import BLOOD, HIGH, LOW, NORMAL, POSITIVE, Flag, Measurement
from medmatch.details.values.scales import resource
from medmatch.details.values.terms import ResultTerms
from medmatch.details.values.vocabulary import vocabulary
from medmatch.proposing.proposal import Proposal
from medmatch.text.document import Document, Span

SCORE = 0.95  # of a mention that a result gives. It is a rule's, and no fitted probability


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _touches(proposal: Proposal, span: Span) -> bool:
    return any(start < span.end and span.start < end for start, end in proposal.span.pieces)


class Overlay:
    """A *guess* is a mention that a model found by meaning. No model here can tell 121 from 141.

    Args:
        index: The mentions, which are changed in place.
        may_add: Whether `SCORE` reaches the caller's threshold.
    """

    def __init__(
        self,
        document: Document,
        measurement: Measurement,
        index: MentionIndex,
        terms: ResultTerms,
        kinds: Kinds,
        may_add: bool,
    ) -> None:
        self.document, self.measurement, self.index = document, measurement, index
        self.terms, self.kinds, self.may_add = terms, kinds, may_add
        self.name, self.analyte, self.whole = measurement.span, measurement.analyte, measurement.whole
        self.findings = {
            word: terms.finding(self.analyte, measurement.specimen, word) for word in (HIGH, LOW)
        }
        examination = self.analyte.examination if self.analyte.key and not self.analyte.is_finding else None
        self.test = terms.test(examination) if examination else None

    def apply(self, flag: Flag | None, reported: Flag | None) -> Outcome:
        word = self._direction(flag)
        tests, others = self._survivors(word)
        # "High blood pressure" and 低血糖 are a finding's name, and no test with a flag.
        stated = self.measurement.stated
        is_part = not self.measurement.has_number and any(
            _touches(one, stated or self.name) for one in others
        )
        if stated and not is_part:
            tests = self._with_test(self._as_one(tests))
        term = self.findings.get(word or "")
        findings = [one.span for one in (*others, *tests) if one.term == term]
        outcome = Outcome(self.measurement, reported, [one.span for one in tests], findings)
        is_named = findings or is_part or (self.analyte.is_finding and others)
        if term is not None and self.may_add and not is_named:
            status = "absent" if self.measurement.is_denied else None
            self.index.add(replace(self._mention(term, self.whole), status=status))
            outcome.added, outcome.findings = self.whole, [self.whole]
        return outcome

    def _survivors(self, word: str | None) -> tuple[list[Proposal], list[Proposal]]:
        """Remove what is refuted. Return the mentions of the test, and the others on its name."""
        tests, others = [], []
        for one in self.index.near(self.whole):
            if not (_touches(one, self.name) or self._is_a_guess_from_numbers(one)):
                continue
            is_the_test = _touches(one, self.name) and self._is_the_test(one)
            if self._is_another_sense(one) if is_the_test else self._refutes(word, one):
                self.index.remove(one)
            elif is_the_test:
                tests.append(one)
            elif _touches(one, self.name):
                others.append(one)
        return tests, others

    def _mention(self, term: int, span: Span) -> Proposal:
        return Proposal(term, self.document.words_at(span), span, SCORE)

    def _words_of(self, proposal: Proposal) -> list[tuple[int, str]]:
        content = self.document.contents[self.name.turn]
        return [(start, content[start:end]) for start, end in proposal.span.pieces]

    def _is_a_guess_from_numbers(self, proposal: Proposal) -> bool:
        """Return whether a guess near the measurement rests on a number or a unit."""
        if not (proposal.is_paraphrase and self.measurement.has_number):
            return False
        is_a_number = vocabulary(self.document.language).is_of_a_quantity
        return _touches(proposal, self.whole) or any(
            is_a_number(word) for _, word in self._words_of(proposal)
        )

    def _is_the_test(self, proposal: Proposal) -> bool:
        kind = self.kinds(proposal.term)
        if self.analyte.is_finding or self._is_outdone(proposal):
            return False
        is_named = _holds(self.name, proposal.span) and not proposal.is_paraphrase
        is_other = proposal.term in self.findings.values()
        return proposal.term == self.test or kind is Kind.TEST or (kind is None and is_named and not is_other)

    def _is_outdone(self, proposal: Proposal) -> bool:
        """Return whether it is a guess on the name of a test, which will get a mention of its own."""
        will_be_added = self.test is not None and self.may_add and self.measurement.stated is not None
        return will_be_added and proposal.is_paraphrase

    def _is_another_sense(self, proposal: Proposal) -> bool:
        """The HR of "HR 1.4" is no heart rate, and "CSF lactate" is not the blood test."""
        if self.analyte.in_blood:
            return proposal.term == self.terms.coded_tests.get(self.analyte.in_blood.name)
        is_unfit = self.measurement.is_unfit and not self.measurement.stated
        return is_unfit and self.analyte.needs_value and proposal.term in self.terms.coded_tests.values()

    def _direction(self, flag: Flag | None) -> str | None:
        """In urine, what is found at all is high."""
        measurement, word = self.measurement, flag.word if flag else None
        if measurement.outcome and measurement.specimen == "urine" and not word:
            return HIGH if measurement.outcome.word == POSITIVE else NORMAL
        needs_number = word in resource("findings")["needs_number"].get(measurement.name, ())
        return None if needs_number and not (measurement.value or measurement.centile) else word

    def _refutes(self, word: str | None, proposal: Proposal) -> bool:
        """Return whether a mention says otherwise than the result, or takes the test for a medicine."""
        is_within, term = _holds(self.whole, proposal.span), self.findings.get(word or "")
        is_of_this_test = proposal.term in (*self.findings.values(), *self._findings_in_blood())
        if self.kinds(proposal.term) is Kind.MEDICINE:
            return is_within and self.measurement.stated is not None
        if self.analyte.is_finding:
            return False
        if proposal.term == self.test and self._is_outdone(proposal):
            return True
        if proposal.is_paraphrase and (is_of_this_test or self._says_nothing_else(proposal)):
            return proposal.term != term or self.may_add
        if proposal.term == term:
            return self.measurement.is_denied
        is_a_guess = proposal.is_paraphrase and term is not None
        return word is not None and (is_of_this_test or (is_within and (word == NORMAL or is_a_guess)))

    def _findings_in_blood(self) -> list[int | None]:
        """Return what a test of another specimen does not show: urine calcium is no hypercalcemia."""
        analyte = self.analyte._replace(examination=self.analyte.in_blood, in_blood=None)
        return [self.terms.finding(analyte, BLOOD, word) for word in (HIGH, LOW) if analyte.examination]

    def _says_nothing_else(self, proposal: Proposal) -> bool:
        """Return whether a mention has only this measurement's words, quantities, and the names of tests."""
        words = vocabulary(self.document.language)
        rest = (
            word for start, word in self._words_of(proposal) if not self.whole.start <= start < self.whole.end
        )
        return self.measurement.has_number and all(
            words.is_of_a_quantity(one) or words.is_a_name(one) for one in rest
        )

    def _as_one(self, tests: list[Proposal]) -> list[Proposal]:
        """Join the two mentions of "creatine kinase (CK)", so that one reading is reported once."""
        if len(tests) < 2 or len({one.term for one in tests}) > 1:
            return tests
        for one in tests:
            self.index.remove(one)
        pieces = sorted({piece for one in tests for piece in one.span.pieces})
        if self.document.contents[self.name.turn].startswith(")", end := pieces[-1][1]):
            pieces.append((end, end + 1))
        joined = replace(max(tests, key=attrgetter("score")), span=Span(self.name.turn, tuple(pieces)))
        self.index.add(joined)
        return [joined]

    def _with_test(self, tests: list[Proposal]) -> list[Proposal]:
        """Add the test's own mention, in the place of any that has only a part of its name."""
        if self.test is None or self.kinds(self.test) not in (Kind.TEST, None) or not self.may_add:
            return tests
        if any(one.term == self.test or not _holds(self.name, one.span) for one in tests):
            return tests
        for one in tests:
            self.index.remove(one)
        self.index.add(mention := self._mention(self.test, self.name))
        return [mention]
