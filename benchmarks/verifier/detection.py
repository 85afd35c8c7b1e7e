"""Fits the trees that score the alignment's candidates, and the encoder's."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora
from benchmarks.harness import percent, print_table
from benchmarks.verifier.trees import calibration_of, fit_trees
from medmatch.alignment.aligner import Aligner
from medmatch.alignment.store import open_lexicon
from medmatch.calibration import calibration_error
from medmatch.context import Qualifier
from medmatch.detection import features
from medmatch.detection.finders import alignment, embeddings
from medmatch.detection.finders.choosing import retriever_of
from medmatch.detection.mentions import Candidate, Proposal, without_overlaps
from medmatch.terminology import TerminologyFile
from medmatch.text.document import Document
from medmatch.verifier import Trees, Verifier

# What each corpus's candidates weigh. CMDD and MedDG leave many a true mention unlabelled.
FITTED = {"biocreative": 1.0, "case_reports": 1.0, "psytar": 0.5, "cadec": 0.25, "cmdd": 0.3, "meddg": 0.3}
FITTED |= {"cadec_in_hpo": 0.4, "cadec_in_hpo, misspelt": 0.1, "psytar, misspelt": 0.2}
NOT_FITTED = ("gsc", "msl")
READ_BY_THE_ENCODER = ("psytar", "cadec")
MOST_TEXTS = 8000
FOLDS = 3
THRESHOLD = 0.4
RISING = {"coverage", "weakest", "is_verbatim", "distance_to_normal", "unclaimed_share", "similarity"}
RISING |= {"lead", "least_lead", "most_lead", "lead_over_wider", "lead_over_equal", "lead_over_overlapping"}
FALLING = {"words_missing", "rarity_missing", "findings_missing", "sites_missing", "disorder", "cuts_a_word"}
FALLING |= {name for name in features.NAMES if name.startswith("gap_") and name != "gap_conjunctions"}
FALLING |= {"name_findings_missing", "name_sites_missing", "other_findings"}
SIZES: dict[str, dict[str, Any]] = {
    "alignment": {"max_iter": 220, "learning_rate": 0.06, "max_depth": 7, "min_samples_leaf": 10},
    "embedding": {"max_iter": 120, "learning_rate": 0.06, "max_depth": 4, "min_samples_leaf": 20},
}
COLUMNS = {"alignment": list(features.NAMES), "embedding": list(embeddings.Features._fields)}


class Sample:
    """A corpus with its documents and its aligner."""

    def __init__(self, data: Path, name: str) -> None:
        corpus = corpora.load(data, name.partition(",")[0], "train" if name in FITTED else "validation")
        if name.endswith("misspelt"):
            corpus = corpora.misspelt(corpus)
        self.name, self.judged = name, corpus.judged
        self.source = TerminologyFile(corpus.terms) if isinstance(corpus.terms, str) else corpus.terms
        self.aligner = Aligner(open_lexicon(self.source))
        self.texts = corpus.texts[:MOST_TEXTS]
        self.documents = [Document.of(labelled.text) for labelled in self.texts]

    def id_of(self, proposal: Proposal) -> str:
        return self.aligner.lexicon.terminology[proposal.term].id

    def truth(self, number: int, proposal: Proposal) -> bool | None:
        """Return None where the labels cannot tell: corpora differ on whether a denied term is labelled."""
        labelled, id, span = self.texts[number], self.id_of(proposal), proposal.span
        if id in labelled.ids:
            places = labelled.spans.get(id, [(span.start, span.end)])
            return any(start < span.end and span.start < end for start, end in places) or None
        unknown = labelled.spans.get(corpora.UNKNOWN, ())
        is_unknown = any(start < span.end and span.start < end for start, end in unknown)
        return None if is_unknown or id in labelled.ignored or not self.judges(id) else False

    def judges(self, id: str) -> bool:
        return self.judged is None or id in self.judged


@dataclass(frozen=True)
class Table:
    """One finder's candidates in one sample. `truth` is NaN where it is not known."""

    sample: Sample
    candidates: list[Candidate]
    rows: np.ndarray
    truth: np.ndarray
    folds: np.ndarray

    @classmethod
    def of(cls, sample: Sample, candidates: list[Candidate]) -> Table:
        truth = np.array([sample.truth(one.document, one.proposal) for one in candidates], float)
        qualifier, numbers = Qualifier(), np.array([candidate.document for candidate in candidates])
        for number, document in enumerate(sample.documents):
            places = np.flatnonzero(numbers == number)
            contexts = qualifier(document, [candidates[place].proposal.span for place in places])
            denied = [
                place for place, context in zip(places, contexts, strict=True) if context.status == "absent"
            ]
            truth[denied] = np.nan
        rows = np.array([candidate.features for candidate in candidates], np.float32)
        return cls(sample, candidates, rows, truth, numbers % FOLDS)


