"""The DA-BiMPM paper's Tables 3 and 4 and Figure 2, when the adversary helps, and hard negatives."""

from __future__ import annotations

import argparse
import random
import shutil
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import pair_baselines as baselines
from benchmarks.harness import Store, parser, percent, print_table
from medmatch.data.pairs import Domain, own_domain, public_positives, public_target
from medmatch.languages import ENGLISH_ENCODER
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.training import running
from medmatch.training.feeds import feeds_of
from medmatch.training.options import PairOptions
from medmatch.training.pairs import figures_of, fit
from modeling_dabimpm.sampling import PairStream
from modeling_dabimpm.scoring_dabimpm import PairScorer

FOLDERS = {"askapatient": "askapatient", "mimic_titles": "mimic3_demo", "icd10cm": "icd10cm"}
CLASSICAL_PAIRS, PROBED, SEED = 3000, 400, 42
SETTINGS = {
    "BiMPM, source only": "source",
    "BiMPM, target only": "target",
    "BiMPM, source and target": "both",
    "DDC, unsupervised": "ddc",
    "DA-BiMPM, unsupervised": "unsupervised",
    "DA-BiMPM, supervised": "adversarial",
}
ENCODERS = {"BiMPM, LSTM": "lstm", "BiMPM, transformer": "transformer", "BiMPM, cross": "cross"}
ADVERSARIES: dict[str, dict[str, bool]] = {
    "lambda 0.5": {},
    "ramp": {"ramp": True},
    "ramp, conditioned": {"ramp": True, "conditioned": True},
}


