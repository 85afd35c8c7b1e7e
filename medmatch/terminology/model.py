"""Terms and terminologies."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from medmatch.errors import InputError
from medmatch.terminology.hierarchy import Hierarchy

ICD10CM = "http://hl7.org/fhir/sid/icd-10-cm"
# SNOMED CT ends its full names with their kind, which nobody says: such a name is indexed both ways.
SEMANTIC_TAG = re.compile(
    r"(?<=\S) \((?:finding|disorder|procedure|situation|event|substance|product|organism|body structure"
    r"|morphologic abnormality|observable entity|qualifier value|regime/therapy)\)$"
)


def normalise(phrase: str) -> str:
    """The form in which two spellings of a phrase count as the same."""
    return " ".join(phrase.casefold().split())


@dataclass(frozen=True, slots=True)
class Term:
    """
    Args:
        parents: The ids of the terms that this one is a kind of.
        former_ids: Ids that were merged into this term, or replaced by it.
        billable: False for a heading. None where the terminology has no such notion.
        description: What the term covers, in a sentence. It is read for its meaning, and is no synonym.
        source_codes: In UMLS and Athena, the codes in the source vocabularies, each as `VOCABULARY:CODE`.
        system: The URI of its code system, where a terminology mixes several. See `Terminology.system_of`.
        verbatim: Whether it is found only by its names, as a medicine must be, and by nothing like them.
        homonyms: A verbatim term's names that have other senses. They need a cue, such as a dose.
    """

    id: str
    term: str
    slot: str | None = None
    synonyms: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    former_ids: tuple[str, ...] = ()
    billable: bool | None = None
    description: str | None = None
    source_codes: tuple[str, ...] = ()
    system: str | None = None
    verbatim: bool | None = None
    homonyms: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for field in ("synonyms", "parents", "former_ids", "source_codes", "homonyms"):
            if not isinstance(value := getattr(self, field), tuple):
                object.__setattr__(self, field, as_tuple(value))

    @property
    def names(self) -> tuple[str, ...]:
        return (self.term, *self.synonyms)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Term:
        known = {name: fields[name] for name in cls.__dataclass_fields__ if name in fields}
        return cls(**known | {"id": fields.get("id") or fields["term"]})

    def to_dict(self) -> dict[str, Any]:
        """Return `id`, `term`, `slot` and `synonyms`, and those of the other fields that are set."""
        fields = {"id": self.id, "term": self.term, "slot": self.slot, "synonyms": list(self.synonyms)}
        for name in list(self.__dataclass_fields__)[len(fields) :]:
            if (value := getattr(self, name)) not in (None, "", ()):
                fields[name] = list(value) if isinstance(value, tuple) else value
        return fields


def as_tuple(value: Any) -> tuple[Any, ...]:
    """Return the items of an argument that may be None, one string or path, or several."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (value,) if value else ()
    return tuple(value)


