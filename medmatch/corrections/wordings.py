"""The form in which a reviewer's words are compared with a text's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from medmatch.languages import ENGLISH, Language
from medmatch.languages.tokens import Token, is_label, tokenize

Words = tuple[str, ...]
SIGNS = frozenset("<>≤≥+↑↓")
LONGEST_ACRONYM = 5
ORDINARY = 3.0  # the Zipf frequency from which an acronym's letters are a word too
EVERYDAY = 5.0  # the Zipf frequency from which a word has many senses, as "down" does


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


@lru_cache(2**15)  # the page passes all its rows again at every change
def words_of(text: str) -> Words:
    """Return a wording without its case and inflections. An acronym that spells a word keeps its capitals.

    >>> words_of("Knees, aching"), words_of("ALL"), words_of("HIV-") == words_of("HIV+")
    (('knee', 'ache'), ('ALL',), False)
    """
    return tuple(
        token.text if _spells_a_word(token) else ENGLISH.forms.lemma(token.form)
        for token in telling_tokens(text)
    )


@lru_cache(2**15)
def spelling_of(sentence: str) -> Words:
    """Return a sentence without its case and marks. Inflections stay: "I had it" is not "I have it"."""
    return tuple(token.form for token in telling_tokens(sentence))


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


def runs_of(wording: Words, text: str) -> list[list[Token]]:
    """Return the tokens of each place where a text has a wording, in any case."""
    tokens, words = telling_tokens(text), words_of(text)
    places = (slice(start, start + len(wording)) for start in range(len(tokens)))
    return [tokens[place] for place in places if lies_within(wording, words[place])]


def is_among(wording: Words, names: Iterable[str]) -> bool:
    return any(len(name) == len(wording) and lies_within(wording, name) for name in map(words_of, names))


def is_everyday(word: str) -> bool:
    return word.islower() and ENGLISH.forms.commonness(word) >= EVERYDAY


def is_vague(wording: Words) -> bool:
    """Return whether it says only one everyday word or one character, whose sense a sentence decides."""
    words = [word for word in wording if word not in ENGLISH.units("stop_words")]
    return len(words) <= 1 and all(is_everyday(word) or len(word) == 1 for word in words)


def are_at_odds(wording: Words, other: Words, language: Language, is_coded: bool = False) -> bool:
    """Return whether two wordings differ in what the term vectors can hardly see.

    That is an opposite, a negation, a sign, a side, a number or an acronym's capitals, and for a code a site.

    >>> [are_at_odds(("temp", "↑"), other, ENGLISH) for other in [("temp", "↓"), ("temperature", "↑")]]
    [True, False]
    """
    negations = language.units("negations", "negating_words", "inability")
    if negations.isdisjoint(wording) != negations.isdisjoint(other):
        return True
    own, others = set(wording) - set(other), set(other) - set(wording)
    places = language.units("sides", "body_parts") if is_coded else language.units("sides")
    for word in (own | others) - language.units("stop_words"):
        if word in places or word.isupper() or not word[0].isalnum() or is_label(word):
            return True
    return any(language.are_opposed(a, b) for a in own for b in others)
