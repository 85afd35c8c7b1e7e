"""Pairs from a terminology alone: its synonyms match, and its siblings and one-word contrasts do not."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from medmatch.data.pairs import Domain, split_fold, with_negatives
from medmatch.errors import InputError
from medmatch.terminology import Terminology
from modeling_dabimpm.negatives import Negatives, Pair, Synonyms, spelling

MOST_PAIRS_OF_A_TERM = 8  # so that terms with many synonyms do not dominate
MOST_CONTRASTS = 50  # names that differ in one place. More than that is a frame, such as "abnormal ... level"
MOST_EVALUATED = 1500  # matches: with their negatives, enough to know an accuracy to a point
FEWEST_CONCEPTS = 15  # three in each of the five folds
AFFIX = 6  # letters: "hypo" and "hyper" before "ension", or "hepato" before "megaly"


class ConfusableNames(Negatives):
    """A hard negative is a sibling's name, or differs in one word; failing those, it is spelt alike."""

    def __init__(self, positives: Sequence[Pair], synonyms: Synonyms, terminology: Terminology) -> None:
        super().__init__(positives, synonyms)
        self._terminology = terminology
        self._concepts = {pair.concept for pair in positives}
        self._with_frame: dict[str, list[str]] = defaultdict(list)
        for name in dict.fromkeys([*self.phrases, *(pair.text for pair in positives)]):
            for frame in _frames(name):
                self._with_frame[frame].append(name)

    def hard(self, pairs: Sequence[Pair], ranks: Sequence[int]) -> list[Pair | None]:
        negatives = [
            self._confusable(pair, random.Random(repr((pair, rank))))
            for pair, rank in zip(pairs, ranks, strict=True)
        ]
        lacking = [number for number, negative in enumerate(negatives) if negative is None]
        alike = super().hard([pairs[number] for number in lacking], [ranks[number] for number in lacking])
        for number, negative in zip(lacking, alike, strict=True):
            negatives[number] = negative
        return negatives

    def _confusable(self, pair: Pair, rng: random.Random) -> Pair | None:
        same = self.synonyms.concepts_of(pair.text) | self.synonyms.concepts_of(pair.text_pair)
        kinds = [self._siblings(pair.concept), self._contrasts(pair.text), self._contrasts(pair.text_pair)]
        usable = [
            [name for name in names if same.isdisjoint(self.synonyms.concepts_of(name))] for names in kinds
        ]
        if not any(usable):
            return None
        return replace(pair, text_pair=rng.choice(rng.choice(list(filter(None, usable)))), label=False)

    def _siblings(self, concept: str) -> list[str]:
        terminology = self._terminology
        names: list[str] = []
        for parent in terminology.parents(terminology.find_id(concept) or 0):
            for child in terminology.children(parent):
                if terminology.ids[child] in self._concepts:
                    names += terminology[child].names
        return names

    def _contrasts(self, name: str) -> list[str]:
        groups = (self._with_frame.get(frame, ()) for frame in _frames(name))
        return [other for group in groups if len(group) <= MOST_CONTRASTS for other in group]


def _frames(name: str) -> list[str]:
    """Return the name with each of its words left open. Of a single word, that is its prefix or its ending.

    >>> _frames("Lung cancer"), _frames("hypotension")
    (['_ cancer', 'lung _'], ['_ension', 'hypote_'])
    """
    words = spelling(name).split()
    if len(words) == 1:
        return [f"_{words[0][-AFFIX:]}", f"{words[0][:AFFIX]}_"]
    return [" ".join([*words[:place], "_", *words[place + 1 :]]) for place in range(len(words))]


def synonym_pairs(terminology: Terminology) -> list[Pair]:
    """Return each synonym with the term's own name, and with the synonym before it."""
    pairs = []
    for term in terminology:
        names = list({spelling(name): name for name in term.names if spelling(name)}.values())
        couples = [(name, names[0]) for name in names[1:]] + list(pairwise(names[1:]))
        pairs += [Pair(*couple, label=True, concept=term.id) for couple in couples[:MOST_PAIRS_OF_A_TERM]]
    return pairs


def _every_name(terminology: Terminology) -> Iterator[Pair]:
    """Yield even the names that are in no pair, or they would become their own term's negatives."""
    for term in terminology:
        yield from (Pair(name, term.term, label=True, concept=term.id) for name in term.names)


def terminology_domain(terminology: Terminology, fold: int, kind: str) -> Domain:
    """Split by concept, so that neither name of an evaluated pair has been trained on."""
    positives = synonym_pairs(terminology)
    if len({pair.concept for pair in positives}) < FEWEST_CONCEPTS:
        raise InputError(
            f"Fewer than {FEWEST_CONCEPTS} of the terms have a synonym. Add some, or pass --train_file."
        )
    synonyms = Synonyms(_every_name(terminology))
    train, *held_out = split_fold(positives, fold)
    evaluated = []
    for split in held_out:
        some = random.Random(0).sample(split, min(len(split), MOST_EVALUATED))
        evaluated.append(with_negatives(some, ConfusableNames(split, synonyms, terminology), kind))
    return Domain(train, ConfusableNames(train, synonyms, terminology), *evaluated)
