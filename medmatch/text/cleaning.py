"""Undoes what storing and sending did to a text, and keeps the way back to the user's own offsets."""

from __future__ import annotations

import html
import re
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from html.entities import html5
from itertools import accumulate, compress, groupby, pairwise

from medmatch.languages import ENGLISH, Language
from medmatch.languages.tokens import HAN, HAN_CHARACTER, Token
from medmatch.text.sentences import NEW_ITEM, SHORTEST_WRAPPED_LINE

Edit = tuple[int, int, str]  # the characters to replace, and what takes their place

ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,31};)")
# Only HTML's own elements are tags, so that "<90 and >60" and "<doctor>" stay. Each leaves a gap, or none.
GAPS = {
    "\n- ": "li",
    "\n\n": "p h1 h2 h3 h4 h5 h6 hr table blockquote pre section article header footer",
    "\n": "br div tr ul ol dl dt dd caption",
    "\t": "td th",
    " ": "sup img",
    "": "a b i u em strong span font sub small mark code label center html head body meta tbody thead o:p",
}
TAG = re.compile(
    rf"<(/?)({'|'.join(' '.join(GAPS.values()).split())})(?:\s[^<>=]*=[^<>]*| ?/)?>"
    r"|<!--(?:(?!<!--).)*?-->|<!doctype[^<>]*>|<(script|style|title|del|s|strike)(?:\s[^<>]*)?>[^<]*</\3>",
    re.IGNORECASE | re.DOTALL,
)
TAGS = re.compile(rf"(?:(?:{TAG.pattern})\s*)+", TAG.flags)
# UTF-8 that was read as Latin-1, Windows-1252 or Mac Roman, or a lone byte of Windows-1252.
MOJIBAKE = re.compile(r"[\x80-\x9f\xc2-\xf4‚√¬](?:[\x80-\u2fff]+|(?<=[\x80-\x9f]))")
COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")  # a terminal's codes, whose last letter would join a word
CLITIC = r"(?i:[dmst]|ll|re|ve)(?!\w|[/.]\w)"
APOSTROPHE = re.compile(rf"""[´`ʼʹ‘‛′＇\ufffd?"'\\](?<=[A-Za-z].)'?(?={CLITIC})""")
QUOTED = re.compile(r"^ *(?:>[> ]*|\| (?!.*\|))[^\d\s=>]", re.MULTILINE)  # unlike "> 5 mm" and a table's row
LINE = re.compile(r"()[^\S\r\n]*([^\r\n]*)(?:\r\n?|\n|\Z)")
QUOTED_LINE = re.compile(r"( *(?:>(?!\d) ?|\| (?!.*\|))+|)" + LINE.pattern[2:])
GOES_ON = re.compile(rf"[a-z{HAN}]|[(\[](?!.?[)\]])")  # unlike the brackets of "(a)" and "[x]"
ROW, LABEL, HYPHEN = re.compile(r"[\t|]"), re.compile(r"[\w/ ]{1,30}[:：]"), re.compile(r"\w-")
STOP = re.compile(r"""[.!?]["'’”)]?(?: |\Z)|[。！？，]""")
SPLIT_WORD = re.compile(r"(?<![a-z])([a-z]{2,}).\n([a-z]{2,})", re.IGNORECASE)
ITEM = re.compile(r" \(?([1-9a-h])\)(?= ?[A-Z])")
PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
STRETCH = re.compile(r"(?!iii)([a-z])\1{2,}")  # but for the numerals, such as "viii"
AFFIXES = frozenset("an at by in is nor on or to".split())  # also parts of words: anicteric, Norvasc, Crestor
# Zipf frequencies. "backpain" is below the first, "pseudo" below the third, and "Mc" or "Hb" below the last.
RARE, WORD, COMMON, SMALL_WORD = 2.0, 3.0, 4.0, 6.0
LONGEST_WORD = 60  # characters. Longer tokens are keys and hashes
NARROWEST = 8  # characters. Shorter Chinese lines of one length are a list
SURE = 3  # narrow lines that break in mid-sentence, from which a capital after a full line is a name's


class Cleaned(str):
    """A text that was changed. Its character `n` stands for `starts[n]:ends[n]` of the user's string."""

    starts: list[int]
    ends: list[int]


def user_offsets(content: str, start: int, end: int) -> tuple[int, int]:
    """Return where some characters of a cleaned text stand in the user's string."""
    if isinstance(content, Cleaned) and start < end:
        return content.starts[start], content.ends[end - 1]
    return start, end


def decoded(text: str) -> str:
    """Return a text without colour codes, entities, mojibake, tags and odd apostrophes, or else itself.

    >>> text = decoded("<b>Doesnâ€™t</b> smoke &amp; can´t run; BP <90 and >60")
    >>> text, user_offsets(text, 0, 7)
    ("Doesn’t smoke & can't run; BP <90 and >60", (3, 12))
    """
    if "\x1b" in text:
        text = _edited(text, ((*code.span(), "") for code in COLOUR.finditer(text)))
    if "&" in text:
        known = (one for one in ENTITY.finditer(text) if one[1] in html5 or one[1][0] == "#")
        text = _edited(text, ((*one.span(), html.unescape(f"&{one[1]}")) for one in known))
    if not text.isascii():
        text = _edited(text, (edit for run in MOJIBAKE.finditer(text) for edit in _redecoded(run)))
        text = _edited(
            text, ((*space.span(), " ") for space in re.finditer("[\xa0\u2009\u200a\u202f]", text))
        )
    if "<" in text:
        text = _edited(text, ((*tags.span(), _gap(tags[0])) for tags in TAGS.finditer(text)))
    return _edited(text, ((*mark.span(), "'") for mark in APOSTROPHE.finditer(text)))


