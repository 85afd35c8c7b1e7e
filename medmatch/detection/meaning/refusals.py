"""What a sum of vectors cannot see: opposites, sides, numbers, idioms, and the name of something else."""

from __future__ import annotations

from functools import lru_cache

from medmatch import resources
from medmatch.alignment import knowledge
from medmatch.alignment.alignment import Alignment
from medmatch.alignment.categories import alternatives
from medmatch.alignment.contrasts import is_a_service
from medmatch.alignment.passage import Passage
from medmatch.alignment.reading import name_words, shared_form
from medmatch.alignment.wordings import concept_forms, concepts
from medmatch.terminology import Term
from medmatch.text.words import commonness

EVERYDAY = 5.0  # a Zipf frequency
LONGEST_SERVICE = 3  # tokens, as in "sleep apnea clinic"


def is_contradicted(passage: Passage, places: range, term: Term) -> bool:
    """Return whether these tokens lack the side of the term's name, or oppose its words.

    A name with a number is found by its words alone, unless it has a description, as "Pathway 7" may.
    """
    return all(_contradict(passage, places, name, bool(term.description)) for name in _names(term.term))


@lru_cache(2**12)
def _names(name: str) -> list[str]:
    """Either will do for "Weight gain or loss"."""
    return alternatives(name, concept_forms()) or [name]


def _contradict(passage: Passage, places: range, name: str, is_described: bool) -> bool:
    for word in name_words(name):
        if knowledge.is_label(word.unit) and not is_described:
            return True
        if word.unit in passage.occurrences:
            continue
        if word.unit in knowledge.SIDES:
            return True
        if any(rival.first in places for rival in passage.opposing(word.unit)):
            return True
    return False


def is_no_finding(passage: Passage, places: range) -> bool:
    """Return whether they lie in an idiom, are an acronym that has several meanings, or name a service."""
    if any(idiom.start <= places.start and places.stop <= idiom.stop for idiom in passage.idioms):
        return True
    if len(places) == 1 and passage.tokens[places.start].text in resources.words("ambiguous.txt"):
        return True
    return len(places) <= LONGEST_SERVICE and any(
        is_a_service(passage, place) for place in (places[-1], places.stop)
    )


def is_one_everyday_word(passage: Passage, places: range) -> bool:
    """Such a word, as "bill" is, may speak for a team's category. "Word" is too little for anomic aphasia."""
    form = passage.tokens[places.start].form
    return len(places) == 1 and form.isascii() and commonness(form) >= EVERYDAY


def names_another(unlisted: Alignment, concept: str, places: range, name: str) -> bool:
    """Return whether these tokens spell a concept that the list lacks, and that is no kind of the named one.

    "I threw up" is no nausea, however near the two are. A headache is a pain, since it is also "head pain".
    """
    return any(place in places for place in unlisted.places) and not _is_a_kind_of(concept, name)


@lru_cache(2**12)
def _is_a_kind_of(concept: str, name: str) -> bool:
    return any(shared_form(own).endswith(shared_form(name)) for own in concepts()[concept].names)
