"""Tells each item of a list which line introduces it, so that "Denies:" reaches the lines below."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from medmatch.text.document import Sentence
from medmatch.text.sections import BLANK_LINE, BULLET

ITEM_NUMBER = re.compile(r"\d{1,2}\.")


def join_lists(sentences: Sequence[Sentence]) -> None:
    """Set the `lead_in` of one turn's sentences. A list ends at a blank line, or with its bullets."""
    lead_in = None
    has_bullets = False
    line = sentences[0] if sentences else None  # the first sentence on the line
    for previous, sentence in pairwise(sentences):
        gap = previous.gap_before(sentence)
        if "\n" in gap or "\r" in gap:
            is_bullet = _is_bullet(sentence)
            opens_list = is_bullet and not lead_in and previous is line and not _is_bullet(previous)
            opens_list |= previous is line and len(previous.tokens) == 1 and previous.tokens[0].text.isupper()
            line = sentence
            if opens_list or previous.tokens[-1].form == ":":
                lead_in, has_bullets = previous, is_bullet
            elif not is_bullet and (has_bullets or BLANK_LINE.search(gap)):
                lead_in = None
        elif not (lead_in and ITEM_NUMBER.fullmatch(previous.text(0, len(previous.tokens)))):
            lead_in = lead_in if has_bullets else None
            continue  # A second sentence on a line speaks for itself.
        if lead_in and (sentence.section is not lead_in.section or sentence.role != lead_in.role):
            lead_in = None
        sentence.lead_in = lead_in


def _is_bullet(sentence: Sentence) -> bool:
    return bool(BULLET.match(sentence.content, sentence.tokens[0].start))
