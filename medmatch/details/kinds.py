"""Decides whether a term is a condition, a medicine or a test."""

from __future__ import annotations

from medmatch.details.model import Kind
from medmatch.details.tables import table
from medmatch.languages import installed
from medmatch.terminology import Terminology


class Kinds:
    """Gives the kind of the term at a position, or None if nothing tells."""

    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology
        tables = (table(language, "kinds", "slots") for language in installed())
        self.slots = {word: Kind(kind) for one in tables for kind, words in one.items() for word in words}

    def __call__(self, position: int) -> Kind | None:
        return self.slots.get((self.terminology[position].slot or "").casefold())
