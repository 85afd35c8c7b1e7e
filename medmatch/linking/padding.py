"""Finds the diagnosis among words about the patient, the course, the treatment and the visit.

A language's padding.txt lists them by kind. A `remark` is padding anywhere, and a `course` also when negated.
A `noun` is not if it makes a compound, as in "asthma clinic". A `remedy` takes the next few words with it,
as in "on metformin". A `detail` is never padding, since it changes the code.
"""

from __future__ import annotations

import re
from functools import cache

from medmatch.languages import Language, Role
from medmatch.languages.tokens import Token, acronym_of, is_label, tokenize
from medmatch.lexicon.concepts import concept_forms
from medmatch.lexicon.names import shared_form

NUMBERING = re.compile(r"(?:^|\s)(?:#\d\d?[.):]?|\d\d?[.)])\s")
GRADE = re.compile(r"\d\d?[a-z]?|[IV]+|[A-Za-z]")  # as after "stage" or "type"
MOST_KEPT = 2  # words of padding on each side that may belong to the name, as "poorly controlled" does
LONGEST_REMEDY = 4  # tokens, as in 二甲双胍


@cache
def _listed(language: Language, *kinds: str) -> str:
    words = [word for kind, line in language.meanings("padding") if kind in kinds for word in line.split()]
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True))) or '(?!)'})(?![a-z])"


@cache
def _padding(language: Language) -> re.Pattern[str]:
    remedy, other, negated = (language.pattern(name).pattern for name in ("remedy", "padding", "negated"))
    return re.compile(
        rf"(?<![a-z])(?:(?P<remedy>{remedy}|{_listed(language, 'remedy')})|{other}"
        rf"|^{NUMBERING.pattern}(?!.*{NUMBERING.pattern})"
        rf"|(?:{negated})?{_listed(language, 'course')}|(?P<noun>{_listed(language, 'noun')})"
        rf"|{_listed(language, 'remark')})",
        re.IGNORECASE,
    )


def padding_in(text: str, language: Language) -> set[str]:
    return {match[0].lower() for match in _padding(language).finditer(text) if not match["remedy"]}


def has_detail(text: str, language: Language) -> bool:
    """Return whether a text has a side, a site, a stage or the like."""
    units = {language.unit(token.form) for token in tokenize(text)}
    is_listed = re.search(rf"(?<![a-z]){_listed(language, 'detail')}", text, re.IGNORECASE)
    return bool(is_listed or units & language.units("required", "sides", "body_parts"))


def _content(phrase: str, language: Language) -> tuple[list[Token], list[Token]]:
    """Return the words that are no padding, and those that are."""
    tokens = tokenize(phrase)
    kinds = {at: one.lastgroup for one in _padding(language).finditer(phrase) for at in range(*one.span())}
    acronyms = () if phrase.isupper() else [one for one in tokens if acronym_of(one.text)]  # such as ALL
    words = {*acronyms, *(token for token in tokens if language.role(token.form) is Role.CONTENT)}
    is_content = [token in words and token.start not in kinds for token in tokens]
    room = 0  # for the rest of a remedy's name
    for at, token in enumerate(tokens):
        is_finding = room and shared_form(token.text) in concept_forms()
        if room and is_content[at] and not is_finding and not has_detail(token.text, language):
            is_content[at], kinds[token.start], room = False, None, room - 1
        elif kinds.get(token.start, "remedy") == "remedy" and token.form not in language.words("determiners"):
            room = LONGEST_REMEDY * (token.start in kinds and any(is_content[:at]))
    for at, token in enumerate(tokens):
        is_letter = token.start not in kinds and token.text.isalpha() and is_label(token.form)
        if kinds.get(token.start) == "noun" or (is_letter and not is_content[at]):  # as in "hepatitis A"
            is_content[at] = any(is_content[max(at - 1, 0) : at + 2 - is_letter])
    content = [token for token, keeps in zip(tokens, is_content, strict=True) if keeps]
    return content, [token for token in tokens if token.start in kinds and token.text.isalnum()]


def cores_of(phrase: str, language: Language) -> list[str]:
    """Return the phrase without the padding at its ends, and with the nearest words of that.

    >>> from medmatch.languages import ENGLISH
    >>> cores_of("pt with stable angina", ENGLISH)
    ['angina', 'stable angina']
    """
    content, padding = _content(phrase, language)
    if not content:
        return []
    starts = [token.start for token in reversed(padding) if token.start < content[0].start]
    ends = [token.end for token in padding if token.end > content[-1].end]
    starts = [content[0].start, *starts[:MOST_KEPT]] if starts else [0]
    last = content[-1].end + phrase.startswith(("+", ")"), content[-1].end)  # as in "ER+"
    ends = [last, *ends[:MOST_KEPT]] if ends else [len(phrase)]
    return [phrase[start:end] for start in starts for end in ends if end - start < len(phrase)]


def items_of(lists: list[list[str]], language: Language) -> list[str]:
    """Return a list's items. One that is only padding or details, as "stage 3" is, joins the one before."""
    items: list[str] = []
    for part in (part for parts in lists for part in parts):
        words = (token.text for token in _content(part, language)[0] if not GRADE.fullmatch(token.text))
        if items and all(has_detail(word, language) for word in words):
            items[-1] += f", {part}"
        else:
            items.append(part)
    return items