class Terminology:
    """Terms in a fixed order. Entries that share an id become one term, the first giving its name.

    >>> Terminology([Term("R51", "headache"), Term("R51", "cephalalgia")])[0].synonyms
    ('cephalalgia',)

    Args:
        system: The code system's URI, as FHIR has it, for the terms that name none.
        version: The publisher's name for the release.

    Attributes:
        whole: The terminology that `under` cut this one from, if it did.
    """

    def __init__(self, terms: Iterable[Term], system: str | None = None, version: str | None = None) -> None:
        grouped: dict[str, list[Term]] = {}
        for term in terms:
            grouped.setdefault(term.id, []).append(term)
        self.terms: Sequence[Term] = [_merged(entries) for entries in grouped.values()]
        self.system = system
        self.version = version
        self.whole: Terminology | None = None

    @staticmethod
    def of_distinct(
        terms: Iterable[Term], system: str | None = None, version: str | None = None
    ) -> Terminology:
        """Without the cost of merging, for terms that come from a terminology."""
        terminology = Terminology((), system, version)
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

    def system_of(self, term: Term) -> str | None:
        """Return the URI of the code system that the term's id belongs to, if it has one."""
        return term.system or self.system

    def member(self, name: str | None) -> Terminology:
        """Return the terminology that a result names. It is this one, unless this stands for several."""
        return self

    @cached_property
    def ids(self) -> Sequence[str]:
        return [term.id for term in self.terms]

    @cached_property
    def former_ids(self) -> Mapping[str, int]:
        """The position of the term that has each former id now. Of several, the first."""
        positions: dict[str, int] = {}
        for position, term in enumerate(self.terms):
            for id in term.former_ids:
                positions.setdefault(id, position)
        return positions

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {id: position for position, id in enumerate(self.ids)}

    @cached_property
    def _by_name(self) -> dict[str, int]:
        backwards = list(enumerate(self.terms))[::-1]
        synonyms = {normalise(name): i for i, term in backwards for name in term.synonyms}
        return synonyms | {normalise(term.term): i for i, term in backwards}

    def find_id(self, id: str) -> int | None:
        """Return the position of the term with this id or former id. Unlike `find`, it reads no names."""
        position = self._by_id.get(id)
        return self.former_ids.get(id) if position is None else position

    def find(self, label: str) -> int | None:
        """Return the position of the term with this id, else former id, else name, else synonym."""
        position = self.find_id(label)
        return self._by_name.get(normalise(label)) if position is None else position

    def positions(self, labels: str | Iterable[str], flag: str) -> list[int]:
        """Return where the terms are that a user named with a flag. An unknown one is an `InputError`."""
        found = []
        for label in map(str, as_tuple(labels)):
            position = self.find(label)
            if position is None:
                example = f", such as {self.ids[0]!r}" if self else ""
                raise InputError(f"{flag}: {label!r} is not in the terminology. Pass a term's id{example}.")
            found.append(position)
        return list(dict.fromkeys(found))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """Parents that are not terms of this terminology are left out."""
        pairs = []
        for position, term in enumerate(self.terms):
            for parent in map(self.find_id, term.parents):
                if parent is not None and parent != position:
                    pairs.append((position, parent))
        return Hierarchy.of(pairs)

    def parents(self, position: int) -> list[int]:
        return self.hierarchy.parents(position)

    def children(self, position: int) -> list[int]:
        return self.hierarchy.children(position)

    def ancestors(self, position: int) -> set[int]:
        """Return the positions of all terms above this one, which is not among them."""
        return self.hierarchy.with_ancestors([position]) - {position}

    def under(self, ids: str | Iterable[str]) -> Terminology:
        """Return these terms and all below them, in this terminology's order."""
        kept = self.hierarchy.with_descendants(self.positions(ids, "--under"))
        branches = self.of_distinct((self[position] for position in sorted(kept)), self.system, self.version)
        branches.whole = self.whole or self
        return branches

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.system, self.version]).encode())
        for term in self.terms:
            digest.update(json.dumps(term.to_dict()).encode())
        return digest.hexdigest()


def _merged(entries: list[Term]) -> Term:
    first = entries[0]
    if len(entries) == 1 and not first.synonyms:
        return first
    names: dict[str, str] = {}
    for entry in entries:
        for name in entry.names:
            names.setdefault(normalise(name), name)
    return Term(
        id=first.id,
        term=first.term,
        slot=next((entry.slot for entry in entries if entry.slot), None),
        synonyms=tuple(names.values())[1:],
        parents=tuple(dict.fromkeys(id for entry in entries for id in entry.parents)),
        former_ids=tuple(dict.fromkeys(id for entry in entries for id in entry.former_ids)),
        billable=next((entry.billable for entry in entries if entry.billable is not None), None),
        description=next((entry.description for entry in entries if entry.description), None),
        source_codes=tuple(dict.fromkeys(code for entry in entries for code in entry.source_codes)),
        system=next((entry.system for entry in entries if entry.system), None),
        verbatim=any(entry.verbatim for entry in entries) or None,
        homonyms=tuple(dict.fromkeys(name for entry in entries for name in entry.homonyms)),
    )