class Benchmark:
    def __init__(self, flags: argparse.Namespace) -> None:
        self.flags, self.store = flags, Store(flags.runs, f"pairs-{flags.steps}")
        self.folds = {"askapatient": range(5), "mimic_titles": range(flags.mimic_folds)}
        self.folds = {name: self.folds[name] for name in flags.targets}
        self.positives, self.target, self.source = (
            cache(self._positives),
            cache(self._target),
            cache(self._source),
        )
        self.words, self.source_only = cache(baselines.summed_word_vectors), cache(self._source_only)
        self.encoder = SentenceEncoder(ENGLISH_ENCODER)
        self._vectors: dict[str, np.ndarray] = {}

    def embed(self, phrases: list[str]) -> np.ndarray:
        if new := [phrase for phrase in phrases if phrase not in self._vectors]:
            self._vectors.update(zip(new, self.encoder(new), strict=True))
        return np.stack([self._vectors[phrase] for phrase in phrases])

    def _positives(self, name: str) -> Any:
        return public_positives(name, str(self.flags.data / FOLDERS[name]))

    def _target(self, name: str, fold: int, negatives: str) -> Domain:
        return public_target(self.positives(name), fold, negatives, self.embed)

    def _source(self) -> Domain:
        source = own_domain("icd10cm", self.positives("icd10cm"), None, [], "random", SEED)
        return replace(source, validation=random.Random(SEED).sample(source.validation, 2 * PROBED))

    def _fit(self, options: PairOptions, target: Domain, **arguments: Any) -> Any:
        """Runs meet equally many pairs of each domain, so those with the source take twice the steps."""
        folder = self.flags.runs / "pairs-in-training"
        shutil.rmtree(folder, ignore_errors=True)
        steps = self.flags.steps * (1 if options.method in ("target", "source") else 2)
        arguments = {"output_dir": str(folder), "max_steps": steps, "eval_steps": 0.5, **arguments}
        trainer = fit(options, target, None if options.method == "target" else self.source(), arguments)
        running.restore_calibration(trainer)
        return trainer

    def _source_only(self) -> Any:
        return self._fit(
            PairOptions(method="source", negatives="random"), self.target("askapatient", 0, "random")
        )

    def _bimpm(self, name: str, fold: int, options: PairOptions, **arguments: Any) -> dict[str, Any]:
        target = self.target(name, fold, options.negatives)
        trainer = (
            self.source_only() if options.method == "source" else self._fit(options, target, **arguments)
        )
        scorer = PairScorer(trainer.model.eval(), trainer.processing_class)
        pairs = [*self.source().validation[:PROBED], *random.Random(SEED).sample(target.validation, PROBED)]
        features = scorer.features([(pair.text, pair.text_pair) for pair in pairs]).cpu().numpy()
        probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=300))
        return {
            **{s: figures_of(trainer, getattr(target, s))["accuracy"] for s in ("validation", "test")},
            "probe": cross_val_score(probe, features, [0] * PROBED + [1] * PROBED, cv=3).mean(),
            "history": trainer.state.log_history,
        }

    def bimpm(self, name: str, fold: int, **settings: Any) -> dict[str, Any]:
        options = PairOptions(negatives="random", **settings)
        plotted = (name, fold, settings) == ("askapatient", 0, {"method": "adversarial"})
        arguments = {"eval_steps": 0.1} if plotted else {}
        return self.store.get(f"{name} {fold} {settings}", self._bimpm, name, fold, options, **arguments)

    def _baseline(self, model: str, name: str, fold: int, method: str) -> dict[str, float]:
        target = self.target(name, fold, "random")
        feeds = feeds_of(PairOptions(method=method, negatives="random"), target, self.source(), SEED)
        stream = PairStream(feeds, self.flags.steps * 64 * len(feeds), SEED)
        if model == "Siamese-LSTM":
            score = baselines.siamese(stream)
        elif model in ("SVM", "Random forest"):
            train = [stream[index][0] for index in range(CLASSICAL_PAIRS * len(feeds))]
            score = baselines.classifier(model, self.words(), train)
        else:
            score = baselines.cosine(self.words() if model == "Cosine" else self.embed)
        return baselines.accuracies(score, target.validation, target.test)

    def baseline(self, model: str, name: str, method: str) -> str:
        keys = ((f"{name} {fold} {model} {method}", fold) for fold in self.folds[name])
        return percent(
            self.store.get(key, self._baseline, model, name, fold, method)["test"] for key, fold in keys
        )

    def over_folds(self, name: str, figure: str, method: str) -> str:
        return percent(self.bimpm(name, fold, method=method)[figure] for fold in self.folds[name])

    def table_4(self) -> None:
        columns = [(name, figure) for figure in ("test", "validation", "probe") for name in self.folds]
        rows = [
            [row, *(self.over_folds(*column, method) for column in columns)]
            for row, method in SETTINGS.items()
        ]
        print_table("Table 4: accuracy, and the domain probe's", ["", *map(" ".join, columns)], rows)

    def table_3(self) -> None:
        columns = [(name, method) for name in self.folds for method in ("both", "target")]
        rows = [
            [model, *(self.baseline(model, name, "target" if "osine" in model else m) for name, m in columns)]
            for model in ("Cosine", "SVM", "Random forest", "Siamese-LSTM", "Sentence-embedding cosine")
        ]
        rows.append(["BiMPM", *(self.over_folds(name, "test", method) for name, method in columns)])
        rows.append(
            [
                "DA-BiMPM",
                *(self.over_folds(n, "test", "adversarial") if m == "both" else "" for n, m in columns),
            ]
        )
        print_table("Table 3: test accuracy", ["", *map(" ".join, columns)], rows)

    def adversaries(self) -> None:
        rows = []
        for labels in (0, 100, 1000, None):
            few = {"target_labels": labels} if labels else {}
            plain, adapted = ("source", "unsupervised") if labels == 0 else ("both", "adversarial")
            runs = [{"method": plain, **few}] + [
                {"method": adapted, **few, **a} for a in ADVERSARIES.values()
            ]
            cells = [self.bimpm("askapatient", 0, **run) for run in runs]
            rows.append(
                [
                    "all" if labels is None else labels,
                    *(f"{percent(c['validation'])} / {percent(c['test'])}" for c in cells),
                ]
            )
        print_table("AskAPatient, fold 0: validation / test", ["target labels", "none", *ADVERSARIES], rows)

    def _peer(self, model: str, name: str) -> dict[str, float]:
        """All train on mixed negatives of the target; each kind of negative has its own threshold."""
        target, options = self.target(name, 0, "mixed"), PairOptions(method="target")
        steps, batch = self.flags.peer_steps, 64
        if model == "Sentence-embedding cosine":
            score = baselines.cosine(self.embed)
        elif model == "CrossEncoder":
            score = baselines.cross_encoder(
                PairStream(feeds_of(options, target, None, SEED), steps * batch, SEED), batch
            )
        else:
            arguments: dict[str, Any] = {"max_steps": steps}
            options = replace(options, encoder=ENCODERS[model])
            small = replace(target, validation=random.Random(SEED).sample(target.validation, 2 * PROBED))
            trainer = self._fit(options, small, **arguments)
            score = lambda pairs: np.array(trainer.score(pairs))  # noqa: E731
        sets = {kind: self.target(name, 0, kind) for kind in ("random", "hard")}
        remembered = baselines.remembered(score)
        return {
            f"{kind} {split}": value
            for kind, domain in sets.items()
            for split, value in baselines.accuracies(remembered, domain.validation, domain.test).items()
        }

    def peers(self) -> None:
        store = Store(self.flags.runs, f"pair-peers-{self.flags.peer_steps}")
        rows = []
        for model in ("Sentence-embedding cosine", *ENCODERS, "CrossEncoder"):
            cells = [store.get(f"{name} {model}", self._peer, model, name) for name in self.folds]
            rows.append(
                [
                    model,
                    *(
                        f"{percent(c[f'{k} validation'])} / {percent(c[f'{k} test'])}"
                        for c in cells
                        for k in ("random", "hard")
                    ),
                ]
            )
        header = [f"{name}, {kind}" for name in self.folds for kind in ("random", "hard")]
        print_table("Fold 0, by kind of negative: validation / test", ["", *header], rows)

    def figure_2(self) -> None:
        history = self.bimpm("askapatient", 0, method="adversarial")["history"]
        figure = Figure(figsize=(8, 3), layout="constrained")
        names = (["matching_loss", "domain_loss", "joint_loss"], ["eval_accuracy"])
        for axes, title, own in zip(
            figure.subplots(1, 2), ("Training losses", "Validation accuracy"), names, strict=True
        ):
            for name in own:
                axes.plot(
                    *zip(*((e["step"], e[name]) for e in history if name in e), strict=True), label=name
                )
            axes.set(title=title, xlabel="step")
        figure.axes[0].legend()
        figure.savefig(self.flags.runs / "dabimpm-training.png", dpi=100)


def main() -> None:
    parts = ("table_4", "table_3", "adversaries", "peers", "figure_2")
    flags = parser(__doc__)
    flags.add_argument("--steps", type=int, default=60, help="of 64 pairs, for each domain")
    flags.add_argument("--peer_steps", type=int, default=300, help="of 64 pairs, for BiMPM and each peer")
    flags.add_argument("--targets", nargs="+", default=("askapatient", "mimic_titles"))
    flags.add_argument("--mimic_folds", type=int, default=1)
    flags.add_argument("--only", nargs="+", choices=parts, default=parts)
    benchmark = Benchmark(flags.parse_args())
    for part in benchmark.flags.only:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
