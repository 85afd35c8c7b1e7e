"""Finds a note's headings, and how far the section under each one runs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from medmatch.languages.tokens import HAN_CHARACTER, Token, tokens_between

LONGEST_HEADING = 60  # characters, which the longest built-in heading stays within
LINE = re.compile(r"(?<![^\r\n])[^\S\r\n]*\S[^\r\n]*")
REST_OF_LINE = re.compile(r"[^\r\n]*")
COLON = re.compile(r"[:：】]|(?<=\s)[-–—](?=\s)")
BULLET = re.compile(r"\s*(?:[-*•·–—●○▪◦‣>]|\(?(?:\d{1,2}|[a-z])[.)、](?!\d)|（\d{1,2}）|[①-⑳])")
ORNAMENTS = "#*_=[]【】.。:：-"
DECORATION = re.compile(rf"[\s{re.escape(ORNAMENTS)}]{{0,80}}")
BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r\r")

Headings = Mapping[tuple[str, ...], str]


class Section(NamedTuple):
    """A section runs from the start of its heading to `end`."""

    name: str
    heading: str
    start: int
    end: int


class Heading(NamedTuple):
    """`name` is None for a line that looks like a heading, but is not a known one."""

    name: str | None
    start: int
    end: int
    stands_alone: bool


def sections(content: str, tokens: list[Token], headings: Headings) -> list[Section]:
    r"""Return the sections that have a known heading, in order.

    Args:
        headings: The name of the section for each heading, as its tokens' forms.

    >>> from medmatch.languages.tokens import tokenize
    >>> sections(note := "FH: gout\nFever today", tokenize(note), {("fh",): "family_history"})
    [Section(name='family_history', heading='FH', start=0, end=8)]
    """
    found = [one for line in LINE.finditer(content) for one in _headings(content, tokens, line, headings)]
    limits = [heading.start for heading in found[1:]] + [len(content)]
    return [
        Section(head.name, content[head.start : head.end], head.start, _end(content, head, limit))
        for head, limit in zip(found, limits, strict=False)
        if head.name
    ]


def _headings(
    content: str, tokens: list[Token], line: re.Match[str], headings: Headings
) -> Iterator[Heading]:
    colons = list(COLON.finditer(content, line.start(), line.end()))
    if not colons and len(line[0].strip()) <= LONGEST_HEADING:
        words = [token for token in tokens_between(tokens, *line.span()) if token.text not in ORNAMENTS]
        words = words[1:] if words and words[0].form.isdigit() else words
        if name := headings.get(tuple(token.form for token in words)):
            yield Heading(name, words[0].start, words[-1].end, stands_alone=True)
        elif line[0].startswith("#") and words:
            yield Heading(None, *line.span(), stands_alone=True)
    start = line.start()
    for colon in colons:
        label = tokens_between(tokens, max(start, colon.start() - LONGEST_HEADING), colon.start())
        label = [token for token in label if token.text not in "*_"]
        stands_alone = bool(DECORATION.fullmatch(content, colon.end(), line.end()))
        if known := _known_ending(label, headings, opens_line=start == line.start()):
            yield Heading(known[0], known[1].start, label[-1].end, stands_alone)
        elif (
            label and start == line.start() and _is_other_heading(content[start : colon.end()], stands_alone)
        ):
            yield Heading(None, start, colon.start(), stands_alone)
        start = colon.end()


def _known_ending(label: list[Token], headings: Headings, opens_line: bool) -> tuple[str, Token] | None:
    """Return the longest heading that the words before a colon end in, with its first token."""
    forms = tuple(token.form for token in label)
    for index, token in enumerate(label):
        name = headings.get(forms[index:])
        if name and ((index == 0 and opens_line) or _is_set_off(label, index)):
            return name, token
    return None


def _is_set_off(label: list[Token], index: int) -> bool:
    """Return whether words within a line are a heading, unlike the last of "denies these symptoms:"."""
    first, length = label[index], len(label) - index
    follows_mark = index == 0 or not label[index - 1].form.isalpha()
    if HAN_CHARACTER.match(first.text):
        return follows_mark or length > 2 or label[index - 1].end < first.start
    return length > 1 or (len(first.text) > 1 and (follows_mark or first.text[0].isupper()))


def _is_other_heading(label: str, stands_alone: bool) -> bool:
    """Return whether an unknown label ends a section, as "WOUND CARE:" does and "Asthma: mother" does not."""
    if BULLET.match(label) or label[0].isspace() or not label.endswith((":", "：", "】")):
        return False
    return len(label) <= LONGEST_HEADING and (label.isupper() or (stands_alone and len(label.split()) < 4))


def _end(content: str, heading: Heading, limit: int) -> int:
    """A heading on its own line governs a paragraph; any other, its line and the lines that continue it."""
    last = REST_OF_LINE.match(content, heading.start, limit)
    assert last
    is_spaced = None
    for line in LINE.finditer(content, last.end(), limit):
        follows_blank = bool(BLANK_LINE.search(content, last.end(), line.start()))
        if is_spaced is None:  # A note that leaves a line under its headings may do so between items too.
            is_spaced = follows_blank and heading.stands_alone
        if follows_blank and not is_spaced and not BULLET.match(line[0]):
            break
        if not (heading.stands_alone or _continues(last[0], line[0])):
            break
        last = line
    return last.end()


def _continues(previous: str, line: str) -> bool:
    is_wrapped = len(previous) > LONGEST_HEADING and previous.rstrip()[-1].isalnum()
    is_item = line[0].isspace() or bool(BULLET.match(line))
    return is_wrapped or is_item or line[0].islower() or previous.rstrip().endswith((",", "，", "、", ";"))
