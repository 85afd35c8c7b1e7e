"""Everyday and clinical wordings, and how they attach to a terminology through a shared name."""

from __future__ import annotations

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache

from medmatch import resources
from medmatch.alignment.categories import alternatives
from medmatch.alignment.classifications import as_said, clinical_names, is_classification, is_extension
from medmatch.alignment.hpo_names import hpo_names
from medmatch.alignment.reading import shared_form
from medmatch.terminology import Terminology
from medmatch.text.words import lemma, root

LABORATORY_RESULT = re.compile(
    r"(?P<direction>low|high|elevated|increased|decreased|reduced) "
    r"(?P<specimen>blood|serum|plasma|circulating) (?P<analyte>.+?)"
    r"(?P<measure> levels?| concentration| activity)?",
    re.IGNORECASE,
)


class Origin(IntEnum):
    """Where a name comes from, the most trusted first."""

    TERM = 0
    SYNONYM = 1
    CONCEPT = 2  # one of a concept's names in `resources/`
    WORDING = 3
    NARROWER = 4  # a name or wording of a narrower concept that the terminology lacks
    UNLISTED = 5  # of a concept that the terminology lacks altogether


@dataclass(frozen=True)
class Entry:
    """A name of the term at this position. An unlisted concept's position is past the terminology's end."""

    term: int
    text: str
    origin: Origin


@dataclass
class Concept:
    names: list[str] = field(default_factory=list)
    wordings: list[str] = field(default_factory=list)
    short_forms: list[str] = field(default_factory=list)
    broader: str | None = None


@cache
def concepts() -> dict[str, Concept]:
    """Return the built-in concepts by their English name, with both languages' wordings."""
    found: dict[str, Concept] = {}
    for path in sorted(resources.FOLDER.glob("*/wordings/*.toml")):
        for key, fields in tomllib.loads(path.read_text(encoding="utf-8")).items():
            concept = found.setdefault(key, Concept(names=[key]))
            concept.names += fields.get("names", [])
            concept.wordings += fields.get("wordings", [])
            concept.short_forms += fields.get("short_forms", [])
            concept.broader = fields.get("broader", concept.broader)
    return found


@cache
def concept_forms() -> frozenset[str]:
    return frozenset(shared_form(name) for concept in concepts().values() for name in concept.names)


@cache
def finding_roots() -> frozenset[str]:
    """Return the roots of the words that name a finding by themselves."""
    return frozenset(root(lemma(key)) for key in concepts() if key.isalpha())


def entries_of(terminology: Terminology) -> list[Entry]:
    """Return the terminology's own names, then those that it gains through them.

    A name that one source has is not taken from a later one: the terminology knows its own names best.
    """
    entries = list(_own_entries(terminology))
    named: dict[str, int] = {}

    def add(more: Iterable[Entry]) -> None:
        fresh = [(form, entry) for entry in more if (form := shared_form(entry.text)) not in named]
        for form, entry in fresh:
            entries.append(entry)
            if entry.origin < Origin.NARROWER:
                named.setdefault(form, entry.term)

    for entry in sorted(entries, key=lambda entry: entry.origin):
        named.setdefault(shared_form(entry.text), entry.term)
    if is_classification(terminology):
        said = [Entry(e.term, as_said(e.text), Origin.SYNONYM) for e in entries if as_said(e.text) != e.text]
        clinical = list(_clinical_entries(entries))
        holders = (named.get(shared_form(entry.text)) for entry in clinical)
        of_headings = [
            entry
            for entry, holder in zip(clinical, holders, strict=True)
            if holder not in (None, entry.term) and not terminology[holder or 0].billable
        ]
        add(clinical)
        entries += of_headings  # they say which of a heading's codes is meant
        add(said)
    borrowed = [
        Entry(named[form], name, Origin.WORDING)
        for form, names in hpo_names().items()
        if form in named
        for name in names
    ]
    add(_concept_entries(named, terminology))
    add(borrowed)
    add(list(_laboratory_wordings(entries)))
    return entries


