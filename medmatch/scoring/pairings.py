"""Pairs a phrase's readings with the names that were proposed for them, and leaves out what cannot be.

It pairs "CHF", spelt out, with "Heart failure", and takes that down to a billable code.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from medmatch.coding.coder import Code, Coder, Said
from medmatch.comparing.conflicts import OUTRIGHT, conflict_in
from medmatch.languages import ENGLISH
from medmatch.lexicon.claims import is_bare
from medmatch.lexicon.classifications import as_said, is_classification
from medmatch.lexicon.concepts import concept_forms, concepts
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.lexicon import Lexicon
from medmatch.lexicon.names import Origin, shared_form
from medmatch.lexicon.places import last_of
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.phrases import Phrasing, Reading, by_words, literal_of
from medmatch.retrieval.index import Hit

# These bound the work, and change about 1% of the answers on validation mentions.
RETRIEVED, ALWAYS_COMPARED, WIDEST_SIMILARITY_GAP = 16, 5, 0.12


class Route(NamedTuple):
    """How a name was proposed, and what its billable code adds to it."""

    similarity: float
    rank: int  # among the retrieved
    phrasing: Phrasing
    is_quoted: bool
    is_concept: bool  # whether the name is a built-in concept's, as those in common use are
    is_classification: bool
    is_heading: bool
    claims: int
    assumptions: int  # what the code rules out, although the phrase does not


class Pairing(NamedTuple):
    """A name that a reading does not contradict, with the code that it leads to."""

    code: Code
    entry: Entry
    candidate: Candidate
    route: Route


class Pairer:
    """
    Args:
        searchable: The terms that may be answers, if not all.
    """

    def __init__(self, lexicon: Lexicon, searchable: Container[int] | None = None) -> None:
        self.lexicon, self.terminology, self.searchable = lexicon, lexicon.terminology, searchable
        self.coder = Coder(self.terminology) if is_classification(self.terminology) else None

    def __call__(self, readings: Sequence[Reading], retrieved: dict[str, list[Hit]]) -> list[Pairing]:
        """No other reading brings back a name that the literal one contradicts, unless by quoting it."""
        found, literal = [], literal_of(readings)
        for reading in readings:
            said = Said.of(reading.passage.words if self.coder else ())
            proposed = self._proposed(reading, retrieved[reading.text][:RETRIEVED])
            for pairing in filter(None, (self._pairing(reading, said, *one) for one in proposed)):
                is_checked = reading is literal or (pairing.route.is_quoted and reading is readings[0])
                if is_checked or conflict_in(literal.under(pairing.candidate.name)) not in OUTRIGHT:
                    found.append(pairing)
        return found

    def _proposed(self, reading: Reading, hits: list[Hit]) -> Iterator[tuple[Entry, float, int]]:
        """A term that only its words propose has the similarity of the last one retrieved."""
        least = hits[0].similarity - WIDEST_SIMILARITY_GAP
        near = hits[:ALWAYS_COMPARED] + [hit for hit in hits[ALWAYS_COMPARED:] if hit.similarity > least]
        origins = {(hit.term, hit.name): Origin.SYNONYM for hit in near}
        for position, name, origin in by_words(reading.passage, self.lexicon):
            if self.searchable is None or position in self.searchable:
                origins.setdefault((position, name), origin)
        ranks = {hit.term: rank for rank, hit in enumerate(hits)}
        for (position, name), origin in origins.items():
            term, rank = self.terminology[position], ranks.get(position, RETRIEVED)
            if name == term.term or origin > Origin.SYNONYM or not is_bare(name, term, self.lexicon.language):
                entry = Entry(position, name, Origin.TERM if name == term.term else origin)
                yield entry, hits[min(rank, len(hits) - 1)].similarity, rank

    def _pairing(self, reading: Reading, said: Said, entry: Entry, *retrieval: Any) -> Pairing | None:
        code, is_heading, assumptions, text = Code(entry.term, entry.term, 0), False, 0, entry.text
        assumed = implied = frozenset[str]()
        if self.coder:
            code, text = self.coder(entry.term, said), as_said(entry.text)
            title = self.coder.title(code.term)
            if title.contradicts(said):
                return None
            is_heading = self.coder.stem(code.term) != self.coder.stem(entry.term)
            assumed = ENGLISH.units("defaults") - reading.passage.occurrences.keys()
            implied = title.explains(said)
            assumptions = len(title.denied - said.denied) * (text != entry.text)
        name = self.lexicon.name_of(entry._replace(text=text), frozenset(assumed))
        candidate = reading.under(name, implied)
        if not candidate.matches or conflict_in(candidate) or _names_no_condition(reading, candidate):
            return None
        is_quoted = shared_form(reading.text) in (shared_form(text), shared_form(entry.text))
        kinds = is_quoted, shared_form(text) in concept_forms(), bool(self.coder), is_heading
        route = Route._make((*retrieval, reading.phrasing, *kinds, code.claims, assumptions))
        return Pairing(code, entry, candidate, route)


def _names_no_condition(reading: Reading, candidate: Candidate) -> bool:
    """Return whether the phrase is a medicine, or only qualifies the name, as a food does its allergy."""
    passage, name, language = reading.passage, candidate.name, reading.passage.language
    if left := candidate.left & passage.content:
        return 0 < last_of(left & passage.listed("dose_forms")) == len(passage.words) - 1
    if candidate.is_complete or shared_form(reading.text) in concept_forms():
        return False
    lacks_finding = not _finding_roots().isdisjoint(map(language.forms.root, candidate.missing))
    ends_in_head = not (passage.characters or language.pattern("inversion").search(name.text))
    lacks_site = not candidate.matches[-1] and name.units[-1] in language.units("body_parts")
    return lacks_finding or (ends_in_head and lacks_site)


@cache
def _finding_roots() -> frozenset[str]:
    """Return the roots of the words that name a finding by themselves."""
    return frozenset(ENGLISH.forms.root(ENGLISH.forms.lemma(key)) for key in concepts() if key.isalpha())
