"""A phrase as clinicians clip it, spelt out; and apart from the cues around it, as in "h/o" and "no"."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import cache

from medmatch import resources
from medmatch.alignment import knowledge
from medmatch.alignment.senses import Dictionary, Relation
from medmatch.context import Context, Qualifier
from medmatch.text.document import Document, Span
from medmatch.text.tokens import tokenize

WITH = re.compile(r"(?i)(?<![\w/])w/(?!o\b)")
SIDES = {"l": "left", "lt": "left", "r": "right", "rt": "right", "both": "bilateral", "b/l": "bilateral"}
SIDE = re.compile(rf"(?i)(?<!\S)(?:{'|'.join(SIDES)})(?![^\s,])")
NUMBERED = re.compile(r"([A-Za-z]+) (?=\d)")
DIRECTION = re.compile(r"[↑↓]|(?<=s )down$")  # of a result, such as "platelets down"
SIGN = re.compile(r"(?:(?<=[A-Z]{2})|(?<=[A-Z]\d)|(?<=Rh))[+-](?![^\s,/])")
MOST_CUES = 3
EDGE = " \t\n:;,.?-"


@cache
def _clipped() -> dict[str, str]:
    pairs = (line.partition(": ") for line in resources.lines("clipped.txt"))
    return {short.lower(): long for short, _, long in pairs} | {"w/o": "without"}


def with_sides(phrase: str) -> str:
    """
    >>> with_sides("R knee pain, r/o tear")
    'right knee pain, r/o tear'
    """
    return SIDE.sub(lambda side: SIDES.get(side[0].lower(), side[0]), phrase)


def with_signs(phrase: str) -> str:
    """
    >>> with_signs("ER+ HER2- tumor, pre- and post-op")
    'ER positive HER2 negative tumor, pre- and post-op'
    """
    return SIGN.sub(lambda sign: " positive" if sign[0] == "+" else " negative", phrase)


def spelt_out(phrase: str, dictionary: Dictionary) -> str:
    """Return the phrase with its short forms in full and its misspellings corrected."""
    phrase = with_sides(WITH.sub("with ", phrase))
    phrase = NUMBERED.sub(
        lambda found: f"{found[0]}{knowledge.implied_words().get(found[1].lower(), '')} ", phrase
    )
    phrase = DIRECTION.sub(lambda found: " high " if found[0] == "↑" else " low ", phrase)
    pieces, done = [], 0
    for token in tokenize(phrase):
        long = _clipped().get(token.form) or dictionary.long_forms.get(token.text)
        if long is None and token.text[:-1].isupper():  # a plural
            long = _clipped().get(token.form.removesuffix("s"))
        if long is None:
            senses = dictionary(token.text).senses.items()
            corrections = [(weight, unit) for unit, (weight, how) in senses if how is Relation.MISSPELT]
            long = max(corrections)[1] if corrections else None
        if long is not None:
            pieces += [phrase[done : token.start], long]
            done = token.end
    return " ".join("".join([*pieces, phrase[done:]]).split())


def without_cues(phrase: str, qualifier: Qualifier) -> tuple[str, Context]:
    """Return what is left of a phrase between the cues that open or close it, and the context that they give.

    >>> core, context = without_cues("no family history of gout", Qualifier())
    >>> core, context.status, context.subject
    ('gout', 'absent', 'family')
    """
    core = phrase.strip()
    for _ in range(MOST_CUES):
        cue = _context(core, 0, len(core), qualifier).cue
        if cue is None or not (rest := core.removeprefix(cue).removesuffix(cue).strip(EDGE)) or rest == core:
            break
        core = rest.removeprefix("of ")
    start = phrase.rfind(core)
    if core == phrase.strip():
        return phrase, Context()
    return core, _context(phrase, start, start + len(core), qualifier)


def _context(text: str, start: int, end: int, qualifier: Qualifier) -> Context:
    span = Span(0, ((start, end),))
    rough: Container[Span] = {span} if end - start == len(text) else ()
    return qualifier(Document.of(text), [span], rough)[0]
