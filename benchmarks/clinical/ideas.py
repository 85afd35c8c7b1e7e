"""Groups the built-in concepts and the entries of HPO, MONDO and MeSH into ideas, by their shared names.

"ear pain", HPO's "Otalgia" and MeSH's "Earache" are one idea. An idea has at most one entry of each
vocabulary, since a vocabulary that has two entries holds them to be different.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from benchmarks.clinical.sources import MESH, Line, Record
from medmatch.lexicon.concepts import concepts
from medmatch.lexicon.names import name_words, shared_form

GENERIC = {
    "disorder": "disease",
    "tumor": "neoplasm",
    "renal": "kidney",
    "hepatic": "liver",
    "cardiac": "heart",
}
NO_CODE = "none"  # in a table, where the entries that share a name mean something else


@dataclass(eq=False)
class Idea:
    """
    Args:
        entries: By their code system, the surest first.
        synonyms: Those from the tables.
        is_everyday: Whether a built-in concept or a table names it.
        chosen, has_no_code: The entry that a table gives it, or whether a table says that none is right.
    """

    name: str
    entries: dict[str, Record] = field(default_factory=dict)
    synonyms: list[str] = field(default_factory=list)
    slot: str | None = None
    broader: Idea | None = None
    is_everyday: bool = False
    chosen: Record | None = None
    has_no_code: bool = False


def natural_name(record: Record) -> str:
    """Return the entry's name in the order in which it is said.

    >>> natural_name(Record("D1", "Anemia, Hemolytic, Autoimmune", MESH, []))
    'Autoimmune Hemolytic Anemia'
    """
    if record.system != MESH or "," not in record.term:
        return record.term
    words = sorted(re.findall(r"\w+", record.term))
    said = (name for name in record.synonyms if "," not in name and sorted(re.findall(r"\w+", name)) == words)
    turned = " ".join(reversed(record.term.split(", ")))
    return min(said, key=lambda name: name != turned, default=turned)


def loose_form(name: str) -> frozenset[str]:
    """Return the form in which two vocabularies' names are one, whatever their order and generic words.

    >>> loose_form("disorder of ear") == loose_form("Ear Diseases")
    True
    """
    units = [word.unit for word in name_words(name.lower().replace("infectious disease", "infection"))]
    return frozenset(GENERIC.get(unit, unit) for unit in units)


class Ideas:
    """
    Attributes:
        holders: The idea that has each name, by its shared form.
        of_entry: The idea that each entry belongs to, or was absorbed by, by the entry's id.
    """

    def __init__(self, records: list[Record], tables: dict[str, list[Line]]) -> None:
        self.all: list[Idea] = []
        self.holders: dict[str, Idea] = {}
        self.of_entry: dict[str, Idea] = {}
        self._add_concepts()
        self._add_lines(tables, {(record.term.lower()): record for record in reversed(records)})
        self._join_everyday(records)
        for key, concept in concepts().items():
            self._hold(concept.wordings + concept.short_forms, self.holders[shared_form(key)])
        self._group(record for record in records if record.id not in self.of_entry)

    def _new(self, name: str, is_everyday: bool) -> Idea:
        self.all.append(Idea(name, is_everyday=is_everyday))
        self._hold([name], self.all[-1])
        return self.all[-1]

    def _hold(self, names: Iterable[str], idea: Idea) -> None:
        for name in names:
            self.holders.setdefault(shared_form(name), idea)

    def _join(self, record: Record, idea: Idea | None) -> bool:
        if idea is None or idea.has_no_code or record.id in self.of_entry or record.system in idea.entries:
            return False
        idea.entries[record.system], self.of_entry[record.id] = record, idea
        return True

    def _add_concepts(self) -> None:
        ideas = {key: self._new(key, True) for key in concepts()}
        for key, concept in concepts().items():
            self._hold(concept.names, ideas[key])
            ideas[key].broader = ideas.get(concept.broader or "")

    def _add_lines(self, tables: dict[str, list[Line]], by_name: dict[str, Record]) -> None:
        for slot, lines in tables.items():
            for line in lines:
                idea = self.holders.get(shared_form(line.name)) or self._new(line.name, True)
                idea.slot, idea.name = (
                    slot,
                    line.name if line.name.lower() == idea.name.lower() else idea.name,
                )
                idea.has_no_code = line.coded_as == NO_CODE
                idea.synonyms += line.synonyms
                idea.broader = self.holders[shared_form(line.parent.name)] if line.parent else idea.broader
                self._hold(line.synonyms, idea)
                if line.coded_as and not idea.has_no_code:
                    idea.chosen = by_name[line.coded_as.lower()]
                    self._join(idea.chosen, idea)

    def _join_everyday(self, records: list[Record]) -> None:
        """A name that both prefer is the surest sign, and a synonym on both sides the least sure."""
        preferred = {shared_form(idea.name): idea for idea in self.all}
        for record, holders in [(one, holders) for holders in (preferred, self.holders) for one in records]:
            self._join(record, holders.get(shared_form(natural_name(record))))
        for record, holders in [(one, holders) for holders in (preferred, self.holders) for one in records]:
            if shared_form(natural_name(record)) not in self.holders:
                any(self._join(record, holders.get(shared_form(name))) for name in record.synonyms)
        for idea in self.all:
            self._hold(map(natural_name, idea.entries.values()), idea)

    def _group(self, records: Iterable[Record]) -> None:
        """An entry joins the idea that has its name, or else the one whose own name is among its synonyms."""
        by_synonym: dict[str, Idea] = {}
        twins = {loose_form(idea.name): idea for idea in reversed(self.all)}
        for record in records:
            name = natural_name(record)
            if holder := self.holders.get(shared_form(name)) or twins.get(loose_form(name)):
                if not holder.is_everyday:
                    self._join(record, holder)
                self.of_entry[record.id] = holder
                if shared_form(name) not in self.holders and "," not in name:
                    holder.synonyms.append(name)
                self._hold([name], holder)
                continue
            named = (self.holders.get(shared_form(synonym)) for synonym in record.synonyms)
            near = [by_synonym.get(shared_form(name)), *(one for one in named if one and not one.is_everyday)]
            if not any(self._join(record, idea) for idea in near):
                self._join(record, self._new(name, False))
            self._hold([name], self.of_entry[record.id])
            twins[loose_form(name)] = self.of_entry[record.id]
            for synonym in record.synonyms:
                by_synonym.setdefault(shared_form(synonym), self.of_entry[record.id])
