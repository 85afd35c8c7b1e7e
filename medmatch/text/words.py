"""The forms of an English word: its spelling, singular, lemma, stem and root, and how common it is."""

from __future__ import annotations

import math
import re
import threading
from functools import cache, lru_cache

import Stemmer

from medmatch import resources

BRITISH = (
    (re.compile(r"[ao]e(?=[a-z]{2}|a$)"), "e"),  # anaemia, oedema, diarrhoea
    (re.compile(r"(?<=[a-z]{3})our(?=s?$|ed$|al$|ation)"), "or"),
    (re.compile(r"(?<=[a-z]{3}[lmnrt])is(?=e[ds]?$|ing$|ation)"), "iz"),
    (re.compile(r"(?<=[a-z][bt])re(?=s?$)"), "er"),
    (re.compile(r"^leuc"), "leuk"),
)
ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
MEDICAL_ENDING = re.compile(
    r"(?<=[a-z]{4})(?:osis|otic|e?ous|ical|ism|ic|i?al|ar|ary|ia|ea|ae|um|us|is|ation|ated?|[aeiy])$"
)
_stemmers = threading.local()  # a Snowball stemmer may not be shared between threads


@cache
def _frequencies() -> dict[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict("en")


def commonness(word: str) -> float:
    """Return the word's Zipf frequency in general English: 7 for "the", 3 for "nausea", 0 if unknown."""
    frequency = _frequencies().get(word)
    return math.log10(frequency) + 9 if frequency else 0.0


@cache
def _irregular() -> dict[str, str]:
    forms: dict[str, str] = {}
    for line in resources.lines("forms.txt"):
        regular, *others = line.split()
        forms |= dict.fromkeys([regular, *others], regular)
    return forms


def stem(word: str) -> str:
    """Return Snowball's stem, but keep an inflammation apart from its organ: hepatitis is not hepatic."""
    if word.endswith("itis"):
        return word
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)
    return _stemmers.english.stemWord(word)


def root(word: str) -> str:
    """Return a word without its Greek or Latin ending.

    >>> root("cyanosis"), root("cyanotic"), root("hypotonia"), root("hypotonic")
    ('cyan', 'cyan', 'hypoton', 'hypoton')
    """
    return word if word.endswith("itis") else MEDICAL_ENDING.sub("", word)


@lru_cache(2**17)
def singular(form: str) -> str:
    """Return a folded token in the singular and in American spelling.

    >>> [singular(form) for form in ("tumours", "rashes", "crohn's", "diarrhoea", "2nd", "psoriasis", "toes")]
    ['tumor', 'rash', 'crohn', 'diarrhea', '2', 'psoriasis', 'toe']
    """
    if form in _irregular() or not form.isascii():
        return form
    if ordinal := ORDINAL.fullmatch(form):
        return ordinal[1]
    word = form.partition("'")[0] or form
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        spellings = [word[:-1]]
        if len(word) > 5 and word.endswith(("ses", "xes", "hes", "zes", "oes")):
            spellings += [word[:-2], word[:-2] + "is"]
        if word.endswith("ies"):
            spellings.append(word[:-3] + "y")
        word = max(spellings, key=commonness)
    for british, american in BRITISH:
        word = british.sub(american, word)
    return word


@lru_cache(2**17)
def lemma(form: str) -> str:
    """Return a folded token without its inflection.

    >>> [lemma(form) for form in ("wheezing", "spinning", "threw", "can't", "iii")]
    ['wheeze', 'spin', 'throw', 'cannot', '3']
    """
    word = singular(form)
    if word in _irregular():
        return _irregular()[word]
    bare = re.sub("(?<=[a-z]{2})(?:ed|ing)$", "", word)
    if bare == word:
        return word
    spellings = [bare, bare + "e", bare[:-1], bare[:-1] + "y"]
    known = [spelling for spelling in spellings if commonness(spelling) and stem(spelling) == stem(word)]
    return max(known, key=commonness, default=word)
