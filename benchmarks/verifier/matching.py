"""Fits the trees that score two phrases for `match` with its defaults."""

from __future__ import annotations

import argparse
import random
from pathlib import Path

import numpy as np

from benchmarks.harness import percent, print_table
from benchmarks.verifier.trees import calibration_of, fit_trees
from medmatch.data.links import public_mentions
from medmatch.data.pairs import public_positives, split_fold, with_negatives
from medmatch.scoring.likeness import Likeness
from medmatch.scoring.pairs import MOST_IF_CONTRADICTED, MatchScorer
from medmatch.scoring.verifier import Trees, Verifier
from medmatch.training.ready_pairs.drawing import Drawer
from medmatch.training.vectors.sources import gather
from medmatch.vectors.table import shipped_vectors
from modeling_dabimpm.negatives import Negatives, Pair, Synonyms

FOLDERS = {"askapatient": "askapatient", "ncbi_disease": "ncbi_disease", "mimic_titles": "mimic3_demo"}
SPLITS = ("train", "validation", "test")
MOST_MATCHES = 700  # of each source
NEAR_MISSES = 5000  # pairs, half of which match
CORPUS = Path(__file__).parents[2] / "corpus"
# Chosen on validation data. More weight on near misses loses the looser matches of the public sets.
WEIGHTS = {"near misses": 0.15, "ncbi_disease": 1.5}
FOLDS = 3
THRESHOLD = 0.5
RISING = {"cosine", "best_cosine", "spelling", "least_coverage", "most_coverage", "name_one_term"}
RISING |= {"best_spelling", "letters_in_order", "margin", "best_margin"}
FALLING = {name for name in Likeness._fields if name.endswith("_left")} | {
    "name_two_terms",
    "is_contradicted",
}
SIZE = {"max_iter": 200, "learning_rate": 0.08, "max_depth": 5, "min_samples_leaf": 20}


def public_matches(data: Path, split: str = "train") -> dict[str, list[Pair]]:
    """Return each public set's matches. CHIP-CDN's test labels are private, so its validation ones serve."""
    matches = {
        name: split_fold(public_positives(name, str(data / folder)), 0)[SPLITS.index(split)]
        for name, folder in FOLDERS.items()
    }
    chinese = public_mentions("chip_cdn", str(data / "chip_cdn"))
    names = {term.id: term.term for term in chinese.terminology}
    mentions = chinese.train if split == "train" else chinese.validation
    single = [(one.text, one.ids[0]) for one in mentions if len(one.ids) == 1 and one.ids[0] in names]
    matches["chip_cdn"] = [Pair(text, names[id], concept=id) for text, id in single if text != names[id]]
    return matches


def sources(data: Path) -> dict[str, list[Pair]]:
    """Return matches of training concepts, twice: with a hard negative, and with a random one.

    The public sets call a phrase the same as its nearest code, even if that is broader. So there are also
    the near misses of the concepts that the ready DA-BiMPM never trained on.
    """
    pairs = {}
    for name, positives in public_matches(data).items():
        some = random.Random(0).sample(positives, min(len(positives), MOST_MATCHES))
        negatives = Negatives(positives, Synonyms(positives))
        pairs[name] = with_negatives(some, negatives, "hard") + with_negatives(some, negatives, "random")
    drawer = Drawer(gather(CORPUS, data / "knowledge").concepts, shipped_vectors())
    return pairs | {"near misses": drawer.names(NEAR_MISSES, random.Random(0), held_out=True)}


def fit(rows: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Trees:
    return fit_trees(rows, truth, weights, Likeness._fields, RISING, FALLING, **SIZE)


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
    scores, weights = np.zeros(len(rows)), np.array([WEIGHTS.get(name, 1.0) for name in names])
    for rest in (folds != fold for fold in range(FOLDS)):
        scores[~rest] = fit(rows[rest], truth[rest], weights[rest])(rows[~rest])
    is_contradicted = rows[:, Likeness._fields.index("is_contradicted")] > 0
    scores[is_contradicted] = scores[is_contradicted].clip(max=MOST_IF_CONTRADICTED)
    is_right = (scores >= THRESHOLD) == truth
    table = [[name, percent(is_right[np.array(names) == name].mean())] for name in dict.fromkeys(names)]
    print_table("Matching, by cross-validation", ["", "accuracy"], table)
    calibration = calibration_of(zip(scores.tolist(), truth.tolist(), strict=True), THRESHOLD)
    return Verifier(
        {"matching": fit(rows, truth, weights)},
        {"matching": list(Likeness._fields)},
        {"matching": calibration},
    )
