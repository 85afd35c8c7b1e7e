"""The forms of a word that stands between spaces: its singular, lemma, stem, root and sound."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import Stemmer

NEVER = "(?!)"


class WordForms:
    """Each method takes a folded token. With no settings, a word has only its listed forms.

    >>> from medmatch.languages import ENGLISH
    >>> [ENGLISH.forms.singular(form) for form in ("tumours", "crohn's", "diarrhoea", "2nd", "psoriasis")]
    ['tumor', 'crohn', 'diarrhea', '2', 'psoriasis']
    >>> [ENGLISH.forms.lemma(form) for form in ("wheezing", "spinning", "threw", "can't", "iii")]
    ['wheeze', 'spin', 'throw', 'cannot', '3']
    >>> ENGLISH.forms.root("cyanotic"), ENGLISH.forms.sound("phlegm") == ENGLISH.forms.sound("flegm")
    ('cyan', True)

    Args:
        settings: The `[forms]` of a language's `language.toml`.
        irregular: Lines of forms, each led by the one that they are read as.
        frequencies: The language's code in wordfreq.
    """

    def __init__(
        self, settings: Mapping[str, Any], irregular: Iterable[str], frequencies: str | None
    ) -> None:
        self._settings, self._code = settings, frequencies
        self._irregular = {form: line.split()[0] for line in irregular for form in line.split()}
        self._clitics, self._plurals, self._inflections, self._spellings, self._sounds = (
            [(re.compile(pattern), replacement) for pattern, replacement in settings.get(name, ())]
            for name in ("clitics", "plurals", "inflections", "spellings", "sounds")
        )
        self._ending = re.compile(settings.get("ending", NEVER))
        self._unstemmed = tuple(settings.get("unstemmed", "").split())
        self._thread = threading.local()  # a Snowball stemmer may not be shared between threads
        self.singular, self.lemma, self.sound = map(
            lru_cache(2**17), (self._singular, self._lemma, self._sound)
        )

    @cached_property
    def frequencies(self) -> dict[str, float]:
        import wordfreq

        return wordfreq.get_frequency_dict(self._code) if self._code else {}

    def commonness(self, word: str) -> float:
        """Return the word's Zipf frequency in general use: 7 for "the", 3 for "nausea", 0 if unknown."""
        frequency = self.frequencies.get(word)
        return math.log10(frequency) + 9 if frequency else 0.0

    def stem(self, word: str) -> str:
        if "stemmer" not in self._settings or word.endswith(self._unstemmed):
            return word
        if not hasattr(self._thread, "stemmer"):
            self._thread.stemmer = Stemmer.Stemmer(self._settings["stemmer"], 0)
        return self._thread.stemmer.stemWord(word)

    def root(self, word: str) -> str:
        """Return a word without its Greek or Latin ending."""
        return word if word.endswith(self._unstemmed) else self._ending.sub("", word)

    def _singular(self, form: str) -> str:
        if form in self._irregular:
            return form
        word = _rewritten(form, self._clitics)
        return _rewritten(
            max(_variants(word, self._plurals), key=self.commonness, default=word), self._spellings
        )

    def _lemma(self, form: str) -> str:
        word = self.singular(form)
        if word in self._irregular:
            return self._irregular[word]
        variants = _variants(word, self._inflections)
        known = [one for one in variants if self.commonness(one) and self.stem(one) == self.stem(word)]
        return max(known, key=self.commonness, default=word)

    def _sound(self, word: str) -> str:
        return _rewritten(word, self._sounds)


def _rewritten(word: str, rewrites: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rewrites:
        if pattern.search(word):
            word = pattern.sub(replacement, word)
    return word


def _variants(word: str, rewrites: list[tuple[re.Pattern[str], str]]) -> list[str]:
    return [pattern.sub(replacement, word) for pattern, replacement in rewrites if pattern.search(word)]
