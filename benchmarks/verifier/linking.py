"""Fits the trees that score an untrained linker's candidates."""

from __future__ import annotations

import argparse
import json
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import corpora, diagnoses
from benchmarks.harness import percent, print_table
from benchmarks.verifier.trees import calibration_of, fit_trees
from medmatch.calibration import calibration_error
from medmatch.data.labelled import LabelledPhrase
from medmatch.data.links import public_mentions
from medmatch.lexicon.store import open_lexicon
from medmatch.proposing.phrases import PhraseReader
from medmatch.proposing.words import Aligner
from medmatch.retrieval.retriever import Retriever
from medmatch.scoring.pairings import Pairing
from medmatch.scoring.phrases import COLUMNS, PhraseScorer, likeliest, ranked
from medmatch.scoring.verifier import Trees, Verifier
from medmatch.terminology import Terminology, TerminologyFile, normalise
from medmatch.text.short_forms import defined_in, spelt_out

MOST_PHRASES = 2000
WEIGHT_IF_REMOVED = 0.15  # of a phrase's candidates once its term is taken out of the terminology
WEIGHT_OF_DIAGNOSES = 3.0
FOLDS = 3
THRESHOLD = 0.35  # on validation mentions, over half of those whose code is missing then get none
RISING = {"coverage", "span_coverage", "same_share", "similarity", "is_quoted", "fit", "concept_to_term"}
RISING |= {"to_name", "to_preferred_name", "to_term"} | {name for name in COLUMNS if name.endswith("_margin")}
FALLING = {"rank", "claims", "assumptions", "close_rivals", "disorder"}
FALLING |= {name for name in COLUMNS if name.endswith(("_missing", "_left"))}
SIZE = {"max_iter": 220, "learning_rate": 0.08, "max_depth": 6, "min_samples_leaf": 15}

Rows = list[tuple[Pairing, np.ndarray]]


@dataclass(frozen=True)
class Sample:
    """Each phrase's right terms and its candidates, also as they would be if those terms were missing."""

    name: str
    weight: float
    right: list[set[int | None]]
    whole: list[Rows]
    removed: list[Rows]

    @classmethod
    def of(
        cls,
        name: str,
        terms: Terminology | TerminologyFile,
        phrases: list[LabelledPhrase],
        weight: float = 1.0,
    ) -> Sample:
        distinct = {normalise(spelt_out(one.text, [defined_in(one.context)])): one for one in phrases}
        chosen = random.Random(0).sample(list(distinct.values()), min(len(distinct), MOST_PHRASES))
        scorer = PhraseScorer(PhraseReader(Aligner(open_lexicon(terms))), Retriever(terms))
        readings = scorer.reader([spelt_out(one.text, [defined_in(one.context)]) for one in chosen])
        retrieved = scorer.retrieved(readings)
        found = [scorer.pairings(own, retrieved) for own in readings]
        right = [set(map(scorer.terminology.find_id, phrase.ids)) for phrase in chosen]
        others = [
            [one for one in own if one.code.term not in terms]
            for own, terms in zip(found, right, strict=True)
        ]

        def with_rows(pairings: list[list[Pairing]]) -> list[Rows]:
            kept = list(map(likeliest, pairings))
            return [
                list(zip(*pair, strict=True)) for pair in zip(kept, scorer.rows(readings, kept), strict=True)
            ]

        return cls(name, weight, right, with_rows(found), with_rows(others))


