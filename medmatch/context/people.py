"""Follows "he", "she" and "they" back to a relative or another person who was just named."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from medmatch.context.passages import Mark
from medmatch.context.rules import CUE, Rule, Rules

GENDERS = ("male", "female", "plural")
REFERENCES = {value: Rule(CUE, (("subject", value),), reach="sentence") for value in ("family", "other")}


class Person(NamedTuple):
    """Someone who is not the patient, and the genders of the pronouns that can only mean them."""

    subject: str
    genders: frozenset[str]


def with_references(
    marks: Sequence[Mark], words: Sequence[str], person: Person | None, rules: Rules
) -> tuple[list[Mark], Person | None]:
    """Add a cue to each pronoun that means someone else, and return who is being spoken of at the end."""
    found = []
    for mark in marks:
        found.append(mark)
        rule = mark.rule
        if rule.role == CUE and rule.reach == "sentence" and rule.sets[0][0] == "subject":
            subject = rule.sets[0][1]
            if subject != "patient":
                person = Person(subject, _genders_meaning(mark, words, rules))
            elif mark.end - mark.start > 1:
                person = None
        elif person and rule.role == "pronoun":
            genders = _genders(words[mark.start : mark.end], rules)
            if genders & person.genders:
                found.append(Mark(mark.start, mark.end, REFERENCES[person.subject]))
            elif genders - {"plural"}:
                person = None
    return found, person


def _genders(words: Sequence[str], rules: Rules) -> frozenset[str]:
    candidates = {*words, "".join(words)}
    return frozenset(gender for gender in GENDERS if not candidates.isdisjoint(rules.words[gender]))


def _genders_meaning(mark: Mark, words: Sequence[str], rules: Rules) -> frozenset[str]:
    """After "my father" or "her father", "he" is the father. After "his father", it is the patient."""
    genders = _genders(words[mark.start : mark.end], rules) or frozenset(GENDERS)
    before = words[max(0, mark.start - 2) : mark.start]
    if not rules.words["speaking"].isdisjoint(before):
        return genders
    if owner := _genders(before, rules):
        return genders - owner
    return genders & {"plural"} if len(genders) == 1 else frozenset()
