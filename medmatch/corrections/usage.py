"""How a sentence uses some words, so that a verdict on one sentence can reach those that use them alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile

import numpy as np

from medmatch.context import Context, qualify
from medmatch.corrections.wordings import is_everyday
from medmatch.languages import Language, Role
from medmatch.languages.tokens import HAN_CHARACTER, Token, tokenize, tokens_between
from medmatch.scoring.senses import shipped_senses
from medmatch.text.document import Document, Span
from medmatch.text.surroundings import REACH
from medmatch.vectors.table import TermVectors, unit

WINDOWS = (2, 4, 8)  # words on each side. Their vectors are averaged, so that nearer words count for more
# Chosen on model-written sentences. A lost finding is the worse error: they lose 1 in 150 real mentions.
BONUS_PER_NEIGHBOUR, LEAST_LIKENESS = 0.08, 0.2
BONUS_PER_LOGIT, MOST_LOGITS = 0.06, 4.0  # of a sense other than the medical one
MOST_FOR_A_COMPOUND = 0.1  # the cosine of the term with a word that changes its sense, as "hay" does
LEAST_FOR_A_CUE = 0.75  # the cosine of "broke" with "broken"


@dataclass(frozen=True, eq=False)
class Usage:
    """
    Args:
        before, after: The other words of the words' clause.
        rest: The sentence after that clause.
        context: What the context rules make of the words.
        other_sense: The logit of a sense other than the medical one, for a word that is known to have both.
    """

    before: list[str]
    after: list[str]
    rest: list[Token]
    context: Context
    other_sense: float
    language: Language
    vectors: TermVectors

    def likeness(self, reviewed: Usage, term: np.ndarray, is_medical: bool) -> float:
        """Return how surely these words have the sense that they had for a reviewer, or 0 if they may not.

        They do within the same compound, or if their clause is far more like that one than like the term.

        Args:
            is_medical: Whether the term is a health problem. A team's "Discharge" may be none.
        """
        shared = self._neighbours & reviewed._neighbours
        if any(self._makes_a_compound(word, term) for _, word in shared):
            return 1.0
        if not self.is_read_as(reviewed):  # the verdict may have been on that, and not on the sense
            return 0.0
        if self._takes_apart(reviewed):
            return 0.0
        likeness = float(self._vector @ unit(reviewed._vector)) - max(0.0, float(self._vector @ term))
        likeness += BONUS_PER_NEIGHBOUR * len(shared) + BONUS_PER_LOGIT * self.other_sense * is_medical
        return likeness if likeness >= LEAST_LIKENESS else 0.0

    def has_the_cue_of(self, reviewed: Usage) -> bool:
        """Return whether the words that made a reviewer overrule the context rules stand here too."""
        if not self.is_read_as(reviewed) or self._doubts != reviewed._doubts:
            return False
        before, after = reviewed.cue
        # Words before a cue may undo it ("trying to shake off"). A phrase after it only says how or when.
        stops = [n for n, word in enumerate(self.after) if after and self.language.role(word) is Role.STOP]
        beginnings = [self._telling(self.after[:stop]) for stop in (*stops, None)]
        is_alike_after = any(self._is_like(one, after) for one in beginnings)
        return bool(before or after) and self._is_like(self.cue[0], before) and is_alike_after

    def is_read_as(self, other: Usage) -> bool:
        """Return whether the context rules give both one status, and take both or neither as supposed."""
        times = self.context.time, other.context.time
        return self.context.status == other.context.status and times.count("hypothetical") != 1

    @cached_property
    def cue(self) -> tuple[str, str]:
        """The words on each side that might say whether a finding is there: not whose, where or when."""
        return self._telling(self.before), self._telling(self.after)

    def _telling(self, words: list[str]) -> str:
        is_whose = self.context.subject != "patient" and self.context.status == "present"
        whose = _words(tokenize(self.context.cue or ""), self.language) if is_whose else []
        return " ".join(word for word in words if self._is_telling(word) and word not in whose)

    def _is_like(self, cue: str, other: str) -> bool:
        return cue == other or bool(np.dot(*self.vectors([cue, other])) >= LEAST_FOR_A_CUE)

    def _takes_apart(self, reviewed: Usage) -> bool:
        """Return whether a compound's other word has changed sides: "cough syrup", "syrup for my cough"."""
        opposite = {"before": self.after, "after": self.before}
        return any(
            self._is_telling(word) and word in map(self.language.unit, opposite[side])
            for side, word in reviewed._neighbours - self._neighbours
        )

    @cached_property
    def _vector(self) -> np.ndarray:
        """It is short if the clause says little else, as "I have a fever" does."""
        windows = (self.before[-size:] + self.after[:size] for size in WINDOWS)
        phrases = [" ".join(filter(self._is_substantial, window)) for window in windows]
        return self.vectors.sums(self.vectors.tokenize(phrases)).mean(0)

    @cached_property
    def _neighbours(self) -> set[tuple[str, str]]:
        sides = {"before": self.before[-1:], "after": self.after[:1]}
        return {(side, self.language.unit(word)) for side, words in sides.items() for word in words}

    @cached_property
    def _doubts(self) -> tuple[bool, bool, bool]:
        """Whether a cue may be denied, taken back or asked about."""
        clause = {self.language.unit(token.form) for token in tokenize(" ".join(self.before + self.after))}
        rest = {self.language.unit(token.form) for token in self.rest}
        units = self.language.units
        return bool(clause & units("negations", "inability")), bool(rest & units("relapses")), "?" in rest

    def _is_substantial(self, word: str) -> bool:
        is_content = self.language.role(word) is Role.CONTENT and not word[0].isdigit()
        return is_content and self.language.unit(word) not in self.language.units("incidental")

    def _is_telling(self, word: str) -> bool:
        others = self.language.units("sides", "body_parts", "negations")
        return self._is_substantial(word) and self.language.unit(word) not in others

    def _makes_a_compound(self, word: str, term: np.ndarray) -> bool:
        """One Chinese character is too little to tell by."""
        is_a_word = len(word) > 1 and self._is_telling(word) and not is_everyday(word)
        return is_a_word and bool(self.vectors([word])[0] @ term < MOST_FOR_A_COMPOUND)


