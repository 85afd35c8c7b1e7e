"""Gives each mention in a text its billable code, or the code for a history of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from medmatch.coding.coder import Coder, Said
from medmatch.context import Context
from medmatch.context.mentions import in_context
from medmatch.languages import Role
from medmatch.lexicon.classifications import as_said
from medmatch.lexicon.places import between, each, first_of, last_of
from medmatch.proposing.proposal import Proposal
from medmatch.proposing.words import NEARBY, Aligner
from medmatch.text.document import Document

MOST_CLAIMS = 1  # words of a code's title that neither the text nor the term that was found has
# "Old" is the injury's, unless it is an age. "Healed" may also follow.
HEALED_BEFORE = re.compile(
    r"(?<!not )(?:\bhealed|(?<!year[ -])(?<!years )(?<!yr[ -])(?<!month[ -])(?<!day[ -])(?<!week[ -])\bold"
    r"|\bremote)[ ,]+(?:(?:left|right|healed|closed) )*$",
    re.IGNORECASE,
)
HEALED_AFTER = re.compile(r"[ ,(]+(?:(?:now|has|is|which|that|well|fully|long)[ -])*healed\b", re.IGNORECASE)
HEALED_FRACTURE, HEALED_INJURY = "Z87.81", "Z87.828"  # ICD-10-CM's personal histories


class MentionCoder:
    """
    Args:
        find: Reads and scores a phrase, so that "family history of gout" is looked up as in any text.
    """

    def __init__(self, aligner: Aligner, find: Callable[[str], tuple[Document, list[Proposal]]]) -> None:
        self.aligner, self.terminology, self._find = aligner, aligner.lexicon.terminology, find
        self._coder = Coder(self.terminology)
        self._history = lru_cache(2**12)(self._look_up)

    def __call__(self, document: Document, proposals: Sequence[Proposal]) -> list[Proposal]:
        pairs = in_context(document, list(self._billable(document, proposals)))
        return [self._as_history(document, proposal, context) for proposal, context in pairs]

    def _billable(self, document: Document, proposals: Sequence[Proposal]) -> Iterator[Proposal]:
        """A mention whose every code would claim more than the text says is dropped."""
        for proposal in proposals:
            code = self._coder(proposal.term, self._said(document, proposal))
            if code.claims <= MOST_CLAIMS:
                yield replace(proposal, term=self._unless_healed(code.term, document, proposal))

    def _said(self, document: Document, proposal: Proposal) -> Said:
        """Read the mention's clause, and what follows it after commas: "CKD, stage 4"."""
        passage = self.aligner.passage_at(document, proposal.span)
        own = passage.places_of(proposal.span)
        ends = (passage.by_role[Role.CONJUNCTION] | passage.by_role[Role.BREAK]) & ~between(0, last_of(own))
        # A negation before the mention is about the mention, and not a detail of its code.
        before = passage.clause_around(own) & ~passage.listed("negations") if own else 0
        rest = between(first_of(own), first_of(ends) if ends else len(passage.words)) if own else 0
        return Said.of([passage.words[place] for place in each(before | rest)])

    def _unless_healed(self, term: int, document: Document, proposal: Proposal) -> int:
        """An injury that healed long ago is no encounter for it, but a history of it."""
        span, content = proposal.span, document.contents[proposal.span.turn]
        is_injury = self.terminology[term].id.startswith("S") and self._coder.stem(term) != term
        before = content[max(0, span.start - NEARBY) : span.start]
        if not (is_injury and (HEALED_BEFORE.search(before) or HEALED_AFTER.match(content, span.end))):
            return term
        is_fracture = "fracture" in self._coder.title(term).claimed
        history = self.terminology.find_id(HEALED_FRACTURE if is_fracture else HEALED_INJURY)
        return term if history is None else history

    def _as_history(self, document: Document, proposal: Proposal, context: Context) -> Proposal:
        """With no code for a relative's condition or a former one, the term stays."""
        title = self.terminology[proposal.term].term
        if context.history and "history" not in title.lower():
            for condition in (document.words_at(proposal.span), as_said(title)):
                if (term := self._history(f"{context.history} {condition}")) is not None:
                    return replace(proposal, term=term)
        return proposal

    def _look_up(self, phrase: str) -> int | None:
        """Return the history code whose name is the whole phrase."""
        found = self._billable(*self._find(phrase))
        whole = (
            one
            for one in found
            if (one.span.start, one.span.end) == (0, len(phrase)) and not one.is_paraphrase
        )
        return next((one.term for one in whole if "history" in self.terminology[one.term].term.lower()), None)
