"""Reads a document's measurements. A sentence without a digit or a flag word is passed over."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping

from medmatch.details.values.acceptance import Acceptance
from medmatch.details.values.grammar import Results
from medmatch.details.values.lists import read_lists, share_flags
from medmatch.details.values.model import BLOOD, Analyte, Measurement
from medmatch.details.values.names import Named, names_in
from medmatch.details.values.pieces import Piece, pieces_of
from medmatch.details.values.specimens import Specimens
from medmatch.details.values.tidying import codes_of, tidied
from medmatch.details.values.vocabulary import Vocabulary, vocabulary
from medmatch.languages.phrases import Phrases
from medmatch.terminology.examinations import examinations
from medmatch.text.document import Document, Sentence

DIGIT = re.compile(r"\d|[十百]")
OPENING = 5  # tokens, within which an answer such as "it was about 39" has its number
LONGEST_HEADING = 6  # tokens
DENIAL = re.compile(r"x[wo=p]{0,3}[FI]?\Z")
# The temperatures that can only be a body's, and the pressures that can only be an artery's.
UNNAMED = {"°C": (35, 42.5), "°F": (95, 108), "°": (37, 42.5), "mmHg": (60, 300)}

Mentions = Callable[[Sentence], Mapping[int, Named]]


def measurements_in(
    document: Document, analytes: Callable[[], Phrases[Analyte]], mentions: Mentions
) -> list[Measurement]:
    """Return the tests that have a result, or at least a number beside them.

    >>> from medmatch.text.reader import Reader
    >>> found = measurements_in(Reader()("Na fell from 140 to 121, BP 90/50"), Phrases, lambda sentence: {})
    >>> [(one.name, one.value.reported) for one in found]
    [('Sodium', 121), ('Blood pressure', '90/50')]

    Args:
        analytes, mentions: Give the terminology's names for tests, and its mentions in a sentence.
    """
    words = vocabulary(document.language)
    specimens = Specimens(words)
    found = []
    for run in _runs(document, words, specimens):
        names = [names_in(sentence, words, analytes(), mentions(sentence)) for sentence in run]
        if any(names) or any(_search(words.pattern("telling_unit"), sentence) for sentence in run):
            pieces = [piece for pair in zip(run, names, strict=True) for piece in pieces_of(*pair, words)]
            found += _read(tidied(pieces, document.contents), document, words, specimens)
        elif run[-1].tokens[-1].form == ".":
            specimens.current = BLOOD
    return found


def _search(pattern: re.Pattern[str], sentence: Sentence) -> re.Match[str] | None:
    return pattern.search(sentence.content, sentence.tokens[0].start, sentence.tokens[-1].end)


def _runs(document: Document, words: Vocabulary, specimens: Specimens) -> Iterator[list[Sentence]]:
    """Yield the sentences that may hold a result, each with the one before it if that may name the test."""
    run: list[Sentence] = []
    previous: Sentence | None = None
    is_read = False
    for sentence in document.sentences:
        tokens, digit = sentence.tokens, _search(DIGIT, sentence)
        has_flag = not digit and not words.flag_words.isdisjoint([token.form for token in tokens])
        is_short = len(tokens) <= LONGEST_HEADING and tokens[-1].form != "."
        goes_on = digit.start() < tokens[:OPENING][-1].end if digit else is_short and (has_flag or bool(run))
        if run and not goes_on:
            yield run
            run = []
        if previous and not run:
            is_apart = previous.turn != sentence.turn or previous.gap_before(sentence).count("\n") > 1
            is_heading = len(previous.tokens) <= LONGEST_HEADING and previous.tokens[-1].form != "."
            if (is_apart and not is_heading) or previous.tokens[-1].form == ".":
                specimens.current = BLOOD
            if (goes_on or is_heading) and (digit or has_flag) and not is_read:
                run.append(previous)
        is_read = bool(digit or has_flag or run)
        run += [sentence] * is_read
        previous = sentence
    if run:
        yield run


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
    _read_unnamed(results)
    for place, measurement in measurements.items():
        measurement.follows_denial = bool(DENIAL.search(codes, max(0, place - 6), place))
    return [one for one in measurements.values() if one.stated or one.has_number]


def _read_unnamed(results: Results) -> None:
    """Read "39.4 °C" and "180/110 mmHg", which need no name, unless they follow another thing's."""
    acceptance, codes = results.acceptance, results.codes
    for at, piece in enumerate(results.pieces):
        value = piece.value
        if not value or at in results.taken or value.unit not in UNNAMED or value.is_range:
            continue
        least, greatest = UNNAMED[value.unit]
        before = codes[max(0, at - 8) : at]
        if not least <= value.number <= greatest or re.search(r"(?:[NXRDfV]|N[xw=]+)[=p(@Ct]*\Z", before):
            continue
        if value.unit == "mmHg":
            name, is_sure = "Blood pressure", value.over is not None and not re.search(r"o[=p(]+\Z", before)
        else:
            is_marked = value.is_decimal or (
                value.unit != "°" and re.search("[°º℃℉]|deg", acceptance.text(at))
            )
            around = acceptance.sentence_at(at)
            name, is_sure = (
                "Body temperature",
                bool(is_marked) and not acceptance.words.pattern("surroundings").search(around),
            )
        if is_sure:
            results.measurements[at] = Measurement(piece.span, Analyte((), examinations()[name], True))
            results.give(at, at)
