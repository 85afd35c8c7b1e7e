"""The form in which a reviewer's words are compared with a text's."""

from __future__ import annotations

from collections.abc import Sequence

from medmatch.languages import ENGLISH
from medmatch.languages.tokens import Token, tokenize

Words = tuple[str, ...]
SIGNS = frozenset("<>≤≥+↑↓")
LONGEST_ACRONYM = 5
ORDINARY = 3.0  # the Zipf frequency from which an acronym's letters are a word too


def telling_tokens(text: str) -> list[Token]:
    """Return the words, and the marks that change their sense, as in "HIV-" and "?sepsis"."""

    def is_telling(token: Token) -> bool:
        before, after = text[token.start - 1 : token.start], text[token.end : token.end + 1]
        if token.form == "-":
            return before.isalnum() and not after.isalnum()
        if token.form == "?":
            return bool(ENGLISH.script.match(after.lower())) and not before.isalnum()
        return token.form[0].isalnum() or token.form in SIGNS

    return list(filter(is_telling, tokenize(text)))


def words_of(text: str) -> Words:
    """Return a wording without its case and inflections. An acronym that spells a word keeps its capitals.

    >>> words_of("Knees, aching"), words_of("ALL"), words_of("HIV-") == words_of("HIV+")
    (('knee', 'ache'), ('ALL',), False)
    """
    return tuple(
        token.text if _spells_a_word(token) else ENGLISH.forms.lemma(token.form)
        for token in telling_tokens(text)
    )


def _spells_a_word(token: Token) -> bool:
    return (
        token.text.isupper()
        and 1 < len(token.text) <= LONGEST_ACRONYM
        and ENGLISH.forms.commonness(token.form) >= ORDINARY
    )


def is_spelt_by(wording: Words, tokens: Sequence[Token]) -> bool:
    pairs = zip(wording, tokens, strict=False)
    return len(wording) == len(tokens) and all(
        word in (token.text, ENGLISH.forms.lemma(token.form)) for word, token in pairs
    )


def lies_within(words: Words, others: Words) -> bool:
    return f" {' '.join(words)} ".lower() in f" {' '.join(others)} ".lower()
