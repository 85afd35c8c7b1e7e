"""Draws labelled pairs from concepts. Each match comes with a near miss that has the same first phrase."""

from __future__ import annotations

import zlib
from collections.abc import Container, Sequence
from functools import cache
from random import Random

from medmatch.languages import CHINESE, ENGLISH
from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.training.ready_pairs import rules
from medmatch.training.ready_pairs.relatives import Relatives, stems_of
from medmatch.training.vectors.sources import Synonymy
from medmatch.vectors.table import TermVectors
from modeling_dabimpm.negatives import Pair
from modeling_dabimpm.shortening import shortened
from modeling_dabimpm.tokenization_dabimpm import words_of

HELD_OUT = 16  # one concept in so many is left for validation, and for fitting the verifier
MOST_WORDS, MOST_CHARACTERS = 7, 12  # of an English phrase, and of a Chinese one
# All of these are chosen, not fitted.
NEAR_MISSES = {
    "sibling": 20,
    "neighbour": 20,
    "parent": 12,
    "child": 10,
    "any": 4,
    "opposite": 12,
    "site": 6,
    "lookalike": 9,
    "qualifier": 9,
    "negation": 3,
}
# A description may be narrower or broader than its concept's name, so no parent or child is its miss.
FOR_DESCRIPTIONS = {"sibling": 30, "neighbour": 45, "any": 10, "opposite": 8, "site": 7}
SHARE_OF_VARIANTS = 0.15  # of matches: a name with itself, misspelt or reordered
SHARE_ALTERED, SHARE_SHORTENED, SHARE_IN_CHINESE = 0.08, 0.06, 0.3
ATTEMPTS = 8


def is_held_out(concept: Synonymy) -> bool:
    return zlib.crc32(concept.names[0].lower().encode()) % HELD_OUT == 0


def words_in(pair: Pair) -> int:
    """Return about how many states the longer phrase has. A Chinese word has two characters or so."""
    return max(
        len(words_of(one)) - len(HAN_CHARACTER.findall(one)) // 2 for one in (pair.text, pair.text_pair)
    )


def _commonness(concept: Synonymy) -> float:
    """People write of what several sources have, and what the corpus describes. Few write of "type 27"."""
    is_numbered = any(map(str.isdigit, concept.names[0])) and len(concept.ids) < 2
    return (1 + 4 * max(len(concept.ids) - 1, 0) + 2 * bool(concept.descriptions)) / (4 if is_numbered else 1)


def _in_language(phrases: list[str], chinese: bool) -> list[str]:
    own = (phrase for phrase in phrases if bool(HAN_CHARACTER.search(phrase)) == chinese)
    return [
        one for one in own if (len(one) <= MOST_CHARACTERS if chinese else len(words_of(one)) <= MOST_WORDS)
    ]


