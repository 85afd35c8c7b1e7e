"""What the corpus gives the term vectors, on validation text that people wrote, as more of it is used."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import corpora, teams
from benchmarks.harness import Store, parser, percent, print_table
from medmatch.data.links import public_mentions
from medmatch.terminology import Terminology, load_terminology
from medmatch.training.options import VectorOptions
from medmatch.training.vectors import train_vectors
from medmatch.vectors.table import TermVectors

SHARES = (0.0, 0.1, 0.3, 1.0)
SETS = {"askapatient": "AskAPatient's phrases", "psytar": "PsyTAR's sentences", "msl": "MSL's queries"}


def validation(data: Path, name: str) -> tuple[Terminology, dict[str, set[str]]]:
    """Return the distinct texts that have a label, with their labels."""
    if name == "askapatient":
        phrases = public_mentions(name, str(data / name))
        return phrases.terminology, {one.text.lower(): set(one.ids) for one in phrases.validation}
    corpus = corpora.load(data, name, "validation")
    return load_terminology(corpus.terms), {one.text: one.ids for one in corpus.texts if one.ids}


def top_1(vectors: TermVectors, terms: Terminology, labels: dict[str, set[str]]) -> float:
    nearest = (vectors(list(labels)) @ vectors([term.term for term in terms]).T).argmax(1)
    return float(
        np.mean([terms.ids[best] in ids for best, ids in zip(nearest, labels.values(), strict=True)])
    )


def measure(flags: argparse.Namespace, share: float) -> dict[str, float]:
    folder = flags.runs / f"vectors-{share}"
    options = VectorOptions(
        corpus_dir=str(teams.CORPUS), knowledge_dir=str(flags.data / "knowledge"), corpus_share=share
    )
    train_vectors(options, output_dir=str(folder), max_steps=flags.max_steps)
    return {name: top_1(TermVectors.read(folder), *validation(flags.data, name)) for name in SETS}


def plot(figures: dict[float, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes: Any = figure.subplots()
    for name, label in SETS.items():
        axes.plot(
            [100 * share for share in figures],
            [100 * own[name] for own in figures.values()],
            "o-",
            label=label,
        )
    axes.set(xlabel="share of the corpus used, %", ylabel="nearest term is right, %")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--max-steps", type=int, default=400)
    given = flags.parse_args()
    store = Store(given.runs, "corpus-size")
    figures = {share: store.get(str(share), measure, given, share) for share in SHARES}
    rows = ([f"{share:.0%}", *map(percent, own.values())] for share, own in figures.items())
    print_table("The nearest term by the vectors alone", ["corpus", *SETS.values()], rows)
    plot(figures, given.runs / "corpus-size.png")


if __name__ == "__main__":
    main()
