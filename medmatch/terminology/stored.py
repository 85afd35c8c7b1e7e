"""A terminology as arrays, to store beside others. It opens at once, whatever its size."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from medmatch.files.arrays import Arrays, LazyList, Strings
from medmatch.terminology.hierarchy import Hierarchy
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.several import Terminologies

MEMBERS = "terminology.members"  # the names of several terminologies, and the start of their arrays' names


def to_arrays(terminology: Terminology) -> dict[str, np.ndarray]:
    """Return arrays whose names all begin with `terminology.`."""
    if isinstance(terminology, StoredTerminology):
        return dict(terminology.arrays)
    if isinstance(terminology, Terminologies):
        arrays = Strings.of(list(terminology.members)).to_arrays(MEMBERS)
        for number, member in enumerate(terminology.members.values()):
            arrays |= {f"{MEMBERS}.{number}.{name}": array for name, array in to_arrays(member).items()}
        return arrays
    about = json.dumps([terminology.system, terminology.version, terminology.digest])
    return {
        **Strings.of(map(_encoded, terminology)).to_arrays("terminology.terms"),
        **Strings.of(terminology.ids).to_arrays("terminology.ids"),
        **Strings.of([about, json.dumps(terminology.former_ids)]).to_arrays("terminology.about"),
        "terminology.upward": terminology.hierarchy.upward,
        "terminology.downward": terminology.hierarchy.downward,
    }


def from_arrays(arrays: Arrays) -> Terminology:
    """Return the terminology among these arrays, which may come from `files.arrays.map_arrays`."""
    if not any(name.startswith(MEMBERS) for name in arrays):
        return StoredTerminology({name: arrays[name] for name in arrays if name.startswith("terminology.")})
    members = {}
    for number, member in enumerate(Strings.from_arrays(arrays, MEMBERS)):
        prefix = f"{MEMBERS}.{number}."
        own = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
        members[member] = StoredTerminology(own)
    return Terminologies(members)


def snapshot(terminology: Terminology, digest: str) -> Terminology:
    """Return a copy that needs no file, and finds the indexes that were cached under `digest`."""
    about = json.dumps([terminology.system, terminology.version, digest])
    strings = Strings.of([about, json.dumps(terminology.former_ids)])
    return StoredTerminology(to_arrays(terminology) | strings.to_arrays("terminology.about"))


def _encoded(term: Term) -> str:
    fields = (term.id, term.term, term.slot, term.synonyms, term.parents, term.former_ids, term.billable)
    rare = [term.description, term.source_codes, term.system, term.verbatim, term.homonyms]
    while rare and not rare[-1]:
        rare.pop()
    return json.dumps([*fields, *rare], ensure_ascii=False, separators=(",", ":"))


class StoredTerms(LazyList[Term]):
    """Decodes a term when it is first asked for."""

    def __init__(self, rows: Strings) -> None:
        self._rows = rows
        self._decoded: list[Term | None] = [None] * len(rows)

    def __len__(self) -> int:
        return len(self._decoded)

    def _item(self, position: int) -> Term:
        term = self._decoded[position]
        if term is None:
            term = self._decoded[position] = Term(*json.loads(self._rows[position]))
        return term

    def __iter__(self) -> Iterator[Term]:
        return map(self._item, range(len(self)))


class StoredTerminology(Terminology):
    """Finds ids, parents and children without decoding any term."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._about = Strings.from_arrays(arrays, "terminology.about")
        system, version, digest = json.loads(self._about[0])
        super().__init__((), system, version)
        self.digest = digest
        self.terms = StoredTerms(Strings.from_arrays(arrays, "terminology.terms"))
        self.ids = Strings.from_arrays(arrays, "terminology.ids")
        self.hierarchy = Hierarchy(arrays["terminology.upward"], arrays["terminology.downward"])

    def __reduce__(self) -> tuple[type[StoredTerminology], tuple[Arrays]]:
        return StoredTerminology, (dict(sorted(self.arrays.items())),)

    @cached_property
    def former_ids(self) -> Mapping[str, int]:
        return json.loads(self._about[1])
