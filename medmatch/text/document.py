"""A text or dialogue as sentences of tokens, which every stage of detection shares."""

from __future__ import annotations

from dataclasses import dataclass

from medmatch.text.sentences import sentence_spans
from medmatch.text.tokens import Token, tokenize
from modeling_tspmn.texts_tspmn import Text


@dataclass(frozen=True)
class Sentence:
    """At least one token, with offsets into `Document.contents[turn]`."""

    turn: int
    tokens: list[Token]

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end


@dataclass(frozen=True)
class Document:
    """
    Args:
        text: What the caller passed.
        contents: The content of each turn of a dialogue. A string is one turn.
    """

    text: Text
    contents: list[str]
    sentences: list[Sentence]

    @classmethod
    def of(cls, text: Text) -> Document:
        contents = [text] if isinstance(text, str) else [turn["content"] for turn in text]
        sentences = []
        for turn, content in enumerate(contents):
            for start, end in sentence_spans(content):
                if tokens := tokenize(content, start, end):
                    sentences.append(Sentence(turn, tokens))
        return cls(text, contents, sentences)


@dataclass(frozen=True)
class Span:
    """Where a term is mentioned.

    Args:
        pieces: The characters that spell the term, in order: "neck" and "pain" of "neck and back pain".
    """

    turn: int
    pieces: tuple[tuple[int, int], ...]

    @property
    def start(self) -> int:
        return self.pieces[0][0]

    @property
    def end(self) -> int:
        return self.pieces[-1][1]

    def overlaps(self, other: Span) -> bool:
        return self.turn == other.turn and self.start < other.end and other.start < self.end


class Quote(str):
    """Words of a text that know where they stand, so that a page can mark them."""

    turn: int
    start: int

    @classmethod
    def of(cls, content: str, turn: int, start: int, end: int) -> Quote:
        quote = cls(content[start:end])
        quote.turn = turn
        quote.start = start
        return quote
