"""Reviewed wordings as examples: a right one draws like wordings to its term, and a wrong one repels them.

An example pulls by as much as the reviewer surprised the scorer, so that confirming a sure finding changes
next to nothing. The constants were chosen on PsyTAR's validation part and the validation teams.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from medmatch.corrections.wordings import are_at_odds, is_vague, words_of
from medmatch.languages import Language
from medmatch.vectors.table import TermVectors

LEAST_COSINE, SHARPNESS = 0.5, 5.0  # an example's weight is 1 for its own words, and 0.37 at a cosine of 0.8
SCORERS_WEIGHT = 1.5  # the scorer's own opinion counts as this many examples
STRENGTH = 6.0  # in logits: what any number of examples can add or take away
RIVALRY = 0.3  # how far an example of one term repels from the others
UNPROPOSED = 0.15  # the score that a term starts from, if only an example speaks for it
LEAST_SURPRISE = 0.3  # of an example that proposes. The scorer finds the likes of the others by itself
FEWEST_OF_EACH_VERDICT = 10  # a reviewer who marks only right rows, or only wrong ones, shows no leniency
DAMPING, LEAST_LENIENCY = 8.0, 0.25  # a smaller one is within the noise of a hundred rows
SUREST = 0.99


class Example(NamedTuple):
    """`score` is what the term had for these words without any correction."""

    words: str
    term: int
    is_right: bool
    score: float


class Examples:
    """
    Args:
        is_coded: Whether the terms are a code system's, in which another site is another term.

    Attributes:
        attracts: Whether each example proposes its term for words that the scorer passed over.
    """

    def __init__(self, examples: Sequence[Example], vectors: TermVectors, is_coded: bool) -> None:
        self.examples, self.vectors, self.is_coded = examples, vectors, is_coded
        self.rows = vectors([one.words for one in examples])
        self.terms = np.array([one.term for one in examples], int)
        self.is_right = np.array([one.is_right for one in examples], bool)
        self.surprises = self.is_right - np.array([one.score for one in examples])
        is_telling = np.array([not is_vague(words_of(one.words)) for one in examples])
        self.attracts = is_telling & (self.surprises >= LEAST_SURPRISE)

    @property
    def leniency(self) -> float:
        """What to add to every logit, if a long review accepts clearly more than the scores foretold."""
        scores = self.is_right - self.surprises
        is_right, scores = self.is_right[scores > 0], scores[scores > 0]
        if min(is_right.sum(), (~is_right).sum()) < FEWEST_OF_EACH_VERDICT:
            return 0.0
        step = (is_right - scores).sum() / (scores @ (1 - scores) + DAMPING)  # Newton's, for an intercept
        return float(step) if step >= LEAST_LENIENCY else 0.0

    def attracting(self, wording: str, language: Language) -> dict[int, float]:
        """Return the terms whose examples propose a wording, each with the cosine of the nearest."""
        cosines = (self._cosines([wording], language)[0] * self.attracts).tolist()
        return {
            term: cosine for cosine, term in sorted(zip(cosines, self.terms.tolist(), strict=True)) if cosine
        }

    def shifts(self, wordings: Sequence[str], terms: Sequence[int], language: Language) -> np.ndarray:
        """Return what the examples add to the logit of each wording's term."""
        cosines = self._cosines(wordings, language)
        weights = np.exp(SHARPNESS * (cosines - 1)) * (cosines > 0)
        is_own = np.array(terms)[:, None] == self.terms
        own, rivals = weights * is_own, weights * (~is_own & self.is_right)
        return STRENGTH * (self._pull(own) - RIVALRY * self._pull(rivals))

    def _cosines(self, wordings: Sequence[str], language: Language) -> np.ndarray:
        """Return `[wordings, examples]`, with 0 for two that are far apart or at odds."""
        cosines = self.vectors(wordings) @ self.rows.T
        cosines[cosines < LEAST_COSINE] = 0
        for wording, example in np.argwhere(cosines).tolist():
            reviewed = words_of(self.examples[example].words)
            if are_at_odds(reviewed, words_of(wordings[wording]), language, self.is_coded):
                cosines[wording, example] = 0
        return cosines

    def _pull(self, weights: np.ndarray) -> np.ndarray:
        return weights @ self.surprises / (SCORERS_WEIGHT + weights.sum(1))


def shifted(score: float, shift: float) -> float:
    """No shift gives a score of 1, which says that a reviewer has decided these very words."""
    if not shift or (shift > 0 and score >= SUREST):
        return score
    return round(min(float(expit(logit(min(score, SUREST)) + shift)), SUREST), 4)
