"""The ways to put a whole phrase, and the names that share its words.

"old hrt attack" is read as written, spelt out as "old heart attack", and reworded as "old myocardial
infarction". Each reading proposes its own names.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from medmatch.languages import UNKNOWN, Language, identify
from medmatch.languages.tokens import HAN_CHARACTER, tokenize
from medmatch.lexicon.classifications import as_said
from medmatch.lexicon.concepts import concepts
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.lexicon import Lexicon, Name
from medmatch.lexicon.names import Origin
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import between, each
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.words import Aligner
from medmatch.text.short_forms import ShortForms, spelt_out

SIGN = re.compile(r"(?:(?<=[A-Z]{2})|(?<=[A-Z]\d)|(?<=Rh))[+-](?![^\s,/])")  # as in "ER+" and "HER2-"
# These bound the work. The right name is beyond them for under 1% of the validation mentions.
NAMES_BY_WORDS, LEAST_SHARE_OF_BEST_FIT = 10, 0.5
MOST_NAMES_FETCHED = 3000  # by a phrase's rarest words. Its commoner ones only count in the fit


class Phrasing(IntEnum):
    AS_WRITTEN = 0
    SPELT_OUT = 1  # with its short forms in full
    REWORDED = 2  # with a term's name in place of an everyday wording


class Reading(NamedTuple):
    phrasing: Phrasing
    text: str
    passage: Passage

    def corrected(self) -> Reading:
        """Return it with a text that has no misspellings, to search by. Its passage still tells of them."""
        text = self.text
        for token, word in reversed(list(zip(self.passage.tokens, self.passage.words, strict=True))):
            if word.correction:
                text = f"{text[: token.start]}{word.correction}{text[token.end :]}"
        return self._replace(text=text)

    def under(self, name: Name, implied: frozenset[str] = frozenset()) -> Candidate:
        """Lay a name over the whole phrase."""
        return Candidate.within(name, self.passage, between(0, len(self.passage.tokens)), implied)


def literal_of(readings: Sequence[Reading]) -> Reading:
    """Return the fullest of a phrase's readings that keeps to its own words."""
    return [one for one in readings if one.phrasing < Phrasing.REWORDED][-1]


class PhraseReader:
    def __init__(self, aligner: Aligner) -> None:
        self.aligner, self.lexicon = aligner, aligner.lexicon

    def __call__(self, phrases: Sequence[str]) -> list[list[Reading]]:
        """Return each phrase's readings, in the order of `Phrasing`. The last literal one is corrected."""
        found = list(map(self.literal, phrases))
        wordings = self.aligner([readings[-1].passage for readings in found], self._built_in_shares)
        for readings, candidates in zip(found, wordings, strict=True):
            text, readings[-1] = self._reworded(readings[-1], candidates), readings[-1].corrected()
            if text:
                readings.append(self._reading(Phrasing.REWORDED, text, readings[0].passage.language))
        return found

    def literal(self, phrase: str) -> list[Reading]:
        """Return the phrase as written and, if that differs, spelt out. A name may look foreign."""
        language = identify(tokenize(phrase), self.lexicon.medical_words)
        language = self.lexicon.language if language is UNKNOWN else language
        written = SIGN.sub(lambda sign: " positive" if sign[0] == "+" else " negative", phrase)
        full = spelt_out(
            written,
            [*_short_forms(language), *filter(None, [self.lexicon.short_forms.get(language)])],
            language,
        )
        readings = [self._reading(Phrasing.AS_WRITTEN, written, language)]
        if full.lower().split() != written.lower().split():
            readings.append(self._reading(Phrasing.SPELT_OUT, full, language))
        return readings

    def _reading(self, phrasing: Phrasing, text: str, language: Language) -> Reading:
        return Reading(phrasing, text, Passage(tokenize(text), self.aligner.dictionary, language))

    @cached_property
    def _built_in_shares(self) -> sparse.csr_matrix:
        is_wording = np.isin(self.lexicon.origins, (Origin.CONCEPT, Origin.WORDING, Origin.UNLISTED))
        return (sparse.diags(is_wording.astype(np.float32)) @ self.lexicon.name_shares).T.tocsr()

    def _reworded(self, reading: Reading, candidates: list[Candidate]) -> str | None:
        sure = (
            one for one in candidates if one.is_sure and not any(one.places & i for i in one.passage.idioms)
        )
        longest = max(sure, key=lambda one: (one.places.bit_count(), one.fit), default=None)
        if longest is None:
            return None
        term, terminology = longest.name.term, self.lexicon.terminology
        if term < len(terminology) and longest.is_whole:
            return None
        name = (
            as_said(terminology[term].term)
            if term < len(terminology)
            else list(concepts())[term - len(terminology)]
        )
        if bool(HAN_CHARACTER.search(name)) != bool(longest.places & reading.passage.characters):
            return None
        span = reading.passage.span_of(longest.places)
        text = f"{reading.text[: span.start]}{name}{reading.text[span.end :]}"
        return None if text.lower() == reading.text.lower() else text


