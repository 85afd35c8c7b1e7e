"""Passages as clauses of words with their vectors, laid out so that any run of words is summed at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag, auto
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from medmatch.alignment import knowledge
from medmatch.alignment.passage import Passage
from medmatch.alignment.senses import Role
from medmatch.context import is_a_cue
from medmatch.languages import HAN_CHARACTER
from medmatch.vectors.table import TermVectors

MOST_WORDS = 10  # of substance in a clause. A longer one is cut into equal parts


class Kind(IntFlag):
    """The kinds of word that are counted."""

    NEGATION = auto()
    INABILITY = auto()  # "cannot", which seldom denies
    NORMAL = auto()  # such as "fine"
    CUE = auto()  # such as "denies" and "mother", which no span may hide from the context rules
    TELLING = auto()  # no body part, function or the like, which alone are no finding


class Word(NamedTuple):
    """What the vectors make of one token, or of the characters of one Chinese word."""

    rows: list[int]
    kinds: int = 0


Placed = tuple[Word, Role, int, int]  # with its first and last token
BREAK: Placed = Word([]), Role.BREAK, 0, 0


@dataclass(frozen=True)
class Clauses:
    """Words are numbered through all the passages. A word of substance takes in the stop words next to it.

    Args:
        sums: `[words + 1, size]`: the sum of the vectors of all words before each. It is in double
            precision, so that a difference is the same wherever its text stands in a block.
        counts: Likewise, how many words of each kind.
        places: `[words, 2]`: each word's first and last token in its passage.
        starts: `[clauses + 1]`: each clause's first word.
        passages: Each clause's passage.
        sentences: `[passages + 1]`: each passage's first word.
        surroundings: `[passages, 2]`: the range of passages from the one before each to the one after it.
    """

    sums: np.ndarray
    counts: dict[Kind, np.ndarray]
    places: np.ndarray
    starts: np.ndarray
    passages: np.ndarray
    sentences: np.ndarray
    surroundings: np.ndarray

    def __len__(self) -> int:
        return len(self.passages)

    def sum(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return (self.sums[stops] - self.sums[starts]).astype(np.float32)

    def count(self, kind: Kind, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return self.counts[kind][stops] - self.counts[kind][starts]

    def words_at(self, passages: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Return the word that each token is part of, or else the nearest one of its passage."""
        scale = int(max(self.places.max(), places.max(initial=0))) + 1
        owners = np.repeat(np.arange(len(self.sentences) - 1), np.diff(self.sentences))
        words = (owners * scale + self.places[:, 1]).searchsorted(passages * scale + places)
        return np.minimum(words, self.sentences[passages + 1] - 1)


class ClauseReader:
    def __init__(self, vectors: TermVectors) -> None:
        self.vectors = vectors
        self._word = lru_cache(2**16)(self._look_up)

    def __call__(self, passages: Sequence[Passage], runs: Sequence[int]) -> Clauses:
        """Read passages in runs of these lengths. Within a run, each is its neighbours' surroundings."""
        words: list[tuple[list[int], int, int, int]] = []
        starts, owners, sentences, around = [], [], [0], []
        for run in runs:
            first = len(sentences) - 1
            for number, passage in enumerate(passages[first : first + run], first):
                for clause in self._clauses(passage):
                    parts = -(-len(clause) // MOST_WORDS)
                    starts += [len(words) + part * len(clause) // parts for part in range(parts)]
                    owners += [number] * parts
                    words += clause
                sentences.append(len(words))
                around.append((max(first, number - 1), min(first + run, number + 2)))
        rows, kinds, *places = zip(*words, strict=True)
        bits = np.array([0, *kinds])
        return Clauses(
            sums=self.vectors.sums([[], *rows]).cumsum(0, dtype=np.float64),
            counts={kind: np.cumsum(bits & kind.value > 0) for kind in Kind},
            places=np.transpose(places),
            starts=np.array([*starts, len(words)]),
            passages=np.array(owners),
            sentences=np.array(sentences),
            surroundings=np.array(around),
        )

    def _clauses(self, passage: Passage) -> list[list[tuple[list[int], int, int, int]]]:
        """Return at least one clause, of at least one word: its rows, kinds, and first and last token."""
        clauses, clause = [], []
        waiting: list[int] = []  # the rows of the stop words since the last word of substance
        negation, content, stop = Kind.NEGATION.value, Role.CONTENT, Role.STOP
        for (rows, kinds), role, first, last in [*self._words(passage), BREAK]:
            if role is content or kinds & negation:
                clause.append((waiting + rows, kinds, first, last))
                waiting = []
            elif role is stop:
                waiting += rows
            elif clause:
                clause[-1][0].extend(waiting)
                clauses.append(clause)
                clause, waiting = [], []
        return clauses or [[(waiting, 0, 0, 0)]]

    def _words(self, passage: Passage) -> list[Placed]:
        places = range(passage.heading if passage.is_borrowed else 0, len(passage.tokens))
        if not passage.inside_words:
            return self._spaced_words(passage, places)
        runs = groupby(places, lambda place: bool(HAN_CHARACTER.match(passage.tokens[place].form)))
        readers = {False: self._spaced_words, True: self._chinese_words}
        return [word for is_chinese, run in runs for word in readers[is_chinese](passage, list(run))]

    def _spaced_words(self, passage: Passage, places: Sequence[int]) -> list[Placed]:
        tokens, words, roles = passage.tokens, passage.words, passage.roles
        fresh = [n for n in places if not n or words[n] is not words[n - 1]]  # "any any pain" says it once
        return [(self._word(tokens[n].form, words[n].correction), roles[n], n, n) for n in fresh]

    def _chinese_words(self, passage: Passage, places: Sequence[int]) -> list[Placed]:
        """The vectors' own tokenizer finds the words. People type a space for a comma."""
        tokens, words = passage.tokens, []
        characters = "".join([tokens[place].form[0] for place in places])
        encoding = self.vectors.tokenizer.encode(characters)
        for row, (start, end) in zip(encoding.ids[1:], encoding.offsets[1:], strict=True):  # past its ▁
            first, last = places[start], places[end - 1]
            if start and tokens[first - 1].end < tokens[first].start:
                words.append(BREAK)
            word = Word([row], kinds_of(characters[start:end]))
            words.append((word, min(passage.roles[first : last + 1]), first, last))
        return words

    def _look_up(self, form: str, correction: str | None = None) -> Word:
        """A word that the vectors know only in pieces is read as the one that it misspells, if any."""
        (rows,) = self.vectors.tokenize([form])
        return self._look_up(correction) if correction and len(rows) > 1 else Word(rows, kinds_of(form))


@lru_cache(2**16)
def kinds_of(word: str) -> int:
    unit = knowledge.unit_of(word)
    is_negation = unit == "cannot" or not knowledge.NEGATIONS.isdisjoint([unit, *word])
    kinds = {
        Kind.NEGATION: is_negation,
        Kind.INABILITY: unit == "cannot",
        Kind.NORMAL: unit in knowledge.units("normal.txt"),
        Kind.CUE: not is_negation and is_a_cue(word),
        Kind.TELLING: not (is_negation or unit in knowledge.neutral() or unit.isdigit()),
    }
    return sum(kind.value for kind, is_one in kinds.items() if is_one)