def samples(data: Path) -> list[Sample]:
    found = []
    for name in ("ncbi_disease", "askapatient", "chip_cdn"):
        corpus = public_mentions(name, str(data / name))
        phrases = [phrase for phrase in corpus.train if len(phrase.ids) == 1]
        found.append(Sample.of(name, corpus.terminology, phrases))
    examined = corpora.load(data, "biocreative", "train").texts
    mentions = [
        LabelledPhrase(one.text[a:b], (id,))
        for one in examined
        for id, spans in one.spans.items()
        for a, b in spans
    ]
    icd = TerminologyFile("icd10cm")
    typed = [phrase for phrase in diagnoses.read(diagnoses.DEVELOPMENT) if "+" not in "".join(phrase.ids)]
    return [
        *found,
        Sample.of("biocreative", TerminologyFile("hpo"), mentions, 0.5),
        Sample.of("the alphabetic index", icd, diagnoses.index_entries(data, "train"), 0.5),
        Sample.of("diagnoses", icd, [phrase for phrase in typed if phrase.ids], WEIGHT_OF_DIAGNOSES),
        Sample.of("drugs, against ICD-10-CM", icd, _drugs(data)),
        Sample.of("drugs, against HPO", TerminologyFile("hpo"), _drugs(data)),
    ]


def _drugs(data: Path) -> list[LabelledPhrase]:
    """Return the drugs that CADEC's posts name, which should link to nothing."""
    with (data / "cadec" / "cadec.jsonl").open(encoding="utf-8") as lines:
        mentions = [mention for line in lines for mention in json.loads(line)["mentions"]]
    return [LabelledPhrase(mention["text"], ()) for mention in mentions if mention["type"] == "Drug"]


def fit(fitted: list[Sample], held_out_fold: int | None = None) -> Trees:
    rows, truth, weights = [], [], []
    for sample in fitted:
        for number, right in enumerate(sample.right):
            if number % FOLDS == held_out_fold:
                continue
            for candidates, weight in (
                (sample.whole[number], 1.0),
                (sample.removed[number], WEIGHT_IF_REMOVED),
            ):
                rows += [row for _, row in candidates]
                truth += [pairing.code.term in right for pairing, _ in candidates]
                weights += [weight * sample.weight] * len(candidates)
    return fit_trees(
        np.array(rows, np.float32), np.array(truth), np.array(weights), COLUMNS, RISING, FALLING, **SIZE
    )


def answers(sample: Sample, candidates: list[Rows], models: list[Trees]) -> tuple[np.ndarray, np.ndarray]:
    """Return each phrase's best score and whether that term is right, by trees not fitted on the phrase."""
    scores, truth = [], []
    for number, (rows, right) in enumerate(zip(candidates, sample.right, strict=True)):
        probabilities = models[number % FOLDS](np.array([row for _, row in rows])).tolist()
        hits = ranked([(pairing, score) for (pairing, _), score in zip(rows, probabilities, strict=True)])
        scores.append(hits[0].similarity if hits else 0.0)
        truth.append(bool(hits) and hits[0].term in right)
    return np.array(scores), np.array(truth)


def fitted(flags: argparse.Namespace) -> Verifier:
    everything = samples(flags.data)
    models = [fit(everything, fold) for fold in range(FOLDS)]
    rows = []
    decisions: list[tuple[float, bool]] = []
    for sample in everything:
        scores, truth = answers(sample, sample.whole, models)
        if_removed, _ = answers(sample, sample.removed, models)
        decisions += zip(scores.tolist(), truth.tolist(), strict=True)
        row = [sample.name, percent(truth.mean()), percent(calibration_error(scores, truth))]
        for threshold in (THRESHOLD - 0.1, THRESHOLD, THRESHOLD + 0.1):
            abstains, loses = (if_removed < threshold).mean(), (truth & (scores < threshold)).mean()
            row.append(f"{percent(abstains)} / {percent(loses)}")
        rows.append(row)
    thresholds = [f"at {THRESHOLD + step:.1f}: abstains if removed / loses" for step in (-0.1, 0, 0.1)]
    print_table(
        "Linking distinct phrases, by cross-validation", ["", "top-1", "calibration error", *thresholds], rows
    )
    calibration = calibration_of(decisions, THRESHOLD)
    return Verifier({"linking": fit(everything)}, {"linking": list(COLUMNS)}, {"linking": calibration})
