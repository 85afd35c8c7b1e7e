"""Terms and terminologies."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any


def normalise(phrase: str) -> str:
    """The form in which two spellings of a phrase count as the same."""
    return " ".join(phrase.casefold().split())


@dataclass(frozen=True, slots=True)
class Term:
    id: str
    term: str
    slot: str | None = None
    synonyms: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.term, *self.synonyms)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Term:
        name = fields["term"]
        return cls(fields.get("id") or name, name, fields.get("slot"), tuple(fields.get("synonyms") or ()))

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "term": self.term, "slot": self.slot, "synonyms": list(self.synonyms)}


class Terminology:
    """Terms in a fixed order. Entries that share an id become one term, the first giving its name.

    >>> Terminology([Term("R51", "headache"), Term("R51", "cephalalgia")])[0].synonyms
    ('cephalalgia',)
    """

    def __init__(self, terms: Iterable[Term]) -> None:
        grouped: dict[str, list[Term]] = {}
        for term in terms:
            grouped.setdefault(term.id, []).append(term)
        self.terms = [_merged(entries) for entries in grouped.values()]

    @classmethod
    def of_distinct(cls, terms: Iterable[Term]) -> Terminology:
        """Without the cost of merging, for terms that were stored from a terminology."""
        terminology = cls(())
        terminology.terms = list(terms)
        return terminology

    def __len__(self) -> int:
        return len(self.terms)

    def __iter__(self) -> Iterator[Term]:
        return iter(self.terms)

    def __getitem__(self, index: int) -> Term:
        return self.terms[index]

    def __contains__(self, label: object) -> bool:
        return isinstance(label, str) and self.find(label) is not None

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {term.id: index for index, term in enumerate(self.terms)}

    @cached_property
    def _by_name(self) -> dict[str, int]:
        backwards = list(enumerate(self.terms))[::-1]
        synonyms = {normalise(name): i for i, term in backwards for name in term.synonyms}
        return synonyms | {normalise(term.term): i for i, term in backwards}

    def find(self, label: str) -> int | None:
        """The position of the term with this id, else with this name, else with this synonym."""
        index = self._by_id.get(label)
        return self._by_name.get(normalise(label)) if index is None else index

    @cached_property
    def digest(self) -> str:
        content = [(term.id, term.slot, term.names) for term in self.terms]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _merged(entries: list[Term]) -> Term:
    first = entries[0]
    if len(entries) == 1 and not first.synonyms:
        return first
    names: dict[str, str] = {}
    for entry in entries:
        for name in entry.names:
            names.setdefault(normalise(name), name)
    slot = next((entry.slot for entry in entries if entry.slot), None)
    return Term(first.id, first.term, slot, tuple(names.values())[1:])
