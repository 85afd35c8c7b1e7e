"""Scores whole phrases with no trained model: phrases go in, and each one's terms come out, best first.

Each reading of a phrase proposes names, by retrieval and by shared words. A name that survives the check
for contradictions is compared with it, and the verifier's `linking` trees score the comparison.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from medmatch.coding.coder import Code, Coder, Said
from medmatch.comparing import comparison
from medmatch.comparing.conflicts import OUTRIGHT, conflict_in
from medmatch.comparing.phrase_meaning import Cosines, cosines_of
from medmatch.languages import ENGLISH
from medmatch.lexicon.classifications import as_said, is_classification
from medmatch.lexicon.concepts import concept_forms, concepts
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.names import Origin, shared_form
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.phrases import PhraseReader, Phrasing, Reading, by_words, literal_of
from medmatch.retrieval.index import Hit
from medmatch.retrieval.retriever import Retriever
from medmatch.scoring.verifier import shipped_verifier
from medmatch.vectors.table import TermVectors, shipped_vectors

# These bound the work. The right term is beyond them for about 1% of the validation mentions.
RETRIEVED, ALWAYS_COMPARED, WIDEST_SIMILARITY_GAP, SCORED = 16, 5, 0.12, 12
LEAST_SCORE_IF_QUOTED = 0.9
CLOSE = 0.05  # in fit


class Scored(NamedTuple):
    """A term with its best name. Readings are chosen by `similarity`, and users are told the `score`."""

    term: int
    name: str
    similarity: float
    score: float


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


# A pairing's margin in each is over the best pairing to any other term.
CONTESTED = ("fit", "coverage", "span_coverage", "similarity", *Cosines._fields[:4])
MARGINS = tuple(f"{name}_margin" for name in CONTESTED)
COLUMNS = (
    *comparison.COLUMNS,
    *Route._fields,
    *Cosines._fields,
    "fit",
    *MARGINS,
    "close_rivals",
    "names_proposed",
)


class PhraseScorer:
    """
    Args:
        searchable: The terms that may be answers, if not all.
    """

    certain = LEAST_SCORE_IF_QUOTED  # the similarity from which a phrase is never split into parts
    splits_at_commas = True  # it can tell the list "HTN, T2DM" from the inverted name "diabetes, type 2"

    def __init__(
        self, reader: PhraseReader, retriever: Retriever, searchable: Container[int] | None = None
    ) -> None:
        self.reader, self.retriever, self.searchable = reader, retriever, searchable
        self.terminology = retriever.terminology
        self.vectors = retriever.encoder if isinstance(retriever.encoder, TermVectors) else shipped_vectors()
        self.coder = Coder(self.terminology) if is_classification(self.terminology) else None

    def __call__(self, phrases: Sequence[str], top_k: int) -> list[list[Scored]]:
        """The nearest of the terms that were refused follow the others, with a score of 0."""
        readings = self.reader(phrases)
        retrieved = self.retrieved(readings, max(top_k, RETRIEVED))
        found = [likeliest(self.pairings(own, retrieved)) for own in readings]
        rows = self.rows(readings, found)
        scores = iter(shipped_verifier().trees["linking"](np.concatenate(rows)).tolist() if rows else ())
        results = []
        for own, pairings in zip(readings, found, strict=True):
            terms = ranked([(pairing, next(scores)) for pairing in pairings])
            refused = (hit for hit in retrieved[own[0].text] if all(hit.term != one.term for one in terms))
            results.append(
                terms
                + [Scored(hit.term, hit.name, 0.0, 0.0) for hit in refused][: max(0, top_k - len(terms))]
            )
        return results

    def retrieved(
        self, readings: Sequence[Sequence[Reading]], top_k: int = RETRIEVED
    ) -> dict[str, list[Hit]]:
        by_weight = defaultdict(list)
        for reading in (reading for own in readings for reading in own):
            by_weight[reading.passage.language.ngram_weight].append(reading.text)
        found = (
            zip(texts, self.retriever(texts, top_k, weight), strict=True)
            for weight, texts in by_weight.items()
        )
        return {text: hits for pairs in found for text, hits in pairs}

    def pairings(self, readings: Sequence[Reading], retrieved: dict[str, list[Hit]]) -> list[Pairing]:
        """No other reading brings back a name that the literal one contradicts, unless by quoting it."""
        found, fullest = [], literal_of(readings)
        for reading in readings:
            said = Said.of(reading.passage.words) if self.coder else None
            for entry, similarity, rank in self._proposed(reading, retrieved[reading.text][:RETRIEVED]):
                if pairing := self._pairing(reading, said, entry, similarity, rank):
                    is_quoted = pairing.route.is_quoted and reading.phrasing is Phrasing.AS_WRITTEN
                    if (
                        reading is fullest
                        or is_quoted
                        or conflict_in(fullest.under(pairing.candidate.name)) not in OUTRIGHT
                    ):
                        found.append(pairing)
        return found

    def _proposed(self, reading: Reading, hits: list[Hit]) -> Iterator[tuple[Entry, float, int]]:
        """A term that only its words propose has the similarity of the last one retrieved."""
        near = hits[:ALWAYS_COMPARED]
        near += [
            hit
            for hit in hits[ALWAYS_COMPARED:]
            if hit.similarity > hits[0].similarity - WIDEST_SIMILARITY_GAP
        ]
        origins = {(hit.term, hit.name): Origin.SYNONYM for hit in near}
        for term, name, origin in by_words(reading.passage, self.reader.lexicon):
            if self.searchable is None or term in self.searchable:
                origins.setdefault((term, name), origin)
        ranks = {hit.term: rank for rank, hit in enumerate(hits)}
        for (term, name), origin in origins.items():
            rank = ranks.get(term, RETRIEVED)
            entry = Entry(term, name, Origin.TERM if name == self.terminology[term].term else origin)
            yield entry, hits[min(rank, len(hits) - 1)].similarity, rank

    def _pairing(
        self, reading: Reading, said: Said | None, entry: Entry, similarity: float, rank: int
    ) -> Pairing | None:
        code, is_heading, assumptions, text = Code(entry.term, entry.term, 0), False, 0, entry.text
        if self.coder is None or said is None:
            candidate = reading.under(self.reader.lexicon.name_of(entry))
        else:
            code, text = self.coder(entry.term, said), as_said(entry.text)
            title = self.coder.title(code.term)
            is_heading = self.coder.stem(code.term) != self.coder.stem(entry.term)
            if title.contradicts(said):
                return None
            assumed = ENGLISH.units("defaults").difference(reading.passage.occurrences)
            candidate = reading.under(
                self.reader.lexicon.name_of(entry._replace(text=text), assumed), title.explains(said)
            )
            assumptions = len(title.denied - said.denied) * (text != entry.text)
        if not candidate.matches or conflict_in(candidate) or _names_no_condition(reading, candidate):
            return None
        is_quoted = shared_form(reading.text) in (shared_form(text), shared_form(entry.text))
        kinds = is_quoted, shared_form(text) in concept_forms(), self.coder is not None, is_heading
        return Pairing(
            code,
            entry,
            candidate,
            Route(similarity, rank, reading.phrasing, *kinds, code.claims, assumptions),
        )

    def rows(
        self, readings: Sequence[Sequence[Reading]], pairings: Sequence[Sequence[Pairing]]
    ) -> list[np.ndarray]:
        """Return `[pairings, COLUMNS]` for each phrase."""
        phrases = [literal_of(own).text for own in readings]
        proposed = [[(self.terminology[one.code.term], one.entry.text) for one in own] for own in pairings]
        return list(map(_rows, pairings, cosines_of(self.vectors, phrases, proposed)))


def _rows(pairings: Sequence[Pairing], cosines: np.ndarray) -> np.ndarray:
    if not pairings:
        return np.zeros((0, len(COLUMNS)))
    compared = [comparison.compare(pairing.candidate) for pairing in pairings]
    pairs = zip(pairings, compared, strict=True)
    figures = [
        (pairing.candidate.coverage, one.left.span_coverage, pairing.route.similarity)
        for pairing, one in pairs
    ]
    contested = np.hstack([[[a * b, a, b, similarity] for a, b, similarity in figures], cosines[:, :4]])
    terms = np.array([pairing.code.term for pairing in pairings])
    is_rival = terms[:, None] != terms  # [pairings, pairings]
    margins = contested - np.where(is_rival[..., None], contested, 0).max(1)
    close = (is_rival & (contested[:, :1] - contested[:, 0] < CLOSE)).sum(1)
    own = [one.row + pairing.route for pairing, one in zip(pairings, compared, strict=True)]
    return np.column_stack([own, cosines, contested[:, 0], margins, close, (~is_rival).sum(1)])


def likeliest(pairings: list[Pairing]) -> list[Pairing]:
    """Return those whose words and similarity promise most."""
    return sorted(
        pairings, key=lambda one: -one.candidate.coverage * one.candidate.span_coverage - one.route.similarity
    )[:SCORED]


def ranked(scored: list[tuple[Pairing, float]]) -> list[Scored]:
    """Return terms best first, each billable code followed by the heading under which it was found.

    If the phrase quotes names, the best of those is an answer, however unlike the verifier's data it is.
    """
    scored = sorted(scored, key=lambda pair: (-pair[1], pair[0].code.term))
    quotes = [pairing for pairing, _ in scored if _is_quoted(pairing)]
    if quotes and (
        scored[0][1] < LEAST_SCORE_IF_QUOTED or any(one.code.term == scored[0][0].code.term for one in quotes)
    ):
        scored.insert(0, (min(quotes, key=_distrust), max(scored[0][1], LEAST_SCORE_IF_QUOTED)))
    terms: dict[int, Scored] = {}
    for pairing, score in scored:
        for term in (pairing.code.term, pairing.code.heading):
            terms.setdefault(term, Scored(term, pairing.entry.text, score, score))
    return list(terms.values())


def _is_quoted(pairing: Pairing) -> bool:
    is_literal = pairing.entry.origin < Origin.NARROWER and pairing.route.phrasing < Phrasing.REWORDED
    return pairing.route.is_quoted and is_literal and not pairing.code.claims


def _distrust(pairing: Pairing) -> tuple[int, ...]:
    """The terminology's own name comes before a built-in wording, and the phrase before its long form."""
    return (
        pairing.route.is_heading,
        pairing.route.assumptions > 0,
        pairing.entry.origin >= Origin.WORDING,
        pairing.route.phrasing,
    )


def _names_no_condition(reading: Reading, candidate: Candidate) -> bool:
    """Return whether the phrase is a medicine, or only qualifies the name, as a food does its allergy."""
    passage, name, language = reading.passage, candidate.name, reading.passage.language
    if left := candidate.left & passage.content:
        return len(passage.words) > 1 and bool(
            (left & passage.listed("dose_forms")) >> len(passage.words) - 1
        )
    if candidate.is_complete or shared_form(reading.text) in concept_forms():
        return False
    is_inverted = language.pattern("inversion").search(name.text)
    lacks_head = not (candidate.matches[-1] or is_inverted) and name.units[-1] in language.units("body_parts")
    return (lacks_head and not passage.characters) or not _finding_roots().isdisjoint(
        map(language.forms.root, candidate.missing)
    )


@cache
def _finding_roots() -> frozenset[str]:
    """Return the roots of the words that name a finding by themselves."""
    return frozenset(ENGLISH.forms.root(ENGLISH.forms.lemma(key)) for key in concepts() if key.isalpha())
