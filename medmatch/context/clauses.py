"""Tells a list from a new statement, at each comma and conjunction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from medmatch.context.model import Mark
from medmatch.languages.rules import CUE, JOINTS


@dataclass(slots=True)
class Clause:
    """The words from one comma, conjunction or stop to the next.

    Args:
        joint: The role of the mark that it starts with.
        is_statement: Whether it has a verb, a subject or a status cue of its own.
        has_subject: Whether it starts with a pronoun such as "she".
        has_modifier: Whether it has a word such as "mild", which nobody puts in a denial.
        has_detail: Whether it has a word such as "since", which is rare in a denial.
        is_listed: Whether it is an item of a list that "or" will close.
        follows_items: Whether all before it, back to the last stop, is a bare list.
    """

    joint: str
    is_statement: bool = False
    has_subject: bool = False
    has_modifier: bool = False
    has_detail: bool = False
    is_listed: bool = False
    follows_items: bool = True


def clauses_of(marks: Sequence[Mark]) -> dict[int, Clause]:
    """Return the clauses by the token that each starts at. The first is at -1."""
    clause = Clause("stop")
    clauses = {-1: clause}
    clause_start = 0
    for start, end, rule in marks:
        role = rule.role
        if role in JOINTS or role == "stop":
            is_bare = role == "stop" or (clause.follows_items and not clause.is_statement)
            clause = clauses[start] = Clause(role, follows_items=is_bare)
            clause_start = end
        elif role == "verb" or (role == CUE and rule.sets[0][0] == "status"):
            clause.is_statement = True
        elif role == "pronoun":
            clause.is_statement = True
            clause.has_subject |= start <= clause_start + 1
        elif role == "modifier":
            clause.has_modifier = True
        elif role == "detail":
            clause.has_detail = True
    is_closed = False
    for clause in reversed(clauses.values()):
        clause.is_listed = is_closed and not clause.has_subject
        is_closed = clause.joint == "or" or (clause.joint == "comma" and clause.is_listed)
    return clauses
