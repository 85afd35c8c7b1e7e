"""Pairs of phrases from a public data set or a user's file, split by concept."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from medmatch.data.labelled import read_pairs
from medmatch.data.splits import hold_out, load_public
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from modeling_dabimpm.negatives import Embed, Negatives, Pair, Synonyms, spelling

PUBLIC = ("askapatient", "mimic_titles", "ncbi_disease", "hpo", "icd10cm")
FOLDS = 5  # the usual five-fold cross-validation
FEWEST_CONCEPTS = 3  # one is set aside, and a negative needs two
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
    splits = load_public(name, PUBLIC, data_dir, config).values()
    pairs: dict[tuple[str, str], Pair] = {}
    for row in chain.from_iterable(rows.select_columns(["text", "ids", "term"]).to_list() for rows in splits):
        if len(row["ids"]) != 1 or not row["term"]:
            continue
        phrase, concept = spelling(row["text"]), spelling(row["term"])
        if phrase and phrase != concept:
            pairs.setdefault((phrase, concept), Pair(row["text"], row["term"], label=True, concept=concept))
    return list(pairs.values())


def split_fold(positives: Sequence[Pair], fold: int) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Three fifths of the concepts for training, one for validation and one for testing."""
    if not 0 <= fold < FOLDS:
        raise InputError(f"Expected --fold from 0 to {FOLDS - 1}, got {fold}.")
    concepts = sorted({pair.concept for pair in positives})
    random.Random(0).shuffle(concepts)
    fifth = {concept: (place - fold) % FOLDS for place, concept in enumerate(concepts)}
    test = [pair for pair in positives if fifth[pair.concept] == 0]
    validation = [pair for pair in positives if fifth[pair.concept] == 1]
    train = [pair for pair in positives if fifth[pair.concept] > 1]
    return train, validation, test


def with_negatives(positives: Sequence[Pair], negatives: Negatives, kind: str) -> list[Pair]:
    """Return a fixed set to evaluate on: the positives, then one negative for each."""
    rng = random.Random(0)
    shuffled = rng.sample(positives, len(positives))
    hard = round(len(shuffled) * HARD_SHARES[kind])
    made = negatives.hard(shuffled[:hard], ranks=[0] * hard)
    made += [negatives.random(pair, rng) for pair in shuffled[hard:]]
    return [*positives, *filter(None, made)]


def public_target(positives: Sequence[Pair], fold: int, kind: str, embed: Embed | None = None) -> Domain:
    """Return one fold of a public data set. Each split draws its negatives from its own phrases."""
    synonyms = Synonyms(positives)
    train, validation, test = split_fold(positives, fold)
    return Domain(
        train=train,
        negatives=Negatives(train, synonyms, embed),
        validation=with_negatives(validation, Negatives(validation, synonyms, embed), kind),
        test=with_negatives(test, Negatives(test, synonyms, embed), kind),
    )


def with_concepts(pairs: Sequence[Pair]) -> list[Pair]:
    """Give each pair its concept. Phrases that a chain of positive pairs connects are one concept."""
    nodes: dict[str, int] = {}
    starts, ends = [], []
    for pair in pairs:
        start = nodes.setdefault(spelling(pair.text), len(nodes))
        end = nodes.setdefault(spelling(pair.text_pair), len(nodes))
        starts.append(start)
        ends.append(start if pair.label is False else end)  # a negative connects nothing
    graph = coo_matrix(([1] * len(pairs), (starts, ends)), shape=(len(nodes), len(nodes)))
    _, concepts = connected_components(graph, directed=False)
    return [replace(pair, concept=str(concepts[start])) for pair, start in zip(pairs, starts, strict=True)]


def file_pairs(path: str, layout: Layout) -> list[Pair]:
    """A file without labels lists positive pairs."""
    return [Pair(pair.text, pair.text_pair, pair.label is not False) for pair in read_pairs(path, layout)]


def check_some_match(pairs: Sequence[Pair], name: str) -> None:
    if not any(pair.label for pair in pairs):
        raise InputError(f"{name}: every pair is labelled as different. Add pairs that match.")


def own_domain(
    name: str, train: list[Pair], validation: list[Pair] | None, test: list[Pair], kind: str, seed: int
) -> Domain:
    """A domain whose pairs already have their concepts. Sets of positives alone get negatives."""
    check_some_match(train, name)
    positives = [pair for pair in [*train, *(validation or []), *test] if pair.label]
    synonyms = Synonyms(positives)
    needs_negatives = all(pair.label for pair in train)
    if needs_negatives and len({pair.concept for pair in train}) < FEWEST_CONCEPTS:
        raise InputError(
            f"{name}: every pair matches, and they name fewer than three concepts, so no negatives "
            "can be made. Add pairs of other concepts, or pairs labelled as different."
        )
    if validation is None:
        train, validation = hold_out(train, lambda pair: pair.concept, seed, name)
    from_any_split = Negatives(positives, synonyms)

    def for_evaluation(pairs: list[Pair]) -> list[Pair]:
        return with_negatives(pairs, from_any_split, kind) if all(pair.label for pair in pairs) else pairs

    return Domain(
        train=train,
        negatives=Negatives(train, synonyms) if needs_negatives else None,
        validation=for_evaluation(validation),
        test=for_evaluation(test),
    )
