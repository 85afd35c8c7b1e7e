"""Lays a reviewer's corrections over the terms of a whole phrase."""

from __future__ import annotations

from medmatch.corrections.rules import BLOCK, CONFIRM, NAME, Corrections
from medmatch.results import STATUSES
from medmatch.scoring.phrases import Scored

REVIEWED = 1.001  # a similarity that no search gives


def corrected_terms(phrase: str, terms: list[Scored], corrections: Corrections) -> list[Scored]:
    """Return the terms that a reviewer gave the phrase, and then those that none has judged."""
    rulings = corrections.of_phrase(phrase)
    named, blocked = ({one.term for one in rulings if one.effect == effect} for effect in (NAME, BLOCK))
    given = [Scored(term, phrase, REVIEWED, 1.0) for term in sorted(named - blocked)]
    return given + [one for one in terms if one.term not in named | blocked]


def status_of(phrase: str, corrections: Corrections) -> str | None:
    return next(
        (one.effect for one in reversed(corrections.of_phrase(phrase)) if one.effect in STATUSES), None
    )


def is_confirmed(phrase: str, term: int | None, corrections: Corrections) -> bool:
    rulings = corrections.of_phrase(phrase)
    return any((one.effect, one.term, one.sentence) == (CONFIRM, term, one.wording) for one in rulings)
