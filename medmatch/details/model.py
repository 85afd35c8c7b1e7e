"""What the readers of attributes work on."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

from medmatch.context import Context
from medmatch.proposing.proposal import Proposal
from medmatch.results import Attribute
from medmatch.text.document import Document, Span


class Kind(Enum):
    """What sort of thing a term is, which decides the attributes that it can have."""

    CONDITION = "condition"  # a symptom or a disease
    MEDICINE = "medicine"
    TEST = "test"
    OTHER = "other"  # such as a procedure


@dataclass(eq=False)
class Qualified:
    """A mention with its context. A reader adds to its `attributes`, and may replace the rest.

    Args:
        kind: None if nothing tells what its term is, so that only the text can.
    """

    document: Document
    proposal: Proposal
    context: Context
    kind: Kind | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict)

    @property
    def span(self) -> Span:
        return self.proposal.span

    def give(
        self,
        name: str,
        start: int,
        end: int,
        value: float | str | None,
        unit: str | None = None,
        turn: int | None = None,
    ) -> None:
        """Set an attribute that these characters of `document.contents` state, by default in its own turn."""
        words = self.document.quote(self.span.turn if turn is None else turn, start, end)
        other_turn = None if words.turn == self.span.turn else words.turn
        place = words.start, words.start + len(words)
        self.attributes[name] = Attribute(*place, str(words), value, unit, other_turn)
