"""Teams' own categories and emergencies, through `Detector`'s defaults, beside plain MiniLM.

A finding counts if it is present, the patient's and not hypothetical.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import corpora, teams
from benchmarks.detection import Find, string_matching
from benchmarks.harness import percent, print_table
from benchmarks.minilm import minilm
from medmatch import Detector
from medmatch.calibration import calibration_error
from medmatch.terminology import Terminology


def scores(terms: str | Terminology, texts: Sequence[str]) -> list[dict[str, float]]:
    found = Detector(terms=terms).detect(texts)
    return [{one.id: one.score for one in findings if one.is_affirmed} for findings in found]


def medmatch(terms: str | Terminology) -> Find:
    return lambda texts: list(map(set, scores(terms, texts)))


SYSTEMS = {"string matching": string_matching, "MiniLM": minilm, "medmatch": medmatch}


def texts_of(corpus: corpora.Corpus) -> list[str]:
    return [labelled.text for labelled in corpus.texts]


def team_row(system: str, lists: list[corpora.Corpus]) -> list[str]:
    """Return each team's micro-F1, and then the precision, recall and micro-F1 of all together."""
    found = [SYSTEMS[system](one.terms)(texts_of(one)) for one in lists]
    each = [corpora.figures(ids, one.texts)["micro_f1"] for ids, one in zip(found, lists, strict=True)]
    pooled = corpora.figures(
        [ids for own in found for ids in own], [text for one in lists for text in one.texts]
    )
    return list(map(percent, [*each, *pooled.values()]))


def whoever_has_it(terms: str | Terminology) -> Find:
    """A carer's "my father" is a relative to medmatch, so an alarm should not be filtered by its subject."""
    detector = Detector(terms=terms)
    return lambda texts: [
        {one.id for one in found if one.status == "present"} for found in detector.detect(texts)
    ]


def emergency_row(find: Find, corpus: corpora.Corpus) -> list[int]:
    alarms = set().union(*(labelled.ids for labelled in corpus.texts))
    pairs = list(zip(find(texts_of(corpus)), corpus.texts, strict=True))
    found = sum(bool(ids & labelled.ids) for ids, labelled in pairs)
    return [found, sum(bool(ids & alarms) for ids, labelled in pairs if not labelled.ids)]


def miscalibration(lists: list[corpora.Corpus]) -> float:
    decisions = [
        (score, id in labelled.ids)
        for one in lists
        for found, labelled in zip(scores(one.terms, texts_of(one)), one.texts, strict=True)
        for id, score in found.items()
    ]
    claimed, truth = map(np.array, zip(*decisions, strict=True))
    return calibration_error(claimed, truth)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=teams.LABELS / "categories",
        help="NAME.jsonl and NAME_terms.csv",
    )
    flags.add_argument("--systems", nargs="+", choices=tuple(SYSTEMS), default=tuple(SYSTEMS))
    flags.add_argument("--emergencies", type=Path, default=teams.LABELS / "emergencies.jsonl")
    given = flags.parse_args()
    paths = sorted(given.folder.glob("*.jsonl"))
    described = list(map(teams.of_file, paths))
    bare = [corpora.Corpus(teams.names_only(one.terms), one.texts) for one in described]
    header = ["", *(path.stem for path in paths), "precision", "recall", "micro-F1"]
    for title, lists in (("With descriptions", described), ("Names alone", bare)):
        print_table(title, header, ([system, *team_row(system, lists)] for system in given.systems))
        print(f"\nThe calibration error of medmatch's findings: {miscalibration(lists):.3f}")
    alarms = teams.of_file(given.emergencies)
    systems = {name: SYSTEMS[name] for name in given.systems} | {"medmatch, of any subject": whoever_has_it}
    rows = ([name, *emergency_row(make(alarms.terms), alarms)] for name, make in systems.items())
    print_table("Emergencies", ["", "found", "false alarms"], rows)


if __name__ == "__main__":
    main()
