"""Ids for exported findings, so that loading a file twice changes nothing, and loading another adds to it."""

from __future__ import annotations

import hashlib
from collections import Counter

from medmatch.files.columns import Column
from medmatch.files.records import to_json
from medmatch.jobs.shapes.shape import Coded

NOTE_ID = Column("note_id")


class Identities:
    """A row with a note's id is known by its cells. Any other, by its file and place."""

    def __init__(self) -> None:
        self._seen: Counter[bytes] = Counter()

    def of_row(self, coded: Coded) -> bytes:
        values = coded.row.values
        if all(values[name] in (None, "") for name in NOTE_ID.matches(list(values))):
            return digest_of(coded.source, coded.number)
        cells = digest_of(values)
        self._seen[cells] += 1
        return digest_of(cells.hex(), self._seen[cells])


def digest_of(*parts: object) -> bytes:
    return hashlib.sha256(to_json(parts).encode()).digest()[:16]  # as long as a UUID
