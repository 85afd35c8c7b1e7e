"""Pairs of phrases from a public data set or a user's file, split by concept."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from medmatch.data.labelled import read_pairs
from medmatch.data.splits import hold_out, load_public
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from modeling_dabimpm.negatives import Embed, Negatives, Pair, Synonyms, spelling

PUBLIC = ("askapatient", "mimic_titles", "ncbi_disease", "hpo", "icd10cm")
FOLDS = 5
HARD_SHARES = {"random": 0.0, "mixed": 0.5, "hard": 1.0}


@dataclass(frozen=True)
class Domain:
    """Pairs to train, validate and test on. `negatives` is None if `train` needs none made."""

    train: list[Pair]
    negatives: Negatives | None
    validation: list[Pair]
    test: list[Pair]


def public_positives(name: str, data_dir: str | None) -> list[Pair]:
    """Each distinct phrase with the name of its one concept, unless it is just that name."""
    config = "tabular" if name == "icd10cm" and data_dir is None else None
    pairs: dict[tuple[str, str], Pair] = {}
    for rows in load_public(name, PUBLIC, data_dir, config).values():
        for row in rows.select_columns(["text", "ids", "term"]).to_list():
            if len(row["ids"]) == 1 and row["term"]:
                phrase, concept = spelling(row["text"]), spelling(row["term"])
                if phrase and phrase != concept:
                    pairs.setdefault((phrase, concept), Pair(row["text"], row["term"], True, concept))
    return list(pairs.values())


def split_fold(positives: Sequence[Pair], fold: int) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Three fifths of the concepts for training, one for validation and one for testing."""
    if not 0 <= fold < FOLDS:
        raise InputError(f"Expected --fold from 0 to {FOLDS - 1}, got {fold}.")
    concepts = sorted({pair.concept for pair in positives})
    random.Random(0).shuffle(concepts)
    fifth = {concept: (place - fold) % FOLDS for place, concept in enumerate(concepts)}
    train, validation, test = (
        [pair for pair in positives if fifth[pair.concept] in wanted] for wanted in ((2, 3, 4), (1,), (0,))
    )
    return train, validation, test


def with_negatives(positives: Sequence[Pair], negatives: Negatives, kind: str) -> list[Pair]:
    """A fixed set to evaluate on: the positives, then one negative for each."""
    rng = random.Random(0)
    order = rng.sample(positives, len(positives))
    cut = round(len(order) * HARD_SHARES[kind])
    made = negatives.hard(order[:cut], [0] * cut) + [negatives.random(p, rng) for p in order[cut:]]
    return [*positives, *filter(None, made)]


def public_target(positives: Sequence[Pair], fold: int, kind: str, embed: Embed | None = None) -> Domain:
    synonyms = Synonyms(positives)
    train, validation, test = split_fold(positives, fold)
    validation, test = (with_negatives(p, Negatives(p, synonyms, embed), kind) for p in (validation, test))
    return Domain(train, Negatives(train, synonyms, embed), validation, test)


def with_concepts(pairs: Sequence[Pair]) -> list[Pair]:
    """Phrases that a chain of positive pairs connects are one concept."""
    nodes: dict[str, int] = {}
    edges = [[nodes.setdefault(spelling(p), len(nodes)) for p in (x.text, x.text_pair)] for x in pairs]
    same = [edge for edge, pair in zip(edges, pairs, strict=True) if pair.label is not False]
    graph = coo_matrix(([1] * len(same), ([a for a, _ in same], [b for _, b in same])), [len(nodes)] * 2)
    concepts = connected_components(graph, directed=False)[1]
    return [replace(p, concept=str(concepts[a])) for p, (a, _) in zip(pairs, edges, strict=True)]


def file_pairs(path: str, layout: Layout) -> list[Pair]:
    """A file without labels lists positive pairs."""
    return [Pair(pair.text, pair.text_pair, pair.label is not False) for pair in read_pairs(path, layout)]


def own_domain(
    name: str, train: list[Pair], validation: list[Pair] | None, test: list[Pair], kind: str, seed: int
) -> Domain:
    """A domain whose pairs already have their concepts. Sets of positives alone get negatives."""
    if not any(pair.label for pair in train):
        raise InputError(f"{name}: every pair is labelled as different. Add pairs that match.")
    positives = [pair for pair in [*train, *(validation or []), *test] if pair.label]
    synonyms, needs_negatives = Synonyms(positives), all(pair.label for pair in train)
    if needs_negatives and len({pair.concept for pair in train}) < 3:
        raise InputError(
            f"{name}: every pair matches, and they name fewer than three concepts, so no negatives "
            "can be made. Add pairs of other concepts, or pairs labelled as different."
        )
    if validation is None:
        train, validation = hold_out(train, lambda pair: pair.concept, seed, name)
    anywhere = Negatives(positives, synonyms)
    validation, test = (
        with_negatives(pairs, anywhere, kind) if all(pair.label for pair in pairs) else pairs
        for pairs in (validation, test)
    )
    return Domain(train, Negatives(train, synonyms) if needs_negatives else None, validation, test)
