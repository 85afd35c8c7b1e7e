"""Tells which of several terminologies each reviewed row is about."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from medmatch.corrections.sheet import Correction
from medmatch.errors import InputError
from medmatch.files.cells import quoted
from medmatch.terminology import Terminology, normalise


def shared_out(rows: Sequence[Correction], members: Mapping[str, Terminology]) -> dict[str, list[Correction]]:
    """Return each terminology's rows.

    A row whose `correct_id` is another terminology's makes its words wrong in one, and a name in the other.
    """
    shares: dict[str, list[Correction]] = {name: [] for name in members}
    for row in rows:
        given = _owners(row.id, row, members)
        correct = [name for name in given if row.correct_id in members[name]]
        correct = correct or _owners(row.correct_id, row, members)
        if row.verdict == "right" and given and correct and set(given).isdisjoint(correct):
            raise InputError(f"{row.where}: the verdict is right, but correct_id differs from id. Clear one.")
        row = replace(row, terminology="")
        for name in dict.fromkeys([*given, *correct]):
            if name not in given:
                shares[name].append(replace(row, id="", verdict=""))
            elif correct and name not in correct:
                shares[name].append(replace(row.rejection, is_moved=True))
            else:
                shares[name].append(row)
    return shares


def _owners(label: str, row: Correction, members: Mapping[str, Terminology]) -> list[str]:
    """Return the row's own terminology if that has the term, and else all that have it."""
    if not label:
        return []
    if row.terminology in members and label in members[row.terminology]:
        return [row.terminology]
    terms = {name: one[n] for name, one in members.items() if (n := one.find_id(label)) is not None}
    if len({members[name].system_of(term) or normalise(term.term) for name, term in terms.items()}) > 1:
        raise InputError(
            f"{row.where}: {quoted(label)} is an id in {' and in '.join(terms)}. "
            "Say which is meant in the column 'terminology'."
        )
    if owners := list(terms) or [name for name, one in members.items() if label in one]:
        return owners
    raise InputError(
        f"{row.where}: the term ({quoted(label)}) is in none of the terminologies. "
        "Correct it, or choose the terminologies that the sheet was made with."
    )
