"""Follows "he", "she" and "they" back to a relative or another person who was just named."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from medmatch.context.model import Mark
from medmatch.languages.rules import CUE, Rule, Rules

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
    for index, mark in enumerate(marks):
        rule = mark.rule
        names_person = rule.role == CUE and rule.reach == "sentence" and rule.sets[0][0] == "subject"
        if names_person and _is_second_companion(marks, index):
            continue
        found.append(mark)
        if names_person:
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


def _is_second_companion(marks: Sequence[Mark], index: int) -> bool:
    """Return whether a person is joined to one who is ignored: "lives with his wife and his son"."""
    start = marks[index].start
    before = [mark for mark in marks[max(0, index - 5) : index] if mark.rule.role in ("ignore", "and")]
    if [mark.rule.role for mark in before[-2:]] != ["ignore", "and"]:
        return False
    has_verb = index + 1 < len(marks) and marks[index + 1].rule.role == "verb"
    return before[-2].end == before[-1].start >= start - 2 and not has_verb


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
