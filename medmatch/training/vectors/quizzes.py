"""Draws quizzes from the sources: some texts, and a list in which each has to find its term, or none."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, chain

import torch
from tokenizers import Tokenizer
from torch import Tensor

from medmatch.languages import CHINESE, ENGLISH, prevailing
from medmatch.languages.tokens import simplified
from medmatch.training.vectors.sources import Sources, Synonymy

CONCEPTS_PER_QUIZ = 256
SIBLINGS = 4
EXAMPLES_PER_TEAM = 32
SHARE_OF_NOTHING, SHARE_OF_MEDICINES = 0.2, 0.03  # texts that have no term, for each one that has
SHARE_PADDED = 0.5
SHARE_MISSPELT = 0.05
SHARE_OF_DEFINITIONS = 0.2
KINDS = {"everyday": 3, "described": 2, "named": 4, "team": 7}  # how many of each in a batch, on average


@dataclass(frozen=True)
class Quiz:
    """`answers` has the positions of each text's terms."""

    texts: list[str]
    terms: list[str]
    answers: list[list[int]]


class Quizzes(Sequence[Quiz]):
    """Each quiz depends on the seed and its number alone."""

    def __init__(self, sources: Sources, length: int, seed: int) -> None:
        self.sources, self.length, self.seed = sources, length, seed
        concepts = sources.concepts
        self.pools = {
            "everyday": [one for one in concepts if one.is_everyday],
            "described": [one for one in concepts if one.descriptions and not one.is_everyday],
            "named": [one for one in concepts if len(one.names + one.definitions) > 1],
        }
        self.weights = {kind: list(accumulate(map(_weight, pool))) for kind, pool in self.pools.items()}
        self.children: dict[str, list[Synonymy]] = defaultdict(list)
        for concept in concepts:
            for parent in concept.parents:
                self.children[parent].append(concept)
        self.padding = {
            one: [text for text in sources.nothing if prevailing([text]) is one] for one in (ENGLISH, CHINESE)
        }
        self.kinds = [
            kind for kind, count in KINDS.items() if self.pools.get(kind, sources.teams) for _ in range(count)
        ]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, number: int) -> Quiz:  # type: ignore[override]
        if number >= self.length:
            raise IndexError(number)
        rng, kind = random.Random(f"{self.seed} {number}"), self.kinds[number % len(self.kinds)]
        quiz = self._of_team(rng) if kind == "team" else self._of_concepts(kind, rng)
        return (
            quiz if kind == "named" else replace(quiz, texts=[self._padded(text, rng) for text in quiz.texts])
        )

    def _padded(self, text: str, rng: random.Random) -> str:
        """Often add a clause that says nothing, so that its words learn to weigh little."""
        padding = self.padding[prevailing([text])]
        return f"{text} {rng.choice(padding)}" if padding and rng.random() < SHARE_PADDED else text

    def _of_concepts(self, kind: str, rng: random.Random) -> Quiz:
        """Siblings are drawn together, so that they are each other's wrong answers."""
        drawn = rng.choices(self.pools[kind], cum_weights=self.weights[kind], k=CONCEPTS_PER_QUIZ)
        if kind != "everyday":
            drawn = [one for first in drawn[::SIBLINGS] for one in self._with_siblings(first, rng)]
        terms = {concept: position for position, concept in enumerate(dict.fromkeys(drawn))}
        names = [_name(concept, rng) for concept in terms]
        texts = [_text(concept, names[terms[concept]], kind, rng) for concept in drawn]
        answers = [[terms[concept]] for concept in drawn]
        nothing = []
        for others, share in (
            (self.sources.nothing, SHARE_OF_NOTHING),
            (self.sources.medicines, SHARE_OF_MEDICINES),
        ):
            nothing += rng.choices(others, k=round(share * len(texts))) if others and kind != "named" else []
        return Quiz([_misspelt(text, rng) for text in texts + nothing], names, answers + [[]] * len(nothing))

    def _with_siblings(self, concept: Synonymy, rng: random.Random) -> list[Synonymy]:
        siblings = self.children[rng.choice(concept.parents)] if concept.parents else []
        return [concept, *rng.sample(siblings, min(len(siblings), SIBLINGS - 1))]

    def _of_team(self, rng: random.Random) -> Quiz:
        """A category is given by its name, with or without its description."""
        team = rng.choice(self.sources.teams)
        parts = rng.choice([slice(1), slice(2)])
        texts, answers = zip(*rng.choices(team.examples, k=EXAMPLES_PER_TEAM), strict=True)
        return Quiz(list(texts), [" ".join(category[parts]) for category in team.categories], list(answers))


def _weight(concept: Synonymy) -> float:
    """A concept that more was written about is drawn more often, but not in proportion."""
    return (len(concept.descriptions) + min(len(concept.names), 4)) ** 0.5


def _name(concept: Synonymy, rng: random.Random) -> str:
    return concept.names[0] if rng.random() < 0.5 else rng.choice(concept.names)


def _text(concept: Synonymy, name: str, kind: str, rng: random.Random) -> str:
    """Return a description; or of two other names, the one that shares fewer words with this one."""
    if concept.descriptions and kind != "named":
        return rng.choice(concept.descriptions)
    others = [other for other in concept.names if other != name]
    if concept.definitions and (not others or rng.random() < SHARE_OF_DEFINITIONS):
        return rng.choice(concept.definitions)
    words = set(name.lower().split())
    return min(
        rng.choices(others or [name], k=2), key=lambda other: len(words.intersection(other.lower().split()))
    )


def _misspelt(text: str, rng: random.Random) -> str:
    """Now and then drop a letter, so that the pieces of unknown words are learnt too."""
    if rng.random() > SHARE_MISSPELT or prevailing([text]) is CHINESE:
        return text
    place = rng.randrange(len(text))
    return text[:place] + text[place + 1 :]


class QuizCollator:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._ids = cache(lambda word: tokenizer.encode(simplified(word)).ids)

    def __call__(self, quizzes: Sequence[Quiz]) -> dict[str, Tensor | list[Tensor]]:
        """Lay out each quiz's texts and then its terms, with a `[texts, terms]` matrix of its answers."""
        tokens = [
            list(chain.from_iterable(map(self._ids, text.split())))
            for quiz in quizzes
            for text in quiz.texts + quiz.terms
        ]
        answers = []
        for quiz in quizzes:
            answers.append(torch.zeros(len(quiz.texts), len(quiz.terms), dtype=torch.bool))
            rows = [row for row, terms in enumerate(quiz.answers) for _ in terms]
            answers[-1][rows, list(chain.from_iterable(quiz.answers))] = True
        return {
            "input_ids": torch.tensor(list(chain.from_iterable(tokens))),
            "offsets": torch.tensor([0, *accumulate(map(len, tokens[:-1]))]),
            "answers": answers,
        }
