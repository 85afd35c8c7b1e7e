"""The DA-BiMPM paper's baselines and Figure 2, and hard negatives. Its Table 4 is in `adaptation`."""

from __future__ import annotations

import argparse
import random
import shutil
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks import pair_baselines as baselines
from benchmarks.harness import Store, parser, percent, print_table
from medmatch.data.pairs import Domain, own_domain, public_positives, public_target
from medmatch.languages import ENGLISH
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.training import running
from medmatch.training.feeds import feeds_of
from medmatch.training.options import PairOptions
from medmatch.training.pairs import fit
from modeling_dabimpm.sampling import PairStream

FOLDERS = {"askapatient": "askapatient", "mimic_titles": "mimic3_demo", "icd10cm": "icd10cm"}
VALIDATED, SEED = 800, 42
ENCODERS = {"BiMPM, LSTM": "lstm", "BiMPM, transformer": "transformer", "BiMPM, cross": "cross"}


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
        self.words = cache(baselines.summed_word_vectors)
        self.encoder = SentenceEncoder(ENGLISH.encoder)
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
        return replace(source, validation=random.Random(SEED).sample(source.validation, VALIDATED))

    def _fit(self, options: PairOptions, target: Domain, **arguments: Any) -> Any:
        if options.encoder == "lstm":  # the paper's model, and not the ready one
            options = replace(options, model_name_or_path=ENGLISH.encoder)
        folder = self.flags.runs / "pairs-in-training"
        shutil.rmtree(folder, ignore_errors=True)
        arguments = {"output_dir": str(folder), "max_steps": self.flags.steps, "eval_steps": 0.5, **arguments}
        trainer = fit(options, target, None if options.method == "target" else self.source(), arguments)
        running.restore_calibration(trainer)
        return trainer

    def _baseline(self, model: str, name: str, fold: int, method: str) -> dict[str, float]:
        target = self.target(name, fold, "random")
        feeds = feeds_of(PairOptions(method=method, negatives="random"), target, self.source(), SEED)
        stream = PairStream(feeds, self.flags.steps * 64, SEED)
        if model == "Siamese-LSTM":
            score = baselines.siamese(stream)
        elif model in ("SVM", "Random forest"):
            train = [stream[index][0] for index in range(len(stream))]
            score = baselines.classifier(model, self.words(), train)
        else:
            score = baselines.cosine(self.words() if model == "Cosine" else self.embed)
        return baselines.accuracies(score, target.validation, target.test)

    def baseline(self, model: str, name: str, method: str) -> str:
        folds = self.folds[name][: self.flags.svm_folds if model == "SVM" else None]
        keys = ((f"{name} {fold} {model} {method}", fold) for fold in folds)
        return percent(
            self.store.get(key, self._baseline, model, name, fold, method)["test"] for key, fold in keys
        )

    def table_3(self) -> None:
        columns = [(name, method) for name in self.folds for method in ("both", "target")]
        rows = [
            [model, *(self.baseline(model, name, "target" if "osine" in model else m) for name, m in columns)]
            for model in ("Cosine", "SVM", "Random forest", "Siamese-LSTM", "Sentence-embedding cosine")
        ]
        print_table("Table 3: test accuracy", ["", *map(" ".join, columns)], rows)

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
            small = replace(target, validation=random.Random(SEED).sample(target.validation, VALIDATED))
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
        options = PairOptions(negatives="random", method="adversarial")
        history = self._fit(
            options, self.target("askapatient", 0, "random"), eval_steps=0.1
        ).state.log_history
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
    parts = ("table_3", "peers", "figure_2")
    flags = parser(__doc__)
    flags.add_argument("--steps", type=int, default=700, help="of 64 pairs, as in `adaptation`")
    flags.add_argument("--peer_steps", type=int, default=300, help="of 64 pairs, for BiMPM and each peer")
    flags.add_argument("--targets", nargs="+", default=("askapatient", "mimic_titles"))
    flags.add_argument("--mimic_folds", type=int, default=1)
    flags.add_argument("--svm_folds", type=int, default=1, help="each takes minutes")
    flags.add_argument("--only", nargs="+", choices=parts, default=parts)
    benchmark = Benchmark(flags.parse_args())
    for part in benchmark.flags.only:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
