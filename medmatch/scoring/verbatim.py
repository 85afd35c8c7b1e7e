"""Lays the mentions of verbatim terms, such as medicines, over what a scorer finds by words and meaning."""

from __future__ import annotations

from collections.abc import Sequence

from medmatch.languages import Role
from medmatch.languages.tokens import tokenize
from medmatch.proposing.proposal import Proposal
from medmatch.proposing.verbatim import VerbatimFinder, cue
from medmatch.scoring.phrases import Scored
from medmatch.terminology import Terminology
from medmatch.text.document import Document, Span


def outside(named: Sequence[Proposal], scored: Sequence[Proposal], document: Document) -> list[Proposal]:
    """Return the scored mentions that have a word of their own: a flu jab is no flu."""
    taken = {(one.span.turn, piece) for one in named for piece in one.span.pieces}

    def has_own_word(span: Span) -> bool:
        free = [piece for piece in span.pieces if (span.turn, piece) not in taken]
        if len(free) == len(span.pieces):
            return True
        tokens = (token for piece in free for token in tokenize(document.contents[span.turn], *piece))
        return any(document.language.role(token.form) is Role.CONTENT for token in tokens)

    return [one for one in scored if has_own_word(one.span)] if taken else list(scored)


def unclaimed(
    named: Sequence[Proposal], findings: Sequence[Proposal], document: Document, terminology: Terminology
) -> list[Proposal]:
    """Return the verbatim mentions but for those that are part of a finding's name: "glucose intolerance"."""
    holders = {
        (one.span.turn, piece): one for one in findings if not one.is_paraphrase for piece in one.span.pieces
    }

    def is_claimed(mention: Proposal) -> bool:
        holder = holders.get((mention.span.turn, mention.span.pieces[0]))
        if holder is None or not set(mention.span.pieces) <= set(holder.span.pieces):
            return False
        beside = cue(document.language, terminology[mention.term].slot, "beside")
        return not beside.search(document.words_at(holder.span))

    return [mention for mention in named if not is_claimed(mention)]


def linked(finder: VerbatimFinder, phrase: Document, scored: list[Scored]) -> list[Scored]:
    """Return a phrase's terms. A verbatim one is the answer if the phrase names it, and otherwise never."""
    others = [one for one in scored if one.term not in finder.terms]
    refused = [one._replace(similarity=0.0, score=0.0) for one in scored if one.term in finder.terms]
    mention = finder.whole(phrase)
    if mention is None:
        return others + refused
    rest = (one._replace(similarity=0.0, score=0.0) for one in scored if one.term != mention.term)
    return [Scored(mention.term, mention.name, mention.score, mention.score), *rest]
