"""Spells short forms out: listed ones, and those that a text defines, as in "Wilson disease (WD)"."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache

from medmatch.languages import ENGLISH, Language
from medmatch.languages.tokens import Token, tokenize

NUMBER = re.compile(r"\d\w?")
BRACKETED = re.compile(r"[(（]\s*([^()（）;,]{2,80}?)\s*[;,)）]")


def long_form(short: str, before: str) -> str | None:
    """Schwartz and Hearst (2003): the shortest ending of `before` that spells out `short`.

    >>> long_form("WD", "patients with Wilson disease")
    'Wilson disease'
    """
    letters = [letter for letter in short.lower() if letter.isalnum()]
    text = " ".join(before.split()[-min(len(letters) + 5, len(letters) * 2) :])
    place = len(text)
    for number, letter in reversed(list(enumerate(letters))):
        place -= 1
        while place >= 0 and (
            text[place].lower() != letter or (number == 0 and place > 0 and text[place - 1].isalnum())
        ):
            place -= 1
        if place < 0:
            return None
    found = text[text.rfind(" ", 0, place + 1) + 1 :]
    return found if len(found) > len(short) and short not in found.split() else None


def _is_short(form: str) -> bool:
    return 2 <= len(form) <= 10 and len(form.split()) <= 2 and any(map(str.isupper, form))


@lru_cache(2)
def defined_in(context: str) -> ShortForms:
    """Return a text's definitions, in either order: "long form (LF)" and "LF (long form)"."""
    forms: dict[str, str] = {}
    for bracket in BRACKETED.finditer(context):
        before = re.split(r"[.;:!?()]\s", context[max(0, bracket.start() - 200) : bracket.start()])[-1]
        word = "".join(before.split()[-1:])
        for short, text in ((bracket[1], before), (word, bracket[1])):
            if _is_short(short) and (long := long_form(short, text)):
                forms.setdefault(short, long)
                break
    return ShortForms({f"{short}s": long for short, long in forms.items()} | forms)


class ShortForms:
    """Long forms by short form, which may be several tokens, as "A-T" is.

    Args:
        any_case: Whether a text may have a short form in another case.
    """

    def __init__(self, long_forms: Mapping[str, str], any_case: bool = False) -> None:
        self._key = str.lower if any_case else str
        self._long_forms = {self._key(short): long for short, long in long_forms.items()}
        self.lengths: dict[str, set[int]] = defaultdict(set)  # in tokens, by the first one's form
        for short in long_forms:
            if tokens := tokenize(short):
                self.lengths[tokens[0].form].add(len(tokens))

    def at(self, content: str, tokens: list[Token], place: int) -> tuple[int, str] | None:
        """Return the end and the long form of the longest short form that starts at this token."""
        for length in sorted(self.lengths.get(tokens[place].form, ()), reverse=True):
            end = min(place + length, len(tokens))
            short = content[tokens[place].start : tokens[end - 1].end]
            is_part = (
                len(short) == 1 and "-" in content[max(0, tokens[place].start - 1) : tokens[place].end + 1]
            )
            if not is_part and (long := self._long_forms.get(self._key(short))):  # the L of L-dopa is no side
                return end, long
        return None


@cache
def _implied(language: Language) -> dict[str, str]:
    return {short: word for word, shorts in language.meanings("implied") for short in shorts.split()}


def long_forms_in(
    content: str, tokens: list[Token], tables: Sequence[ShortForms], language: Language
) -> Iterator[tuple[int, int, str]]:
    """Yield the tokens of each short form, and its long form in the first table that has it.

    A number after a short form gets the word that it implies: "CKD 2" is a stage.
    """
    implied, forms = _implied(language), [token.form for token in tokens]
    openings = (implied.keys() & forms).union(*(table.lengths.keys() & forms for table in tables))
    end = 0
    for place in [place for place, form in enumerate(forms) if form in openings] if openings else ():
        if place >= end:
            found = next(filter(None, (table.at(content, tokens, place) for table in tables)), None)
            end, long = found or (place + 1, tokens[place].text)
            if forms[place] in implied and NUMBER.fullmatch("".join(forms[end : end + 1])):
                yield place, end, f"{long} {implied[forms[place]]}"
            elif found:
                yield place, end, long


def spelt_out(phrase: str, tables: Sequence[ShortForms], language: Language = ENGLISH) -> str:
    """Return a phrase with its short forms in full. One that repeats its own long form is dropped.

    >>> spelt_out("Wilson disease (WD), CKD 2", [ShortForms({"WD": "Wilson disease"})])
    'Wilson disease , CKD stage 2'
    """
    tokens, spelt = tokenize(phrase), phrase
    for first, end, long in reversed(list(long_forms_in(phrase, tokens, tables, language))):
        before, after = spelt[: tokens[first].start], spelt[tokens[end - 1].end :]
        if before.endswith("(") and after.startswith(")") and long.lower() in before.lower():
            before, long, after = before[:-1], "", after[1:]
        spelt = " ".join(
            f"{before}{' ' * before[-1:].isalnum()}{long}{' ' * after[:1].isalnum()}{after}".split()
        )
    return spelt
