"""Reads the name of a team's own category as people mean it: "Nausea or vomiting" is either."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache

from medmatch import resources
from medmatch.alignment import knowledge
from medmatch.alignment.reading import name_words, shared_form
from medmatch.languages import HAN

OR = re.compile(r"\bor\b|/|或", re.IGNORECASE)
JOINT = re.compile(r"(?:\s*(?:\b(?:or|and)\b|[/,&+、，]|或者?|[和及与])\s*)+", re.IGNORECASE)
# A name with these says something of all its parts, so that no part is the category by itself.
CONDITION = re.compile(
    r"\b(?:no|not|without|with|after|during|when|while|due to|from)\b|伴|无", re.IGNORECASE
)
PLACE = re.compile(r"(?:at|in|on|of|around) ", re.IGNORECASE)
FEWEST_KINDS = 5  # of a general word such as "swelling": known concepts whose names end in it


@cache
def _empty_words() -> re.Pattern[str]:
    words = "|".join(sorted(resources.words("category_words.txt")))
    return re.compile(
        rf"^(?:(?:{words})s?(?: of | |(?=[{HAN}])))+|(?:(?: |(?<=[{HAN}]))(?:{words})s?)+$", re.IGNORECASE
    )


def alternatives(name: str, known: Collection[str]) -> list[str]:
    """Return the plainer names of which any one is the category. A name that is plain has none.

    Args:
        known: The shared forms of concepts' names. They tell where two parts share a word.

    >>> alternatives("Back or pelvic pain", ()), alternatives("Stroke signs", ()), alternatives("Fever", ())
    (['Back pain', 'pelvic pain'], ['Stroke'], [])
    """
    bare = _empty_words().sub("", name)
    items = [_empty_words().sub("", item) for item in JOINT.split(bare) if item]
    parts = [_completed(item, items, known) for item in items]
    is_list = bool(OR.search(bare)) or all(shared_form(part) in known for part in parts)
    if len(parts) > 1 and (not is_list or CONDITION.search(bare) or min(map(len, items)) == 1):
        parts = [bare]
    return [part for part in dict.fromkeys(parts) if part != name and not _is_incomplete(part)]


def _completed(item: str, items: list[str], known: Collection[str]) -> str:
    """Lend an item the last one's ending, as in "back or pelvic pain", or the first one's opening."""
    first, last = items[0], items[-1]
    opening, ending = first.rpartition(" ")[0], last.partition(" ")[2]
    lent = {}  # each longer form, and whether what it gains says where or of what, as "wound" does
    if ending and item != last:
        lent[f"{item} {ending}"] = bool(PLACE.match(ending)) and shared_form(last) not in known
    if opening and item != first:
        lent[f"{opening} {item}"] = shared_form(first) not in known or _is_a_site(opening)
    named = [text for text in lent if shared_form(text) in known]
    if named or _is_incomplete(item):
        return next(iter(named or lent), item)
    kinds = sum(form.endswith(shared_form(item)) for form in known) if any(lent.values()) else 0
    return next(filter(lent.get, lent)) if kinds > FEWEST_KINDS else item


def _is_a_site(text: str) -> bool:
    return knowledge.unit_of(text.lower()) in knowledge.units("body_parts.txt")


def _is_incomplete(text: str) -> bool:
    """Return whether it is only a body part, a direction or the like."""
    return all(word.unit in knowledge.neutral() for word in name_words(text))
