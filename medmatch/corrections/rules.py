"""Turns corrections into rules about wordings, and finds where those rules hold in a text."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from medmatch.corrections.sheet import Correction
from medmatch.errors import InputError
from medmatch.terminology import Terminology
from medmatch.text.tokens import tokenize
from medmatch.text.words import lemma

logger = logging.getLogger(__name__)

Words = tuple[str, ...]
Pieces = tuple[tuple[int, int], ...]
NAME, BLOCK = "name", "block"
MOST_ROWS_NAMED = 6


def words_of(text: str) -> Words:
    """Return a wording without its case, marks and inflections.

    >>> words_of("Knees, aching")
    ('knee', 'ache')
    """
    return tuple(lemma(token.form) for token in tokenize(text) if token.form[0].isalnum())


@dataclass(frozen=True)
class Rule:
    """
    Args:
        effect: `name`, `block` or a status.
        sentence: The only sentence in which it holds, if it does not hold everywhere.
    """

    wording: Words
    term: int
    effect: str
    sentence: Words = ()


class Application(NamedTuple):
    """A rule, and the characters of each word of its wording."""

    rule: Rule
    pieces: Pieces


class Corrections:
    """A right or added wording becomes a name, and a wrong one is blocked for that term.

    Three things hold only in the sentence of their row: a status; verdicts that disagree; and one
    `wrong` on a term's own name, which would otherwise remove the term.
    """

    def __init__(self, rows: Sequence[Correction], terminology: Terminology) -> None:
        self.rows = rows
        self._rules: dict[str, list[Rule]] = defaultdict(list)  # by their wording's first word
        for rule in dict.fromkeys(_rules_of(rows, terminology)):
            self._rules[rule.wording[0]].append(rule)

    def __bool__(self) -> bool:
        return bool(self.rows)

    def within(self, text: str) -> Iterator[Application]:
        tokens = [token for token in tokenize(text) if token.form[0].isalnum()]
        words = tuple(lemma(token.form) for token in tokens)
        for start, word in enumerate(words):
            for rule in self._rules.get(word, ()):
                end = start + len(rule.wording)
                if words[start:end] == rule.wording and _stands_in(rule, words, start):
                    yield Application(rule, tuple(token[:2] for token in tokens[start:end]))

    def of_phrase(self, phrase: str) -> list[Rule]:
        """Return the rules whose wording is this whole phrase."""
        words = words_of(phrase) if self._rules else ()
        return [rule for rule in self._rules.get("".join(words[:1]), ()) if rule.wording == words]


def _stands_in(rule: Rule, words: Words, start: int) -> bool:
    size = len(rule.sentence)
    firsts = range(max(0, start + len(rule.wording) - size), start + 1)
    return not size or any(words[first : first + size] == rule.sentence for first in firsts)


def _rules_of(rows: Sequence[Correction], terminology: Terminology) -> Iterator[Rule]:
    verdicts: dict[tuple[Words, int], dict[str, list[Correction]]] = defaultdict(lambda: defaultdict(list))
    statuses: dict[tuple[Words, int, Words], Correction] = {}
    chosen: dict[Words, list[tuple[int, Correction]]] = defaultdict(list)
    for row in rows:
        wording = words_of(row.evidence)
        right, wrong = row.terms(terminology)
        if wrong is not None:
            verdicts[wording, wrong][BLOCK].append(row)
        if right is not None:
            verdicts[wording, right][NAME].append(row)
        if right is not None and row.correct_id:
            chosen[wording].append((right, row))
        if right is not None and row.correct_status:
            earlier = statuses.setdefault((wording, right, _sentence(row)), row)
            if earlier.correct_status != row.correct_status:
                raise InputError(f"{_places([earlier, row])} give the same words two statuses. Change one.")
            yield Rule(wording, right, row.correct_status, _sentence(row))
    for choices in chosen.values():
        if len({term for term, _ in choices}) > 1:
            message = "%s give the same words different terms. Each is applied."
            logger.warning(message, _places(row for _, row in choices))
    for (wording, term), by_effect in verdicts.items():
        is_local = _is_local(by_effect, is_own_name=wording in map(words_of, terminology[term].names))
        for effect, judged in by_effect.items():
            yield from (Rule(wording, term, effect, _sentence(row) if is_local else ()) for row in judged)


def _is_local(by_effect: dict[str, list[Correction]], is_own_name: bool) -> bool:
    """Return whether the verdicts on one wording and term hold only in their own sentences."""
    right, wrong = ({_sentence(row) for row in by_effect.get(effect, ())} for effect in (NAME, BLOCK))
    if not (right and wrong):
        return is_own_name and len(wrong) == 1
    places = _places([*by_effect[NAME][:3], *by_effect[BLOCK][:3]])
    if right & wrong or () in right | wrong:
        raise InputError(f"{places} conflict: they mark the same words and term right and wrong. Change one.")
    logger.warning("%s conflict on the same words and term, so each holds only in its own sentence.", places)
    return True


def _sentence(row: Correction) -> Words:
    """Return the words of a row's sentence, unless a reviewer has written other evidence into the row."""
    sentence = words_of(row.sentence)
    return sentence if f" {' '.join(words_of(row.evidence))} " in f" {' '.join(sentence)} " else ()


def _places(rows: Iterable[Correction]) -> str:
    return " and ".join([row.where for row in rows][:MOST_ROWS_NAMED])
