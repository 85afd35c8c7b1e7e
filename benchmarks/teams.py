"""Teams' own categories with their labelled messages: the corpus's validation teams, and the test teams."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import dataset_scripts
from benchmarks.corpora import Corpus, Labelled, hpo_ids_by_name, json_lines
from medmatch.lexicon.names import shared_form
from medmatch.terminology import Term, Terminology, load_terminology

CORPUS = Path(__file__).parent.parent / "corpus"
LABELS = Path(__file__).with_name("labels")
SHORT_LISTS, LONGEST_SHORT_LIST = 3, 10

Row = dict[str, Any]


def of_file(messages: Path) -> Corpus:
    """Read `NAME.jsonl`, with `NAME_terms.csv` beside it."""
    terms = load_terminology(messages.with_name(f"{messages.stem}_terms.csv"))
    return Corpus(terms, [Labelled(row["text"], set(row["labels"])) for row in json_lines(messages)])


def for_testing() -> list[Corpus]:
    return list(map(of_file, sorted((LABELS / "categories").glob("*.jsonl"))))


def of_corpus() -> dict[str, tuple[Terminology, list[Row]]]:
    """Return the validation teams."""
    terms: dict[str, list[Row]] = defaultdict(list)
    messages: dict[str, list[Row]] = defaultdict(list)
    for name, rows in (("terms", terms), ("messages", messages)):
        for row in dataset_scripts.load("medmatch_corpus", name, CORPUS)["validation"].to_list():
            rows[row["team"]].append(row)
    return {team: (Terminology(map(Term.from_dict, terms[team])), messages[team]) for team in terms}


def names_only(terms: str | Terminology) -> Terminology:
    return Terminology(replace(term, description=None) for term in load_terminology(terms))


def lists_of(team: str, terms: Terminology, messages: list[Row]) -> Iterator[tuple[str, Corpus]]:
    """Yield a team's messages against its list, against the names alone, and against a few of those."""
    rng = random.Random(team)
    bare = list(names_only(terms))
    lists = [("described", list(terms)), ("names alone", bare)]
    lists += [
        ("short", rng.sample(bare, min(len(bare), rng.randint(1, LONGEST_SHORT_LIST))))
        for _ in range(SHORT_LISTS)
    ]
    for kind, own in lists:
        ids = {term.id: term.id for term in own}
        yield kind, Corpus(Terminology(own), [_labelled(row, ids, by_name=False) for row in messages])


def in_hpo(teams: dict[str, tuple[Terminology, list[Row]]]) -> Corpus:
    """Return against HPO the messages whose every label names a term there. Near relatives are unjudged."""
    hpo, by_name, texts = load_terminology("hpo"), hpo_ids_by_name(), []
    for terms, messages in teams.values():
        names = {term.id: term.term for term in terms}
        for row in messages:
            forms = {m["term"]: shared_form(names.get(m["term"], m["term"])) for m in row["mentions"]}
            if not by_name.keys() >= set(forms.values()):
                continue
            labelled = _labelled(row, {label: by_name[form] for label, form in forms.items()}, by_name=True)
            found = hpo.positions(labelled.spans, "labels")
            relatives = hpo.hierarchy.with_ancestors(found) | {
                child for one in found for child in hpo.children(one)
            }
            others = {hpo.ids[position] for position in relatives.difference(found)}
            texts.append(replace(labelled, ignored=others))
    return Corpus("hpo", texts)


def _labelled(row: Row, ids: dict[str, str], by_name: bool) -> Labelled:
    """`ids` has the term of each label that counts. Unlisted problems count only `by_name`."""
    spans, kinds = defaultdict(list), defaultdict(set)
    for mention in row["mentions"]:
        if mention["term"] in ids and (mention["listed"] or by_name):
            id = ids[mention["term"]]
            spans[id].append((mention["start"], mention["end"]))
            kinds[mention["status"] if mention["subject"] == "patient" else "uncertain"].add(id)
    present = kinds["present"]
    return Labelled(
        row["text"],
        present,
        dict(spans),
        denied=kinds["absent"] - present,
        doubted=kinds["uncertain"] - present,
    )
