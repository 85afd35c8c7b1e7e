"""Cuts a document into passages: its sentences, cut again wherever a speaker or a section changes."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from medmatch.context.rules import Rule
from medmatch.text.document import Document, Quote, Sentence
from medmatch.text.sections import BLANK_LINE, BULLET, Headings, Section, sections
from medmatch.text.tokens import Token
from medmatch.text.turns import speaker_kind, utterances

START = attrgetter("start")
ITEM_NUMBER = re.compile(r"\d{1,2}\.")


class Mark(NamedTuple):
    """A phrase of the rules, between two of a passage's tokens."""

    start: int
    end: int
    rule: Rule


class Mention(NamedTuple):
    """A mention between two of a passage's tokens. `number` is its place among the caller's spans."""

    start: int
    end: int
    pieces: tuple[tuple[int, int], ...]
    number: int


@dataclass(slots=True, eq=False)
class Passage:
    """
    Args:
        content: The whole turn, which the tokens' offsets index.
        role: The speaker's role or label. Text that is no dialogue has none.
        lead_in: The passage that introduces the list which this is an item of, such as "Denies:".
    """

    turn: int
    content: str
    tokens: list[Token]
    role: str | None = None
    section: Section | None = None
    lead_in: Passage | None = None
    mentions: list[Mention] = field(default_factory=list)

    @property
    def speaker(self) -> str | None:
        return None if self.role is None else speaker_kind(self.role)

    def text(self, start: int, end: int) -> str:
        """Return the user's own words between two tokens."""
        return Quote.of(self.content, self.turn, self.tokens[start].start, self.tokens[end - 1].end)


def passages_of(document: Document, headings: Headings) -> list[Passage]:
    """Return the passages in order, without the labels of a transcript's speakers."""
    found = []
    for turn, sentences in groupby(document.sentences, attrgetter("turn")):
        role = None if isinstance(document.text, str) else document.text[turn]["role"]
        passages = list(_cut(document.contents[turn], list(sentences), role, headings))
        _join_lists(passages)
        found += passages
    return found


def _cut(
    content: str, sentences: Sequence[Sentence], role: str | None, headings: Headings
) -> Iterator[Passage]:
    spoken = utterances(content)
    parts = [] if spoken else sections(content, headings)
    # From each offset on: who speaks, the section, and whether the text is a speaker's label.
    changes: list[tuple[int, str | None, Section | None, bool]] = []
    for utterance in spoken:
        changes += [(utterance.label_start, role, None, True), (utterance.start, utterance.role, None, False)]
    for part in parts:
        changes += [(part.start, role, part, False), (part.end, role, None, False)]
    changes.reverse()
    section, is_label = None, False
    for sentence in sentences:
        tokens, start = sentence.tokens, 0
        while start < len(tokens):
            while changes and changes[-1][0] <= tokens[start].start:
                _, role, section, is_label = changes.pop()
            end = bisect_left(tokens, changes[-1][0], start, key=START) if changes else len(tokens)
            if not is_label:
                yield Passage(sentence.turn, content, tokens[start:end], role, section)
            start = end


def _join_lists(passages: Sequence[Passage]) -> None:
    """Tell each item of a list which line introduces it. A list ends at a blank line, or with its bullets."""
    lead_in = None
    has_bullets = False
    line = passages[0] if passages else None  # the first passage on the line
    for previous, passage in pairwise(passages):
        gap = passage.content[previous.tokens[-1].end : passage.tokens[0].start]
        if "\n" in gap or "\r" in gap:
            is_bullet = _is_bullet(passage)
            opens_list = is_bullet and not lead_in and previous is line and not _is_bullet(previous)
            opens_list |= previous is line and len(previous.tokens) == 1 and previous.tokens[0].text.isupper()
            line = passage
            if opens_list or previous.tokens[-1].form == ":":
                lead_in, has_bullets = previous, is_bullet
            elif not is_bullet and (has_bullets or BLANK_LINE.search(gap)):
                lead_in = None
        elif not (lead_in and ITEM_NUMBER.fullmatch(previous.text(0, len(previous.tokens)))):
            lead_in = lead_in if has_bullets else None
            continue  # A second sentence on a line speaks for itself.
        if lead_in and (passage.section is not lead_in.section or passage.role != lead_in.role):
            lead_in = None
        passage.lead_in = lead_in


def _is_bullet(passage: Passage) -> bool:
    return bool(BULLET.match(passage.content, passage.tokens[0].start))
