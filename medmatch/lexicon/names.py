"""Reads a name as units, by the tokens and word forms that a text is read by."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from medmatch.languages import ENGLISH, Language
from medmatch.languages.tokens import HAN_CHARACTER, LONGEST_ACRONYM, Token, acronym_of, tokenize
from medmatch.terminology.model import SEMANTIC_TAG

COMMONEST_EPONYM = 2.7  # a Zipf frequency: above "Chiari", and below words that open a sentence
ROMAN = re.compile("[ivx]+")
LABELS = {"i": "1", "v": "5", "x": "10", "a": "a0"}  # "a0" keeps hepatitis A apart from the article


class Origin(IntEnum):
    """Where a name comes from, the most trusted first."""

    TERM = 0
    SYNONYM = 1
    CONCEPT = 2  # one of a concept's names in `resources/`
    WORDING = 3
    NARROWER = 4  # a name or wording of a narrower concept that the terminology lacks
    UNLISTED = 5  # of a concept that the terminology lacks altogether


class NameWord(NamedTuple):
    """
    Args:
        unit: A lemma, a Chinese morpheme, or an acronym in capitals.
        form: How the name spells it, in the singular.
        is_bound: Whether it must stand where the name has it, as "up" in "throw up".
    """

    unit: str
    form: str
    is_bound: bool = False


def spellings(tokens: Sequence[Token], language: Language, ignore_case: bool = False) -> list[str]:
    """Return each token's text, or what its neighbour makes of it: "type I" has a 1, "can not" a "cannot"."""
    forms = [token.form for token in tokens]
    texts = forms.copy() if ignore_case else [token.text for token in tokens]
    for place in range(1, len(forms)) if not LABELS.keys().isdisjoint(forms) else ():
        if forms[place] in LABELS and _takes_a_number(tokens[place - 1], tokens[place], language):
            texts[place] = LABELS[forms[place]]
    for places, word in language.small_words.among(forms):
        texts[places.start : places.stop] = [word] + ["'"] * (len(places) - 1)
    return texts


def _takes_a_number(before: Token, token: Token, language: Language) -> bool:
    """Return whether a letter numbers a word such as "type", or an eponym such as "Chiari"."""
    if language.forms.singular(before.form) in language.words("numbered"):
        return True
    is_eponym = before.text.istitle() and language.forms.commonness(before.form) < COMMONEST_EPONYM
    return token.text == "I" and is_eponym


@lru_cache(2**15)
def name_words(
    name: str, language: Language = ENGLISH, is_wording: bool = False, ignore_case: bool = False
) -> tuple[NameWord, ...]:
    """Return the words that a text must have to express this name.

    A wording with one word of substance keeps its stop words, since "the runs" is not "runs".

    >>> [word.unit for word in name_words("Pain in the left feet, type II")]
    ['pain', 'left', 'foot', 'type', '2']
    """
    tokens = tokenize(SEMANTIC_TAG.sub("", name))
    ignore_case |= name.isupper() and " " in name and len(name) > 2 * LONGEST_ACRONYM
    words = []
    pairs = zip(tokens, spellings(tokens, language, ignore_case), strict=True)
    for is_unspaced, run in groupby(pairs, key=lambda pair: bool(HAN_CHARACTER.match(pair[0].form))):
        if is_unspaced and language.characters:
            units = language.characters.units_of("".join(token.form for token, _ in run))
            words += [NameWord(unit, unit, unit in language.units("bound_words")) for unit in units]
        else:
            forms = ((text, token.form if text == token.text else text) for token, text in run)
            words += [_spaced_word(text, form, language) for text, form in forms if form[0].isalnum()]
    ignored = language.units("stop_words", "conjunctions")
    kept = [word for word in words if word.unit not in ignored]
    if kept and (len(kept) > 1 or not is_wording):
        return tuple(word for word in words if word in kept or word.unit in language.units("insistent"))
    telling = [word for word in words if word.unit not in language.words("determiners")]
    whole = telling if len(telling) > 1 else words
    return tuple(word._replace(is_bound=word.unit in ignored or word.is_bound) for word in whole)


@lru_cache(2**17)
def _spaced_word(text: str, form: str, language: Language) -> NameWord:
    if (acronym := acronym_of(text)) and not ROMAN.fullmatch(form) and form not in language.words("fillers"):
        return NameWord(acronym, acronym)
    unit = language.forms.lemma(form)
    return NameWord(unit, language.forms.singular(form), unit in language.units("bound_words"))


@lru_cache(2**15)
def shared_form(name: str) -> str:
    """Return the form in which a term's name and a built-in concept's count as the same.

    >>> shared_form("Headaches, unspecified") == shared_form("HEADACHE (finding)")
    True
    """
    words = (ENGLISH.forms.singular(token.form) for token in tokenize(SEMANTIC_TAG.sub("", name)))
    joined = "".join(word for word in words if word.isalnum() and word not in ENGLISH.words("fillers"))
    return ENGLISH.characters.standard(joined) if ENGLISH.characters else joined


def denied_among(units: Sequence[str], language: Language) -> list[int]:
    """Return the places of the words of substance after a "without" or the like, up to a comma or a "with".

    >>> denied_among("ulcer without bleed or perforation , with pain".split(), ENGLISH)
    [2, 4]
    """
    denied: list[int] = []
    is_denying = False
    for place, unit in enumerate(units):
        if unit in language.words("negations"):
            is_denying = True
        elif unit in language.words("denial_ends") and denied:
            is_denying = False
        elif is_denying and unit.isalnum() and unit not in language.units("stop_words", "conjunctions"):
            denied.append(place)
    return denied


@lru_cache(2**15)
def denied_units(name: str, language: Language) -> frozenset[str]:
    units = [language.unit(token.form) for token in tokenize(name)]
    return frozenset(units[place] for place in denied_among(units, language))
