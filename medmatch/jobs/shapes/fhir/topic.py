"""What every resource is written from."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from medmatch.details import Kind
from medmatch.files.attributes import Fields
from medmatch.files.records import Record
from medmatch.results import is_patients


class Places:
    """A text's mentions of medicines and tests, which come in the order of the text."""

    def __init__(self, mentions: Iterable[tuple[Kind, Record]]) -> None:
        self._mentions = [pair for pair in mentions if pair[0] in (Kind.MEDICINE, Kind.TEST)]

    def within(self, outer: Fields, kind: Kind) -> Iterator[Record]:
        """Yield those of a kind that are a part of a mention's words."""
        first, end = (
            bisect_left(self._mentions, (outer.get("turn") or 0, outer.get(edge, 0)), key=_place)
            for edge in ("start", "end")
        )
        for own, mention in self._mentions[first:end]:
            if own is kind and len(mention["text"]) < len(outer["text"]):
                yield mention


def _place(pair: tuple[Kind, Record]) -> tuple[int, int]:
    return pair[1]["turn"] or 0, pair[1]["start"]


@dataclass(frozen=True)
class Topic:
    """All that one text says of one term.

    Args:
        finding: The finding, or a link.
        mentions: Its mentions in the order of the text, each with the finding's fields.
        concept: The term, as a `CodeableConcept`.
        patient: A `Reference`.
    """

    finding: Record
    kind: Kind
    mentions: list[Record]
    concept: Record
    patient: Record
    places: Places

    @property
    def patients_mentions(self) -> list[Record]:
        return list(filter(is_of_patient, self.mentions))


def is_of_patient(entry: Record) -> bool:
    return is_patients(entry["term"], entry["subject"]) and entry["time"] != "hypothetical"
