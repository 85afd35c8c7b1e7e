"""Lays further names over a terminology."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from medmatch.files import columns
from medmatch.files.layout import phrase_in
from medmatch.files.source import Source
from medmatch.files.table import Table
from medmatch.terminology.model import Term, Terminology


def with_synonyms(terminology: Terminology, sources: Sequence[Source]) -> Terminology:
    added = []
    for source in sources:
        for row in Table(source, (columns.TERM, replace(columns.ID))):
            (position,) = terminology.positions(phrase_in(row, "id"), row.where)
            added.append(Term(terminology.ids[position], phrase_in(row, "term")))
    return Terminology([*terminology, *added], terminology.system, terminology.version)
