"""Reads a reply: whether it says yes or no, and what it says of the words that it repeats."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from medmatch.context.marks import phrase_at
from medmatch.context.passages import Mention, Passage
from medmatch.context.reader import Reader
from medmatch.context.scope import Verdicts

LONGEST_ECHO = 120  # tokens in a passage that is searched for the question's words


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
    passage: Passage
    is_correction: bool = False


def answers_in(reply: Sequence[Passage], reader: Reader) -> list[Answer]:
    """Return the yes or no of each of a reply's passages, up to the first statement that has none."""
    answers: list[Answer] = []
    for passage in reply:
        words = reader.words(passage)
        start = _after_hesitation(passage, reader)
        answer = _answer_at(passage, start, reader)
        if answer:
            answers.append(answer)
        elif start < len(words) and words[-1] != "?":
            return answers or _closing_answer(passage, reader)
    return answers


def _after_hesitation(passage: Passage, reader: Reader) -> int:
    start = 0
    while True:
        end, kinds = phrase_at(reader.rules.answers, passage, reader.words(passage), start, reader.rules)
        if "hesitation" not in kinds:
            return start
        start = end


def _answer_at(passage: Passage, start: int, reader: Reader) -> Answer | None:
    words = reader.words(passage)
    end, kinds = phrase_at(reader.rules.answers, passage, words, start, reader.rules)
    if not kinds or "hesitation" in kinds:
        return None
    first_mention = passage.mentions[0].start if passage.mentions else None
    is_clause = first_mention is None or not reader.rules.edges.isdisjoint(words[end:first_mention])
    is_correction = not reader.rules.words["correcting"].isdisjoint(words[:start])
    return Answer(min(kinds), passage.text(start, end), is_clause, passage, is_correction)


def _closing_answer(passage: Passage, reader: Reader) -> list[Answer]:
    """Return the answer that an English sentence ends in: "My skin has been fine."."""
    words = reader.words(passage)
    last = len(words) - 1 if words[-1].isalnum() else len(words) - 2
    if passage.mentions or last < 0 or not words[last].isascii():
        return []
    answer = _answer_at(passage, last, reader)
    return [answer] if answer else []


def echoes(
    question: Passage, asked: Sequence[Mention], reply: Sequence[Passage], reader: Reader
) -> dict[int, Verdicts]:
    """Return what the reply first says of each asked mention whose words it repeats."""
    words = reader.words(question)
    numbers = {_stems(words[mention.start : mention.end]): mention.number for mention in asked}
    found: dict[int, Verdicts] = {}
    for passage in reply if asked else ():
        if len(passage.tokens) > LONGEST_ECHO or passage.tokens[-1].form == "?":
            continue
        if repeats := _repeats(_stems(reader.words(passage)), numbers):
            verdicts = reader.verdicts(passage, repeats)
            for mention in repeats:
                found.setdefault(mention.number, verdicts[mention.number])
    return found


def _repeats(stems: tuple[str, ...], numbers: dict[tuple[str, ...], int]) -> list[Mention]:
    repeats = []
    for length in sorted(set(map(len, numbers))):
        for start in range(len(stems) - length + 1):
            end = start + length
            if stems[start:end] in numbers:
                repeats.append(Mention(start, end, ((start, end),), numbers[stems[start:end]]))
    return repeats


def _stems(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.removesuffix("ing").removesuffix("ed").rstrip("es") or word for word in words)
