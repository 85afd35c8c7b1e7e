"""Draws the exercises of pre-training: some texts, and terms that are easily taken for each other."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from medmatch.training.ready_slots.neighbours import Neighbours, is_doubtful, opposites_of
from medmatch.training.ready_slots.sources import ReadySources
from medmatch.training.vectors.sources import Synonymy
from medmatch.vectors.table import TermVectors
from modeling_tspmn import STATUSES
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.texts_tspmn import described

# Each kind, as often as it is drawn. Each exercise has about 500 tokens.
KINDS = (
    *("team", "everyday", "team", "running", "team", "everyday", "described", "senses"),
    *("team", "everyday", "team", "running", "team", "everyday", "named", "everyday"),
)
MESSAGES, PASSAGES, SENSES, SENTENCES_PER_SENSE = 16, 10, 8, 3
GROUPS, GROUP_SIZE, TEXTS_PER_CONCEPT = 5, 4, 2
NOTHING_DRAWN, NOTHING_KEPT = 300, 8  # the clauses that state no problem, of which the likest are kept
SHARE_DESCRIBED, SHARE_DEFINED = 0.5, 0.15  # of teams' lists, and of other terms
SHARE_BY_SYNONYM, SHARE_PADDED, SHARE_OPPOSED = 0.3, 0.2, 0.4
SURE = 0.6  # a lower score of the default detector's is too often wrong to learn from
PRESENT = STATUSES.index("present")


@dataclass(frozen=True)
class Exercise:
    """
    Args:
        examples: Their labels index `terms`. A term that has the label 0 is always asked about.
        unjudged: For each example, the terms that it may or may not express, which are never asked about.
    """

    terms: list[str]
    examples: list[SlotExample]
    unjudged: list[set[int]]


class Exercises(Sequence[Exercise]):
    """Each exercise depends on the seed and its number alone."""

    def __init__(self, sources: ReadySources, vectors: TermVectors, length: int, seed: int) -> None:
        self.sources, self.vectors, self.length, self.seed = sources, vectors, length, seed
        concepts = sources.concepts
        pools = {
            "everyday": [one for one in concepts if one.is_everyday and one.descriptions],
            "described": [one for one in concepts if one.descriptions and not one.is_everyday],
            "named": [one for one in concepts if len(one.names + one.definitions) > 1],
        }
        self.pools = {kind: pool for kind, pool in pools.items() if pool}
        self.neighbours = {
            kind: Neighbours([one.names[0] for one in pool], [one.parents for one in pool], vectors)
            for kind, pool in self.pools.items()
        }
        terms = sources.running.terms
        self.neighbours["running"] = Neighbours([t.term for t in terms], [t.parents for t in terms], vectors)
        self.nothing = vectors(sources.nothing)
        held = self.pools | {"team": sources.teams, "senses": sources.senses, "running": terms}
        self.kinds = [kind for kind in KINDS if held.get(kind)]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, number: int) -> Exercise:  # type: ignore[override]
        if number >= self.length:
            raise IndexError(number)
        rng, kind = random.Random(f"{self.seed} {number}"), self.kinds[number % len(self.kinds)]
        if kind in self.pools:
            return self._of_concepts(kind, rng)
        return {"team": self._of_team, "senses": self._of_senses, "running": self._of_running_text}[kind](rng)

    def _of_team(self, rng: random.Random) -> Exercise:
        team, has_descriptions = rng.choice(self.sources.teams), rng.random() < SHARE_DESCRIBED
        terms = [described(term.term, term.description if has_descriptions else None) for term in team.terms]
        examples = _some(team.examples, MESSAGES, rng)
        return Exercise(terms, examples, [set() for _ in examples])

    def _of_senses(self, rng: random.Random) -> Exercise:
        names, examples = _some(list(self.sources.senses), SENSES, rng), []
        for term, name in enumerate(names):
            sentences = _some(self.sources.senses[name], SENTENCES_PER_SENSE, rng)
            examples += [SlotExample(sentence, {term: float(is_meant)}) for sentence, is_meant in sentences]
        return Exercise(names, examples, [set(range(len(names))) - set(one.labels) for one in examples])

    def _of_concepts(self, kind: str, rng: random.Random) -> Exercise:
        """Siblings, neighbours and opposites are each other's wrong answers."""
        pool, neighbours = self.pools[kind], self.neighbours[kind]
        groups = (neighbours.group(rng.randrange(len(pool)), GROUP_SIZE, rng) for _ in range(GROUPS))
        drawn = [pool[number] for number in dict.fromkeys(number for group in groups for number in group)]
        names = [rng.choice(one.names) if rng.random() < SHARE_BY_SYNONYM else one.names[0] for one in drawn]
        terms = [_perhaps_defined(name, one, kind, rng) for name, one in zip(names, drawn, strict=True)]
        doubts = self._doubts([{one.names[0], name} for one, name in zip(drawn, names, strict=True)])
        examples, unjudged = [], []
        for term, concept in enumerate(drawn):
            opposites = _some(opposites_of(names[term], concept.names), rng.random() < SHARE_OPPOSED, rng)
            labels = {term: 1.0} | dict.fromkeys(range(len(terms), len(terms) + len(opposites)), 0.0)
            terms += opposites
            for text in self._texts(concept, names[term], kind, rng):
                examples.append(SlotExample(text, labels, {term: PRESENT}))
                unjudged.append(doubts[term])
        # Another concept's opposite may be this very one.
        unjudged = [own | set(range(len(drawn), len(terms))) for own in unjudged]
        nothing = [] if kind == "named" else self._likest_nothing(names, rng)
        return Exercise(terms, examples + nothing, unjudged + [set() for _ in nothing])

    def _doubts(self, names: list[set[str]]) -> list[set[int]]:
        """Return for each of these concepts the others that a text about it may express too."""
        every = sorted(set().union(*names))
        vector = dict(zip(every, self.vectors(every), strict=True))
        return [
            {
                number
                for number, other in enumerate(names)
                if any(is_doubtful(a, b, vector[a] @ vector[b]) for a, b in product(own, other))
            }
            for own in names
        ]

    def _texts(self, concept: Synonymy, name: str, kind: str, rng: random.Random) -> list[str]:
        if kind == "named":
            others = [other for other in concept.names if other != name]
            return _some(others + concept.definitions * len(others or [name]), TEXTS_PER_CONCEPT, rng)
        texts = _some(concept.descriptions, TEXTS_PER_CONCEPT, rng)
        return [self._padded(text, rng) if rng.random() < SHARE_PADDED else text for text in texts]

    def _padded(self, text: str, rng: random.Random) -> str:
        clauses = [text, *_some(self.sources.nothing, 1, rng)]
        return rng.choice([", ", ". ", " and ", " "]).join(rng.sample(clauses, len(clauses)))

    def _likest_nothing(self, names: list[str], rng: random.Random) -> list[SlotExample]:
        drawn = _some(range(len(self.nothing)), NOTHING_DRAWN, rng)
        order = (self.nothing[drawn] @ self.vectors(names).T).max(1).argsort()
        return [SlotExample(self.sources.nothing[drawn[place]], {}) for place in order[-NOTHING_KEPT:]]

    def _of_running_text(self, rng: random.Random) -> Exercise:
        """The terms are those that the default detector is sure of, each with a neighbour."""
        running, neighbours = self.sources.running, self.neighbours["running"]
        lessons = _some(running.examples, PASSAGES, rng)
        sure = [[term for term, score in one.labels.items() if score >= SURE] for one in lessons]
        found = [term for own in sure for term in own] or [rng.randrange(len(running.terms))]
        drawn = list(dict.fromkeys(other for term in found for other in neighbours.group(term, 2, rng)))
        names = [running.terms[term].term for term in drawn]
        doubts, examples, unjudged = self._doubts([{name} for name in names]), [], []
        for lesson, own in zip(lessons, sure, strict=True):
            statuses = {drawn.index(term): lesson.statuses[term] for term in own}
            examples.append(replace(lesson, labels=dict.fromkeys(statuses, 1.0), statuses=statuses))
            text = str(lesson.text).lower()
            near = {n for n, term in enumerate(drawn) if term in lesson.labels or names[n].lower() in text}
            unjudged.append(near.union(*(doubts[term] for term in statuses)))
        return Exercise(names, examples, unjudged)


def _some(items: Sequence, count: int, rng: random.Random) -> list:
    return rng.sample(items, min(count, len(items)))


def _perhaps_defined(name: str, concept: Synonymy, kind: str, rng: random.Random) -> str:
    """Where definitions are the texts, none is the term's too."""
    is_defined = kind != "named" and concept.definitions and rng.random() < SHARE_DEFINED
    return described(name, rng.choice(concept.definitions) if is_defined else None)
