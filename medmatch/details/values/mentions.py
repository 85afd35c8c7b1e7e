"""Changes a sentence's mentions by one measurement: it adds the test and its finding, and refutes others."""

from __future__ import annotations

from dataclasses import replace

from medmatch.details.kinds import Kinds
from medmatch.details.model import Kind
from medmatch.details.values.attributes import Outcome
from medmatch.details.values.model import HIGH, LOW, NORMAL, POSITIVE, Flag, Measurement
from medmatch.details.values.scales import resource
from medmatch.details.values.terms import ResultTerms
from medmatch.details.values.vocabulary import key_of, vocabulary
from medmatch.proposing.proposal import Proposal
from medmatch.text.document import Document, Span

SCORE = 0.95  # of a mention that a result gives. It is a rule's, and no fitted probability


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


class Overlay:
    """
    Args:
        proposals: The mentions of the measurement's sentence, which are changed in place.
        may_add: Whether `SCORE` reaches the caller's threshold.
    """

    def __init__(
        self,
        document: Document,
        measurement: Measurement,
        proposals: list[Proposal],
        terms: ResultTerms,
        kinds: Kinds,
        may_add: bool,
    ) -> None:
        self.document, self.measurement, self.proposals = document, measurement, proposals
        self.kinds, self.may_add = kinds, may_add
        self.name, self.analyte = measurement.span, measurement.analyte
        self.findings = {
            word: terms.finding(self.analyte, measurement.specimen, word) for word in (HIGH, LOW)
        }
        examination = None if self.analyte.is_finding else self.analyte.examination
        self.test = terms.test(examination) if examination else None
        parts = (measurement, measurement.value, measurement.centile, measurement.flag, measurement.outcome)
        spans = (part.span for part in parts if part and part.span.turn == self.name.turn)
        self.whole = Span(self.name.turn, tuple(sorted({(span.start, span.end) for span in spans})))

    def apply(self, flag: Flag | None, reported: Flag | None) -> Outcome:
        near = [one for one in self.proposals if self._is_on_the_name(one)]
        tests = [one for one in near if self._is_the_test(one)]
        word = self._direction(flag)
        others = [one for one in near if one not in tests and not self._refutes(word, one)]
        for one in near:
            if one not in tests and one not in others:
                self.proposals.remove(one)
        # "High blood pressure" and 低血糖 are a finding's name, and no test with a flag.
        is_part = not self.measurement.has_number and any(self._spells_both(one) for one in others)
        if self.measurement.stated and not is_part:
            tests = self._with_test(tests)
        outcome = Outcome(self.measurement, reported, [one.span for one in tests], [])
        if (term := self.findings.get(word or "")) is not None:
            outcome.findings = [one.span for one in (*others, *tests) if one.term == term]
            if not (outcome.findings or is_part or (self.analyte.is_finding and near)) and self.may_add:
                status = "absent" if self.measurement.is_denied else None
                self.proposals.append(replace(self._mention(term, self.whole), status=status))
                outcome.added, outcome.findings = self.whole, [self.whole]
        return outcome

    def _mention(self, term: int, span: Span) -> Proposal:
        return Proposal(term, self.document.words_at(span), span, SCORE)

    def _is_on_the_name(self, proposal: Proposal) -> bool:
        """A guess may rest on the number or the unit alone."""
        span = self.whole if proposal.is_paraphrase and self.measurement.value else self.name
        return any(start < span.end and span.start < end for start, end in proposal.span.pieces)

    def _spells_both(self, proposal: Proposal) -> bool:
        """Return whether a mention on the test's name has the word for its result too."""
        stated = self.measurement.stated or self.name
        return any(start < stated.end and stated.start < end for start, end in proposal.span.pieces)

    def _is_the_test(self, proposal: Proposal) -> bool:
        kind = self.kinds(proposal.term)
        if self.analyte.is_finding:
            return kind is not Kind.MEDICINE
        is_named = _holds(self.name, proposal.span) and not proposal.is_paraphrase
        is_other = proposal.term in self.findings.values()
        return proposal.term == self.test or kind is Kind.TEST or (kind is None and is_named and not is_other)

    def _direction(self, flag: Flag | None) -> str | None:
        """In urine, what is found at all is high."""
        measurement, word = self.measurement, flag.word if flag else None
        if measurement.outcome and measurement.specimen == "urine" and not word:
            return HIGH if measurement.outcome.word == POSITIVE else NORMAL
        needs_number = word in resource("findings")["needs_number"].get(measurement.name, ())
        return None if needs_number and not (measurement.value or measurement.centile) else word

    def _refutes(self, word: str | None, proposal: Proposal) -> bool:
        """Return whether a mention on the test's name says otherwise than its result, or is a medicine."""
        is_within, term = _holds(self.whole, proposal.span), self.findings.get(word or "")
        if self.kinds(proposal.term) is Kind.MEDICINE:
            return is_within and self.measurement.stated is not None
        if self.analyte.is_finding:
            return False
        is_of_a_number = self.measurement.has_number and self._says_nothing_else(proposal)
        if proposal.is_paraphrase and (proposal.term in self.findings.values() or is_of_a_number):
            return proposal.term != term or self.may_add
        if word is None:
            return False
        if proposal.term == term:
            return self.measurement.is_denied
        is_a_guess = proposal.is_paraphrase and term is not None
        return proposal.term in self.findings.values() or (is_within and (word == NORMAL or is_a_guess))

    def _says_nothing_else(self, proposal: Proposal) -> bool:
        """Return whether a mention has only this measurement's words, numbers, and the names of tests."""
        content, names = self.document.contents[self.name.turn], vocabulary(self.document.language).names
        rest = (
            content[start:end]
            for start, end in proposal.span.pieces
            if not self.whole.start <= start < self.whole.end
        )
        return all(not word.isalpha() or names.at(key_of(word), 0) for word in rest)

    def _with_test(self, tests: list[Proposal]) -> list[Proposal]:
        """Add the test's own mention, in the place of any that has only a part of its name."""
        is_known = self.test is not None and self.kinds(self.test) in (Kind.TEST, None) and self.analyte.key
        if not (is_known and self.may_add) or any(one.term == self.test for one in tests):
            return tests
        if any(one.span != self.name and _holds(one.span, self.name) for one in tests):
            return tests
        for one in tests:
            self.proposals.remove(one)
        assert self.test is not None
        self.proposals.append(self._mention(self.test, self.name))
        return self.proposals[-1:]
