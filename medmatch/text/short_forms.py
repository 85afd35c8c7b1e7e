"""Short forms: those that a text defines, as in "Wilson disease (WD)", and those that a user lists."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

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
def defined_in(context: str) -> Mapping[str, str]:
    """Definitions in either order: "long form (LF)" and "LF (long form)"."""
    forms: dict[str, str] = {}
    for bracket in BRACKETED.finditer(context):
        before = re.split(r"[.;:!?()]\s", context[max(0, bracket.start() - 200) : bracket.start()])[-1]
        word = "".join(before.split()[-1:])
        for short, text in ((bracket[1], before), (word, bracket[1])):
            if _is_short(short) and (long := long_form(short, text)):
                forms.setdefault(short, long)
                break
    return forms


def expand(phrase: str, context: str, listed: Mapping[str, str]) -> str:
    """The phrase with its short forms spelt out. The context wins over the list, which ignores case."""
    defined = defined_in(context) if context else {}
    if not (defined or listed):
        return phrase
    shorts = [short for short in defined if short in phrase]
    shorts += [short for short in listed if short in phrase.lower()]
    if not shorts:
        return phrase

    def spelt_out(found: re.Match[str]) -> str:
        long = defined.get(found[2]) or listed.get(found[2].lower())
        if long is None:
            return found[0]
        return "" if long.lower() in phrase.lower() else f"{found[1]}{long}{found[3]}"

    alternatives = "|".join(map(re.escape, sorted(shorts, key=len, reverse=True)))
    pattern = rf"(\(?)(?<![a-z0-9])({alternatives})(?![a-z0-9])(\)?)"
    return " ".join(re.sub(pattern, spelt_out, phrase, flags=re.IGNORECASE).split())
