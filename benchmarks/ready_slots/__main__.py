"""The ready TSPMN on test data: as `--model ready` beside the default, and alone in its pipeline."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from benchmarks import corpora, teams
from benchmarks.harness import parser, percent, print_table
from medmatch import Detector, load_terminology, ready_slots
from medmatch.models.pipelines import slot_filling

WARM_UP = "I have not been able to get to sleep, and the room goes round."
Find = Callable[[Sequence[str]], list[set[str]]]


def detector(model: str | None, corpus: corpora.Corpus, only_affirmed: bool) -> Find:
    detect = Detector(model, corpus.terms)
    return lambda texts: [
        {one.id for one in found if one.is_affirmed or not only_affirmed} for found in detect.detect(texts)
    ]


def pipeline(corpus: corpora.Corpus) -> Find:
    """It runs only the code that travels in the checkpoint, and so knows no subject or time."""
    fill = slot_filling(ready_slots.cached_checkpoint().folder)
    terms = [term.to_dict() for term in load_terminology(corpus.terms)]
    return lambda texts: [
        {one["id"] for one in found if one["status"] == "present"} for found in fill(texts, terms=terms)
    ]


def row(lists: Sequence[corpora.Corpus], finders: Sequence[Find]) -> list[str]:
    """Return precision, recall, micro-F1, and the characters read in a CPU second."""
    for find in finders:  # the first call fills caches
        find([WARM_UP])
    start, texts = time.process_time(), [text for corpus in lists for text in corpus.texts]
    found = [
        ids
        for corpus, find in zip(lists, finders, strict=True)
        for ids in find([one.text for one in corpus.texts])
    ]
    speed = sum(len(one.text) for one in texts) / (time.process_time() - start)
    return [*map(percent, corpora.figures(found, texts).values()), f"{round(speed, -2):,.0f}"]


def main() -> None:
    given = parser(__doc__).parse_args()
    described = teams.for_testing()
    tables = {"Own categories, with descriptions": described}
    tables["Own categories, names alone"] = [
        corpora.Corpus(teams.names_only(one.terms), one.texts) for one in described
    ]
    tables |= {name: [corpora.load(given.data, name, "test")] for name in ("psytar", "cadec")}
    for title, lists in tables.items():
        is_a_team = title.startswith("Own")
        rows = [
            [name, *row(lists, [detector(model, one, is_a_team) for one in lists])]
            for name, model in (("default", None), ("--model ready", "ready"))
        ]
        if is_a_team:
            rows.append(["pipeline", *row(lists, list(map(pipeline, lists)))])
        print_table(title, ["", "precision", "recall", "micro-F1", "characters a CPU second"], rows)


if __name__ == "__main__":
    main()
