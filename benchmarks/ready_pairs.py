"""The ready DA-BiMPM: `match` with its defaults, fine-tuning, what the adversary adds, and reranking."""

from __future__ import annotations

import argparse
import csv
import random
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from benchmarks.harness import parser, percent, print_table
from benchmarks.pair_baselines import accuracies, labels_of
from benchmarks.verifier.matching import public_matches
from medmatch.data.links import public_mentions
from medmatch.data.pairs import public_positives, public_target, with_negatives
from medmatch.languages import ENGLISH
from medmatch.linking.linker import Linker
from medmatch.matcher import Matcher
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.training import pairs as training
from medmatch.training.options import PairOptions, ReadyPairOptions
from medmatch.training.ready_pairs import recipe
from medmatch.vectors.pair_model import shipped_pair_model
from modeling_dabimpm.negatives import Negatives, Pair, Synonyms

LABELS = Path(__file__).with_name("labels")
MOST_MATCHES = 400  # of each public set
LOOSE = 0.35  # a threshold that lets a phrase match a broader one
RERANKER_WEIGHTS = (0.0, 0.1, 0.3, 1.0)
PEER_STEPS, VALIDATED, SEED = 300, 800, 42  # as in `benchmarks.pairs`


def fresh(name: str) -> list[Pair]:
    with (LABELS / name).open(encoding="utf-8") as file:
        return [Pair(row["a"], row["b"], row["same"] == "1") for row in csv.DictReader(file, delimiter="\t")]


def phrases_of(pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    return [(pair.text, pair.text_pair) for pair in pairs]


def _cell(scores: np.ndarray, pairs: Sequence[Pair], threshold: float) -> str:
    matches, truth = scores >= threshold, labels_of(pairs)
    return f"{percent((matches == truth).mean())} / {percent(matches[~truth].mean())}"


class Benchmark:
    def __init__(self, flags: argparse.Namespace) -> None:
        self.flags = flags

    @cached_property
    def sets(self) -> dict[str, list[Pair]]:
        """A public set's match comes twice: with a hard miss, and with a random one."""
        split = "test" if self.flags.test else "validation"
        sets = {"fresh pairs": fresh("fresh_pairs.tsv" if self.flags.test else "fresh_pairs_development.tsv")}
        for name, positives in public_matches(self.flags.data, split).items():
            some = random.Random(0).sample(positives, min(len(positives), MOST_MATCHES))
            negatives = Negatives(positives, Synonyms(positives))
            sets[name] = with_negatives(some, negatives, "hard") + with_negatives(some, negatives, "random")
        return sets

    def default(self) -> None:
        matcher, model, sets = Matcher(), shipped_pair_model(), list(self.sets.values())
        start = time.process_time()
        scores = [np.array([one.score for one in matcher.match(phrases_of(own))]) for own in sets]
        speed = sum(map(len, sets)) / (time.process_time() - start)
        alone = [model.calibration(model(phrases_of(own))) for own in sets]
        rows = [
            [name, *map(_cell, found, sets, repeat(threshold))]
            for name, found, threshold in (
                ("`match`", scores, matcher.thresholds.answer),
                (f"`match --threshold {LOOSE}`", scores, LOOSE),
                ("the model alone", alone, model.calibration.threshold),
            )
        ]
        title = f"Accuracy / false matches among misses, at {speed:.0f} pairs a CPU second"
        print_table(title, ["", *self.sets], rows)

    def adversary(self) -> None:
        options = ReadyPairOptions(
            knowledge_dir=str(self.flags.data / "knowledge"), data_dir=str(self.flags.data)
        )
        domains, rows = recipe.Domains.draw(options, self.flags.steps * recipe.BATCH, SEED), []
        for weight in self.flags.weights:
            with tempfile.TemporaryDirectory() as folder:
                arguments = {"output_dir": folder, "eval_strategy": "no", "save_strategy": "no"}
                arguments |= {"max_steps": self.flags.steps}
                trainer = recipe.fit(replace(options, adaptation_weight=weight), arguments, domains)
            areas = [roc_auc_score(labels_of(own), trainer.score(own)) for own in self.sets.values()]
            rows.append([str(weight), *map(percent, areas)])
        print_table("Area under the ROC curve", ["lambda", *self.sets], rows)

    def fine_tuning(self) -> None:
        """The pairs and the budget are those of `benchmarks.pairs --only peers`."""
        positives = public_positives("askapatient", str(self.flags.data / "askapatient"))
        encoder = SentenceEncoder(ENGLISH.encoder)
        phrases = list(dict.fromkeys(phrase for pair in phrases_of(positives) for phrase in pair))
        vectors = dict(zip(phrases, encoder(phrases), strict=True))
        domains = {
            kind: public_target(positives, 0, kind, lambda some: np.stack([vectors[one] for one in some]))
            for kind in ("mixed", "random", "hard")
        }
        target = domains.pop("mixed")
        target = replace(target, validation=random.Random(SEED).sample(target.validation, VALIDATED))
        with tempfile.TemporaryDirectory() as folder:
            arguments = {"output_dir": folder, "max_steps": PEER_STEPS, "eval_steps": 0.5}
            trainer = training.fit(PairOptions(method="target"), target, None, arguments)
        rows = []
        for kind, domain in domains.items():
            found = accuracies(lambda pairs: np.array(trainer.score(pairs)), domain.validation, domain.test)
            rows.append(
                [kind, percent(found["validation"]), percent(found["test"]) if self.flags.test else ""]
            )
        print_table("AskAPatient, after training on its pairs", ["negatives", "validation", "test"], rows)

    def reranking(self) -> None:
        """Adds the model's margin, by a weight, to the logit of each of `link`'s first five candidates."""
        rows = []
        for name in ("askapatient", "ncbi_disease"):
            data = public_mentions(name, str(self.flags.data / name))
            mentions = list({one.text.lower(): one for one in data.validation}.values())
            rankings = Linker(data.terminology).rank([one.text for one in mentions], [""] * len(mentions), 5)
            right = np.zeros(len(RERANKER_WEIGHTS))
            for mention, ranking in zip(mentions, rankings, strict=True):
                if hits := ranking.hits:
                    logits = logit(np.clip([hit.score for hit in hits], 1e-4, 1 - 1e-4))
                    margins = shipped_pair_model()([(mention.text, hit.name) for hit in hits])
                    best = (logits + np.outer(RERANKER_WEIGHTS, margins)).argmax(1)
                    right += [data.terminology[hits[n].term].id in mention.ids for n in best]
            rows.append([name, *map(percent, right / len(mentions))])
        print_table(
            "Top-1 on distinct validation mentions, by weight", ["", *map(str, RERANKER_WEIGHTS)], rows
        )


def main() -> None:
    parts = ("default", "fine_tuning", "adversary", "reranking")
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=parts, default=parts)
    flags.add_argument("--test", action="store_true", help="score the test sets, not the validation ones")
    flags.add_argument("--steps", type=int, default=600, help="for each weight of the adversary")
    flags.add_argument("--weights", type=float, nargs="+", default=(0.0, 0.1, 0.5))
    benchmark = Benchmark(flags.parse_args())
    for part in benchmark.flags.only:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