def cleaned(text: str) -> str:
    r"""Return a text decoded, without a mail's quote marks, and in the lines that its writer meant.

    >>> cleaned("> She de-\n> nies chest\n> pain."), cleaned("1)No rash 2)Cough")
    ('She denies chest pain.', '1)No rash\n2)Cough')
    """
    text = decoded(text)
    if "\n" in text or "\r" in text or text.startswith(">"):
        text = _edited(text, _line_edits(text))
    if ")" in text:
        items = ITEM.finditer(f" {text}")
        runs = (pair for pair in pairwise(items) if ord(pair[0][1]) + 1 == ord(pair[1][1]))
        starts = sorted({item.start() for pair in runs for item in pair} - {0})
        text = _edited(text, ((n - 1, n, "\n") for n in starts))
    return text


def respaced(text: str, tokens: list[Token], language: Language, medical: Container[str]) -> str:
    """Return a text with the spaces that its words lost, and without stretched letters ("tireddd")."""
    odd = [token for token in tokens if _is_odd(token.text, language)] if language.is_spaced else ()
    return _edited(text, (edit for one in odd for edit in sorted(_word_edits(text, one, language, medical))))


def _edited(text: str, edits: Iterable[Edit]) -> str:
    if not (changes := [(start, end, new) for start, end, new in edits if text[start:end] != new]):
        return text
    size = len(text)
    old = (text.starts, text.ends) if isinstance(text, Cleaned) else (range(size), range(1, size + 1))
    parts, done = [], 0
    starts: list[int] = []
    ends: list[int] = []
    for start, end, new in [*changes, (size, size, "")]:
        parts += [text[done:start], new]
        starts += [*old[0][done:start], *(old[0][start] for _ in new)]
        ends += [*old[1][done:start], *(old[1][end - 1] for _ in new)]
        done = end
    result = Cleaned("".join(parts))
    result.starts, result.ends = starts, ends
    return result


def _redecoded(run: re.Match[str]) -> Iterator[Edit]:
    """Each character takes the place of its own bytes, unless it was decoded wrongly more than once."""
    import ftfy

    fixed = ftfy.fix_encoding(f"a{run[0]}a")[1:-1]  # ftfy judges marks by the letters around them
    ends = list(accumulate((len(one.encode(errors="replace")) for one in fixed), initial=run.start()))
    if ends[-1] == run.end():
        yield from zip(ends, ends[1:], fixed, strict=False)
    else:
        yield *run.span(), fixed


def _gap(tags: str) -> str:
    names = [name.lower() for slash, name, _ in TAG.findall(tags) if not (slash and name.lower() == "li")]
    gap = next((gap for gap, own in GAPS.items() if set(names).intersection(own.split())), "")
    return "\n\n" if gap == "\n" and names.count("br") > 1 else gap or TAG.sub("", tags)


def _line_edits(text: str) -> Iterator[Edit]:
    """A paragraph ends at a blank line, and where the depth of quoting changes."""
    pattern = QUOTED_LINE if (">" in text or "|" in text) and QUOTED.search(text) else LINE
    for _, group in groupby(pattern.finditer(text), lambda one: (one[1].replace(" ", ""), not one[2])):
        lines = list(group)
        joints = _joints([line[2].rstrip() for line in lines]) if len(lines) > 1 and lines[0][2] else {}
        for n, line in enumerate(lines):
            if n in joints:
                before = lines[n - 1].start(2) + len(lines[n - 1][2].rstrip())
                yield before - (joints[n] is None), line.start(2), joints[n] or ""
            elif line[1]:
                yield *line.span(1), ""


def _joints(lines: list[str]) -> dict[int, str | None]:
    """Return what joins each line to a wrapped one before it. None also takes that one's hyphen away.

    A line is full if the next word would not have fitted. Chinese shows its width by lines of one length.
    """
    widths = sorted(len(line) for line in lines if " " in line or HAN_CHARACTER.match(line)) or [0]
    width = widths[-1]

    def is_full(n: int) -> bool:
        if HAN_CHARACTER.match(lines[n]):
            return len(lines[n - 1]) >= NARROWEST and widths[-2:] == [len(lines[n - 1])] * 2
        return len(lines[n - 1]) + 1 + len(lines[n].partition(" ")[0]) > width

    joints: dict[int, str | None] = {}
    for run in (list(run) for are_full, run in groupby(range(1, len(lines)), is_full) if are_full):
        for n in compress(run, _wraps(lines[run[0] - 1 : run[-1] + 1], width)):
            joints[n] = "" if HAN_CHARACTER.match(lines[n]) or HYPHEN.match(lines[n - 1][-2:]) else " "
    return joints | {n: None for n in range(1, len(lines)) if _is_split(lines[n - 1], lines[n])}