def fit(kind: str, tables: Iterable[Table], held_out_fold: int | None = None) -> Trees:
    rows, truth, weights = [], [], []
    for table in (table for table in tables if table.sample.name in FITTED):
        used = ~np.isnan(table.truth) & (table.folds != held_out_fold)
        rows.append(table.rows[used])
        truth.append(table.truth[used])
        weights.append(np.full(used.sum(), FITTED[table.sample.name]))
    all_rows, all_truth, all_weights = map(np.concatenate, (rows, truth, weights))
    return fit_trees(all_rows, all_truth, all_weights, COLUMNS[kind], RISING, FALLING, **SIZES[kind])


def cross_validated(kind: str, tables: Sequence[Table]) -> dict[str, list[list[Proposal]]]:
    """Return each text's proposals, scored by trees that were not fitted on that text."""
    models = [fit(kind, tables, fold) for fold in range(FOLDS)]
    results = {}
    for table in tables:
        scores = np.choose(table.folds, [model(table.rows) for model in models])
        found: list[list[Proposal]] = [[] for _ in table.sample.texts]
        for candidate, score in zip(table.candidates, scores.tolist(), strict=True):
            found[candidate.document].append(replace(candidate.proposal, score=candidate.score(score)))
        results[table.sample.name] = found
    return results


def embedding_table(sample: Sample, aligned: list[list[Proposal]]) -> Table:
    sure = [[proposal for proposal in proposals if proposal.score >= THRESHOLD] for proposals in aligned]
    retriever = retriever_of(sample.source, sample.aligner.lexicon)
    return Table.of(sample, embeddings.candidates_of(sample.aligner, retriever, sample.documents, sure))


def term_scores(sample: Sample, found: Iterable[Iterable[Proposal]]) -> list[dict[str, float]]:
    """Return each text's terms with their best scores, as a detector with a low threshold would."""
    results = []
    for proposals in found:
        kept = without_overlaps((proposal for proposal in proposals if proposal.score > 0.05), THRESHOLD)
        kept = [proposal for proposal in kept if sample.judges(sample.id_of(proposal))]
        results.append({sample.id_of(one): one.score for one in sorted(kept, key=lambda one: one.score)})
    return results


def decisions(sample: Sample, scored: list[dict[str, float]]) -> list[tuple[float, bool]]:
    pairs = zip(scored, sample.texts, strict=True)
    return [
        (s, id in text.ids) for scores, text in pairs for id, s in scores.items() if id not in text.ignored
    ]


def report_row(label: str, sample: Sample, scored: list[dict[str, float]]) -> list[str]:
    row = [label]
    for threshold in (THRESHOLD - 0.1, THRESHOLD, THRESHOLD + 0.1):
        found = [[id for id, score in scores.items() if score >= threshold] for scores in scored]
        row.append(percent(corpora.figures(found, sample.texts)["micro_f1"]))
    scores, truth = map(np.array, zip(*decisions(sample, scored), strict=True))
    return [*row, percent(calibration_error(scores, truth))]


def fitted(data: Path) -> Verifier:
    samples = [Sample(data, name) for name in (*FITTED, *NOT_FITTED)]
    print("Aligning", file=sys.stderr)
    aligned = [Table.of(s, list(chain(*alignment.candidates_of(s.aligner, s.documents)))) for s in samples]
    by_words = cross_validated("alignment", aligned)
    print("Encoding", file=sys.stderr)
    embedded = [embedding_table(s, by_words[s.name]) for s in samples if s.name in READ_BY_THE_ENCODER]
    by_meaning = cross_validated("embedding", embedded)
    rows, pairs = [], []
    for sample in samples:
        label = sample.name if sample.name in FITTED else f"{sample.name}, not fitted on"
        scored = term_scores(sample, by_words[sample.name])
        rows.append(report_row(label, sample, scored))
        if sample.name in by_meaning:
            scored = term_scores(sample, map(chain, by_words[sample.name], by_meaning[sample.name]))
            rows.append(report_row(f"{label}, with the encoder", sample, scored))
        if sample.name in FITTED:
            pairs += decisions(sample, scored)
    thresholds = [f"micro-F1 at {THRESHOLD + step:.1f}" for step in (-0.1, 0, 0.1)]
    print_table("Detection, by cross-validation", ["", *thresholds, "calibration error"], rows)
    trees = {"alignment": fit("alignment", aligned), "embedding": fit("embedding", embedded)}
    return Verifier(trees, COLUMNS, {"detection": calibration_of(pairs, THRESHOLD)})
