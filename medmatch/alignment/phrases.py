"""Finds listed phrases among a sentence's words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

from medmatch import resources
from medmatch.text.tokens import tokenize
from medmatch.text.words import lemma


class Phrases:
    """Phrases, as tuples of two words or more, each with a meaning."""

    def __init__(self, meanings: Mapping[tuple[str, ...], str]) -> None:
        self._meanings = meanings
        self._lengths: dict[tuple[str, ...], set[int]] = defaultdict(set)  # by the first two words
        for phrase in meanings:
            self._lengths[phrase[:2]].add(len(phrase))

    def among(self, words: Sequence[str]) -> Iterator[tuple[range, str]]:
        """Yield each phrase's places and meaning. Of those that start together, the longest is last."""
        for start, opening in enumerate(pairwise(words)):
            if opening in self._lengths:
                for length in sorted(self._lengths[opening]):
                    meaning = self._meanings.get(tuple(words[start : start + length]))
                    if meaning is not None and start + length <= len(words):
                        yield range(start, start + length), meaning


@cache
def small_words() -> Phrases:
    """Return the phrases that are read as one small word, such as "as well as", by their forms."""
    meanings: dict[tuple[str, ...], str] = {}
    for line in resources.lines("phrases.txt"):
        word, _, phrases = line.partition(": ")
        meanings |= {tuple(phrase.split()): word for phrase in phrases.split("; ")}
    return Phrases(meanings)


@cache
def _idioms() -> Phrases:
    """Return the phrases whose words name no finding, such as "in the fall", by their lemmas."""
    return Phrases({words: "" for words in _listed_idioms() if len(words) > 1})


@cache
def _lone_idioms() -> frozenset[str]:
    """Return the compounds whose halves name no finding, such as "waterfall"."""
    return frozenset(words[0] for words in _listed_idioms() if len(words) == 1)


@cache
def _listed_idioms() -> list[tuple[str, ...]]:
    phrases = filter(None, map(str.strip, ";".join(resources.lines("idioms.txt")).split(";")))
    return [tuple(lemma(token.form) for token in tokenize(phrase)) for phrase in phrases]


def idioms_among(lemmas: list[str]) -> list[range]:
    """Return where the idioms are. What follows "anti-" names a remedy or an antibody, and counts as one."""
    found = [places for places, _ in _idioms().among(lemmas)]
    if not _lone_idioms().isdisjoint(lemmas):
        found += [range(place, place + 1) for place, word in enumerate(lemmas) if word in _lone_idioms()]
    if "anti" in lemmas:
        starts = (place for place, word in enumerate(lemmas[:-1]) if word == "anti")
        found += [range(start, start + 2 + (lemmas[start + 1] == "-")) for start in starts]
    return found