def _wraps(lines: list[str], width: int) -> Iterator[bool]:
    """A list's lines can be full too, so these must also read as prose: in sentences, which they break."""
    ends = [line.rpartition(" ")[2] for line in lines[:-1]]
    unfinished = [end != "A" and end.lower() in ENGLISH.words("unfinished") for end in ends]
    breaks = [
        (is_open or bool(GOES_ON.match(line) and end[-1] not in ".!?")) and not LABEL.match(line)
        for is_open, end, line in zip(unfinished, ends, lines[1:], strict=True)
    ]
    stops = len(STOP.findall(" ".join(lines)))
    if any(breaks) and sum(unfinished) + stops + (stops and not lines[0][0].islower()) > 1:
        is_sure = sum(breaks) >= SURE or sum(breaks) * width >= SHORTEST_WRAPPED_LINE
        for is_break, (before, line) in zip(breaks, pairwise(lines), strict=True):
            if NEW_ITEM.match(line) or ROW.search(before + line):
                yield (is_sure or is_break) and bool(GOES_ON.match(line)) and not ROW.search(before + line)
            else:
                yield is_break or is_sure or not before[-1].isalnum() or not line[1:2].islower()


def _is_split(line: str, following: str) -> bool:
    """Return whether a line's last mark only parts a word, unlike that of "x-ray" or "HIV-"."""
    word = line[-1] in "-‐\xad=" and SPLIT_WORD.search(f"{line[-LONGEST_WORD:]}\n{following}")
    if not word or word[1][-1].isupper() != word[2][0].isupper():
        return False
    whole, rest = (ENGLISH.forms.commonness(one.lower()) for one in (word[1] + word[2], word[2]))
    return bool(whole or not rest)


@lru_cache(2**17)
def _is_odd(word: str, language: Language) -> bool:
    if not (word.isascii() and word.isalnum() and len(word) <= LONGEST_WORD and language.forms.frequencies):
        return False
    is_joined = len(word) > 4 and (not PIECE.fullmatch(word) or any(_cuts(word.lower(), language)))
    return bool(STRETCH.search(word)) or (is_joined and language.forms.commonness(word.lower()) < RARE)


def _cuts(word: str, language: Language) -> Iterator[int]:
    """Yield where a space may be lost: beside a small word, after a body part, or between two long words."""
    small, parts = language.words("unfinished", "negations"), language.words("body_parts")
    for a, b in ((word[:n], word[n:]) for n in range(2, len(word) - 1)):
        is_long = min(len(a), len(b)) > 5 and language.forms.commonness(a) >= COMMON
        is_beside = (len(b) > 3 and (a in small or a in parts)) or (len(a) > 3 and b in small)
        if (is_long or is_beside) and AFFIXES.isdisjoint((a, b)):
            yield len(a)


def _word_edits(text: str, token: Token, language: Language, medical: Container[str]) -> Iterator[Edit]:
    """A capital within a word is a lost line break, unless it starts an acronym or follows a small word."""
    commonness, small = language.forms.commonness, language.words("unfinished", "negations", "body_parts")

    def is_medical(word: str) -> bool:
        return word in medical or language.forms.singular(word) in medical or language.unit(word) in medical

    def is_word(word: str) -> bool:
        zipf = commonness(word.lower())
        return zipf >= SMALL_WORD or (len(word) > 2 and (zipf >= WORD or is_medical(word.lower())))

    if is_medical(token.form):
        return
    if runs := list(STRETCH.finditer(text, token.start, token.end)):
        plain = {n: commonness(STRETCH.sub(r"\1" * n, token.form)) for n in (1, 2)}
        if plain[count := max(plain, key=plain.__getitem__)] and len(set(token.form)) > 1:
            yield from ((*run.span(), run[1] * count) for run in runs)
        return
    pieces = list(PIECE.finditer(text, token.start, token.end))
    for piece in pieces:
        word = piece[0].lower()
        if word.isalpha() and commonness(word) < RARE and not is_medical(word):
            cuts = [n for n in _cuts(word, language) if is_word(word[:n]) and is_word(word[n:])]
            if word.endswith("x") and text[piece.end() : token.end][:1].isdigit() and is_word(word[:-1]):
                cuts = [len(word) - 1]  # "coughx3"
            yield from ((piece.start() + n, piece.start() + n, " ") for n in cuts[-1:])
    for left, right in pairwise(pieces):
        a, b = left[0], right[0]
        if a.isdigit() or b.isdigit():
            word = b if a.isdigit() else a
            if len(word) > 3 and not word.isupper() and is_word(word):
                yield left.end(), left.end(), " "
        elif all(is_word(one) or (one.isupper() and len(one) > 1) for one in (a, b)):
            goes_on = b.isupper() or (a.lower() in small and text[left.start() - 1 : left.start()] != ":")
            yield left.end(), left.end(), " " if goes_on else "\n"