def usages(document: Document, spans: Sequence[Span], vectors: TermVectors) -> list[Usage]:
    def clause(tokens: list[Token]) -> list[Token]:
        return list(takewhile(lambda token: document.language.role(token.form) < Role.CONJUNCTION, tokens))

    found = []
    for span, context in zip(spans, qualify(document, spans), strict=True):
        sentence = document.sentence_at(span)
        tokens = sentence.tokens if sentence else []
        earlier = tokens_between(tokens, span.start - REACH, span.start)
        later = tokens_between(tokens, span.end, span.end + REACH)
        later = later[1:] if later and later[0].form == ":" else later  # as in "Vomiting: nil further"
        before, after = clause(earlier[::-1])[::-1], clause(later)
        sides = _words(before, document.language), _words(after, document.language)
        other_sense = logit_of_another_sense(document, span)
        found.append(Usage(*sides, later[len(after) :], context, other_sense, document.language, vectors))
    return found


def logit_of_another_sense(document: Document, span: Span) -> float:
    """Words that are only part of an idiom, as "sick" is of "sick note", surely have one."""
    sentence, language = document.sentence_at(span), document.language
    tokens = tokens_between(sentence.tokens if sentence else [], span.start - REACH, span.end + REACH)
    for places, _ in language.idioms.among([language.unit(token.form) for token in tokens]):
        start, end = tokens[places.start].start, tokens[places.stop - 1].end
        if start <= span.start and span.end <= end and (start, end) != (span.start, span.end):
            return MOST_LOGITS
    return float(np.clip(shipped_senses().logit(document, span), -MOST_LOGITS, MOST_LOGITS))


def _words(tokens: list[Token], language: Language) -> list[str]:
    """Each Chinese character is a token, so runs of them are cut into words."""
    words: list[str] = []
    for is_chinese, run in groupby(tokens, lambda token: bool(HAN_CHARACTER.match(token.form))):
        forms = [token.form for token in run]
        words += language.characters.words_in("".join(forms)) if is_chinese and language.characters else forms
    return words
