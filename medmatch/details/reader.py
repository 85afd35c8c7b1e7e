"""Runs each reader of attributes over a document's mentions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from medmatch.context import Context
from medmatch.details.conditions import read_conditions
from medmatch.details.kinds import Kinds
from medmatch.details.medicines import read_medicines
from medmatch.details.model import Qualified
from medmatch.proposing.proposal import Proposal
from medmatch.terminology import Terminology
from medmatch.text.document import Document

# Is given a document's mentions in the order of the text. It changes them in place, and may add to them.
AttributeReader = Callable[[Document, list[Qualified]], None]


class DetailReader:
    """Mentions with their contexts go in, and come out with their attributes."""

    def __init__(self, terminology: Terminology) -> None:
        self.kinds = Kinds(terminology)
        self.readers: list[AttributeReader] = [read_medicines, read_conditions]

    def __call__(
        self, document: Document, pairs: Sequence[tuple[Proposal, Context]], *first: AttributeReader
    ) -> list[Qualified]:
        mentions = [Qualified(document, one, context, self.kinds(one.term)) for one, context in pairs]
        for read in (*first, *self.readers):
            read(document, mentions)
        return mentions
