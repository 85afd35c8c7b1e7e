"""Finds where sentences end: at their marks, and at line breaks that are not mere wrapping."""

from __future__ import annotations

import re
from collections.abc import Iterator

from medmatch.languages import ENGLISH, Language
from medmatch.languages.tokens import HAN_CHARACTER

SHORTEST_WRAPPED_LINE = 40  # columns. Editors and mail programs wrap at 60 or more
LOOK_BACK = 200  # characters in which a line's start is sought, so that time stays linear
POSSIBLE_END = re.compile(r"""[.!?]+["'’”)\]]*|[。！？]+[”）]*|[\r\n\u2028\u2029]\s*""")
LINE_BREAK = re.compile(r"\r\n|[\r\n\u2028\u2029]")
LAST_WORD = re.compile(r"[A-Za-z.]*\Z")
LEADER = "...."  # the dots between a form's label and its value
QUERY = re.compile(r"(?<![^\s(])\?[^\W\d]|(?<![^\r\n])\? |(?<=[:,] )\?|(?<=[(（])\?")  # "?sepsis", "mass (?)"
VALUE_AT_END = re.compile(r"(?:[:=|?]|\s-)\s*\w+\Z")
NEXT = re.compile(r"\s*(\S?)")
# A bullet, a check box, an item's number, or a label such as "Fever:" or "Patient:".
NEW_ITEM = re.compile(r"[-*•·+\[(☐☑☒✓✗]|\d+[.)、]\s|\w+(?:[ /]\w+){0,2} ?[:：]")


def sentence_spans(content: str, language: Language = ENGLISH) -> Iterator[tuple[int, int]]:
    r"""Yield spans that cover the string, one for each sentence.

    >>> text = "Seen by Dr. Lee.No fever\nCough of\n3 days"
    >>> [text[start:end] for start, end in sentence_spans(text)]
    ['Seen by Dr. Lee.', 'No fever\n', 'Cough of\n3 days']
    """
    start = 0
    for mark in POSSIBLE_END.finditer(content):
        if (
            not _is_wrapping(content, mark, language)
            if mark[0].isspace()
            else _is_stop(content, mark, language)
        ):
            yield start, mark.end()
            start = mark.end()
    if start < len(content):
        yield start, len(content)


def _last_word(content: str, end: int) -> str:
    found = LAST_WORD.search(content, max(0, end - 20), end)
    return found[0] if found else ""


def _is_stop(content: str, mark: re.Match[str], language: Language) -> bool:
    if mark[0] == "?":
        return not QUERY.match(content, mark.start())
    if mark[0] != ".":
        return not mark[0].startswith(LEADER)
    following = NEXT.match(content, mark.end())
    assert following
    letter, is_spaced = following[1], len(following[0]) > 1
    word = _last_word(content, mark.start())
    if word.lower() in language.words("abbreviated"):
        return False
    if not is_spaced:  # 38.5, p.o. and file.txt go on; "dysphagia.Denies" does not
        return (letter.isupper() and len(word) != 1) or bool(HAN_CHARACTER.match(letter))
    return not (letter.islower() and (len(word) == 1 or "." in word))  # E. coli, b.i.d. for


def _is_wrapping(content: str, gap: re.Match[str], language: Language) -> bool:
    if len(LINE_BREAK.findall(gap[0])) > 1 or NEW_ITEM.match(content, gap.end()):
        return False
    line = LINE_BREAK.split(content[max(0, gap.start() - LOOK_BACK) : gap.start()])[-1].rstrip()
    if VALUE_AT_END.search(line[-20:]) and content[gap.end() : gap.end() + 1].isupper():  # "Fever: denied"
        return False
    if line.endswith((",", "，", "、")) or _last_word(line, len(line)) in language.words("unfinished"):
        return True
    if HAN_CHARACTER.match(line[-1:]) and HAN_CHARACTER.match(content, gap.end()):
        return 2 * len(line) >= SHORTEST_WRAPPED_LINE  # a Chinese character is two columns wide
    goes_on = content[gap.end() : gap.end() + 1].islower()
    if goes_on and line.endswith("-") and line[-2:-1].isalpha():  # a hyphenated word
        return True
    return goes_on and len(line) >= SHORTEST_WRAPPED_LINE and line[-1].isalnum()
