"""Reads a document's measurements. A sentence without a digit or a flag word is passed over."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise, starmap

from medmatch.details.values.acceptance import Acceptance
from medmatch.details.values.grammar import Results
from medmatch.details.values.lists import read_lists, share_flags
from medmatch.details.values.model import BLOOD, Analyte, Measurement
from medmatch.details.values.names import Named
from medmatch.details.values.pieces import Piece, pieces_of
from medmatch.details.values.runs import are_of_one_report, is_near_a_result, runs, search
from medmatch.details.values.specimens import Specimens
from medmatch.details.values.tidying import codes_of, tidied
from medmatch.details.values.unnamed import implied_fevers, read_later, read_unnamed
from medmatch.details.values.vocabulary import Vocabulary, vocabulary
from medmatch.text.document import Document, Sentence

DENIAL = re.compile(r"x[wo=]{0,3}(?:[FI]p?|p)?S?\Z")
LOOK_BACK = 8  # pieces


def measurements_in(
    document: Document, names_in: Callable[[Sentence], list[Named]], is_wanted: Callable[[Analyte], bool]
) -> list[Measurement]:
    """Return the tests that have a result, or at least a number beside them.

    Args:
        is_wanted: Says whether a test can change any mention. Sentences without such a one are not parsed.
    """
    words = vocabulary(document.language)
    specimens, sentences, done = Specimens(words), document.sentences, 0
    found = []
    for places in runs(sentences, words):
        run = sentences[places.start : places.stop]
        names = list(map(names_in, run))
        wanted = (
            (name, one)
            for one, own in zip(run, names, strict=True)
            for name in own
            if is_wanted(name.analyte)
        )
        has_a_test = any(run[1:] or is_near_a_result(*pair, words) for pair in wanted)
        if has_a_test or any(search(words.pattern("telling_unit"), sentence) for sentence in run):
            if not all(starmap(are_of_one_report, pairwise(sentences[max(0, done - 1) : places.start + 1]))):
                specimens.current = BLOOD
            pieces = [piece for pair in zip(run, names, strict=True) for piece in pieces_of(*pair, words)]
            found += _read(tidied(pieces, document.contents), document, words, specimens)
            done = places.stop
    measured = {one.span for one in found}
    return found + [one for one in implied_fevers(document, words) if one.span not in measured]


def _read(
    pieces: list[Piece], document: Document, words: Vocabulary, specimens: Specimens
) -> list[Measurement]:
    codes = codes_of(pieces)
    measurements = specimens.measurements(pieces, codes)
    results = Results(Acceptance(pieces, codes, document.contents, words, measurements), measurements)
    settled = read_lists(results)
    for place in sorted(measurements.keys() - settled):
        results.read(place)
    for place in settled:
        measurements[place].has_number = True
    share_flags(results)
    read_later(results)
    read_unnamed(results)
    for place, measurement in measurements.items():
        measurement.follows_denial = bool(DENIAL.search(codes, max(0, place - LOOK_BACK), place))
    return [one for one in measurements.values() if one.stated or one.has_number]