@cache
def _short_forms(language: Language) -> list[ShortForms]:
    """A phrase is all diagnosis, so each listed short form counts there, in any case."""
    listed = dict(language.meanings("short_forms"))
    plurals = {f"{short}s": long for short, long in listed.items() if short.isupper() and len(short) > 1}
    return [ShortForms(listed, any_case=True), ShortForms(plurals)]


def by_words(passage: Passage, lexicon: Lexicon) -> Iterator[Entry]:
    """Yield the names that best cover the phrase and are covered by it."""
    rarities = {place: passage.words[place].rarity for place in each(passage.content)}
    total = sum(rarities.values())
    senses = {}  # by position among the lexicon's strings: how surely the phrase has it, and what share it is
    for unit, occurrences in passage.occurrences.items():
        if unit in lexicon.positions and total:
            best = max(occurrences, key=lambda one: one.weight)
            share = sum(rarities.get(place, 0.0) for place in range(best.first, best.last + 1)) / total
            senses[lexicon.positions[unit]] = best.weight, best.weight * share
    numbers = _names_with_rarest(list(senses), lexicon)
    if not len(numbers):
        return
    weights = np.zeros((2, len(lexicon.strings)), np.float32)
    weights[:, list(senses)] = np.transpose(list(senses.values()))
    lengths = lexicon.starts[numbers + 1] - lexicon.starts[numbers]
    firsts = lengths.cumsum() - lengths
    words = np.repeat(lexicon.starts[numbers] - firsts, lengths) + np.arange(lengths.sum())
    sureness, shares = weights.take(lexicon.name_shares.indices.take(words), 1)
    of_name = np.add.reduceat(sureness * lexicon.name_shares.data.take(words), firsts)
    fit = (
        of_name * np.add.reduceat(shares, firsts).clip(max=1) * (lexicon.origins[numbers] != Origin.UNLISTED)
    )
    good = np.flatnonzero(fit > LEAST_SHARE_OF_BEST_FIT * fit.max())
    for number in numbers[good[np.argsort(-fit[good], kind="stable")[:NAMES_BY_WORDS]]]:
        yield Entry(int(lexicon.terms[number]), lexicon.texts[number], Origin(lexicon.origins[number]))


def _names_with_rarest(strings: list[int], lexicon: Lexicon) -> np.ndarray:
    starts, holders = lexicon.shares.indptr, lexicon.shares.indices
    rows = sorted((holders[starts[string] : starts[string + 1]] for string in strings), key=len)
    count = np.searchsorted(np.cumsum([len(row) for row in rows]), MOST_NAMES_FETCHED) + 1
    names = np.sort(np.concatenate([holders[:0], *(row[:MOST_NAMES_FETCHED] for row in rows[:count])]))
    return names[np.diff(names, prepend=-1) > 0]  # several times quicker than np.unique
