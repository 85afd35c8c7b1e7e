"""Makes a model of `run_pretrain.py --corpus_dir` the ready TSPMN: fits its blend, and writes its adapter.

The blend is fitted on texts that the model was not trained on.
"""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import corpora, teams
from benchmarks.harness import parser, percent, print_table
from benchmarks.verifier.detection import THRESHOLD, decisions, held_out_vectors, term_scores
from benchmarks.verifier.samples import Sample
from benchmarks.verifier.trees import calibration_of
from medmatch import ready_slots
from medmatch.calibration import calibration_error
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import BLEND
from medmatch.proposing.proposal import Proposal
from medmatch.scoring.blended import (
    BlendedScorer,
    Doubt,
    Opinions,
    reading_pipeline,
    rescored,
)
from medmatch.scoring.texts import TextScorer
from medmatch.scoring.verifier import shipped_verifier
from medmatch.training.ready_slots.sources import TEAMS_PER_HELD_OUT
from medmatch.vectors.table import shipped_vectors
from medmatch.vectors.word_table import put_vectors_in

# Text that people wrote. The verifier was fitted on the last two, which favours it over the model.
PEOPLES = {"psytar": "validation", "cadec": "validation", "gsc": "validation"}
PEOPLES |= {"biocreative": "train", "case_reports": "train"}
MOST_CHARACTERS = 80_000  # of each
FITTED_SCORES = 0.02, 0.95  # wider than those that are blended, which alone give too few rows
CORPUS_WEIGHT = 1000  # in rows
Weights = dict[str, list[float]]
# On lists of names alone, no weights kept both PsyTAR and the teams level with the default.
UNFITTED: Weights = {"coded": [], "described": []}


@dataclass(frozen=True)
class Reading:
    """What the default proposes in a sample, and what the model makes of it.

    Args:
        rows: Its doubts over all of `FITTED_SCORES`, each with whether the proposal is right.
    """

    sample: Sample
    proposed: list[list[Proposal]]
    doubts: list[Doubt]
    rows: list[tuple[Doubt, bool]]

    @classmethod
    def of(cls, sample: Sample, scorer: BlendedScorer) -> Reading:
        proposed = scorer.default(sample.documents, FITTED_SCORES[0])
        wider = replace(scorer, doubtful=FITTED_SCORES).doubts(sample.documents, proposed)
        truth = sample.truth(
            [one.document for one in wider], [proposed[one.document][one.place] for one in wider]
        )
        rows = [
            (doubt, bool(right)) for doubt, right in zip(wider, truth, strict=True) if not np.isnan(right)
        ]
        return cls(sample, proposed, scorer.doubts(sample.documents, proposed), rows)

    def decisions(self, weights: Weights | None) -> list[dict[str, float]]:
        """Return each text's terms with their scores. With no weights they are the default's."""
        return term_scores(
            self.sample, rescored(self.proposed, self.doubts, weights) if weights else self.proposed
        )


def peoples_samples(data: Path) -> list[Sample]:
    samples = []
    for name, part in PEOPLES.items():
        corpus = corpora.load(data, name, part)
        count = np.cumsum([len(one.text) for one in corpus.texts]).searchsorted(MOST_CHARACTERS)
        samples.append(Sample(name, replace(corpus, texts=corpus.texts[:count])))
    return samples


def teams_samples() -> list[Sample]:
    """The English teams that pre-training leaves out, by turns with descriptions and by their names alone."""
    english = [(name, *team) for name, team in teams.of_corpus().items() if team[1][0]["language"] == "en"]
    lists = (dict(teams.lists_of(*team)) for team in english[::TEAMS_PER_HELD_OUT])
    kinds = ("described", "names alone")
    return [Sample(f"teams, {kinds[n % 2]}", own[kinds[n % 2]]) for n, own in enumerate(lists)]


def readings(flags: argparse.Namespace) -> list[Reading]:
    """The teams are read with vectors that have not seen them, in the default and in the model."""
    checkpoint, found = Checkpoint.open(flags.model, "tspmn"), []
    for samples, vectors in (
        (peoples_samples(flags.data), shipped_vectors()),
        (teams_samples(), held_out_vectors(flags)),
    ):
        pipeline = reading_pipeline(checkpoint, None)
        put_vectors_in(pipeline.model, pipeline.tokenizer, vectors)
        for sample in samples:
            terminology = sample.aligner.lexicon.terminology
            default = TextScorer(sample.aligner, vectors, shipped_verifier(), sample.source.digest)
            found.append(Reading.of(sample, BlendedScorer(pipeline, terminology, default, UNFITTED)))
    return found


def fit(every: Sequence[Reading], reads_the_model: bool = True) -> Weights:
    """A logistic regression for each kind of term, in which a corpus weighs the same whatever its size."""
    rows, weights = defaultdict(list), {}
    for reading in every:
        for doubt, is_right in reading.rows:
            opinions = doubt.opinions if reads_the_model else Opinions(doubt.opinions.verifier, 0, 0)
            rows[doubt.kind].append((opinions, is_right, reading.sample.kind))
    for kind, own in sorted(rows.items()):
        features, truth, sources = zip(*own, strict=True)
        sizes: Counter[str] = Counter(sources)
        shares = [CORPUS_WEIGHT / sizes[one] for one in sources]
        fitted = LogisticRegression().fit(features, truth, shares)
        weights[kind] = np.round([*fitted.coef_[0], *fitted.intercept_], 3).tolist()
    return weights


def figures(every: Sequence[Reading], weights: Weights | None) -> tuple[float, list[tuple[float, bool]]]:
    """Return the micro-F1, and whether each scored finding is right."""
    texts = [text for reading in every for text in reading.sample.texts]
    scored = [scores for reading in every for scores in reading.decisions(weights)]
    answers = ([id for id, score in one.items() if score >= THRESHOLD] for one in scored)
    return corpora.figures(answers, texts)["micro_f1"], decisions(texts, scored)


def report(every: Sequence[Reading], weights: Weights) -> list[tuple[float, bool]]:
    """Print each kind's figures, also by a regression without the model, and return the findings."""
    rows, findings, control = [], [], fit(every, reads_the_model=False)
    for kind in dict.fromkeys(reading.sample.kind for reading in every):
        own = [reading for reading in every if reading.sample.kind == kind]
        (before, _), (after, pairs), (refitted, _) = (figures(own, one) for one in (None, weights, control))
        error = calibration_error(*map(np.array, zip(*pairs, strict=True)))
        rows.append([kind, *map(percent, (before, refitted, after, error))])
        findings += pairs
    header = ["", "default", "the regression without the model", "ready", "calibration error"]
    print_table("Micro-F1 on validation data", header, rows)
    return findings


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("model", help="the --output_dir of pre-training")
    given = flags.parse_args()
    every, checkpoint = readings(given), Checkpoint.open(given.model, "tspmn")
    weights = fit(every)
    blend = {"weights": weights, "calibration": calibration_of(report(every, weights), THRESHOLD).to_dict()}
    ready_slots.write_adapter(
        checkpoint, checkpoint.config["encoder_config"]["_name_or_path"], **{BLEND: blend}
    )


if __name__ == "__main__":
    main()
