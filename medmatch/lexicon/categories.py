"""Reads the name of a team's own category as people mean it: "Nausea or vomiting" is either."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache

from medmatch.languages import ENGLISH, Language
from medmatch.languages.forms import NEVER
from medmatch.languages.tokens import HAN
from medmatch.lexicon.classifications import is_classification
from medmatch.lexicon.concepts import concept_forms
from medmatch.lexicon.names import name_words, shared_form
from medmatch.terminology import Terminology

FEWEST_KINDS = 5  # of a general word such as "swelling": known concepts whose names end in it


def category_parts(terminology: Terminology, language: Language) -> list[tuple[int, str]]:
    """Return positions with plainer names. In a code system, a name with no description is literal."""
    return [
        (position, part)
        for position, term in enumerate(() if is_classification(terminology) else terminology)
        if terminology.system is None or term.description
        for part in alternatives(term.term, concept_forms(), language)
    ]


@cache
def _empty_words(language: Language) -> re.Pattern[str]:
    words = "|".join(sorted(language.words("category_words"))) or NEVER
    return re.compile(
        rf"^(?:(?:{words})s?(?: of | |(?=[{HAN}])))+|(?:(?: |(?<=[{HAN}]))(?:{words})s?)+$", re.IGNORECASE
    )


def alternatives(name: str, known: Collection[str], language: Language = ENGLISH) -> list[str]:
    """Return the plainer names of which any one is the category. A name that is plain has none.

    Args:
        known: The shared forms of concepts' names. They tell where two parts share a word.

    >>> alternatives("Back or pelvic pain", ()), alternatives("Stroke signs", ()), alternatives("Fever", ())
    (['Back pain', 'pelvic pain'], ['Stroke'], [])
    """
    empty, pattern = _empty_words(language), language.pattern
    bare = empty.sub("", name)
    items = [empty.sub("", item.strip()) for item in pattern("joint").split(bare) if item.strip()]
    parts = [_completed(item, items, known, language) for item in items]
    is_list = pattern("alternative").search(bare) or all(shared_form(part) in known for part in parts)
    if len(parts) > 1 and (not is_list or pattern("condition").search(bare) or min(map(len, items)) == 1):
        parts = [bare]
    return [part for part in dict.fromkeys(parts) if part != name and not _is_incomplete(part, language)]


def _completed(item: str, items: list[str], known: Collection[str], language: Language) -> str:
    """Lend an item the last one's ending, as in "back or pelvic pain", or the first one's opening."""
    first, last = items[0], items[-1]
    opening, ending = first.rpartition(" ")[0], last.partition(" ")[2]
    lent = {}  # each longer form, and whether what it gains says where or of what, as "wound" does
    if ending and item != last:
        lent[f"{item} {ending}"] = (
            bool(language.pattern("place").match(ending)) and shared_form(last) not in known
        )
    if opening and item != first:
        is_site = language.unit(opening.lower()) in language.units("body_parts")
        lent[f"{opening} {item}"] = is_site or shared_form(first) not in known
    named = [text for text in lent if shared_form(text) in known]
    if named or _is_incomplete(item, language):
        return next(iter(named or lent), item)
    kinds = sum(form.endswith(shared_form(item)) for form in known) if any(lent.values()) else 0
    return next(filter(lent.get, lent)) if kinds > FEWEST_KINDS else item


def _is_incomplete(text: str, language: Language) -> bool:
    """Return whether it is only a body part, a direction or the like."""
    return all(word.unit in language.units("neutral", "body_parts") for word in name_words(text, language))
