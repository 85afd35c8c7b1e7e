"""Gives a relative's condition, or the patient's former one, a classification's code for that history."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from medmatch.alignment.classifications import as_said
from medmatch.context import Context, Qualifier
from medmatch.detection.findings import in_context
from medmatch.detection.mentions import Finder, Proposal
from medmatch.terminology import Terminology
from medmatch.text.document import Document


class HistoryFinder:
    """Looks "family history of breast cancer" up as it would in a text. With no such code, the term stays."""

    def __init__(
        self, finder: Finder, terminology: Terminology, qualifier: Qualifier, usual_threshold: float
    ) -> None:
        self.finder, self.terminology, self.qualifier = finder, terminology, qualifier
        self.usual_threshold = usual_threshold
        self._code_of = lru_cache(2**12)(self._look_up)

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        return [
            [self._recoded(document, *pair) for pair in in_context(document, proposals, self.qualifier)]
            for document, proposals in zip(documents, self.finder(documents, threshold), strict=True)
        ]

    def _recoded(self, document: Document, proposal: Proposal, context: Context) -> Proposal:
        title, span = self.terminology[proposal.term].term, proposal.span
        if not context.history or "history" in title.lower():
            return proposal
        for condition in (document.contents[span.turn][span.start : span.end], as_said(title)):
            if (term := self._code_of(f"{context.history} {condition}")) is not None:
                return replace(proposal, term=term)
        return proposal

    def _look_up(self, phrase: str) -> int | None:
        """Return the history code whose name is the whole phrase."""
        (found,) = self.finder([Document.of(phrase)], self.usual_threshold)
        whole = (
            one
            for one in found
            if (one.span.start, one.span.end) == (0, len(phrase)) and not one.is_paraphrase
        )
        return next((one.term for one in whole if "history" in self.terminology[one.term].term.lower()), None)
