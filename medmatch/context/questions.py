"""Tells which mentions a question asks about, and which it takes for granted."""

from __future__ import annotations

from typing import NamedTuple

from medmatch.context.marks import masked, phrase_at
from medmatch.context.passages import Mention, Passage
from medmatch.context.reader import Reader


class Question(NamedTuple):
    """
    Args:
        asked: The mentions that await an answer. "How long have you had the cough?" has none.
        is_follow_up: Whether it goes on with the last question's topic, as "What about asthma?" does.
    """

    asked: list[Mention]
    is_follow_up: bool


def question_in(passage: Passage, reader: Reader) -> Question | None:
    """Return the question that a passage puts, if it puts one."""
    has_mark = "?" in [token.form for token in passage.tokens[-2:]]
    if not has_mark and passage.speaker != "clinician":
        return None
    words = masked(reader.words(passage), passage.mentions)
    starts, ends = _phrases(passage, words, reader)
    openings = [kinds for kinds in starts.values() if kinds & {"asking", "open", "ending"}]
    if not (has_mark or openings):
        return None
    inquired = _inquired(words, starts, has_mark)
    asked = []
    known_end = None
    for mention in passage.mentions:
        is_joined = known_end == mention.start - 1 and words[known_end] in ("and", "or")  # "for the X or Y"
        if is_joined or _is_known(mention, words, starts, ends):
            known_end = mention.end
        elif inquired[mention.start]:
            asked.append(mention)
    return Question(asked, any("follow_up" in kinds for kinds in starts.values()))


def _phrases(
    passage: Passage, words: list[str | None], reader: Reader
) -> tuple[dict[int, set[str]], dict[int, set[str]]]:
    """Return the kinds of the question words, by the token at which each starts and at which it ends."""
    table = reader.rules.tables["questions"]
    starts, ends = {}, {}
    end = 0
    for start, word in enumerate(words):
        if start >= end and word in table.root:
            end, kinds = phrase_at(table, passage, words, start, reader.rules)
            if kinds:
                starts[start] = ends[end] = kinds
    return starts, ends


def _inquired(words: list[str | None], starts: dict[int, set[str]], has_mark: bool) -> list[bool]:
    """Return, for each token, whether it lies in the part of a question that wants a yes or a no."""
    mood: list[str | None] = []
    current = None
    is_open = False
    for index, word in enumerate(words):
        kinds = starts.get(index, ())
        if word in (",", ";"):
            is_open = False
        elif "open" in kinds:
            current, is_open = "open", True
        elif "asking" in kinds and not is_open:  # "have you" asks nothing in "how long have you had it".
            current = "asking"
        mood.append(current)
    # Words before any question word are asked about only if the question comes at their end: "Fever?"
    is_asked = has_mark
    inquired = [False] * len(words)
    for index in reversed(range(len(words))):
        kinds = starts.get(index, ())
        if "ending" in kinds:
            is_asked = True
        elif "asking" in kinds or "open" in kinds:
            is_asked = False
        elif words[index] == "," and not (
            words[index - 1] is None and words[index + 1 : index + 2] == [None]
        ):
            is_asked &= index + 3 >= len(words) or "or" in words[index : index + 12]
        inquired[index] = mood[index] == "asking" or (mood[index] is None and is_asked)
    return inquired


def _is_known(
    mention: Mention, words: list[str | None], starts: dict[int, set[str]], ends: dict[int, set[str]]
) -> bool:
    if "known_after" in starts.get(mention.end, ()) or "known_before" in ends.get(mention.start, ()):
        return True
    has_adjective = mention.start > 0 and (words[mention.start - 1] or "").isalpha()
    return (
        has_adjective
        and len(words[mention.start - 1] or "") > 3
        and "known_before" in ends.get(mention.start - 1, ())
    )
