"""Fits detection's trees: for a name's words, for what a candidate means, and for an encoder's stretches."""

from __future__ import annotations

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from benchmarks import corpora, teams
from benchmarks.harness import percent, print_table
from benchmarks.verifier.samples import FOLDS, JUDGED, TEAMS, Sample, samples
from benchmarks.verifier.trees import calibration_of, fit_trees
from medmatch.calibration import calibration_error
from medmatch.comparing import blocks
from medmatch.context.mentions import in_context
from medmatch.details import Qualified
from medmatch.detection.choosing import retriever_of
from medmatch.detection.findings import Grouper
from medmatch.languages import ENGLISH
from medmatch.proposing.proposal import Proposal
from medmatch.resolving import without_overlaps
from medmatch.results import Thresholds
from medmatch.scoring import encoder
from medmatch.scoring import texts as default
from medmatch.scoring.verifier import Trees, Verifier
from medmatch.training.options import VectorOptions
from medmatch.training.vectors import train_vectors
from medmatch.vectors.table import ROWS_FILE, TermVectors, shipped_vectors

READ_BY_THE_ENCODER = ("psytar", "cadec")
THRESHOLD = 0.4
LEAST_REPORTED = 0.05
COLUMNS = {
    "words": list(blocks.COLUMNS),
    "meaning": list(default.MEANING_COLUMNS),
    "encoder": list(encoder.COLUMNS),
}
EVERY = set(chain(*COLUMNS.values()))
RISING = {"coverage", "weakest", "is_verbatim", "unclaimed_share", "similarity"}
RISING |= {"word_score", "span", "span_to_target", "clause", "rest_of_sentence", "surroundings", "strength"}
RISING |= {name for name in EVERY if name.endswith(("_margin", "_to_term", "_over_nothing", "_coverage"))}
RISING -= {"least_margin", "most_margin", "narrower_margin"}
FALLING = {"disorder", "cuts_a_word", "named_share", "is_near_normal"}
FALLING |= {name for name in EVERY if name.endswith(("_missing", "_left"))}
SIZES: dict[str, dict[str, Any]] = {
    "words": {"max_iter": 150, "learning_rate": 0.09, "max_depth": 7, "min_samples_leaf": 10},
    "meaning": {"max_iter": 160, "learning_rate": 0.1, "max_depth": 6, "min_samples_leaf": 30},
    "encoder": {"max_iter": 120, "learning_rate": 0.06, "max_depth": 4, "min_samples_leaf": 20},
}

Found = list[list[Proposal]]  # in each text of a sample


@dataclass(frozen=True)
class Table:
    """Some candidates in one sample: each one's text, features and least score. `truth` may be NaN."""

    sample: Sample
    numbers: np.ndarray
    proposals: Sequence[Proposal]
    rows: np.ndarray
    floors: Sequence[float]
    truth: np.ndarray

    @classmethod
    def of(cls, sample: Sample, kind: str, candidates: Sequence[tuple[Any, ...]]) -> Table:
        numbers, proposals, rows, floors = ([one[place] for one in candidates] for place in range(4))
        table = np.array(rows, np.float32).reshape(-1, len(COLUMNS[kind]))
        return cls(sample, np.array(numbers, int), proposals, table, floors, sample.truth(numbers, proposals))

    @property
    def folds(self) -> np.ndarray:
        return self.sample.folds[self.numbers]

    def found(self, probabilities: np.ndarray) -> Found:
        found: Found = [[] for _ in self.sample.texts]
        for number, proposal, probability, floor in zip(
            self.numbers, self.proposals, probabilities.tolist(), self.floors, strict=True
        ):
            if (score := default.lifted(probability, floor)) > LEAST_REPORTED:
                found[number].append(replace(proposal, score=score))
        return found


def fit(kind: str, tables: Iterable[Table], held_out_fold: int | None = None) -> Trees:
    rows, truth, weights = [], [], []
    for table in (table for table in tables if table.sample.weight):
        used = ~np.isnan(table.truth) & (table.folds != held_out_fold)
        rows.append(table.rows[used])
        truth.append(table.truth[used])
        weights.append(np.full(used.sum(), table.sample.weight))
    all_rows, all_truth, all_weights = map(np.concatenate, (rows, truth, weights))
    return fit_trees(all_rows, all_truth, all_weights, COLUMNS[kind], RISING, FALLING, **SIZES[kind])


def cross_validated(kind: str, tables: Sequence[Table]) -> list[np.ndarray]:
    """Return each table's probabilities, by trees that were not fitted on the same texts or team."""
    results = [np.zeros(len(table.rows)) for table in tables]
    for fold in range(FOLDS):
        trees = fit(kind, tables, fold)
        for table, scores in zip(tables, results, strict=True):
            scores[table.folds == fold] = trees(table.rows[table.folds == fold])
    return results


def word_table(sample: Sample) -> Table:
    every = blocks.blocks_of(sample.aligner, sample.documents)
    rows = [
        (own.documents[one.passage], one.proposal(0.0), one.row, one.floor)
        for own in every
        for one in own.spelt
    ]
    return Table.of(sample, "words", rows)


def scorer_of(sample: Sample, vectors: TermVectors) -> default.TextScorer:
    return default.TextScorer(sample.aligner, vectors, Verifier({}, {}, {}), sample.source.digest)


