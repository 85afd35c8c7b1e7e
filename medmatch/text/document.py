"""A text or dialogue as every stage reads it: sentences of tokens, each with its speaker and section."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from medmatch.languages import Language
from medmatch.languages.rules import Rules
from medmatch.languages.tokens import Token, tokenize
from medmatch.text.cleaning import Cleaned, user_offsets
from medmatch.text.sections import Section
from medmatch.text.turns import speaker_kind
from modeling_tspmn.texts_tspmn import Text


@dataclass(slots=True, eq=False)
class Sentence:
    """At least one token. It also ends wherever the speaker or the section changes.

    Args:
        content: The whole turn, which the tokens' offsets index.
        words: The tokens with each short form replaced by those of its long form, which take its offsets.
        role: The speaker's role or label. Text that is no dialogue has none.
        lead_in: The sentence that introduces the list which this is an item of, such as "Denies:".
    """

    turn: int
    content: str
    tokens: list[Token]
    words: list[Token]
    role: str | None = None
    section: Section | None = None
    lead_in: Sentence | None = None

    @property
    def speaker(self) -> str | None:
        return None if self.role is None else speaker_kind(self.role)

    def text(self, start: int, end: int) -> str:
        """Return the words between two tokens."""
        return Quote.of(self.content, self.turn, self.tokens[start].start, self.tokens[end - 1].end)

    def gap_before(self, following: Sentence) -> str:
        return self.content[self.tokens[-1].end : following.tokens[0].start]


@dataclass(frozen=True)
class Document:
    """
    Args:
        text: What the caller passed.
        contents: Each turn of a dialogue, cleaned. A string is one turn. Tokens and spans index these.
        rules: The language's context rules, with the user's.
    """

    text: Text
    contents: list[str]
    language: Language
    rules: Rules
    sentences: list[Sentence]

    @property
    def cleaned_text(self) -> Text:
        """`contents` in the shape of `text`, for a model to read."""
        if isinstance(self.text, str):
            return str(self.contents[0])
        return [{**turn, "content": str(one)} for turn, one in zip(self.text, self.contents, strict=True)]

    def sentence_at(self, span: Span) -> Sentence | None:
        """Return the sentence in which a span starts, or else the next one of its turn."""
        number = self.sentence_number(span)
        return None if number is None else self.sentences[number]

    def sentence_number(self, span: Span) -> int | None:
        place = bisect_right(
            self.sentences, (span.turn, span.start), key=lambda one: (one.turn, one.tokens[-1].end)
        )
        return place if place < len(self.sentences) and self.sentences[place].turn == span.turn else None

    def words_at(self, span: Span) -> str:
        return self.contents[span.turn][span.start : span.end]

    def written(self, turn: int) -> str:
        return self.text if isinstance(self.text, str) else self.text[turn]["content"]

    def quote(self, turn: int, start: int, end: int) -> Quote:
        """Return the user's own words for some characters of `contents`."""
        return Quote.of(self.written(turn), turn, *user_offsets(self.contents[turn], start, end))

    def located(self, span: Span) -> Span:
        """Return where a span of the user's own string lies in `contents`."""
        if not isinstance(content := self.contents[span.turn], Cleaned):
            return span
        start, end = bisect_right(content.ends, span.start), bisect_left(content.starts, span.end)
        return Span(span.turn, tuple(one[:2] for one in tokenize(content, start, end)) or ((start, end),))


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
