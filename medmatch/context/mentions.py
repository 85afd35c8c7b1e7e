"""Gives scored mentions their context. A trained head's or a reviewer's status wins over the rules'."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from medmatch.context.model import Context
from medmatch.context.qualifying import qualify
from medmatch.lexicon.names import name_words
from medmatch.proposing.proposal import Proposal
from medmatch.text.document import Document


def in_context(document: Document, proposals: Sequence[Proposal]) -> list[tuple[Proposal, Context]]:
    """Return each mention with its context, in the order of the text."""
    proposals = sorted(proposals, key=lambda proposal: (proposal.span.turn, proposal.span.start))
    negations = document.language.units("negations")
    # A model's evidence may take in a denial, as "no fever" does, unless its term is one itself.
    loose = (one for one in proposals if one.is_paraphrase and not one.is_exact)
    rough = {one.span for one in loose if negations.isdisjoint(word.unit for word in name_words(one.name))}
    contexts = qualify(document, [proposal.span for proposal in proposals], rough)
    pairs = zip(proposals, contexts, strict=True)
    return [(one, _lasting(one.name, context, document).with_status(one.status)) for one, context in pairs]


def _lasting(name: str, context: Context, document: Document) -> Context:
    """Under "Allergies:" a reaction is past, but a term that names the allergy itself is current."""
    if context.section == "allergies" and context.time == "past":
        headings = ("".join(words) for words, kind in document.rules.headings.items() if kind == "allergies")
        if any(heading in name.lower() for heading in headings):
            return replace(context, time="current", cue=None if context.status == "present" else context.cue)
    return context
