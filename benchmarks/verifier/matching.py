"""Fits the trees that score two phrases for a matcher with no model."""

from __future__ import annotations

import argparse
import random
from pathlib import Path

import numpy as np

from benchmarks.harness import percent, print_table
from benchmarks.verifier.trees import calibration_of, fit_trees
from medmatch.data.links import public_mentions
from medmatch.data.pairs import public_positives, split_fold, with_negatives
from medmatch.scoring.pairs import MOST_IF_CONTRADICTED, Likeness, MatchScorer
from medmatch.scoring.verifier import Trees, Verifier
from modeling_dabimpm.negatives import Negatives, Pair, Synonyms

FOLDERS = {"askapatient": "askapatient", "ncbi_disease": "ncbi_disease", "mimic_titles": "mimic3_demo"}
MOST_MATCHES = 700  # of each source
FOLDS = 3
THRESHOLD = 0.5
RISING = {"cosine", "best_cosine", "spelling", "least_coverage", "most_coverage", "name_one_term"}
RISING |= {"best_spelling", "letters_in_order"}
FALLING = {name for name in Likeness._fields if name.endswith("_left")} | {
    "name_two_terms",
    "is_contradicted",
}
SIZE = {"max_iter": 100, "learning_rate": 0.08, "max_depth": 4, "min_samples_leaf": 20}


def sources(data: Path) -> dict[str, list[Pair]]:
    """Return matches of training concepts, twice: with a hard negative, and with a random one.

    HPO is left out: it is the dictionary."""
    matches = {
        name: split_fold(public_positives(name, str(data / folder)), 0)[0] for name, folder in FOLDERS.items()
    }
    chinese = public_mentions("chip_cdn", str(data / "chip_cdn"))
    names = {term.id: term.term for term in chinese.terminology}
    single = [(one.text, one.ids[0]) for one in chinese.train if len(one.ids) == 1 and one.ids[0] in names]
    matches["chip_cdn"] = [Pair(text, names[id], concept=id) for text, id in single if text != names[id]]
    pairs = {}
    for name, positives in matches.items():
        some = random.Random(0).sample(positives, min(len(positives), MOST_MATCHES))
        negatives = Negatives(positives, Synonyms(positives))
        pairs[name] = with_negatives(some, negatives, "hard") + with_negatives(some, negatives, "random")
    return pairs


def fit(rows: np.ndarray, truth: np.ndarray) -> Trees:
    return fit_trees(rows, truth, np.ones(len(rows)), Likeness._fields, RISING, FALLING, **SIZE)


def fitted(flags: argparse.Namespace) -> Verifier:
    pairs, names = [], []
    for name, own in sources(flags.data).items():
        pairs += own
        names += [name] * len(own)
    scorer = MatchScorer()
    rows = np.array(
        scorer.features(scorer.phrases([(pair.text, pair.text_pair) for pair in pairs])), np.float32
    )
    truth = np.array([pair.label for pair in pairs])
    folds = np.unique([pair.concept for pair in pairs], return_inverse=True)[1] % FOLDS
    scores = np.zeros(len(rows))
    for fold in range(FOLDS):
        scores[folds == fold] = fit(rows[folds != fold], truth[folds != fold])(rows[folds == fold])
    is_contradicted = rows[:, Likeness._fields.index("is_contradicted")] > 0
    scores[is_contradicted] = scores[is_contradicted].clip(max=MOST_IF_CONTRADICTED)
    is_right = (scores >= THRESHOLD) == truth
    table = [[name, percent(is_right[np.array(names) == name].mean())] for name in dict.fromkeys(names)]
    print_table("Matching, by cross-validation", ["", "accuracy"], table)
    calibration = calibration_of(zip(scores.tolist(), truth.tolist(), strict=True), THRESHOLD)
    return Verifier(
        {"matching": fit(rows, truth)}, {"matching": list(Likeness._fields)}, {"matching": calibration}
    )
