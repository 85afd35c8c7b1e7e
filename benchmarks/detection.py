"""Detection with no labels, through `Detector`'s defaults, beside string matching, FastHPOCR and MiniLM."""

from __future__ import annotations

import argparse
import contextlib
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import ahocorasick

from benchmarks import corpora
from benchmarks.harness import Store, parser, percent, print_table
from benchmarks.minilm import minilm
from dataset_scripts import psytar
from dataset_scripts.terminologies import packaged
from medmatch import Detector
from medmatch.terminology import Terminology, load_terminology

CORPORA = ("biocreative", "case_reports", "gsc", "msl", "psytar", "cadec")
PRECISION = 0.9

Find = Callable[[Sequence[str]], list[set[str]]]


def medmatch(terms: str | Terminology) -> Find:
    detector = Detector(terms=terms)
    return lambda texts: [{finding.id for finding in found} for found in detector.detect(texts)]


def string_matching(terms: str | Terminology) -> Find:
    """Every name and synonym in any case, as whole words where there are spaces; the longest wins."""
    automaton = ahocorasick.Automaton()
    for term in reversed(load_terminology(terms).terms):
        for name in term.names:
            automaton.add_word(name.lower(), (len(name), term.id))
    automaton.make_automaton()

    def find(text: str) -> set[str]:
        matches = [(last + 1 - size, last + 1, id) for last, (size, id) in automaton.iter(text)]
        whole = [
            (a, b, id) for a, b, id in matches if not (_is_inside_word(text, a) or _is_inside_word(text, b))
        ]
        return {id for a, b, id in whole if not any(c <= a and b <= d and d - c > b - a for c, d, _ in whole)}

    return lambda texts: [find(text.lower()) for text in texts]


def _is_inside_word(text: str, place: int) -> bool:
    return place > 0 and bool(re.fullmatch("[a-z0-9]{2}", text[place - 1 : place + 1]))


@cache
def fasthpocr(runs: Path) -> Find:
    """Its index of the same HPO release is built once."""
    from FastHPOCR.cr.CRIndexKB import CRIndexKB
    from FastHPOCR.HPOAnnotator import HPOAnnotator
    from FastHPOCR.IndexHPO import IndexHPO

    class QuickerToSave(CRIndexKB):
        """Writes the same file. The original scans all words for each cluster, for over nine minutes."""

        def serialize(self, path: str, clusters: dict[str, str]) -> None:
            self.members = defaultdict(list)
            for word, cluster in clusters.items():
                self.members[cluster].append(word)
            super().serialize(path, clusters)

        def compileClusterList(self, cluster: str, clusters: dict[str, str]) -> list[str]:
            return list(self.members[cluster])

    index = runs / "fasthpocr" / "hp.index"
    if not index.is_file():
        index.parent.mkdir(parents=True, exist_ok=True)
        indexer = IndexHPO(str(packaged("hpo")), str(index.parent))
        indexer.crIndexKB = QuickerToSave()
        with contextlib.redirect_stdout(sys.stderr):
            indexer.index()
    annotator, current = HPOAnnotator(str(index)), corpora.current_hpo_ids()

    def find(text: str) -> set[str]:
        ids = (annotation.getHPOUri() for annotation in annotator.annotate(text, longestMatch=True))
        return {current[id] for id in ids if id in current}

    return lambda texts: list(map(find, texts))


def accuracy(flags: argparse.Namespace, name: str, system: str) -> dict[str, float] | None:
    corpus = corpora.load(flags.data, name, "test")
    if system == ("MiniLM" if corpus.terms == "hpo" else "FastHPOCR"):
        return None
    makers = {"medmatch": medmatch, "string matching": string_matching, "MiniLM": minilm}
    find = makers[system](corpus.terms) if system in makers else fasthpocr(flags.runs)
    return corpora.figures(find([labelled.text for labelled in corpus.texts]), corpus.texts)


def precision_of_unmarked(flags: argparse.Namespace, name: str) -> dict[str, float]:
    corpus = corpora.load(flags.data, name, "test")
    found = Detector(terms=corpus.terms, min_precision=PRECISION).detect([one.text for one in corpus.texts])
    return corpora.figures(
        [[one.id for one in findings if not one.review] for findings in found], corpus.texts
    )


def false_findings(flags: argparse.Namespace) -> dict[str, Any]:
    """For each 100 sentences of PsyTAR's test posts in which its annotators mapped no concept."""
    texts, concepts = psytar.read(str(flags.data / "psytar" / "PsyTAR_dataset.xlsx"))
    empty = [
        text
        for sentence, text in texts.items()
        if sentence not in concepts and psytar.split_of(sentence) == "test"
    ]
    terms = corpora.load(flags.data, "psytar", "test").terms
    results: dict[str, Any] = {"sentences": len(empty)}
    for name, make in (("medmatch", medmatch), ("string matching", string_matching)):
        results[name] = 100 * sum(map(len, make(terms)(empty))) / len(empty)
    return results


def main() -> None:
    flags = parser(__doc__)
    systems = ("string matching", "FastHPOCR", "MiniLM", "medmatch")
    flags.add_argument("--systems", nargs="+", choices=systems, default=systems)
    given = flags.parse_args()
    store, rows = Store(given.runs, "detection"), []
    for name in CORPORA:
        for system in given.systems:
            if figures := store.get(f"{name}, {system}", accuracy, given, name, system):
                rows.append([name, system, *map(percent, figures.values())])
    print_table("Test data, longest matches", ["", "", "precision", "recall", "micro-F1"], rows)
    if "medmatch" in given.systems:
        unmarked = {
            name: store.get(f"{name}, unmarked", precision_of_unmarked, given, name) for name in CORPORA
        }
        rows = [[name, percent(one["precision"]), percent(one["recall"])] for name, one in unmarked.items()]
        print_table(
            f"Findings that --min-precision {PRECISION} does not mark", ["", "precision", "recall"], rows
        )
        false = store.get("false findings", false_findings, given)
        print_table("PsyTAR: findings in 100 sentences that have none", list(false), [list(false.values())])


if __name__ == "__main__":
    main()
