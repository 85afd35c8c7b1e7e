"""Finds a terminology's terms for a reviewer who types a name, a code, or what it means."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from medmatch.files.records import Record
from medmatch.terminology import Term, Terminologies, Terminology, normalise

MOST_BY_MEANING = 8  # beyond these, a linker's candidates are seldom right
MOST_SYNONYMS = 4  # that fit on a line beside a term


class Listed(NamedTuple):
    """A term with its code and names as they are searched. `names` has one on each line."""

    member: str
    term: Term
    code: str
    names: str


def _code(text: str) -> str:
    """People leave out a code's punctuation: `j029` for J02.9."""
    return re.sub(r"[\s.:_-]", "", text).casefold()


def described(term: Term, member: str = "", matched: str = "") -> Record:
    return {
        "id": term.id,
        "term": term.term,
        "member": member,
        "slot": term.slot,
        "is_heading": term.billable is False,
        "synonyms": sorted(term.synonyms, key=lambda name: normalise(name) != matched)[:MOST_SYNONYMS],
        "description": term.description,
    }


class TermSearch:
    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology

    def _terms(self) -> Iterator[tuple[str, Term]]:
        whole = self.terminology
        members = whole.members if isinstance(whole, Terminologies) else {"": whole}
        return ((name, term) for name, member in members.items() for term in member)

    @cached_property
    def _listed(self) -> list[Listed]:
        return [
            Listed(member, term, _code(term.id), "\n".join(map(normalise, term.names)))
            for member, term in self._terms()
        ]

    def by_name(self, query: str, limit: int) -> list[Record]:
        """Return the terms whose code begins so, or that have a name with every word. No query gives all."""
        query, code = normalise(query), _code(query)
        if not query:
            return [described(term, member) for member, term in islice(self._terms(), limit)]
        words, is_code, ranked = query.split(), any(map(str.isdigit, code)), []
        for number, one in enumerate(self._listed):
            if one.code == code or (is_code and (one.code.startswith(code) or _ends(one.code, code))):
                ranked.append(((0 if one.code == code else 2, 0), number, ""))
            elif all(word in one.names for word in words) and (best := _best_name(one.names, query)):
                ranked.append((best[0], number, best[1]))
        chosen = [(self._listed[number], name) for _, number, name in heapq.nsmallest(limit, ranked)]
        return [described(one.term, one.member, name) for one, name in chosen]

    def by_meaning(self, query: str, linker: Any) -> list[Record]:
        """Return the linker's candidates for the query, best first."""
        link = linker(query, top_k=MOST_BY_MEANING)
        found = [
            (candidate, one.get("terminology"))
            for one in link.get("links") or [link]
            for candidate in one["candidates"]
        ]
        results = []
        for candidate, name in sorted(found, key=lambda pair: -pair[0]["score"])[:MOST_BY_MEANING]:
            member = linker.terminology.member(name)
            results.append(described(member[member.find_id(candidate["id"])], name or ""))
        return results


def _ends(code: str, typed: str) -> bool:
    """Return whether a code is the typed number after a prefix and zeros, as HP:0001945 is for 1945."""
    return typed.isdigit() and code.endswith(typed) and not re.search("[1-9]", code.removesuffix(typed))


def _best_name(names: str, query: str) -> tuple[tuple[int, int], str] | None:
    """A whole name comes first, then one with words that begin as typed. Of those, the shorter wins."""
    words, ranked = query.split(), []
    for number, name in enumerate(names.split("\n")):
        if all(word in name for word in words):
            begins = all(re.search(rf"(?<!\w){re.escape(word)}", name) for word in words)
            kind = 1 if name == query else (3 if begins else 5) + (number > 0)
            ranked.append(((kind, len(name)), name))
    return min(ranked, default=None)
