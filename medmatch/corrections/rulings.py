"""Turns reviewed rows into rulings: what is done to a wording and a term, and in which sentences."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from medmatch.corrections.sheet import Correction, places_of
from medmatch.corrections.wordings import Words, is_among, is_vague, spelling_of, words_of
from medmatch.errors import InputError
from medmatch.terminology import Term, Terminology

logger = logging.getLogger(__name__)

NAME, BLOCK, CONFIRM = "name", "block", "confirm"
CIRCUMSTANCES = frozenset({"history", "subsequent", "sequela"})  # in a code's title
MEANS, MAY_MEAN = 0.6, 0.45  # the cosines with a term of "feverish" and of "hot"

Closeness = Callable[[str, int], float]  # of some words to a term


class Scope(Enum):
    """Where a ruling holds. Each takes in the row's own sentence."""

    SENTENCE = auto()
    FOUND = auto()  # where the scorer, with the row as its example, finds the term at these words too
    SENSE = auto()  # where the words have the sense that they had there
    CUE = auto()  # where the words that gave the status stand too
    EVERYWHERE = auto()


@dataclass(frozen=True)
class Ruling:
    """
    Args:
        effect: `name`, `block`, `confirm` or a status.
    """

    row: Correction
    term: int
    effect: str
    scope: Scope

    @property
    def wording(self) -> Words:
        return words_of(self.row.evidence)

    @property
    def place(self) -> tuple[Words, int | None]:
        """The row's sentence, and which of the same words in it."""
        return spelling_of(self.row.own_sentence), self.row.evidence_number


def rulings_of(rows: Sequence[Correction], terminology: Terminology, closeness: Closeness) -> list[Ruling]:
    by_wording: dict[Words, list[Ruling]] = defaultdict(list)
    for row in dict.fromkeys(rows):
        by_wording[words_of(row.evidence)] += _of_row(row, terminology, closeness)
    rulings = []
    for alike in by_wording.values():
        _check_statuses(alike)
        _warn_of_several_terms(alike)
        for term in dict.fromkeys(ruling.term for ruling in alike):
            rulings += _reconciled([ruling for ruling in alike if ruling.term == term])
    return rulings


def _of_row(row: Correction, terminology: Terminology, closeness: Closeness) -> Iterator[Ruling]:
    right, wrong = row.terms(terminology)
    is_a_sense = wrong is not None and _is_about_a_sense(row, terminology, closeness)

    def verdict(term: int, effect: str, scope: Scope) -> Ruling:
        is_local = row.own_sentence and _rests_on_context(terminology[term], row)
        return Ruling(row, term, effect, Scope.SENTENCE if is_local else scope)

    if wrong is not None:
        yield verdict(wrong, BLOCK, Scope.SENSE if is_a_sense else Scope.EVERYWHERE)
    if right is None:
        return
    yield verdict(right, NAME, Scope.SENSE if is_a_sense else _scope_of_name(row, terminology, closeness))
    if row.own_sentence:
        yield Ruling(row, right, CONFIRM, Scope.SENTENCE)
        if row.correct_status:
            yield Ruling(row, right, row.correct_status, Scope.CUE)
    elif row.correct_status and (row.id or row.correct_status != "present"):  # a new name can still be denied
        yield Ruling(row, right, row.correct_status, Scope.EVERYWHERE)


def _is_about_a_sense(row: Correction, terminology: Terminology, closeness: Closeness) -> bool:
    """Return whether rejected words do mean the term elsewhere, and are not just given to a closer term."""
    right, wrong = row.terms(terminology)
    assert wrong is not None
    if not row.own_sentence:
        return False
    if is_among(words_of(row.evidence), [terminology[wrong].term]):
        return True
    if right is not None and closeness(row.evidence, right) >= MAY_MEAN:
        return False
    is_a_name = is_among(words_of(row.evidence), terminology[wrong].names)
    return is_a_name or closeness(row.evidence, wrong) >= MEANS


def _scope_of_name(row: Correction, terminology: Terminology, closeness: Closeness) -> Scope:
    right, _ = row.terms(terminology)
    assert right is not None
    if _sets_only_a_status(row, terminology):
        return Scope.SENTENCE
    if not row.own_sentence:
        return Scope.EVERYWHERE
    if row.correct_status not in ("", "present"):
        return Scope.CUE
    if not row.correct_id:  # no reviewer chose these words, which may be only "tired" of "so tired"
        return Scope.FOUND
    is_far = is_vague(words_of(row.evidence)) and closeness(row.evidence, right) < MEANS
    return Scope.SENSE if is_far else Scope.EVERYWHERE


def teaches(ruling: Ruling, terminology: Terminology) -> bool:
    """Return whether a ruling is an example of what its term is, or is not. A medicine has only names."""
    row, term = ruling.row, terminology[ruling.term]
    if term.verbatim or _rests_on_context(term, row):
        return False
    if ruling.effect == NAME:
        return row.correct_status in ("", "present") and not _sets_only_a_status(row, terminology)
    return ruling.effect == BLOCK and not is_among(ruling.wording, [term.term])


def _sets_only_a_status(row: Correction, terminology: Terminology) -> bool:
    """`right` and `present` together are a verdict on the words, with a status that a form filled in."""
    _, wrong = row.terms(terminology)
    is_plain = row.verdict == "right" and row.correct_status == "present"
    return bool(row.id and row.correct_status) and wrong is None and not is_plain


def _rests_on_context(term: Term, row: Correction) -> bool:
    """Return whether the words around the evidence decide the code, as they do that of a family history."""
    unsaid = CIRCUMSTANCES.intersection(words_of(term.term)).difference(words_of(row.evidence))
    return term.billable is not None and bool(unsaid)


def _reconciled(rulings: list[Ruling]) -> list[Ruling]:
    """Verdicts that disagree on one wording and term each keep to their own sense."""
    right = [ruling for ruling in rulings if ruling.effect == NAME]
    wrong = [ruling for ruling in rulings if ruling.effect == BLOCK]
    if not (right and wrong):
        return rulings
    places = places_of(ruling.row for ruling in right[:3] + wrong[:3])
    accepted, rejected = {one.place for one in right}, {one.place for one in wrong}
    if accepted & rejected or not all(sentence for sentence, _ in accepted | rejected):
        raise InputError(f"{places} conflict: they mark the same words and term right and wrong. Change one.")
    if any(ruling.scope is Scope.EVERYWHERE for ruling in wrong):
        logger.warning("%s conflict on the same words and term, so each holds only in its own sense.", places)
    wide = Scope.EVERYWHERE, Scope.FOUND
    return [replace(one, scope=Scope.SENSE) if one.scope in wide else one for one in rulings]


def _check_statuses(rulings: list[Ruling]) -> None:
    first: dict[tuple[int, Words, int | None], Ruling] = {}
    for ruling in rulings:
        if ruling.effect == ruling.row.correct_status:
            earlier = first.setdefault((ruling.term, *ruling.place), ruling)
            if earlier.effect != ruling.effect:
                places = places_of([earlier.row, ruling.row])
                raise InputError(f"{places} give the same words two statuses. Change one.")


def _warn_of_several_terms(rulings: list[Ruling]) -> None:
    chosen = [ruling for ruling in rulings if ruling.effect == NAME and ruling.row.correct_id]
    if len({ruling.term for ruling in chosen}) > 1:
        places = places_of(ruling.row for ruling in chosen)
        logger.warning("%s give the same words different terms. Each is applied.", places)
