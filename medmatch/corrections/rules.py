"""Turns corrections into rules about wordings, and finds where those rules hold in a text."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medmatch.corrections.checks import Ineffective, reason_to_pass_over, warn_of
from medmatch.corrections.sheet import Correction, places_of
from medmatch.corrections.wordings import Words, is_spelt_by, lies_within, telling_tokens, words_of
from medmatch.errors import InputError
from medmatch.languages import ENGLISH
from medmatch.terminology import Term, Terminology
from medmatch.text.surroundings import REACH, Surroundings

logger = logging.getLogger(__name__)

Pieces = tuple[tuple[int, int], ...]
NAME, BLOCK, CONFIRM = "name", "block", "confirm"
LONG_SENTENCE = 15  # words, from which a sheet may have shown only a part of one
CIRCUMSTANCES = frozenset({"history", "subsequent", "sequela"})  # in a code's title


@dataclass(frozen=True)
class Ruling:
    """
    Args:
        effect: `name`, `block`, `confirm` or a status.
        sentence: The only sentence in which it holds, if it does not hold everywhere.
    """

    wording: Words
    term: int
    effect: str
    sentence: Words = ()


class Corrections:
    """A right or added wording becomes a name, and a wrong one is blocked for that term.

    These hold only in the sentence of their row: that a finding is confirmed; a status; verdicts that
    disagree; one `wrong` on a term's own name, which would otherwise remove the term; and a verdict on a
    code that the words around the evidence decide, such as that of a family history.

    Attributes:
        ineffective: Each row that can have no effect, with the reason as a sentence for its reviewer.
    """

    def __init__(self, rows: Sequence[Correction], terminology: Terminology) -> None:
        self.rows = rows
        if len({row.terminology for row in rows} - {""}) > 1:
            logger.warning("The corrections name several terminologies, and all are applied to this one.")
        reasons = [reason_to_pass_over(row, terminology) for row in rows]
        self.ineffective = [Ineffective(row, why) for row, why in zip(rows, reasons, strict=True) if why]
        warn_of(self.ineffective)
        rows = [row for row, why in zip(rows, reasons, strict=True) if not why]
        self._rules: dict[str, list[Ruling]] = defaultdict(list)  # by their wording's first word
        for rule in dict.fromkeys(_rules_of(rows, terminology)):
            self._rules[
                ENGLISH.forms.lemma(rule.wording[0].lower()) if rule.wording[0].isupper() else rule.wording[0]
            ].append(rule)

    def __bool__(self) -> bool:
        return bool(self.rows)

    def within(self, surroundings: Surroundings, turn: int) -> Iterator[tuple[Ruling, Pieces]]:
        """Yield each ruling that holds in a turn, with the characters of each word of its wording."""
        tokens = telling_tokens(surroundings.contents[turn])
        for start, token in enumerate(tokens):
            for rule in self._rules.get(ENGLISH.forms.lemma(token.form), ()):
                own = tokens[start : start + len(rule.wording)]
                if is_spelt_by(rule.wording, own) and _holds_at(
                    rule, surroundings, (turn, token.start, own[-1].end)
                ):
                    yield rule, tuple(one[:2] for one in own)

    def of_phrase(self, phrase: str) -> list[Ruling]:
        """Return the rules whose wording is this whole phrase."""
        tokens = telling_tokens(phrase) if self._rules else []
        rules = self._rules.get(ENGLISH.forms.lemma(tokens[0].form), ()) if tokens else ()
        return [rule for rule in rules if is_spelt_by(rule.wording, tokens)]


def _holds_at(rule: Ruling, surroundings: Surroundings, place: tuple[int, int, int]) -> bool:
    """Return whether the sentence here is the rule's, if it has one. A long one may be cut elsewhere."""
    if not rule.sentence:
        return True
    here = words_of("".join(surroundings(*place)))
    if lies_within(here, rule.sentence) and (rule.effect != CONFIRM or len(here) == len(rule.sentence)):
        return True
    return len(rule.sentence) >= LONG_SENTENCE and lies_within(
        rule.sentence, words_of("".join(surroundings(*place, 2 * REACH)))
    )


def _rules_of(rows: Sequence[Correction], terminology: Terminology) -> Iterator[Ruling]:
    verdicts: dict[tuple[Words, int], dict[str, list[Correction]]] = defaultdict(lambda: defaultdict(list))
    statuses: dict[tuple[Words, int, Words], Correction] = {}
    chosen: dict[Words, list[tuple[int, Correction]]] = defaultdict(list)
    for row in rows:
        wording = words_of(row.evidence)
        right, wrong = row.terms(terminology)
        if wrong is not None:
            verdicts[wording, wrong][BLOCK].append(row)
        if right is not None and (row.correct_id or row.verdict != "wrong"):  # else only its status changes
            verdicts[wording, right][NAME].append(row)
        if right is not None and _sentence(row):
            yield Ruling(wording, right, CONFIRM, _sentence(row))
        if right is not None and row.correct_id:
            chosen[wording].append((right, row))
        if right is not None and _sets_a_status(row):
            earlier = statuses.setdefault((wording, right, _sentence(row)), row)
            if earlier.correct_status != row.correct_status:
                raise InputError(f"{places_of([earlier, row])} give the same words two statuses. Change one.")
            yield Ruling(wording, right, row.correct_status, _sentence(row))
    for choices in chosen.values():
        if len({term for term, _ in choices}) > 1:
            message = "%s give the same words different terms. Each is applied."
            logger.warning(message, places_of(row for _, row in choices))
    for (wording, term), by_effect in verdicts.items():
        is_local = _rests_on_context(terminology[term], wording) | _is_local(
            by_effect,
            is_own_name=any(
                lies_within(wording, name) and len(name) == len(wording)
                for name in map(words_of, terminology[term].names)
            ),
        )
        for effect, judged in by_effect.items():
            yield from (Ruling(wording, term, effect, _sentence(row) if is_local else ()) for row in judged)


def _sets_a_status(row: Correction) -> bool:
    """A wording that is added as present, with no sentence, can still be denied."""
    return bool(row.correct_status) and bool(row.id or row.sentence or row.correct_status != "present")


def _rests_on_context(term: Term, wording: Words) -> bool:
    return term.billable is not None and bool(CIRCUMSTANCES.intersection(words_of(term.term)) - set(wording))


def _is_local(by_effect: dict[str, list[Correction]], is_own_name: bool) -> bool:
    """Return whether the verdicts on one wording and term hold only in their own sentences."""
    right, wrong = ({_sentence(row) for row in by_effect.get(effect, ())} for effect in (NAME, BLOCK))
    if not (right and wrong):
        return is_own_name and len(wrong) == 1
    places = places_of([*by_effect[NAME][:3], *by_effect[BLOCK][:3]])
    if right & wrong or () in right | wrong:
        raise InputError(f"{places} conflict: they mark the same words and term right and wrong. Change one.")
    logger.warning("%s conflict on the same words and term, so each holds only in its own sentence.", places)
    return True


def _sentence(row: Correction) -> Words:
    """Return the words of a row's sentence, unless a reviewer has written other evidence into the row."""
    sentence = words_of(row.sentence)
    return sentence if lies_within(words_of(row.evidence), sentence) else ()
