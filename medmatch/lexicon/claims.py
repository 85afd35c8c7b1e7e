"""A term claims no more than the text: one UTI is not "Recurrent urinary tract infections".

That holds even where the terminology lists the bare phrase as a synonym.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache

from medmatch.languages import Language
from medmatch.lexicon.names import name_words
from medmatch.terminology import Term


def unsupported_claims(claimed: Iterable[str], said: Collection[str], language: Language) -> set[str]:
    """Return the units such as "recurrent" for which the others have no word."""
    groups, claims = language.groups("claims"), language.units("claims").intersection(claimed)
    return {claim for claim in claims if claim not in said and groups.get(claim, set()).isdisjoint(said)}


def is_bare(synonym: str, term: Term, language: Language) -> bool:
    """Return whether a synonym is another of the term's names, less what its preferred name claims.

    A classification's synonyms are its coders' conventions, and stay.

    >>> from medmatch.languages import ENGLISH
    >>> term = Term("1", "Recurrent urinary tract infections", synonyms=("Frequent UTIs", "UTI"))
    >>> [is_bare(synonym, term, ENGLISH) for synonym in term.synonyms]
    [False, True]
    """
    claims = language.units("claims")
    if term.billable is not None or claims.isdisjoint(preferred := _units(term.term, language)):
        return False
    if not unsupported_claims(preferred, units := _units(synonym, language), language):
        return False
    names = (_units(name, language) for name in term.names)
    return any(units < name and all(one in claims or one.isdigit() for one in name - units) for name in names)


def _units(name: str, language: Language) -> set[str]:
    spelt_out = _long_forms(language).get(name.removesuffix("s"), name)
    return {word.unit for word in name_words(spelt_out, language)}


@cache
def _long_forms(language: Language) -> dict[str, str]:
    return dict(language.meanings("short_forms"))
