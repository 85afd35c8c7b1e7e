"""A terminology's names as sequences of units, with what is needed to find and weigh them."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from medmatch.languages import ENGLISH, UNKNOWN, Language, identify, installed
from medmatch.languages.tokens import is_label, tokenize
from medmatch.lexicon.classifications import HISTORY, is_classification
from medmatch.lexicon.entries import Entries, Entry
from medmatch.lexicon.names import NameWord, Origin, name_words
from medmatch.lexicon.swaps import Substitutions, are_akin
from medmatch.lexicon.verbatim import VerbatimName, verbatim_names
from medmatch.terminology import Terminology
from medmatch.terminology.clinical import is_diagnosis
from medmatch.text.short_forms import ShortForms

LEAST_SWAP = 0.55  # a reliability that takes two terms in which the words are interchangeable
RARITY_IF_UNKNOWN = 0.7  # that of a word which about twenty of HPO's terms have
RARITY_OF_A_SCALE = 0.2  # at most, for a word such as "type", which a text may leave out before its number
NAMES_IDENTIFIED = 40
BOUND, REQUIRED = 1, 2  # the bits of a word's flags
ORIGINS = list(Origin)

Words = dict[Entry, tuple[NameWord, ...]]


class Name(NamedTuple):
    """One name, unpacked.

    Args:
        weight, shares: The sum of its units' rarities, and each one's part of that.
        bound, required: The positions of the units that must stand in their place, and that must be there.
        synonyms: How many its term has. Much used terms have many.
    """

    term: int
    text: str
    origin: Origin
    units: list[str]
    forms: list[str]
    weight: float
    shares: list[float]
    bound: list[int]
    required: list[int]
    rarest_first: list[int]
    synonyms: int


@dataclass(frozen=True, eq=False)
class Lexicon:
    """
    Args:
        texts: Each name as it is written.
        terms, origins: Each name's term and `Origin`.
        starts: Where each name's words begin in `words`, and where the last one's end.
        words: `[words, 3]`: the unit and the form, as positions in `strings`, and the flags.
        rarity: Each unit's inverse frequency among the terms, from 0 to 1.
        swaps: The units that the terminology itself uses for each unit, with how reliably.
        long_forms: What the built-in short forms stand for in running text.
        code: That of the language by whose word forms the names were read.
        is_foreign: Whether their own language has no folder, so that English stood in for it.
        verbatim: The names of the verbatim terms, which none of the above holds.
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
    code: str
    is_foreign: bool
    verbatim: Sequence[VerbatimName]
    _names: dict[int, Name] = field(default_factory=dict, init=False)

    @classmethod
    def build(cls, terminology: Terminology) -> Lexicon:
        sample = islice(terminology.terms, 0, None, 1 + len(terminology) // NAMES_IDENTIFIED)
        written_in = identify(chain.from_iterable(tokenize(term.term) for term in sample))
        language = ENGLISH if written_in is UNKNOWN else written_in
        entries = Entries(terminology, language)
        names = _distinct_names(entries.all, is_in_capitals(terminology), language)
        strings = sorted({string for words in names.values() for word in words for string in word[:2]})
        positions = {string: position for position, string in enumerate(strings)}
        whole = {position for position, term in enumerate(terminology) if is_diagnosis(term)}
        rows = [
            (
                positions[word.unit],
                positions[word.form],
                _flags(word, entry.origin, language) | REQUIRED * (entry.term in whole),
            )
            for entry, words in names.items()
            for word in words
        ]
        return cls(
            terminology,
            texts=[entry.text for entry in names],
            terms=np.array([entry.term for entry in names], np.int32),
            origins=np.array([entry.origin for entry in names], np.int8),
            starts=np.cumsum([0, *map(len, names.values())]),
            words=np.array(rows, np.int32),
            strings=strings,
            rarity=_rarity(names, language),
            swaps=_swaps(names, language),
            long_forms=entries.long_forms() | (HISTORY if is_classification(terminology) else {}),
            code=language.code,
            is_foreign=written_in is UNKNOWN,
            verbatim=verbatim_names(terminology, language),
        )

    @cached_property
    def language(self) -> Language:
        return next(language for language in installed() if language.code == self.code)

    @cached_property
    def short_forms(self) -> dict[Language, ShortForms]:
        """For each language whose texts are read as the names were."""
        table = ShortForms(self.long_forms)
        return {language: table for language in installed() if language.forms is self.language.forms}

    @cached_property
    def medical_words(self) -> Container[str]:
        """The words that are no sign of a foreign language."""
        verbatim = {word for words, *_ in self.verbatim for word in words.split()}
        return () if self.is_foreign else self.positions.keys() | self.long_forms.keys() | verbatim

    @cached_property
    def positions(self) -> dict[str, int]:
        return {string: position for position, string in enumerate(self.strings)}

    @cached_property
    def synonym_counts(self) -> np.ndarray:
        return np.bincount(
            self.terms[self.origins == Origin.SYNONYM],
            minlength=max(self.terms.max() + 1, len(self.terminology)),
        )

    @cached_property
    def name_shares(self) -> sparse.csr_matrix:
        """`[names, strings]`: each unit's share of each name's weight."""
        weights = np.array([self.rarity.get(string, 0.0) for string in self.strings], np.float32)[
            self.words[:, 0]
        ]
        return self._by_name(
            weights / np.repeat(np.add.reduceat(weights, self.starts[:-1]), np.diff(self.starts))
        )

    @cached_property
    def shares(self) -> sparse.csr_matrix:
        """The same, as `[strings, names]`."""
        return self.name_shares.T.tocsr()

    @cached_property
    def required(self) -> sparse.csr_matrix:
        """`[names, strings]`: the units that each name is nothing without."""
        matrix = self._by_name(self.words[:, 2] & REQUIRED > 0)
        matrix.eliminate_zeros()
        return matrix

    def _by_name(self, values: np.ndarray) -> sparse.csr_matrix:
        shape = len(self.texts), len(self.strings)
        return sparse.csr_matrix((values, self.words[:, 0], self.starts), shape, copy=True)

    def name(self, number: int) -> Name:
        if number not in self._names:
            units, forms, flags = self.words[
                self.starts.item(number) : self.starts.item(number + 1)
            ].T.tolist()
            entry = self.terms.item(number), self.texts[number], ORIGINS[self.origins.item(number)]
            string = self.strings.__getitem__
            self._names[number] = self._unpacked(entry, [*map(string, units)], [*map(string, forms)], flags)
        return self._names[number]

    @cached_property
    def name_of(self) -> Callable[..., Name]:
        return lru_cache(2**16)(self._name_of)

    def _name_of(self, entry: Entry, without: frozenset[str] = frozenset()) -> Name:
        """Read any text as a name. It has each unit once, and lacks these ones unless it has no others."""
        every = {word.unit: word for word in reversed(name_words(entry.text, self.language))}
        words = [word for word in reversed(every.values()) if word.unit not in without] or [*every.values()]
        flags = [_flags(word, Origin.TERM, self.language) for word in words]
        return self._unpacked(entry, [word.unit for word in words], [word.form for word in words], flags)

    def _unpacked(
        self, entry: tuple[int, str, Origin], units: list[str], forms: list[str], flags: list[int]
    ) -> Name:
        weights = [self.rarity.get(unit, RARITY_IF_UNKNOWN) for unit in units]
        total = sum(weights)
        shares = [weight / total for weight in weights]
        required = [position for position, own in enumerate(flags) if own]
        bound = [position for position in required if flags[position] & BOUND] if required else required
        order = sorted(range(len(units)), key=weights.__getitem__, reverse=True)
        return Name(
            *entry, units, forms, total, shares, bound, required, order, self.synonym_counts.item(entry[0])
        )


def _flags(word: NameWord, origin: Origin, language: Language) -> int:
    """A built-in wording requires all its words."""
    is_required = word.unit in language.units("required", "insistent") or is_label(word.unit)
    return BOUND * word.is_bound | REQUIRED * (is_required or word.is_bound or origin > Origin.SYNONYM)


def is_in_capitals(terminology: Terminology) -> bool:
    """Return whether most names are, so that capitals mark no acronym."""
    return sum(term.term.isupper() and len(term.term) > 4 for term in terminology) * 2 > len(terminology)


def _distinct_names(entries: list[Entry], in_capitals: bool, language: Language) -> Words:
    """Return the words of each name. Of a term's names with the same words, the first is kept."""
    read = []
    holders: dict[tuple[str, ...], int] = {}
    for entry in entries:
        is_own = entry.origin <= Origin.SYNONYM
        words = name_words(entry.text, language, not is_own, is_own and in_capitals)
        units = tuple([word.unit for word in words])
        is_shortened = entry.origin >= Origin.WORDING and len(entry.text.split()) > len(words)
        read.append((entry, words, units, is_shortened))
        if not is_shortened:
            holders.setdefault(units, entry.term)
    names, spelt = {}, set()
    seen: dict[int, set[tuple[str, ...]]] = defaultdict(set)
    for entry, words, units, is_shortened in read:
        if is_shortened and holders.get(units, entry.term) != entry.term:
            continue  # "about to throw up" is nausea, but "throw up" is another term's
        is_new = words and (entry.term, words) not in spelt
        if is_new and not _adds_nothing(entry.origin, units, seen[entry.term], language):
            seen[entry.term].add(units)
            spelt.add((entry.term, words))
            names[entry] = words
    return names


def _adds_nothing(
    origin: Origin, units: tuple[str, ...], known: set[tuple[str, ...]], language: Language
) -> bool:
    """Return whether one of the term's `known` names is found wherever this built-in one would be."""
    if origin <= Origin.SYNONYM:
        return False
    if origin is Origin.NARROWER:
        return any(units[start:end] in known for end in range(len(units) + 1) for start in range(end))
    substance = tuple(unit for unit in units if unit not in language.units("stop_words"))
    return len(substance) < len(units) and substance in known


def _rarity(names: Words, language: Language) -> dict[str, float]:
    uses = {(word.unit, entry.term) for entry, words in names.items() for word in words}
    counts = Counter(unit for unit, _ in uses)
    terms = len({entry.term for entry in names}) + 1
    rarity = {unit: round(math.log(terms / counts[unit]) / math.log(terms), 4) for unit in sorted(counts)}
    scales = language.units("scales").intersection(rarity)
    return rarity | {unit: min(rarity[unit], RARITY_OF_A_SCALE) for unit in scales}


def _swaps(names: Words, language: Language) -> dict[str, dict[str, float]]:
    own = [
        (e.term, [word.unit for word in words]) for e, words in names.items() if e.origin <= Origin.SYNONYM
    ]
    swaps: dict[str, dict[str, float]] = defaultdict(dict)
    for a, b, weight in Substitutions(own).swaps():
        if weight >= LEAST_SWAP and are_akin(a, b) and not language.are_opposed(a, b):
            swaps[a][b] = swaps[b][a] = round(weight, 3)
    return dict(swaps)
