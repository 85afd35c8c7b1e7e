"""Recognises a reviewed row's own sentence in a text, and its own words in that sentence."""

from __future__ import annotations

from functools import lru_cache

from medmatch.corrections.sheet import Correction
from medmatch.corrections.wordings import Words, lies_within, runs_of, spelling_of, words_of
from medmatch.text.document import Span
from medmatch.text.surroundings import REACH, Surroundings

LONG_SENTENCE = 15  # words, from which a sheet may have shown only a part of one
STEM = 3  # letters, which a word's inflections share


def sentences_around(surroundings: Surroundings, span: Span) -> tuple[Words, Words]:
    """Return the sentence of some words as a sheet would show it, and with twice the reach."""
    shown = "".join(surroundings(span.turn, span.start, span.end))
    wider = "".join(surroundings(span.turn, span.start, span.end, 2 * REACH))
    return spelling_of(shown), spelling_of(wider)


def evidence_number(before: str, words: str, after: str) -> int | None:
    """Return which of the same words in a sentence these are, or None if it has them only once.

    >>> evidence_number("Fevers on Monday, no ", "fever", " today"), evidence_number("No ", "fever", "")
    (2, None)
    """
    if words[:STEM].casefold() not in f"{before} {after}".casefold():  # spares tokenising most sentences
        return None
    earlier, later = (len(runs_of(words_of(words), side)) for side in (before, after))
    return earlier + 1 if earlier or later else None


def is_own_sentence(row: Correction, shown: Words, wider: Words) -> bool:
    """A short sentence must be the same: "a fever" is not "I doubt it is a fever". A long one may be cut."""
    own = _sentences_of(row.evidence, row.sentence)
    if not own:
        return False
    if shown in own:
        return True
    reviewed = spelling_of(row.sentence)
    if len(shown) >= LONG_SENTENCE and lies_within(shown, reviewed):
        return True
    return len(reviewed) >= LONG_SENTENCE and lies_within(reviewed, wider)


@lru_cache(2**14)
def _sentences_of(evidence: str, cell: str) -> set[Words]:
    """Return those of a cell's sentences that have the evidence: a reviewer may paste a whole message."""
    surroundings = Surroundings([cell])
    runs = runs_of(words_of(evidence), cell)
    sentences = ["".join(surroundings(0, run[0].start, run[-1].end)) for run in runs]
    return set(map(spelling_of, [*sentences, cell])) if sentences else set()