def meaning_table(sample: Sample, word_scores: np.ndarray, vectors: TermVectors) -> Table:
    """`word_scores` are those of its `word_table`."""
    rows, scorer = [], scorer_of(sample, vectors)
    for block in blocks.blocks_of(sample.aligner, sample.documents):
        own, word_scores = np.split(word_scores, [len(block.spelt)])
        field = scorer.field(block, own)
        for number, (passage, term) in enumerate(zip(field.passages, field.spans.terms, strict=True)):
            document = block.documents[passage]
            is_wanted = sample.kind not in JUDGED or sample.has_verdict_on(document, term)
            if is_wanted and (proposal := scorer.proposal(field, number, 0.0)):
                rows.append((document, proposal, field.features[number], field.floors[number]))
    return Table.of(sample, "meaning", rows)


def encoder_table(sample: Sample, found: Found) -> Table:
    sure = [[proposal for proposal in proposals if proposal.score >= THRESHOLD] for proposals in found]
    retriever = retriever_of(sample.source, sample.aligner.lexicon, ENGLISH.encoder)
    scorer = encoder.EncoderScorer(scorer_of(sample, shipped_vectors()), retriever)
    return Table.of(sample, "encoder", [(*one, 0.0) for one in scorer.candidates(sample.documents, sure)])


def term_scores(sample: Sample, found: Found) -> list[dict[str, float]]:
    """Return each text's terms with their scores. Where the labels have a status, only the affirmed count."""
    grouper = Grouper(sample.aligner.lexicon.terminology, THRESHOLD)
    results = []
    for labelled, document, proposals in zip(sample.texts, sample.documents, found, strict=True):
        kept = [one for one in without_overlaps(proposals, THRESHOLD) if sample.judges(sample.id_of(one))]
        if labelled.denied is None:
            results.append({sample.id_of(one): one.score for one in sorted(kept, key=lambda one: one.score)})
        else:
            kept = [one for one in kept if sample.is_judged_here(labelled, one)]
            mentions = [Qualified(document, *pair) for pair in in_context(document, kept)]
            findings = grouper(document, mentions, Thresholds(THRESHOLD))
            results.append({finding.id: finding.score for finding in findings if finding.is_affirmed})
    return results


def decisions(texts: list[corpora.Labelled], scored: list[dict[str, float]]) -> list[tuple[float, bool]]:
    pairs = zip(scored, texts, strict=True)
    return [
        (s, id in text.ids) for scores, text in pairs for id, s in scores.items() if id not in text.ignored
    ]


def report(everything: Sequence[Sample], found: Iterable[Found]) -> list[tuple[float, bool]]:
    """Print each kind's figures, and return the scored findings of those that were fitted on."""
    texts: dict[str, list[corpora.Labelled]] = defaultdict(list)
    scored: dict[str, list[dict[str, float]]] = defaultdict(list)
    for sample, own in zip(everything, found, strict=True):
        if sample.kind in JUDGED:  # which say nothing of what was missed
            continue
        label = sample.kind if sample.weight else f"{sample.kind}, not fitted on"
        texts[label] += sample.texts
        scored[label] += term_scores(sample, own)
    thresholds, rows, pairs = (THRESHOLD - 0.1, THRESHOLD, THRESHOLD + 0.1), [], []
    for label in texts:
        answers = (
            [[id for id, score in one.items() if score >= t] for one in scored[label]] for t in thresholds
        )
        figures = [corpora.figures(ids, texts[label])["micro_f1"] for ids in answers]
        decided = decisions(texts[label], scored[label])
        scores, truth = map(np.array, zip(*decided, strict=True))
        rows.append([label, *map(percent, [*figures, calibration_error(scores, truth)])])
        pairs += [] if label.endswith("not fitted on") else decided
    header = ["", *(f"micro-F1 at {threshold:.1f}" for threshold in thresholds), "calibration error"]
    print_table("Detection, by cross-validation", header, rows)
    return pairs


def held_out_vectors(flags: argparse.Namespace) -> TermVectors:
    """Those that ship have learnt the validation teams by heart, so these stand in for them there."""
    folder = flags.runs / "vectors-held-out"
    if not (folder / ROWS_FILE).is_file():
        options = VectorOptions(
            corpus_dir=str(teams.CORPUS), knowledge_dir=str(flags.data / "knowledge"), hold_out_teams=True
        )
        train_vectors(options, output_dir=str(folder))
    return TermVectors.read(folder)


def fitted(flags: argparse.Namespace) -> Verifier:
    everything, held_out = samples(flags.data), held_out_vectors(flags)
    print("Aligning", file=sys.stderr)
    tables = {"words": list(map(word_table, everything))}
    print("Comparing", file=sys.stderr)
    tables["meaning"] = [
        meaning_table(sample, scores, held_out if sample.kind in TEAMS else shipped_vectors())
        for sample, scores in zip(everything, cross_validated("words", tables["words"]), strict=True)
    ]
    found = list(map(Table.found, tables["meaning"], cross_validated("meaning", tables["meaning"])))
    pairs = report(everything, found)
    print("Encoding", file=sys.stderr)
    encoded = (pair for pair in zip(everything, found, strict=True) if pair[0].kind in READ_BY_THE_ENCODER)
    tables["encoder"] = [encoder_table(*pair) for pair in encoded]
    trees = {kind: fit(kind, own) for kind, own in tables.items()}
    return Verifier(trees, COLUMNS, {"detection": calibration_of(pairs, THRESHOLD)})
