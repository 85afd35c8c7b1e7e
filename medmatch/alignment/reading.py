"""Reads tokens as units, in the same way for a name and for a text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from medmatch import resources
from medmatch.alignment import knowledge
from medmatch.alignment.phrases import small_words
from medmatch.languages import HAN_CHARACTER
from medmatch.terminology.model import SEMANTIC_TAG
from medmatch.text import chinese
from medmatch.text.tokens import Token, tokenize
from medmatch.text.words import commonness, lemma, singular

FILLERS = {"unspecified", "nos", "the", "symptom"}
LONGEST_ACRONYM = 6
COMMONEST_EPONYM = 2.7  # a Zipf frequency
ROMAN = re.compile("[ivx]+")
LABELS = {"i": "1", "v": "5", "x": "10", "a": "a0"}  # "a0" keeps hepatitis A apart from the article
ARTICLES_AND_PRONOUNS = frozenset("a an i me my your his her it".split())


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


def acronym_of(text: str) -> str | None:
    """Return a short token that has more capitals than its first, without a plural's ending.

    >>> [acronym_of(text) for text in ("UTIs", "T2DM", "N/V", "Cold", "HEADACHE")]
    ['UTI', 'T2DM', 'N/V', None, None]
    """
    letters = text.removesuffix("'s").removesuffix("s")
    capitals = sum(map(str.isupper, letters))
    return letters.upper() if capitals >= 2 and len(letters) <= LONGEST_ACRONYM else None


def spellings(tokens: Sequence[Token], ignore_case: bool = False) -> list[str]:
    """Return each token's text, or what its neighbour makes of it: "type I" has a 1, "can not" a "cannot"."""
    texts = [token.form if ignore_case else token.text for token in tokens]
    forms = [token.form for token in tokens]
    for place, form in enumerate(forms):
        if form in LABELS and place and _takes_a_number(tokens[place - 1], tokens[place]):
            texts[place] = LABELS[form]
    for places, word in small_words().among(forms):
        texts[places.start : places.stop] = [word] + ["be"] * (len(places) - 1)
    return texts


def _takes_a_number(before: Token, token: Token) -> bool:
    """Return whether a letter numbers a word such as "type", or an eponym such as "Chiari"."""
    if singular(before.form) in resources.words("numbered.txt"):
        return True
    return token.text == "I" and before.text.istitle() and commonness(before.form) < COMMONEST_EPONYM


@lru_cache(2**15)
def name_words(name: str, is_wording: bool = False, ignore_case: bool = False) -> tuple[NameWord, ...]:
    """Return the words that a text must have to express this name.

    A wording with one word of substance keeps its stop words, since "the runs" is not "runs".

    >>> [word.unit for word in name_words("Pain in the left feet, type II")]
    ['pain', 'left', 'foot', 'type', '2']
    """
    tokens = tokenize(SEMANTIC_TAG.sub("", name))
    ignore_case = ignore_case or (
        name.isupper() and len(name.split()) > 1 and len(name) > 2 * LONGEST_ACRONYM
    )
    words = []
    pairs = zip(tokens, spellings(tokens, ignore_case), strict=True)
    for is_chinese, run in groupby(pairs, key=lambda pair: bool(HAN_CHARACTER.match(pair[0].form))):
        if is_chinese:
            characters = "".join(token.form for token, _ in run)
            words += [_word(unit, unit) for unit in chinese.units_of(characters)]
        else:
            words += [
                _english_word(text, token.form if text == token.text else text)
                for token, text in run
                if token.form[0].isalnum()
            ]
    ignored = knowledge.function_words()
    kept = [word for word in words if word.unit not in ignored]
    if kept and (len(kept) > 1 or not is_wording):
        insistent = knowledge.units("insistent.txt")
        return tuple(word for word in words if word.unit not in ignored or word.unit in insistent)
    telling = [word for word in words if word.unit not in ARTICLES_AND_PRONOUNS]
    whole = telling if len(telling) > 1 else words
    return tuple(word._replace(is_bound=word.unit in ignored or word.is_bound) for word in whole)


@lru_cache(2**17)
def _english_word(text: str, form: str) -> NameWord:
    if ROMAN.fullmatch(form) or form in FILLERS or not (acronym := acronym_of(text)):
        return _word(lemma(form), singular(form))
    return NameWord(acronym, acronym)


def _word(unit: str, form: str) -> NameWord:
    return NameWord(unit, form, unit in knowledge.units("bound_words.txt"))


@lru_cache(2**15)
def shared_form(name: str) -> str:
    """Return the form in which a term's name and a concept's count as the same.

    >>> shared_form("Headaches, unspecified") == shared_form("HEADACHE (finding)")
    True
    """
    words = (singular(token.form) for token in tokenize(SEMANTIC_TAG.sub("", name)))
    return chinese.standard("".join(word for word in words if word.isalnum() and word not in FILLERS))


def denied_units(lemmas: Sequence[str]) -> frozenset[str]:
    """Return the words of substance that follow a "without" or the like, up to a comma or a "with".

    >>> sorted(denied_units("ulcer without bleed or perforation , with pain".split()))
    ['bleed', 'perforation']
    """
    denied: set[str] = set()
    is_denying = False
    for unit in lemmas:
        if unit in ("without", "not", "no"):
            is_denying = True
        elif unit in (",", "with", "due", "of", "in") and denied:
            is_denying = False
        elif is_denying and unit.isalnum():
            denied.add(unit)
    return frozenset(denied - knowledge.function_words())
