"""Turns a document's sentences into passages: short forms spelt out, headings lent, long ones cut."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from medmatch.alignment import knowledge
from medmatch.alignment.passage import Passage
from medmatch.alignment.senses import Dictionary
from medmatch.text.document import Document
from medmatch.text.short_forms import defined_in
from medmatch.text.tokens import Token, tokenize

LONGEST_HEADING = 5


def passages_of(
    document: Document, dictionary: Dictionary, abbreviations: Mapping[str, str], overlap: int
) -> Iterator[Passage]:
    """Yield passages of at most twice `overlap` tokens, so that time stays linear in a sentence's length.

    Args:
        abbreviations: Long forms by lower-case short form. The document's own definitions win.
    """
    defined: dict[str, str] = {}
    for content in document.contents:
        for short, long in defined_in(content).items():
            defined[short] = defined[f"{short}s"] = long
    heading: list[Token] = []
    turn = end = 0
    for sentence in document.sentences:
        if sentence.turn != turn or "\n" in document.contents[turn][end : sentence.start]:
            heading = []
        turn, end = sentence.turn, sentence.end
        tokens = _spelt_out(sentence.tokens, defined, abbreviations, dictionary.long_forms)
        own = _heading_of(tokens)
        heading = own or heading
        body = tokens[len(own) :]
        for start in range(0, max(1, len(body) - overlap), overlap):
            is_borrowed = start > 0 or not own
            yield Passage(
                turn, heading + body[start : start + 2 * overlap], dictionary, len(heading), is_borrowed
            )


def _heading_of(tokens: list[Token]) -> list[Token]:
    for place, token in enumerate(tokens[: LONGEST_HEADING + 1]):
        if token.form == ":":
            return tokens[: place + 1]
    return []


def _spelt_out(
    tokens: list[Token], defined: Mapping[str, str], listed: Mapping[str, str], built_in: Mapping[str, str]
) -> list[Token]:
    """Return the tokens with each short form replaced by its long form's, which take its offsets."""
    result, implied = [], knowledge.implied_words()
    before = ""
    for token in tokens:
        if before in implied and len(token.form) <= 2 and token.form[0].isdigit():
            result.append(token._replace(text=implied[before], form=implied[before]))
        before = token.form
        long = defined.get(token.text) or listed.get(token.form) or built_in.get(token.text)
        if long is None:
            result.append(token)
        else:
            result += [word._replace(start=token.start, end=token.end) for word in tokenize(long)]
    return result
