"""A linker's corrections: verdicts on whole phrases, which are also examples for the phrases like them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

from medmatch.corrections.checks import NOT_PRESENT, PART_OF_A_PHRASE
from medmatch.corrections.examples import UNPROPOSED, Example, Examples, shifted
from medmatch.corrections.rules import Corrections
from medmatch.corrections.rulings import BLOCK, CONFIRM, NAME, Ruling, teaches
from medmatch.corrections.sheet import Correction
from medmatch.corrections.wordings import is_among, lies_within, words_of
from medmatch.languages import Language
from medmatch.results import STATUSES
from medmatch.scoring.phrases import LEAST_SCORE_IF_QUOTED, Scored
from medmatch.terminology import Terminology
from medmatch.vectors.table import shipped_vectors

REVIEWED = 1.001  # a similarity that no search gives


class Uncorrected(Protocol):
    """What a linker makes of a phrase by itself."""

    def terms(self, phrase: str) -> list[Scored]: ...

    def status(self, phrase: str) -> str: ...

    def parts(self, phrase: str) -> list[str]:
        """Return all that it might score of the phrase: the whole, a list's items, and each one's core."""

    def may_mean(self, phrase: str, term: int) -> bool:
        """Return whether nothing in the phrase contradicts the term, and the term claims no more."""


class PhraseCorrections(Corrections):
    def __init__(
        self, rows: Sequence[Correction], terminology: Terminology, uncorrected: Uncorrected
    ) -> None:
        self.uncorrected = uncorrected
        super().__init__(rows, terminology)

    def _checked(self, row: Correction) -> tuple[Correction | None, str | None]:
        """A row that cannot change its own phrase is still obeyed where its evidence is a whole one."""
        obeyed, reason = super()._checked(row)
        if reason:
            return obeyed, reason
        wording, (right, _) = words_of(row.evidence), row.terms(self.terminology)
        is_a_part = row.own_sentence and not is_among(wording, [row.sentence])
        if is_a_part and not is_among(wording, self.uncorrected.parts(row.sentence)):
            return row, PART_OF_A_PHRASE
        is_a_new_code = right is not None and row.correct_id and self.terminology[right].billable
        if is_a_new_code and (row.correct_status or self.uncorrected.status(row.evidence)) != "present":
            return row, NOT_PRESENT
        return row, None

    def terms(self, phrase: str, terms: list[Scored], language: Language) -> list[Scored]:
        """Return the terms that a reviewer gave the phrase, and then those that none has judged."""
        rulings = self.of_phrase(phrase)
        named = {one.term for one in rulings if one.effect == NAME}
        blocked = {one.term for one in rulings if one.effect == BLOCK}
        given = [Scored(term, phrase, REVIEWED, 1.0) for term in sorted(named - blocked)]
        rescored = terms if rulings else self._rescored(phrase, terms, language)
        others = [one for one in rescored if one.term not in named | blocked]
        if (
            not given and others and terms and others[0].term != terms[0].term
        ):  # no heading takes a code's place
            return [one for one in others if self.terminology[one.term].billable is not False]
        return given + others

    def rejects(self, phrase: str, term: int | None) -> bool:
        return any(one.effect == BLOCK and one.term == term for one in self.of_phrase(phrase))

    def status_of(self, phrase: str, core: str) -> str | None:
        """A row quotes a list's item without its cues, and holds for it only with the same cues."""
        of_core = [
            one for one in self.of_phrase(core) if lies_within(words_of(phrase), words_of(one.row.sentence))
        ]
        statuses = [one.effect for one in of_core + self.of_phrase(phrase) if one.effect in STATUSES]
        return statuses[-1] if statuses else None

    def is_confirmed(self, phrase: str, term: int | None) -> bool:
        confirmed = (one for one in self.of_phrase(phrase) if one.effect == CONFIRM)
        return any(one.term == term and words_of(one.row.sentence) == one.wording for one in confirmed)

    def _rescored(self, phrase: str, terms: list[Scored], language: Language) -> list[Scored]:
        """A phrase that is a term's name keeps that term."""
        if not self._examples or (terms and terms[0].similarity >= LEAST_SCORE_IF_QUOTED):
            return terms
        found = {one.term: one for one in terms}
        for term, cosine in self._examples.attracting(phrase, language).items():
            is_passed_over = term not in found or found[term].score < UNPROPOSED
            if is_passed_over and self.uncorrected.may_mean(phrase, term):
                found[term] = Scored(term, self.terminology[term].term, cosine, UNPROPOSED)
        shifts = self._examples.shifts([phrase] * len(found), list(found), language).tolist()
        if not any(shifts):
            return terms
        pairs = zip(found.values(), shifts, strict=True)
        rescored = [one._replace(score=shifted(one.score, shift)) for one, shift in pairs]
        return sorted(rescored, key=lambda one: -one.score)

    @cached_property
    def _examples(self) -> Examples | None:
        taught = [self._example(one) for one in self.rulings if teaches(one, self.terminology)]
        return Examples(taught, shipped_vectors(), bool(self.terminology.system)) if taught else None

    def _example(self, ruling: Ruling) -> Example:
        scores = {one.term: one.score for one in self.uncorrected.terms(ruling.row.evidence)}
        return Example(ruling.row.evidence, ruling.term, ruling.effect == NAME, scores.get(ruling.term, 0.0))
