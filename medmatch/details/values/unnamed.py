"""Reads results that lack a name or a number: "39.4 °C", "then fell to 82%", "she has a temperature"."""

from __future__ import annotations

import re
from collections.abc import Iterator

from medmatch.details.values.grammar import Results
from medmatch.details.values.model import HIGH, Analyte, Flag, Measurement, Value, span_of
from medmatch.details.values.runs import search
from medmatch.details.values.vocabulary import Vocabulary
from medmatch.terminology.examinations import examinations
from medmatch.text.document import Document

# The temperatures that can only be a body's, and the pressures that can only be an artery's.
LIMITS = {"°C": (35, 42.5), "°F": (95, 108), "°": (37, 42.5), "mmHg": (60, 300)}
OF_ANOTHER = re.compile(r"(?:[NXRDfV]|N[xw=]+)[=p(@Ct]*\Z")
OF_A_NOUN = re.compile(r"o[=p(]+\Z")  # "a gradient of 64/40 mmHg"
DEGREE_SIGN = re.compile("[°º℃℉]|deg")
LOOK_BACK = 8  # pieces
# A change, as in "and later fell to 118", or any later pair, which only a blood pressure can be.
LATER = re.compile(r"[woX@)]{0,6}[,&;]{0,2}(?:[wo]{0,2}(?P<change>=?[CI]t)|[wo=@]{0,3})(?P<value>V)(?!p?N)")


def read_unnamed(results: Results) -> None:
    for at, piece in enumerate(results.pieces):
        if piece.value and at not in results.taken and (name := _name_by_unit(results, at, piece.value)):
            results.measurements[at] = Measurement(
                piece.span, Analyte((), examinations()[name], True), has_number=True
            )
            if piece.value.unit == "mmHg" or not results.acceptance.is_of_surroundings(at):
                results.give(at, at)


def implied_fevers(document: Document, words: Vocabulary) -> Iterator[Measurement]:
    """Yield a high temperature for each "has a temperature" that gives no reading."""
    analyte = Analyte((), examinations()["Body temperature"])
    for sentence in document.sentences:
        if match := search(words.pattern("implied_fever"), sentence):
            span = span_of(sentence.turn, *match.span("name"))
            yield Measurement(span, analyte, flag=Flag(span, HIGH))


def _name_by_unit(results: Results, at: int, value: Value) -> str | None:
    if value.unit not in LIMITS or value.is_range:
        return None
    least, greatest = LIMITS[value.unit]
    before, acceptance = results.codes[max(0, at - LOOK_BACK) : at], results.acceptance
    if not least <= value.number <= greatest or OF_ANOTHER.search(before):
        return None
    if value.unit == "mmHg":
        return "Blood pressure" if value.over and not OF_A_NOUN.search(before) else None
    is_marked = value.is_decimal or (value.unit != "°" and DEGREE_SIGN.search(acceptance.text(at)))
    return "Body temperature" if is_marked else None


def read_later(results: Results) -> None:
    """A test's mention has one result, but a later reading may give a finding too."""
    for place, first in list(results.measurements.items()):
        match = LATER.match(results.codes, results.ends[place])
        if match and first.value and first.name and (at := match.start("value")) not in results.taken:
            piece = results.pieces[at]
            assert piece.value
            if match["change"] or (first.value.over and piece.value.over):
                results.measurements[at] = Measurement(
                    piece.span, first.analyte._replace(key=()), first.specimen
                )
                results.give(at, at, first.value.unit)
