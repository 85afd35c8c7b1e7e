"""Chooses the mention that a term's entry speaks for."""

from __future__ import annotations

from collections.abc import Sequence

from medmatch.context.model import Context

SUBJECTS = ("patient", "family", "other")
TIMES = ("current", "past", "hypothetical")


def representative(contexts: Sequence[Context]) -> int:
    """Return the index of the mention that matters most, among one term's mentions in text order.

    The patient's comes before another's, and current before past before hypothetical. Among equals the
    first present one wins, unless a later one takes it back. With none present, the last denial wins.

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
        if _replaces(contexts[index], contexts[chosen]):
            chosen = index
    return chosen


def _rank(context: Context) -> tuple[int, bool, int]:
    return SUBJECTS.index(context.subject), context.passing, TIMES.index(context.time)


def _replaces(later: Context, earlier: Context) -> bool:
    if earlier.status == "present":
        return later.retracts
    return later.status != "uncertain"
