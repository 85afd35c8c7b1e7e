"""The labelled texts that the detection trees are fitted on, and whether a proposal is right in one."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import corpora, teams
from benchmarks.verifier import judged
from medmatch.context import qualify
from medmatch.languages.tokens import tokenize
from medmatch.lexicon.store import open_lexicon
from medmatch.proposing.clauses import NEGATION, kinds_of
from medmatch.proposing.proposal import Proposal
from medmatch.proposing.words import Aligner
from medmatch.terminology import TerminologyFile
from medmatch.text.document import Document, Span
from medmatch.text.reader import Reader

# What each kind's candidates weigh. CMDD and MedDG leave many a true mention unlabelled.
WEIGHTS = {"biocreative": 1.0, "case_reports": 1.0, "psytar": 0.8, "cadec": 0.3, "cmdd": 0.3, "meddg": 0.3}
WEIGHTS |= {"cadec_in_hpo": 0.25, "cadec_in_hpo, misspelt": 0.1, "psytar, misspelt": 0.2}
TEAMS = {"teams, described": 0.5, "teams, names alone": 0.5, "teams, short": 0.5, "teams, in HPO": 1.5}
JUDGED = {"judged proposals": 0.6}
NOT_FITTED = ("gsc", "msl")
MOST_TEXTS = 6000
FOLDS = 3


class Sample:
    """A corpus with its documents and its aligner.

    Args:
        team: If it is one team's. All of a team's messages are in one fold.
    """

    def __init__(self, kind: str, corpus: corpora.Corpus, team: str | None = None) -> None:
        self.kind, self.judged, self.weight = kind, corpus.judged, (WEIGHTS | TEAMS | JUDGED).get(kind, 0.0)
        self.source = TerminologyFile(corpus.terms) if isinstance(corpus.terms, str) else corpus.terms
        self.aligner = Aligner(open_lexicon(self.source))
        self.texts = corpus.texts[:MOST_TEXTS]
        read = Reader(built_in=self.aligner.lexicon.short_forms, medical=self.aligner.lexicon.medical_words)
        self.documents = [read(labelled.text) for labelled in self.texts]
        self.texts = list(map(_as_read, self.texts, self.documents))
        numbers = np.arange(len(self.texts))
        self.folds = (np.full_like(numbers, zlib.crc32(team.encode()[::-1])) if team else numbers) % FOLDS

    def id_of(self, proposal: Proposal) -> str:
        return self.aligner.lexicon.terminology.ids[proposal.term]

    def has_verdict_on(self, number: int, term: int) -> bool:
        return any(self.aligner.lexicon.terminology.ids[term] == id for id, *_ in self.texts[number].verdicts)

    def judges(self, id: str) -> bool:
        return self.judged is None or id in self.judged

    def truth(self, numbers: Sequence[int], proposals: Sequence[Proposal]) -> np.ndarray:
        """Return whether each proposal is right in the text of that number. NaN if the labels cannot tell."""
        truth = np.full(len(proposals), np.nan)
        # A span hides the cues within it, so those that have a negation are read apart from the others.
        groups = defaultdict(list)
        for place, (number, proposal) in enumerate(zip(numbers, proposals, strict=True)):
            words = tokenize(self.documents[number].contents[0], proposal.span.start, proposal.span.end)
            groups[number, any(kinds_of(word.form) & NEGATION for word in words)].append(place)
        for (number, _), places in groups.items():
            contexts = qualify(self.documents[number], [proposals[place].span for place in places])
            for place, context in zip(places, contexts, strict=True):
                truth[place] = self._is_right(
                    self.texts[number], proposals[place], context.status == "absent"
                )
        return truth

    def _is_right(self, labelled: corpora.Labelled, proposal: Proposal, is_denied: bool) -> bool | None:
        """Most corpora have no status, and differ on whether a denied term is labelled."""
        id, span = self.id_of(proposal), proposal.span
        for judged_id, start, end, is_right in labelled.verdicts:
            if judged_id == id and _overlaps(span, [(start, end)]):
                return is_right
        if is_denied and labelled.denied is None:
            return None
        if id in labelled.ids or id in (labelled.denied or ()):
            is_here = id not in labelled.spans or _overlaps(span, labelled.spans[id])
            return is_denied != (id in labelled.ids) if is_here else None
        if id in labelled.doubted:
            return _overlaps(span, labelled.spans[id]) or None
        return False if self.is_judged_here(labelled, proposal) else None

    def is_judged_here(self, labelled: corpora.Labelled, proposal: Proposal) -> bool:
        id = self.id_of(proposal)
        is_unknown = id not in labelled.ids and _overlaps(
            proposal.span, labelled.spans.get(corpora.UNKNOWN, ())
        )
        return self.judges(id) and not is_unknown and id not in labelled.ignored


def _as_read(labelled: corpora.Labelled, document: Document) -> corpora.Labelled:
    """Move the labels' offsets into the cleaned text, which the proposals' index."""

    def moved(start: int, end: int) -> tuple[int, int]:
        span = document.located(Span(0, ((start, end),)))
        return span.start, span.end

    spans = {id: [moved(*place) for place in places] for id, places in labelled.spans.items()}
    verdicts = [(id, *moved(start, end), is_right) for id, start, end, is_right in labelled.verdicts]
    return replace(labelled, spans=spans, verdicts=verdicts)


def _overlaps(span: Span, places: Iterable[tuple[int, int]]) -> bool:
    return any(start < span.end and span.start < end for start, end in places)


def samples(data: Path) -> list[Sample]:
    found = []
    for kind in (*WEIGHTS, *NOT_FITTED):
        corpus = corpora.load(data, kind.partition(",")[0], "train" if kind in WEIGHTS else "validation")
        found.append(Sample(kind, corpora.misspelt(corpus) if kind.endswith("misspelt") else corpus))
    found.append(Sample("judged proposals", judged.corpus(data)))
    held_out = teams.of_corpus()
    for team, (terms, messages) in held_out.items():
        found += [Sample(f"teams, {kind}", own, team) for kind, own in teams.lists_of(team, terms, messages)]
    return [*found, Sample("teams, in HPO", teams.in_hpo(held_out))]
