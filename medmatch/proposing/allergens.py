"""Finds a term such as "latex allergy" where a note only lists the allergen: "Allergies: latex, eggs"."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from medmatch.languages import ENGLISH, Role
from medmatch.lexicon.names import shared_form
from medmatch.proposing.proposal import Proposal
from medmatch.terminology import Terminology
from medmatch.text.document import Document, Sentence, Span

LONGEST_ALLERGEN = 6  # tokens, which in Chinese are characters


def _without_headings(document: Document, mentions: list[Proposal]) -> list[Proposal]:
    """The heading "Allergies:" is no mention above a blank, or above an allergy that has its own term."""
    allergy, headings, specified = ENGLISH.pattern("allergy"), {}, set()
    for mention in mentions:
        sentence = document.sentence_at(mention.span)
        if not (sentence and (section := sentence.section) and section.name == "allergies") or sentence.role:
            continue
        place, end = (sentence.turn, section.start), section.start + len(section.heading)
        if mention.span.end <= end:
            headings[mention] = place
        is_blank = not any(map(str.isalnum, sentence.content[end : section.end]))
        if is_blank or (mention.span.start >= end and allergy.search(mention.name)):
            specified.add(place)
    return [one for one in mentions if not (headings and headings.get(one) in specified)]


class AllergenFinder:
    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology

    def __call__(self, document: Document, found: Sequence[Proposal]) -> list[Proposal]:
        """Return the mentions that were found, and those of the allergens that are listed."""
        listed = (one for one in document.sentences if one.section and one.section.name == "allergies")
        added = [
            new
            for sentence in listed
            for new in self._among(sentence, document)
            if not any(one.term == new.term and one.span.overlaps(new.span) for one in found)
        ]
        return _without_headings(document, [*found, *added])

    def _among(self, sentence: Sentence, document: Document) -> Iterator[Proposal]:
        """Yield the longest allergen that each item of the list starts with."""
        tokens = sentence.tokens
        is_word = [one.form.isalpha() and document.language.role(one.form) <= Role.STOP for one in tokens]
        for start in (n for n in range(len(tokens)) if is_word[n] and not (n and is_word[n - 1])):
            for end in range(min(len(tokens), start + LONGEST_ALLERGEN), start, -1):
                if is_word[end - 1] and (named := self._terms.get(shared_form(sentence.text(start, end)))):
                    span = Span(sentence.turn, tuple(token[:2] for token in tokens[start:end]))
                    yield Proposal(*named, span, score=1.0)
                    break

    @cached_property
    def _terms(self) -> dict[str, tuple[int, str]]:
        """The position and the name of each term that is an allergy, by its allergen."""
        allergy = ENGLISH.pattern("allergy")
        terms: dict[str, tuple[int, str]] = {}
        for position, term in enumerate(self.terminology):
            for name in filter(allergy.search, term.names):
                terms.setdefault(shared_form(allergy.sub("", name)), (position, name))
        return terms
