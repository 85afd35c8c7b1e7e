"""Lists every name that a terminology is found by: its own, and those that it gains through them.

A list that has "Dyspnoea" shares that name with a built-in concept, and so gains "out of breath" and 气短.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from medmatch.languages import Language
from medmatch.lexicon.categories import category_parts
from medmatch.lexicon.claims import is_bare
from medmatch.lexicon.classifications import as_said, clinical_names, is_classification, is_extension
from medmatch.lexicon.concepts import concepts, hpo_names, widening
from medmatch.lexicon.names import Origin, shared_form
from medmatch.terminology import Terminology

LABORATORY_RESULT = re.compile(
    r"(?P<direction>low|high|elevated|increased|decreased|reduced) "
    r"(?:serum|plasma|circulating|blood(?=.* (?:levels?|concentration|activity)$)) "
    r"(?P<analyte>.+?)(?: levels?| concentration| activity)?",
    re.IGNORECASE,
)


class Entry(NamedTuple):
    """A name of the term at this position. An unlisted concept's position is past the terminology's end."""

    term: int
    text: str
    origin: Origin


class Entries:
    """A name that one source has is not taken from a later one: the terminology knows its own names best.

    Attributes:
        holders: The term that has each name, by its shared form.
    """

    def __init__(self, terminology: Terminology, language: Language) -> None:
        self.terminology, self.language = terminology, language
        self.all = list(self._own())
        self.holders: dict[str, int] = {}
        for entry in sorted(self.all, key=lambda entry: entry.origin):
            self.holders.setdefault(shared_form(entry.text), entry.term)
        if is_classification(terminology):
            self._add_clinical_names()
        borrowed = [
            Entry(self.holders[form], name, Origin.WORDING)
            for form, names in hpo_names().items()
            if form in self.holders
            for name in names
        ]
        self._add(self._of_concepts())
        self._add(borrowed)
        self._add(self._of_results())

    def _add(self, more: Iterable[Entry]) -> None:
        for form, entry in [
            (form, one) for one in more if (form := shared_form(one.text)) not in self.holders
        ]:
            self.all.append(entry)
            if entry.origin < Origin.NARROWER:
                self.holders.setdefault(form, entry.term)

    def _own(self) -> Iterator[Entry]:
        for position, term in enumerate(self.terminology):
            if term.verbatim:
                continue
            if not is_extension(term, self.terminology):
                yield Entry(position, term.term, Origin.TERM)
            synonyms = (name for name in term.synonyms if not is_bare(name, term, self.language))
            yield from (Entry(position, name, Origin.SYNONYM) for name in synonyms)

    def _add_clinical_names(self) -> None:
        """A clinicians' name that a heading has too is kept, to say which of its codes is meant."""
        said = [
            Entry(term, as_said(text), Origin.SYNONYM) for term, text, _ in self.all if as_said(text) != text
        ]
        titles = {text: term for term, text, origin in reversed(self.all) if origin is Origin.TERM}
        listed = ((titles[title], names) for title, names in clinical_names().items() if title in titles)
        clinical = [Entry(term, name, Origin.CONCEPT) for term, names in listed for name in names]
        holders = [self.holders.get(shared_form(entry.text), entry.term) for entry in clinical]
        self._add(clinical)
        for entry, holder in zip(clinical, holders, strict=True):
            if holder != entry.term and not self.terminology[holder].billable:
                self.all.append(entry)
        self._add(said)

    def _of_results(self) -> Iterator[Entry]:
        """Yield "low sodium" for "low blood sodium level": a result is of the blood unless it says so."""
        for term, text, origin in self.all:
            if origin < Origin.NARROWER and (found := LABORATORY_RESULT.fullmatch(text)):
                yield Entry(term, f"{found['direction']} {found['analyte']}", Origin.WORDING)

    def _of_concepts(self) -> Iterator[Entry]:
        """A concept goes to its own term, or else to that of the nearest broader one, or else is unlisted."""
        parts = {
            shared_form(part): term
            for term, part in reversed(category_parts(self.terminology, self.language))
        }
        listed, covered = {}, {}
        for key, concept in concepts().items():
            for form in map(shared_form, reversed(concept.names + concept.short_forms)):
                if form in parts:
                    covered[key] = parts[form]
            for form in map(shared_form, reversed(concept.names)):
                if form in self.holders:
                    listed[key] = self.holders[form]
        for number, (key, concept) in enumerate(concepts().items()):
            nearest = next((wider for wider in widening(key) if wider in listed or wider in covered), "")
            term, origin = listed.get(nearest, covered.get(nearest)), Origin.NARROWER
            if key in listed:
                origin = Origin.CONCEPT
            elif term is None or (nearest in listed and self._is_recurrent(term)):
                term, origin = len(self.terminology) + number, Origin.UNLISTED
                if " and " in key:  # it would hide its parts, which the terminology may have
                    continue
            assert term is not None
            yield from (Entry(term, text, origin) for text in concept.names)
            wordings = concept.wordings + concept.short_forms
            yield from (Entry(term, text, max(origin, Origin.WORDING)) for text in wordings)

    def _is_recurrent(self, term: int) -> bool:
        """One episode is no kind of a recurrent condition."""
        return self.terminology[term].term.lower().startswith("recurrent")

    def long_forms(self) -> dict[str, str]:
        """Return the short forms to spell out in running text, as each may be written there.

        "CKD 3" then aligns as its words would. Left out are those that have several meanings, that spell
        an ordinary word, or that the terminology uses in another way.
        """
        terms, meanings = defaultdict(set), defaultdict(list)
        for entry in self.all:
            terms[entry.text.lower()].add(entry.term)
        for key, concept in concepts().items():
            for short in filter(str.isalnum, concept.short_forms):
                meanings[short].append(key)
        found = {
            short: long
            for short, long in self.language.meanings("short_forms")
            if short.lower() not in terms and self._has_one_meaning(short)
        }
        for short, (key, *others) in meanings.items():
            if not others and terms[short.lower()] <= (terms[key] or terms[short.lower()]):
                found[short] = key
        written = {f"{short}s": long for short, long in found.items() if not short.islower()}
        for short, long in found.items():
            if short.islower() or not self.language.is_ordinary(short.lower()):
                written |= dict.fromkeys([short.lower(), short.upper(), short.capitalize()], long)
        return written | found

    def _has_one_meaning(self, short: str) -> bool:
        is_word = short.islower() and self.language.is_ordinary(short) and re.search("[aeiou]", short)
        is_sign = len(short) == 1 or not short[0].isalpha()
        return not (is_word or is_sign or short in self.language.words("ambiguous"))
