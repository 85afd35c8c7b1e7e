"""Says what each test was measured in, since glucose in spinal fluid is no blood glucose."""

from __future__ import annotations

import re
from functools import cache

from medmatch.details.values.model import BLOOD, Analyte, Measurement
from medmatch.details.values.pieces import Piece
from medmatch.details.values.scales import resource, scales
from medmatch.details.values.vocabulary import Vocabulary

ELSEWHERE = "elsewhere"
# Opens a specimen's results: "urine glucose", "CSF analysis showed", but not "urinary retention".
OPENS = re.compile(r"S(?:\(S\))?[FI]?(?:[N.]|o?[=(])")
FOLLOWS = re.compile(r"N(?:[w@p]S|pX)(?!N)")  # "glucose in the CSF", "the temperature of the water"


@cache
def openers() -> dict[str, str]:
    """Return the specimen of the results that follow each examination, such as "Urinalysis"."""
    return {name: specimen for specimen, names in resource("scales")["specimens"].items() for name in names}


class Specimens:
    """Follows the specimen through a document, from a heading such as "Urinalysis:" to the lines below it."""

    def __init__(self, words: Vocabulary) -> None:
        self.words, self.current = words, BLOOD

    def measurements(self, pieces: list[Piece], codes: str) -> dict[int, Measurement]:
        """Return a measurement, as yet without a result, for the place of each name."""
        found = {}
        for place, piece in enumerate(pieces):
            if piece.code == "S" and (piece.word == BLOOD or OPENS.match(codes, place)):
                self.current = piece.word
            elif piece.code == "." and piece.word == ".":
                self.current = BLOOD
            elif piece.analyte:
                found[place] = self._measurement(pieces, codes, place)
        return found

    def _measurement(self, pieces: list[Piece], codes: str, place: int) -> Measurement:
        span, analyte = pieces[place].span, pieces[place].analyte
        assert analyte
        examination = analyte.examination
        if examination and examination.name in openers():
            self.current = openers()[examination.name]
        if examination in self.words.specimens:
            return Measurement(span, analyte, self.words.specimens[examination])
        is_of_a_laboratory = not examination or examination.kind == "laboratory"
        specimen = _beside(pieces, codes, place) or (self.current if is_of_a_laboratory else BLOOD)
        if specimen != BLOOD and not analyte.is_finding and (not examination or _is_of_blood(analyte)):
            there = self.words.in_specimen.get((specimen, analyte.key))
            analyte = analyte._replace(examination=there, in_blood=examination)
        return Measurement(span, analyte, specimen)


def _beside(pieces: list[Piece], codes: str, place: int) -> str | None:
    """Return the specimen that stands next to a name, if one does."""
    piece = pieces[place + 2] if FOLLOWS.match(codes, place) else pieces[place - 1]
    return {"X": ELSEWHERE, "S": piece.word}.get(piece.code)


def _is_of_blood(analyte: Analyte) -> bool:
    """Return whether a name means another test in another specimen, as "glucose" does and "MRI" does not."""
    name = analyte.examination.name if analyte.examination else ""
    return name in scales() and name not in resource("scales")["any_specimen"]
