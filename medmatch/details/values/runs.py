"""Chooses the sentences that may hold a result, and joins those that are read together."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from medmatch.details.values.names import Named
from medmatch.details.values.vocabulary import Vocabulary
from medmatch.languages.tokens import tokens_between
from medmatch.text.document import Sentence

DIGIT = re.compile(r"[\d十百↑↓+]|[(（][-−][)）]")  # or another sign of a result
REACH_BEFORE, REACH_AFTER = 30, 60  # characters from a name within which its result, or its list's, begins
OPENING = 5  # tokens, within which an answer such as "it was about 39" has its number
LONGEST_LABEL = 6  # tokens, of a heading or a table's cell


def search(pattern: re.Pattern[str], sentence: Sentence) -> re.Match[str] | None:
    return pattern.search(sentence.content, sentence.tokens[0].start, sentence.tokens[-1].end)


def is_a_label(sentence: Sentence) -> bool:
    return len(sentence.tokens) <= LONGEST_LABEL and sentence.tokens[-1].form != "."


def runs(sentences: Sequence[Sentence], words: Vocabulary) -> Iterator[range]:
    """Yield the places of the sentences with a digit or a flag word. One that opens with its number is read
    with the one before it, which may name the test. So is one below a heading, which may name the specimen.
    """
    run = range(0)
    for place, sentence in enumerate(sentences):
        digit = search(DIGIT, sentence)
        has_a_result = digit or not words.flag_words.isdisjoint([token.form for token in sentence.tokens])
        goes_on = digit.start() < sentence.tokens[:OPENING][-1].end if digit else is_a_label(sentence)
        if run and run.stop == place and goes_on:
            run = range(run.start, place + 1)
        elif has_a_result:
            yield from [run] if run else ()
            is_led = place > run.stop and (goes_on or is_a_label(sentences[place - 1]))
            run = range(place - is_led, place + 1)
    yield from [run] if run else ()


def is_near_a_result(name: Named, sentence: Sentence, words: Vocabulary) -> bool:
    start, end = max(0, name.start - REACH_BEFORE), name.end + REACH_AFTER
    if DIGIT.search(sentence.content, start, name.start) or DIGIT.search(sentence.content, name.end, end):
        return True
    return not words.flag_words.isdisjoint(
        [token.form for token in tokens_between(sentence.tokens, start, end)]
    )


def are_of_one_report(first: Sentence, second: Sentence) -> bool:
    """Return whether two neighbours are lines of one paragraph, with no full stop between them."""
    is_near = first.turn == second.turn and first.gap_before(second).count("\n") < 2
    return is_near and first.tokens[-1].form != "."
