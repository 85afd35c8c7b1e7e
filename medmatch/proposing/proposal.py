"""What is left of a candidate once it is scored: a term, a place in the user's text, and a score."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from medmatch.text.document import Document, Span


@dataclass(frozen=True)
class Proposal:
    """A mention of the term at this position, before its context is read.

    Args:
        name: The one of the term's names that was found.
        is_shared: Whether its words stand for several terms at once, as "N/V" does.
        is_paraphrase: Whether a model found it, which cannot say which of the words matter.
        is_exact: Whether every word of the paraphrase was chosen as telling, so that none is a cue: the
            negation in "can't get my breath" denies nothing.
        status: What a trained head or a reviewer says, in place of the context rules.
        is_reviewed: Whether a reviewer confirmed it in this very sentence.
        is_corrected: Whether its `status` is a reviewer's.
    """

    term: int
    name: str
    span: Span
    score: float
    is_shared: bool = False
    is_paraphrase: bool = False
    is_exact: bool = False
    status: str | None = None
    is_reviewed: bool = False
    is_corrected: bool = False


# Returns each document's mentions with at least this score. Their overlaps are resolved.
Scorer = Callable[[Sequence[Document], float], list[list[Proposal]]]
