"""Passages as clauses of words with their vectors, laid out so that any run of words is summed at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from medmatch.languages import ENGLISH, Role
from medmatch.languages.rules import rules_of
from medmatch.lexicon.passage import Passage
from medmatch.vectors.table import TermVectors

MOST_WORDS = 10  # of substance in a clause. A longer one is cut into equal parts

# The kinds of word that are counted, as bits.
NEGATION = 1
NORMAL = 2  # such as "fine"
CUE = 4  # such as "denies" and "mother", which no span may hide from the context rules
TELLING = 8  # no body part, function or the like, which alone are no finding

Piece = tuple[list[int], int, int, int]  # rows of the vectors, kinds, and the first and last token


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
    counts: dict[int, np.ndarray]
    places: np.ndarray
    starts: np.ndarray
    passages: np.ndarray
    sentences: np.ndarray
    surroundings: np.ndarray

    def __len__(self) -> int:
        return len(self.passages)

    def sum(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return (self.sums[stops] - self.sums[starts]).astype(np.float32)

    def count(self, kind: int, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return self.counts[kind][stops] - self.counts[kind][starts]

    def words_at(self, passages: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Return the word that each token is part of, or else the nearest one of its passage."""
        scale = int(max(self.places.max(), places.max(initial=0))) + 1
        owners = np.repeat(np.arange(len(self.sentences) - 1), np.diff(self.sentences))
        words = (owners * scale + self.places[:, 1]).searchsorted(passages * scale + places)
        return np.minimum(words, self.sentences[passages + 1] - 1)


class ClauseSums:
    def __init__(self, vectors: TermVectors) -> None:
        self.vectors = vectors
        self._word = lru_cache(2**16)(self._look_up)

    def __call__(self, passages: Sequence[Passage], runs: Sequence[int]) -> Clauses:
        """Sum passages in runs of these lengths. Within a run, each is its neighbours' surroundings."""
        words: list[Piece] = []
        starts, owners, sentences, around = [], [], [0], []
        for run in runs:
            first = len(sentences) - 1
            for number, passage in enumerate(passages[first : first + run], first):
                clauses = [clause for places in passage.clauses if (clause := self._words(passage, places))]
                for clause in clauses or [[([], 0, 0, 0)]]:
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
            counts={kind: np.cumsum(bits & kind > 0) for kind in (NEGATION, NORMAL, CUE, TELLING)},
            places=np.transpose(places),
            starts=np.array([*starts, len(words)]),
            passages=np.array(owners),
            sentences=np.array(sentences),
            surroundings=np.array(around),
        )

    def _words(self, passage: Passage, places: range) -> list[Piece]:
        """Return a clause's words of substance, each with the rows of the stop words before it."""
        words: list[Piece] = []
        waiting: list[int] = []
        for rows, kinds, first, last in self._pieces(passage, places):
            if kinds & NEGATION or Role.CONTENT in passage.roles[first : last + 1]:
                words.append((waiting + rows, kinds, first, last))
                waiting = []
            else:
                waiting += rows
        if words:
            words[-1][0].extend(waiting)
        return words

    def _pieces(self, passage: Passage, places: range) -> list[Piece]:
        """The vectors' own tokenizer finds Chinese words. A word that is said twice counts once."""
        tokens, words = passage.tokens, passage.words
        pieces: list[Piece] = []
        runs = (
            groupby(places, lambda place: passage.characters >> place & 1)
            if passage.characters
            else [(0, places)]
        )
        for is_unspaced, run in runs:
            if is_unspaced:
                start, *rest = run
                pieces += self._characters(passage.line[start : start + 1 + len(rest)], start)
            else:
                fresh = (n for n in run if not n or words[n] is not words[n - 1])
                pieces += [(*self._word(tokens[n].form, words[n].correction), n, n) for n in fresh]
        return pieces

    def _characters(self, run: str, place: int) -> list[Piece]:
        encoding = self.vectors.tokenizer.encode(run)
        found = zip(encoding.ids[1:], encoding.offsets[1:], strict=True)  # past the mark that starts a word
        return [
            ([row], kinds_of(run[start:end]), place + start, place + end - 1) for row, (start, end) in found
        ]

    def _look_up(self, form: str, correction: str | None = None) -> tuple[list[int], int]:
        """A word that the vectors know only in pieces is read as the one that it misspells, if any."""
        if (row := self.vectors.row_of(form)) is not None:
            return [row], kinds_of(form)
        return self._look_up(correction) if correction else (self.vectors.tokenize([form])[0], kinds_of(form))


@lru_cache(2**16)
def kinds_of(word: str) -> int:
    """The vectors know English and Chinese, so those are the languages whose lists are asked."""
    unit, units = ENGLISH.unit(word), ENGLISH.units
    if not units("negations", "inability").isdisjoint([unit, *word]):
        return NEGATION
    is_telling = not (unit in units("neutral", "body_parts") or unit.isdigit())
    return NORMAL * (unit in units("normal")) | CUE * rules_of(ENGLISH).is_a_cue(word) | TELLING * is_telling
