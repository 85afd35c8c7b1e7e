"""A terminology's names as sequences of units, with what is needed to find and weigh them."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse

from medmatch.alignment import knowledge
from medmatch.alignment.classifications import HISTORY, is_classification
from medmatch.alignment.reading import NameWord, name_words
from medmatch.alignment.relations import Substitutions
from medmatch.alignment.wordings import Entry, Origin, entries_of, long_forms
from medmatch.terminology import Terminology

LEAST_SWAP = 0.55


@dataclass(frozen=True, slots=True)
class Name:
    """One name, unpacked. `shares` are its units' parts of its weight, and add up to 1."""

    term: int
    text: str
    origin: Origin
    units: tuple[str, ...]
    forms: tuple[str, ...]
    shares: tuple[float, ...]
    bound: tuple[int, ...]
    required: tuple[int, ...]
    rarest_first: tuple[int, ...]


@dataclass(frozen=True)
class Lexicon:
    """
    Args:
        texts: Each name as it is written.
        terms, origins: Each name's term and `Origin`.
        starts: Where each name's words begin in `words`, and where the last one's end.
        words: `[words, 3]`: the unit and the form, as positions in `strings`, and whether it is bound.
        rarity: Each unit's inverse frequency among the terms, from 0 to 1.
        swaps: The units that the terminology itself uses for each unit, with how reliably.
        long_forms: What the built-in short forms stand for.
    """

    terminology: Terminology
    texts: Sequence[str]
    terms: np.ndarray
    origins: np.ndarray
    starts: np.ndarray
    words: np.ndarray
    strings: list[str]
    rarity: dict[str, float]
    swaps: dict[str, dict[str, float]]
    long_forms: dict[str, str]

    @classmethod
    def build(cls, terminology: Terminology) -> Lexicon:
        entries = entries_of(terminology)
        names = _distinct_names(entries, terminology)
        words = list(chain.from_iterable(names.values()))
        strings = sorted({word.unit for word in words} | {word.form for word in words})
        positions = {string: position for position, string in enumerate(strings)}
        return cls(
            terminology,
            texts=[entry.text for entry in names],
            terms=np.array([entry.term for entry in names], np.int32),
            origins=np.array([entry.origin for entry in names], np.int8),
            starts=np.cumsum([0, *map(len, names.values())]),
            words=np.array([(positions[w.unit], positions[w.form], w.is_bound) for w in words], np.int32),
            strings=strings,
            rarity=_rarity(names),
            swaps=_swaps(names),
            long_forms=long_forms(entries) | (HISTORY if is_classification(terminology) else {}),
        )

    @cached_property
    def positions(self) -> dict[str, int]:
        return {string: position for position, string in enumerate(self.strings)}

    @cached_property
    def name_shares(self) -> sparse.csr_matrix:
        """`[names, strings]`: each unit's share of each name's weight."""
        rarity = np.array([self.rarity.get(string, 0.0) for string in self.strings], np.float32)
        weights = rarity[self.words[:, 0]]
        weights /= np.repeat(np.add.reduceat(weights, self.starts[:-1]), np.diff(self.starts))
        shape = len(self.texts), len(self.strings)
        return sparse.csr_matrix((weights, self.words[:, 0], self.starts), shape, copy=True)

    @cached_property
    def shares(self) -> sparse.csr_matrix:
        """The same, as `[strings, names]`."""
        return self.name_shares.T.tocsr()

    @cached_property
    def built_in_shares(self) -> sparse.csr_matrix:
        """`shares` without the terminology's own names."""
        is_built_in = (self.origins > Origin.SYNONYM).astype(np.float32)
        return (sparse.diags(is_built_in) @ self.name_shares).T.tocsr()

    @cached_property
    def is_required(self) -> np.ndarray:
        """For each word, whether its name is nothing without it. A built-in wording needs them all."""
        needed = knowledge.units("required.txt") | knowledge.units("insistent.txt")
        units = np.array([string in needed or knowledge.is_label(string) for string in self.strings])
        is_built_in = np.repeat(self.origins > Origin.SYNONYM, np.diff(self.starts))
        return units[self.words[:, 0]] | (self.words[:, 2] > 0) | is_built_in

    @cached_property
    def required(self) -> sparse.csr_matrix:
        """`[names, strings]`: the units that each name is nothing without."""
        shape = len(self.texts), len(self.strings)
        matrix = sparse.csr_matrix((self.is_required, self.words[:, 0], self.starts), shape, copy=True)
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def _holders(self) -> dict[str, frozenset[int]]:
        return {}

    def terms_with(self, units: Sequence[str]) -> int:
        """Return how many terms have all of these units among their names."""
        for unit in units:
            if unit not in self._holders:
                row = slice(*self.shares.indptr[self.positions[unit] :][:2])
                terms = self.terms[self.shares.indices[row]]
                self._holders[unit] = frozenset(terms[terms < len(self.terminology)].tolist())
        return len(frozenset.intersection(*sorted((self._holders[unit] for unit in units), key=len)))

    def name(self, number: int) -> Name:
        rows = self.words[self.starts[number] : self.starts[number + 1]].tolist()
        units = tuple(self.strings[unit] for unit, _, _ in rows)
        weights = [self.rarity[unit] for unit in units]
        places = range(len(units))
        total = sum(weights)
        required = self.is_required[self.starts[number] : self.starts[number + 1]].tolist()
        return Name(
            term=int(self.terms[number]),
            text=self.texts[number],
            origin=Origin(self.origins[number]),
            units=units,
            forms=tuple(self.strings[form] for _, form, _ in rows),
            shares=tuple(weight / total for weight in weights),
            bound=tuple(place for place in places if rows[place][2]),
            required=tuple(place for place in places if required[place]),
            rarest_first=tuple(sorted(places, key=lambda place: -weights[place])),
        )


