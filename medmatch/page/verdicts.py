"""How a new verdict joins the earlier ones: the last word on the same words, sentence and term stands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from medmatch.corrections import Correction
from medmatch.corrections.wordings import Words, words_of

Place = tuple[Words, Words, str]


def place_of(row: Correction) -> Place:
    return words_of(row.evidence), words_of(row.sentence), row.terminology


def terms_of(row: Correction) -> set[str]:
    return {row.id, row.correct_id} - {""}


def overlaid(older: Sequence[Correction], newer: Sequence[Correction]) -> list[Correction]:
    """Return the newer rows after those older ones that are about something else."""
    decided: dict[Place, list[Correction]] = defaultdict(list)
    for row in newer:
        decided[place_of(row)].append(row)
    kept = [row for row in older if not any(_are_on_one_finding(row, new) for new in decided[place_of(row)])]
    return list(dict.fromkeys([*kept, *newer]))


def verdict_on(finding: Correction, rows: Sequence[Correction]) -> Correction | None:
    """Return the last row that is about these very words, sentence and term."""
    about = (row for row in reversed(rows) if finding.id in terms_of(row))
    return next((row for row in about if _are_on_one_finding(row, finding)), None)


def _are_on_one_finding(row: Correction, other: Correction) -> bool:
    is_here = place_of(row) == place_of(other) and row.is_about_number(other.evidence_number)
    return is_here and not terms_of(row).isdisjoint(terms_of(other))


def with_verdict(rows: Sequence[Correction], new: Correction) -> list[Correction]:
    """A verdict on a term that the reviewer chose amends that choice, and a chosen status stays.

    >>> changed = Correction("sick", "nausea", "wrong", "vomiting", sentence="I was sick")
    >>> (row,) = with_verdict([changed], Correction("sick", "vomiting", "wrong", sentence="I was sick"))
    >>> row.id, row.verdict, row.correct_id
    ('nausea', 'wrong', '')
    """
    old = verdict_on(new, rows)
    if old is None:
        return overlaid(rows, [new])
    others = [row for row in rows if row != old]
    is_rejected = new.verdict == "wrong" and not new.correct_id
    if not is_rejected:
        new = replace(new, correct_status=new.correct_status or old.correct_status)
    if old.correct_id != new.id:
        return overlaid(others, [new])
    if is_rejected:
        return overlaid(others, [old.rejection] if old.id else [])
    return overlaid(others, [meaning(old, new.correct_id or new.id, new.correct_status)])


def meaning(finding: Correction, id: str, status: str) -> Correction:
    """Return the row which says that a finding's words mean this term."""
    if id == finding.id:
        return replace(finding, verdict="right", correct_id="", correct_status=status)
    return replace(finding, verdict="wrong" if finding.id else "", correct_id=id, correct_status=status)
