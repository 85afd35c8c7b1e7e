"""Several terminologies that are used side by side, and the lists that stand for them in Python."""

from __future__ import annotations

import logging
import os
from bisect import bisect_right
from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, count
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.files.arrays import LazyList
from medmatch.terminology import clinical
from medmatch.terminology.file import BUILT_IN, Labels, TerminologyFile
from medmatch.terminology.hierarchy import Hierarchy
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.readers import objects

logger = logging.getLogger(__name__)

# A string that ends in one of these is a file's name, and no term.
SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson", ".parquet"),
    *(".obo", ".xml", ".rrf", ".asc", ".scel", ".zip", ".gz"),
)
ORDINARY_WORDS = frozenset({clinical.NAME})  # built-in names that a list of categories may have too


class Terminologies(Terminology):
    """The terms of each terminology in turn. Equal ids stay apart, and `find` gives the first.

    A file is not read until a term is asked for.

    Args:
        sources: The terminologies by their names, which results give as their `terminology`.
    """

    def __init__(self, sources: Mapping[str, Terminology | TerminologyFile]) -> None:
        super().__init__(())
        self.sources = dict(sources)
        self.terms = _AllTerms(self)

    @classmethod
    def of(cls, items: Sequence[Any]) -> Terminologies:
        """Each item is anything that `terms` accepts. A file gives its name, and anything else its place."""
        sources: dict[str, Terminology | TerminologyFile] = {}
        for number, item in enumerate(items):
            for name, source in _named(item, number).items():
                if all(source.digest != other.digest for other in sources.values()):  # else given twice
                    free = (name if n == 1 else f"{name} ({n})" for n in count(1))
                    sources[next(new for new in free if new not in sources)] = source
        return cls(sources)

    def __bool__(self) -> bool:
        return True

    @property
    def name(self) -> str:
        return " + ".join(self.sources)

    @cached_property
    def members(self) -> dict[str, Terminology]:
        return {
            name: one if isinstance(one, Terminology) else one.read() for name, one in self.sources.items()
        }

    def member(self, name: str | None) -> Terminology:
        return self if name is None else self.members[name]

    @cached_property
    def starts(self) -> list[int]:
        """The position of each member's first term, and then the number of all terms."""
        return list(accumulate(map(len, self.members.values()), initial=0))

    @cached_property
    def ids(self) -> Sequence[str]:
        return [id for member in self.members.values() for id in member.ids]

    @cached_property
    def digest(self) -> str:
        return repr([(name, source.digest) for name, source in self.sources.items()])

    def find_id(self, id: str) -> int | None:
        for start, member in zip(self.starts, self.members.values(), strict=False):
            if (position := member.find_id(id)) is not None:
                return start + position
        return None

    @cached_property
    def hierarchy(self) -> Hierarchy:
        pairs = []
        for start, member in zip(self.starts, self.members.values(), strict=False):
            pairs += [(start + n, start + parent) for n in range(len(member)) for parent in member.parents(n)]
        return Hierarchy.of(pairs)

    def under(self, ids: Labels) -> Terminology:
        raise InputError("Expected one terminology to take branches of, got several. Use one of `members`.")


class _AllTerms(LazyList[Term]):
    """Each term names its code system, since the whole has none."""

    def __init__(self, whole: Terminologies) -> None:
        self._whole = whole

    def __len__(self) -> int:
        return self._whole.starts[-1]

    def _item(self, position: int) -> Term:
        number = bisect_right(self._whole.starts, position) - 1
        member = list(self._whole.members.values())[number]
        term = member[position - self._whole.starts[number]]
        return replace(term, system=member.system_of(term))


def _named(item: Any, number: int) -> Mapping[str, Terminology | TerminologyFile]:
    source = TerminologyFile(item) if isinstance(item, str | Path) else item
    if isinstance(source, Terminologies):
        return source.sources
    if isinstance(source, TerminologyFile):
        return {source.name.lower() if source.built_in else Path(source.name).absolute().name: source}
    return {f"terms[{number}]": source if isinstance(source, Terminology) else objects.read(source)}


def lists_terminologies(terms: Any) -> bool:
    """Tell a list of terminologies from a list of terms: one item is surely a terminology, and all may be.

    >>> lists_terminologies(["hpo", "drugs.csv"]), lists_terminologies(["hpo", ["aspirin", "warfarin"]])
    (True, True)
    >>> lists_terminologies(["clinical", "billing"])
    False
    """
    if not isinstance(terms, list | tuple) or not any(map(_is_terminology, terms)):
        return False
    return all(map(_may_be_terminology, terms)) or any(map(_is_no_term, terms))


def warn_if_mixed(terms: Any) -> None:
    """Of a list that is read as terms, say if it seems to name a terminology too."""
    names = (one for one in terms if isinstance(one, str)) if isinstance(terms, list | tuple) else ()
    if name := next(
        (one for one in names if _is_terminology(one) and one.lower() not in ORDINARY_WORDS), None
    ):
        message = "terms: %r is read as a term, as the others are. For both, pass [%r, [your terms]]."
        logger.warning(message, name, name)


def _is_no_term(item: Any) -> bool:
    return isinstance(item, Path | Terminology | TerminologyFile)


def _is_terminology(item: Any) -> bool:
    if isinstance(item, str):
        return item.lower() in BUILT_IN or item.lower().endswith(SUFFIXES)
    return _is_no_term(item)


def _may_be_terminology(item: Any) -> bool:
    if isinstance(item, str):
        return _is_terminology(item) or os.path.exists(os.path.expanduser(item))
    is_entry = isinstance(item, Term) or (isinstance(item, Mapping) and isinstance(item.get("term"), str))
    return _is_no_term(item) or (isinstance(item, Sized) and not is_entry)
