"""Gives each mention of a document its context."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from medmatch.context.model import Context
from medmatch.text.document import Document, Span
from modeling_tspmn.cues_tspmn import cue_status


class Qualifier:
    def __init__(self, rules: Sequence[str | Path] = ()) -> None:
        self.rules = tuple(rules)

    def __call__(self, document: Document, spans: Sequence[Span]) -> list[Context]:
        return [Context(cue_status(document.text, span.turn, span.start, span.end)) for span in spans]
