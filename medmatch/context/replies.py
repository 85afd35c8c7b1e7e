"""Reads a reply: whether it says yes or no, and what it says of the words that it repeats."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from medmatch.context.marker import Marker
from medmatch.context.marks import phrase_at
from medmatch.context.model import Target, Verdicts
from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.text.document import Sentence

LONGEST_ECHO = (
    120  # tokens in a sentence that is searched for the question's words, so that time stays linear
)


class Answer(NamedTuple):
    """
    Args:
        kind: `yes`, `no`, `agree`, `unsure` or `only`.
        is_clause: Whether it stands by itself, as in "No, but I cough" and unlike "No fever".
        is_correction: Whether it follows a word such as "actually".
    """

    kind: str
    text: str
    is_clause: bool
    sentence: Sentence
    is_correction: bool = False


def answers_in(reply: Sequence[Sentence], marker: Marker) -> list[Answer]:
    """Return the yes or no of each of a reply's sentences, up to the first statement that has none."""
    answers: list[Answer] = []
    for sentence in reply:
        words = marker.words(sentence)
        start = _after_hesitation(sentence, marker)
        answer = _answer_at(sentence, start, marker)
        if answer:
            answers.append(answer)
        elif start < len(words) and words[-1] != "?":
            return answers or _closing_answer(sentence, marker)
    return answers


def _after_hesitation(sentence: Sentence, marker: Marker) -> int:
    start = 0
    while True:
        end, kinds = phrase_at(marker.rules.answers, sentence, marker.words(sentence), start, marker.rules)
        if "hesitation" not in kinds:
            return start
        start = end


def _answer_at(sentence: Sentence, start: int, marker: Marker) -> Answer | None:
    words = marker.words(sentence)
    end, kinds = phrase_at(marker.rules.answers, sentence, words, start, marker.rules)
    if not kinds or "hesitation" in kinds:
        return None
    first_mention = marker.mentions[sentence][0].start if marker.mentions[sentence] else None
    is_clause = first_mention is None or not marker.rules.edges.isdisjoint(words[end:first_mention])
    is_correction = not marker.rules.words["correcting"].isdisjoint(words[:start])
    return Answer(min(kinds), sentence.text(start, end), is_clause, sentence, is_correction)


def _closing_answer(sentence: Sentence, marker: Marker) -> list[Answer]:
    """Return the answer that a sentence ends in, unless it is Chinese: "My skin has been fine."."""
    words = marker.words(sentence)
    last = len(words) - 1 if words[-1].isalnum() else len(words) - 2
    if marker.mentions[sentence] or last < 0 or HAN_CHARACTER.match(words[last]):
        return []
    answer = _answer_at(sentence, last, marker)
    return [answer] if answer else []


def echoes(
    question: Sentence, asked: Sequence[Target], reply: Sequence[Sentence], marker: Marker
) -> dict[int, Verdicts]:
    """Return what the reply first says of each asked mention whose words it repeats."""
    words = marker.words(question)
    numbers = {_stems(words[mention.start : mention.end]): mention.number for mention in asked}
    found: dict[int, Verdicts] = {}
    for sentence in reply if asked else ():
        if len(sentence.tokens) > LONGEST_ECHO or sentence.tokens[-1].form == "?":
            continue
        if repeats := _repeats(_stems(marker.words(sentence)), numbers):
            verdicts = marker.verdicts(sentence, repeats)
            for mention in repeats:
                subject = verdicts[mention.number].get("subject")
                if not subject or subject.value == "patient":  # "My wife has a cough" answers nothing.
                    found.setdefault(mention.number, verdicts[mention.number])
    return found


def asked_back(question: Sentence, reply: Sequence[Sentence], marker: Marker) -> Iterator[int]:
    """Yield the mentions with which a reply only repeats the question: "A cough? No."."""
    stems = _stems(marker.words(question))
    for sentence in reply:
        if sentence.tokens[-1].form == "?" and sentence.role != question.role:
            own = _stems(marker.words(sentence))
            yield from (one.number for one in marker.mentions[sentence] if own[one.end - 1] in stems)


def _repeats(stems: tuple[str, ...], numbers: dict[tuple[str, ...], int]) -> list[Target]:
    repeats = []
    for length in sorted(set(map(len, numbers))):
        for start in range(len(stems) - length + 1):
            end = start + length
            if stems[start:end] in numbers:
                repeats.append(Target(start, end, ((start, end),), numbers[stems[start:end]]))
    return repeats


def _stems(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.removesuffix("ing").removesuffix("ed").rstrip("es") or word for word in words)
