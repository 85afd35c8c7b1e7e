"""Tells which mentions a question asks about, and which it takes for granted."""

from __future__ import annotations

from typing import NamedTuple

from medmatch.context.marker import Marker
from medmatch.context.marks import Masked, masked, phrase_at
from medmatch.context.model import Target
from medmatch.text.document import Sentence

LONGEST_TAG = 3  # tokens of ", right?"
LONGEST_LIST = 12  # tokens from a list's comma to its "or"
QUESTION_WORDS = frozenset({"asking", "open", "ending"})

# The kinds of a phrase in the rules' table of questions, by a token's index.
Kinds = dict[int, set[str]]


class Question(NamedTuple):
    """
    Args:
        asked: The mentions that await an answer. "How long have you had the cough?" has none.
        is_list: Whether it asks about several things.
        is_follow_up: Whether it goes on with the last question's topic, as "What about asthma?" does.
        is_label: Whether it is a form's label, whose value may be on the next line.
    """

    sentence: Sentence
    asked: list[Target]
    is_list: bool = False
    is_follow_up: bool = False
    is_label: bool = False


def question_in(sentence: Sentence, marker: Marker) -> Question | None:
    """Return the question that a sentence puts, if it puts one. Only a clinician's needs no question mark."""
    ending = [token.form for token in sentence.tokens[-2:]]
    if ending[-1] == ":" and marker.mentions[sentence]:
        return Question(sentence, marker.mentions[sentence], is_label=True)
    has_mark = "?" in ending
    if not has_mark and sentence.speaker != "clinician":
        return None
    words = masked(marker.words(sentence), marker.mentions[sentence])
    starts, ends = _phrases(sentence, words, marker)
    kinds = set().union(*starts.values())
    if not has_mark and kinds.isdisjoint(QUESTION_WORDS):
        return None
    inquired = _inquired(words, starts, has_mark)
    asked = []
    known_end = None
    for mention in marker.mentions[sentence]:
        is_joined = known_end == mention.start - 1 and words[known_end] in ("and", "or")  # "for the X or Y"
        if is_joined or _is_known(mention, words, starts, ends):
            known_end = mention.end
        elif inquired[mention.start]:
            asked.append(mention)
    is_list = len(asked) > 1 or any(mark.rule.role in ("or", "series") for mark in marker.marks(sentence))
    return Question(sentence, asked, is_list, is_follow_up="follow_up" in kinds and "you" not in words)


def _phrases(sentence: Sentence, words: Masked, marker: Marker) -> tuple[Kinds, Kinds]:
    """Return the question words, by the token at which each starts and by that at which it ends."""
    table = marker.rules.questions
    starts: Kinds = {}
    ends: Kinds = {}
    end = 0
    for start, word in enumerate(words):
        if start >= end and word in table.root:
            end, kinds = phrase_at(table, sentence, words, start, marker.rules)
            if kinds:
                starts[start] = ends[end] = kinds
    forms = [token.form for token in sentence.tokens]
    for place in range(1, len(forms) - 1):  # Chinese asks by putting a word twice: 咳不咳, 发没发烧.
        if forms[place] in ("不", "没") and forms[place - 1] == forms[place + 1] and place - 1 not in starts:
            starts[place] = {"asking", "ending"}
    return starts, ends


def _inquired(words: Masked, starts: Kinds, has_mark: bool) -> list[bool]:
    """Return, for each token, whether it lies in the part of a question that wants a yes or a no."""
    inquired = [False] * len(words)
    # Words before any question word are asked about only if the question comes at their end: "Fever?"
    is_ended = has_mark
    for index, opening in reversed(list(enumerate(_openings(words, starts)))):
        if kinds := QUESTION_WORDS.intersection(starts.get(index, ())):
            is_ended = "ending" in kinds
        elif words[index] == ",":
            is_ended &= _is_within_question(words, index)
        inquired[index] = opening == "asking" or (opening is None and is_ended)
    return inquired


def _openings(words: Masked, starts: Kinds) -> list[str | None]:
    """Return, for each token, the kind of the question word that governs it."""
    openings: list[str | None] = []
    opening = None
    is_open_clause = False
    for index, word in enumerate(words):
        kinds = starts.get(index, ())
        if word in (",", ";"):
            is_open_clause = False
        elif "open" in kinds:
            opening, is_open_clause = "open", True
        elif "asking" in kinds and not is_open_clause:  # "有没有" asks nothing new after "怎么看".
            opening = "asking"
        openings.append(opening)
    return openings


def _is_within_question(words: Masked, comma: int) -> bool:
    """Return whether a comma parts the items of a list or precedes a tag, and so starts no new clause."""
    parts_mentions = all(word is None for word in (*words[comma - 1 : comma], *words[comma + 1 : comma + 2]))
    return parts_mentions or comma + LONGEST_TAG >= len(words) or "or" in words[comma : comma + LONGEST_LIST]


def _is_known(mention: Target, words: Masked, starts: Kinds, ends: Kinds) -> bool:
    """Return whether a mention is taken for granted: "the cough", "your nasty cough", "咳嗽厉害吗"."""
    if "asked_after" in starts.get(mention.end, ()):
        return False
    if "known_after" in starts.get(mention.end, ()) or "known_before" in ends.get(mention.start, ()):
        return True
    may_be_adjective = len(words[mention.start - 1] or "") > 3
    return may_be_adjective and "known_before" in ends.get(mention.start - 1, ())
