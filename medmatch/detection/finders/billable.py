"""Takes the mentions of a classification's headings down to billable codes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from medmatch.alignment.coding import Coder, Said
from medmatch.alignment.knowledge import NEGATIONS
from medmatch.alignment.reading import spellings
from medmatch.alignment.senses import Dictionary
from medmatch.detection.mentions import Finder, Proposal
from medmatch.text.document import Document
from medmatch.text.tokens import tokenize

REACH = 40  # characters on either side of a mention that may give its side, stage or complication
CLAUSE_END = re.compile(r"[.;:!?\n]|\b(?:and|but|or)\b", re.IGNORECASE)
MOST_CLAIMS = 1
# "Old" is the injury's, unless it is an age. "Healed" may also follow.
HEALED_BEFORE = re.compile(
    r"(?<!not )(?:\bhealed|(?<!year[ -])(?<!years )(?<!yr[ -])(?<!month[ -])(?<!day[ -])(?<!week[ -])\bold"
    r"|\bremote)[ ,]+(?:(?:left|right|healed|closed) )*$",
    re.IGNORECASE,
)
HEALED_AFTER = re.compile(r"[ ,(]+(?:(?:now|has|is|which|that|well|fully|long)[ -])*healed\b", re.IGNORECASE)
HEALED_FRACTURE, HEALED_INJURY = "Z87.81", "Z87.828"  # ICD-10-CM's personal histories


@dataclass(frozen=True)
class BillableFinder:
    """A mention whose every code would claim more than the text says is dropped."""

    finder: Finder
    coder: Coder
    dictionary: Dictionary

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        found = zip(documents, self.finder(documents, threshold), strict=True)
        return [list(self._coded(document, proposals)) for document, proposals in found]

    def _coded(self, document: Document, proposals: list[Proposal]) -> Iterator[Proposal]:
        for proposal in proposals:
            said = self._said(document, proposal)
            heading = self.coder.sided(self.coder.stem(proposal.term), said)
            term = self.coder.billable(heading, said)
            if len(self.coder.claims(term, heading, said)) <= MOST_CLAIMS:
                yield replace(proposal, term=self._unless_healed(term, document, proposal))

    def _unless_healed(self, term: int, document: Document, proposal: Proposal) -> int:
        """An injury that healed long ago is no encounter for it, but a history of it."""
        terminology, span = self.coder.terminology, proposal.span
        content = document.contents[span.turn]
        is_injury = terminology[term].id.startswith("S") and self.coder.stem(term) != term
        before = content[max(0, span.start - REACH) : span.start]
        if not (is_injury and (HEALED_BEFORE.search(before) or HEALED_AFTER.match(content, span.end))):
            return term
        history = terminology.find_id(
            HEALED_FRACTURE if "fracture" in self.coder.title(term).claimed else HEALED_INJURY
        )
        return term if history is None else history

    def _said(self, document: Document, proposal: Proposal) -> Said:
        span = proposal.span
        content = document.contents[span.turn]
        before = CLAUSE_END.split(content[max(0, span.start - REACH) : span.start])[-1].rpartition(",")[2]
        after = CLAUSE_END.split(content[span.end : span.end + REACH])[0]
        # A negation before the mention is about the mention, and not a detail of its code.
        words = [
            word for word in map(self.dictionary, spellings(tokenize(before))) if word.unit not in NEGATIONS
        ]
        words += map(self.dictionary, spellings(tokenize(content[span.start : span.end] + after)))
        return Said.of(words)
