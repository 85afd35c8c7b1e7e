"""Chooses the mention that a term's entry speaks for."""

from __future__ import annotations

from collections.abc import Sequence

from medmatch.context.model import Context
from medmatch.languages.rules import FIELDS


def representative(contexts: Sequence[Context]) -> int:
    """Return the index of the mention that matters most, among one term's mentions in text order.

    A statement comes before a passing or hypothetical mention, the patient's before another's, and current
    before past. Among equals the first present one wins, unless a later one takes it back. With none
    present, the last one wins.

    >>> representative([Context("absent"), Context(), Context(subject="family")])
    1
    >>> representative([Context(), Context("absent", retracts=True)])
    1
    """
    ranks = [_rank(context) for context in contexts]
    best = min(ranks)
    equals = [index for index, rank in enumerate(ranks) if rank == best]
    chosen = equals[0]
    for index in equals[1:]:
        if contexts[chosen].status != "present" or contexts[index].retracts:
            chosen = index
    return chosen


def _rank(context: Context) -> tuple[bool, int, int]:
    is_passing = context.passing or context.time == "hypothetical"
    return is_passing, FIELDS["subject"].index(context.subject), FIELDS["time"].index(context.time)
