"""Finds the reviewed rows that can have no effect, and says why in words that quote no patient."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from medmatch.corrections.sheet import Correction, places_of
from medmatch.corrections.wordings import is_among, words_of
from medmatch.terminology import Terminology

logger = logging.getLogger(__name__)

PART_OF_A_WORD = "The evidence is only part of a word of its sentence. Give whole words."
HEADING = "The term is a heading, which is not billable. Choose one of the codes below it."
OWN_NAME = (
    "The evidence is the term's own name, which is never switched off everywhere. "
    "Give its sentence, or widen the evidence."
)
PART_OF_A_PHRASE = (
    "The evidence is only part of its phrase, and link reads a phrase or a list's item whole. Give all of it."
)
NOT_PRESENT = (
    "A billable code is given only to what is present, and this phrase is denied or doubted. "
    "Set correct_status to present."
)


class Ineffective(NamedTuple):
    row: Correction
    reason: str


def checked(row: Correction, terminology: Terminology) -> tuple[Correction | None, str | None]:
    """Return as much of a row as can be obeyed, and the reason if that is not all of it."""
    right, wrong = row.terms(terminology)
    if row.evidence.casefold() in row.sentence.casefold() and not row.own_sentence:
        return None, PART_OF_A_WORD
    if right is not None and terminology[right].billable is False:
        return (None if wrong is None else row.rejection), HEADING
    return row, None


def rejects_a_bare_name(row: Correction, terminology: Terminology) -> bool:
    """Such a row can apply to a phrase, but in running text it would remove its term."""
    right, wrong = row.terms(terminology)
    if wrong is None or right is not None or row.is_moved or row.own_sentence:
        return False
    return is_among(words_of(row.evidence), [terminology[wrong].term])


def warn_of(ineffective: Iterable[Ineffective]) -> None:
    by_reason = defaultdict(list)
    for row, reason in ineffective:
        by_reason[reason].append(row)
    for reason, rows in by_reason.items():
        logger.warning("%s can have no effect. %s", places_of(rows), reason)