def _laboratory_wordings(entries: list[Entry]) -> Iterator[Entry]:
    """Yield "low sodium" for "low blood sodium level": a result is of the blood unless it says otherwise."""
    for entry in entries:
        found = LABORATORY_RESULT.fullmatch(entry.text)
        if (
            found
            and entry.origin < Origin.NARROWER
            and (found["specimen"].lower() != "blood" or found["measure"])
        ):
            yield Entry(entry.term, f"{found['direction']} {found['analyte']}", Origin.WORDING)


def _own_entries(terminology: Terminology) -> Iterator[Entry]:
    for position, term in enumerate(terminology):
        if not is_extension(term, terminology):
            yield Entry(position, term.term, Origin.TERM)
        yield from (Entry(position, name, Origin.SYNONYM) for name in term.synonyms)


def _clinical_entries(entries: list[Entry]) -> Iterator[Entry]:
    titles = {entry.text: entry.term for entry in reversed(entries) if entry.origin is Origin.TERM}
    for title, names in clinical_names().items():
        if title in titles:
            yield from (Entry(titles[title], name, Origin.CONCEPT) for name in names)


def category_parts(terminology: Terminology) -> Iterator[tuple[int, str]]:
    """Yield positions with plainer names. In a code system, a name with no description is literal."""
    for position, term in enumerate(() if is_classification(terminology) else terminology):
        if terminology.system is None or term.description:
            yield from ((position, part) for part in alternatives(term.term, concept_forms()))


def _covered_by_categories(terminology: Terminology) -> dict[str, int]:
    """Return the first category that has each concept as a part of its name."""
    holders: dict[str, int] = {}
    for position, part in category_parts(terminology):
        holders.setdefault(shared_form(part), position)
    return {
        key: holders[form]
        for key, concept in concepts().items()
        for form in map(shared_form, reversed(concept.names + concept.short_forms))
        if form in holders
    }


def _concept_entries(named: dict[str, int], terminology: Terminology) -> Iterator[Entry]:
    listed = {}
    for key, concept in concepts().items():
        if shared := [form for form in map(shared_form, concept.names) if form in named]:
            listed[key] = named[shared[0]]
    covered = _covered_by_categories(terminology)
    for number, (key, concept) in enumerate(concepts().items()):
        nearest = next((wider for wider in _widening(key) if wider in listed or wider in covered), None)
        if nearest and nearest not in listed:
            texts = concept.names + concept.wordings + concept.short_forms
            yield from (Entry(covered[nearest], text, Origin.NARROWER) for text in texts)
            continue
        if nearest and nearest != key and terminology[listed[nearest]].term.lower().startswith("recurrent"):
            nearest = None  # one episode is no kind of a recurrent condition
        if nearest is None and " and " in key:  # it would hide its parts, which the terminology may have
            continue
        term = len(terminology) + number if nearest is None else listed[nearest]
        inherited = None if nearest == key else Origin.NARROWER if nearest else Origin.UNLISTED
        yield from (Entry(term, text, inherited or Origin.CONCEPT) for text in concept.names)
        yield from (
            Entry(term, text, inherited or Origin.WORDING) for text in concept.wordings + concept.short_forms
        )


def long_forms(entries: Iterable[Entry]) -> dict[str, str]:
    """Return the built-in short forms that can be spelt out, so that "CKD 3" aligns as its words would.

    One that names several concepts cannot, nor one that the terminology uses for another term.
    """
    terms = defaultdict(set)
    for entry in entries:
        terms[entry.text.lower()].add(entry.term)
    meanings = defaultdict(list)
    for key, concept in concepts().items():
        for short in concept.short_forms:
            meanings[short].append(key)
    return {
        short: key
        for short, (key, *others) in meanings.items()
        if not others and short.isalnum() and terms[short.lower()] <= (terms[key] or terms[short.lower()])
    }


def _widening(key: str | None) -> Iterator[str]:
    """Yield a concept, then ever broader ones."""
    while key is not None:
        yield key
        key = concepts()[key].broader