class Drawer:
    """Makes pairs of the two domains: `names` of the terminologies, and `descriptions` of the corpus."""

    def __init__(self, concepts: Sequence[Synonymy], vectors: TermVectors) -> None:
        self.concepts = [concept for concept in concepts if _in_language(concept.names, False)]
        self.relatives = Relatives(self.concepts, vectors)
        self.near_misses = rules.NearMisses(self.concepts, vectors)
        self._names = cache(self._names_of)
        self._descriptions = cache(self._descriptions_of)
        self._related = cache(self._related_to)

    def names(self, count: int, rng: Random, held_out: bool = False) -> list[Pair]:
        weights = [_commonness(one) * (1 if len(one.names) > 1 else 0.3) for one in self.concepts]
        drawn = self._draw(weights, count, rng, held_out)
        return [pair for number in drawn for pair in self._of_names(number, rng)]

    def descriptions(self, count: int, rng: Random, held_out: bool = False) -> list[Pair]:
        drawn = self._draw([len(one.descriptions) ** 0.7 for one in self.concepts], count, rng, held_out)
        return [pair for number in drawn for pair in self._of_description(number, rng)]

    def _draw(self, weights: list[float], count: int, rng: Random, held_out: bool) -> list[int]:
        numbers = [n for n, one in enumerate(self.concepts) if is_held_out(one) == held_out and weights[n]]
        return rng.choices(numbers, [weights[n] for n in numbers], k=count // 2) if numbers else []

    def _names_of(self, number: int, chinese: bool) -> list[list[str]]:
        """Return its names, with those that have the same words together. Its own name comes first."""
        concept = self.concepts[number]
        groups: dict[frozenset[str], list[str]] = {}
        names = _in_language(concept.names, chinese)
        # The corpus lists the Chinese names of a diagnosis among its descriptions.
        for name in names or ([] if concept.is_everyday else _in_language(concept.descriptions, chinese)):
            groups.setdefault(stems_of(name), []).append(name)
        return list(groups.values())

    def _descriptions_of(self, number: int, chinese: bool) -> list[str]:
        return _in_language(self.concepts[number].descriptions, chinese)

    def _related_to(self, number: int, kind: str) -> list[int]:
        relatives = self.relatives
        if kind in ("parent", "child"):
            return relatives.parents(number) if kind == "parent" else relatives.children(number)
        return relatives.siblings(number) if kind == "sibling" else relatives.neighbours(number)

    def _name(self, number: int, chinese: bool, rng: Random) -> str | None:
        groups = self._names(number, chinese)
        if not groups:
            return None
        group = groups[0] if rng.random() < 0.5 else rng.choice(groups)
        return group[0] if rng.random() < 0.7 else rng.choice(group)

    def _of_names(self, number: int, rng: Random) -> list[Pair]:
        chinese = len(self._names(number, True)) > 1 and rng.random() < SHARE_IN_CHINESE
        text = same = str(self._name(number, chinese, rng))
        if rng.random() > SHARE_OF_VARIANTS:
            others = (str(self._name(number, chinese, rng)) for _ in range(ATTEMPTS))
            same = next((other for other in others if _are_synonyms(text, other)), text)
        for kind in rng.choices(list(NEAR_MISSES), list(NEAR_MISSES.values()), k=ATTEMPTS):
            if kind in ("qualifier", "negation"):
                phrases = (_qualified if kind == "qualifier" else _negated)(text, same, chinese, rng)
            else:
                phrases = text, same, self._miss(number, kind, rng.choice((text, same)), chinese, rng)
            if phrases[2]:
                return self._couple(number, phrases[0], phrases[1], phrases[2], rng)
        return []

    def _of_description(self, number: int, rng: Random) -> list[Pair]:
        chinese = bool(self._descriptions(number, True)) and rng.random() < SHARE_IN_CHINESE
        descriptions, same = self._descriptions(number, chinese), self._name(number, chinese, rng)
        if not (descriptions and same):
            return []
        lineage = {*self._related(number, "parent"), *self._related(number, "child")}
        kinds = rng.choices(list(FOR_DESCRIPTIONS), list(FOR_DESCRIPTIONS.values()), k=ATTEMPTS)
        miss = next(
            filter(None, (self._miss(number, kind, same, chinese, rng, lineage) for kind in kinds)), None
        )
        return self._couple(number, rng.choice(descriptions), same, miss, rng) if miss else []

    def _miss(
        self, number: int, kind: str, name: str, chinese: bool, rng: Random, barred: Container[int] = ()
    ) -> str | None:
        if kind in ("opposite", "site", "lookalike"):
            miss = getattr(self.near_misses, kind)(name, rng)
        else:
            others = range(len(self.concepts)) if kind == "any" else self._related(number, kind)
            if not others or (other := rng.choice(others)) in barred:
                return None
            names = filter(None, (self._name(other, chinese, rng) for _ in range(2)))
            miss = max(names, key=lambda one: _overlap(name, one), default=None)
        return None if miss is None or stems_of(miss) in self.relatives.forms[number] else miss

    def _couple(self, number: int, text: str, same: str, miss: str, rng: Random) -> list[Pair]:
        """Both pairs get the same slips, so that a slip says nothing of the label."""
        if text.lower() == same.lower() or rng.random() < SHARE_ALTERED:
            is_reordered = " " in text and rng.random() < 0.45
            text = (rules.reordered if is_reordered else self.near_misses.misspelt)(text, rng)
        concept = self.concepts[number].names[0]
        pairs = [Pair(text, same, True, concept), Pair(text, miss, False, concept)]
        return [shortened(pair, rng) for pair in pairs] if rng.random() < SHARE_SHORTENED else pairs


def _overlap(a: str, b: str) -> float:
    return len(stems_of(a) & stems_of(b)) / max(len(stems_of(a) | stems_of(b)), 1)


def _are_synonyms(a: str, b: str) -> bool:
    """MeSH lists some narrower names among a heading's, such as a bilateral or a chronic form."""
    first, second = sorted(map(stems_of, (a, b)), key=len)
    return a.lower() != b.lower() and not (first < second and (second - first) & _qualifying_stems())


@cache
def _qualifying_stems() -> frozenset[str]:
    return stems_of(" ".join([*ENGLISH.opposites, *ENGLISH.words("required")]))


def _qualified(text: str, same: str, chinese: bool, rng: Random) -> tuple[str, str, str | None]:
    """The miss has another pole of the axis, or none."""
    axis = rng.choice(rules.qualifiers((CHINESE if chinese else ENGLISH).code))
    own, other = rng.sample(axis, 2)
    if any(stems_of(way) & stems_of(f"{text} {same}") for pole in axis for way in pole):
        return text, same, None
    miss = rng.choice(other if rng.random() < 0.75 else ["{}"]).format(same)
    return rng.choice(own).format(text), rng.choice(own).format(same), miss


def _negated(text: str, same: str, chinese: bool, rng: Random) -> tuple[str, str, str | None]:
    """What "non-" denies is the first word, so the match is of one name with itself."""
    if not chinese and (" " not in text or text.lower().startswith("non")):
        return text, same, None
    if rng.random() < 0.5:
        return text, same, rules.negated(text, rng)
    return rules.negated(text, rng), rules.negated(text, rng), rng.choice((text, same))
