"""Finds the reviewed rows that can have no effect, and says why in words that quote no patient."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from medmatch.corrections.sheet import Correction, places_of
from medmatch.corrections.wordings import lies_within, words_of
from medmatch.terminology import Terminology

logger = logging.getLogger(__name__)

PART_OF_A_WORD = "The evidence is only part of a word of its sentence. Give whole words."
HEADING = "The term is a heading, which is not billable. Choose one of the codes below it."


class Ineffective(NamedTuple):
    row: Correction
    reason: str


def reason_to_pass_over(row: Correction, terminology: Terminology) -> str | None:
    right, _ = row.terms(terminology)
    is_quoted = row.evidence.casefold() in row.sentence.casefold()
    if is_quoted and not lies_within(words_of(row.evidence), words_of(row.sentence)):
        return PART_OF_A_WORD
    if right is not None and terminology[right].billable is False:
        return HEADING
    return None


def warn_of(ineffective: Iterable[Ineffective]) -> None:
    by_reason = defaultdict(list)
    for row, reason in ineffective:
        by_reason[reason].append(row)
    for reason, rows in by_reason.items():
        logger.warning("%s can have no effect. %s", places_of(rows), reason)