def is_in_capitals(terminology: Terminology) -> bool:
    """Return whether most names are, so that capitals mark no acronym."""
    return sum(term.term.isupper() and len(term.term) > 4 for term in terminology) * 2 > len(terminology)


def _distinct_names(entries: list[Entry], terminology: Terminology) -> dict[Entry, tuple[NameWord, ...]]:
    """Return the words of each name. Of a term's names with the same words, the first is kept."""
    in_capitals = is_in_capitals(terminology)
    names, spelt = {}, set()
    seen: dict[int, set[tuple[str, ...]]] = defaultdict(set)
    read = [(entry, _words_of(entry, in_capitals)) for entry in entries]
    holders: dict[tuple[str, ...], int] = {}
    for entry, words in read:
        if not _is_shortened(entry, words):
            holders.setdefault(tuple([word.unit for word in words]), entry.term)
    for entry, words in read:
        units = tuple([word.unit for word in words])
        key = entry.term, words
        if holders.get(units, entry.term) != entry.term and _is_shortened(entry, words):
            continue  # "about to throw up" is nausea, but "throw up" is another term's
        if words and key not in spelt and not _adds_nothing(entry, words, seen[entry.term]):
            seen[entry.term].add(units)
            spelt.add(key)
            names[entry] = words
    return names


def _words_of(entry: Entry, in_capitals: bool) -> tuple[NameWord, ...]:
    is_own = entry.origin <= Origin.SYNONYM
    return name_words(entry.text, is_wording=not is_own, ignore_case=is_own and in_capitals)


def _is_shortened(entry: Entry, words: tuple[NameWord, ...]) -> bool:
    """Return whether it is a wording that has lost stop words."""
    return entry.origin >= Origin.WORDING and len(entry.text.split()) > len(words)


def _adds_nothing(entry: Entry, words: tuple[NameWord, ...], known: set[tuple[str, ...]]) -> bool:
    """Return whether one of the term's `known` names is found wherever this built-in one would be."""
    units = tuple(word.unit for word in words)
    if entry.origin <= Origin.SYNONYM:
        return False
    if entry.origin is Origin.NARROWER:
        return any(units[start:end] in known for end in range(len(units) + 1) for start in range(end))
    substance = tuple(unit for unit in units if unit not in knowledge.units("stop_words.txt"))
    return len(substance) < len(units) and substance in known


def _rarity(names: dict[Entry, tuple[NameWord, ...]]) -> dict[str, float]:
    uses = {(word.unit, entry.term) for entry, words in names.items() for word in words}
    counts = Counter(unit for unit, _ in uses)
    terms = len({entry.term for entry in names}) + 1
    return {
        unit: round(math.log(terms / count) / math.log(terms), 4) for unit, count in sorted(counts.items())
    }


def _swaps(names: dict[Entry, tuple[NameWord, ...]]) -> dict[str, dict[str, float]]:
    own = [
        (e.term, [word.unit for word in words]) for e, words in names.items() if e.origin <= Origin.SYNONYM
    ]
    swaps: dict[str, dict[str, float]] = defaultdict(dict)
    for a, b, weight in Substitutions(own).swaps():
        if weight >= LEAST_SWAP and not knowledge.are_opposed(a, b):
            swaps[a][b] = swaps[b][a] = round(weight, 3)
    return dict(swaps)
