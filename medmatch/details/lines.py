"""A document's sentences as rows of cues, with the mentions in them and the rows that go on about one."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from medmatch.details.cues import NAME, WORD, Cue, Meaning, cues_in
from medmatch.details.model import Kind, Qualified
from medmatch.details.quantities import quantities, tidy
from medmatch.details.tables import table
from medmatch.languages import Language
from medmatch.languages.phrases import Phrases
from medmatch.text.document import Document, Sentence, Span

JOINTS = frozenset(("comma", "and", "or", "slash"))
MOST_FOLLOWING = 6  # sentences that go on about one mention: the fields of a form, or three questions
COMMON = 4.0  # the Zipf frequency below which an unlisted word may name another medicine or finding
LONGEST_DURATION = 120 * 365  # days
BETWEEN_NAMES = re.compile(r"-?|[a-z]*\s*[(（]")  # of one medicine: "imatinib mesylate (Gleevec)"
EDGE = Cue("edge", "", "", 0, 0, 0)  # what lies beyond a sentence


@dataclass(eq=False)
class Line:
    """A sentence's cues.

    Args:
        places: The first and the last cue of each mention that is being read, in the order of the text.
    """

    number: int
    sentence: Sentence
    language: Language
    cues: list[Cue]
    places: dict[Qualified, tuple[int, int]] = field(default_factory=dict)

    def __getitem__(self, index: int) -> Cue:
        return self.cues[index] if 0 <= index < len(self.cues) else EDGE

    def beyond(self, index: int, step: int, kinds: frozenset[str] | tuple[str, ...]) -> int:
        """Return the first place from this one on, in a direction, whose cue is of none of these kinds."""
        while self[index].kind in kinds:
            index += step
        return index

    def words_of(self, index: int) -> str:
        return self.sentence.content[self[index].start : self[index].end].lower()

    def words(self, file: str, name: str) -> Sequence[str]:
        """Return a list under `[words]` in one of the language's files."""
        return table(self.language, file, "words").get(name, ())

    def starts_with(self, index: int, file: str, name: str) -> bool:
        """Return whether a cue's first word is in such a list."""
        return self.words_of(index).partition(" ")[0] in self.words(file, name)

    def first(self, kind: str) -> Cue | None:
        return self._firsts.get(kind)

    @cached_property
    def _firsts(self) -> dict[str, Cue]:
        return {cue.kind: cue for cue in reversed(self.cues)}

    @cached_property
    def has_one_term(self) -> bool:
        return len({mention.proposal.term for mention in self.places}) == 1

    @property
    def is_question(self) -> bool:
        """Whether a clinician asks it, so that it states nothing until it is answered."""
        return self.sentence.speaker == "clinician" and bool(
            self.sentence.tokens[-1].form == "?" or self.first("asking") or self.first("question")
        )


class Lines:
    """Reads each sentence when it is first needed.

    Args:
        read: The mentions whose details are wanted. A medicine's words are one cue.
        others: The rest, whose words only bound what is read.
    """

    def __init__(
        self,
        document: Document,
        phrases: Phrases[Meaning],
        read: Sequence[Qualified],
        others: Sequence[Qualified],
    ) -> None:
        self.document, self.phrases = document, phrases
        self.read, self.others = self._by_sentence(read), self._by_sentence(others)
        self._lines: dict[int, Line] = {}

    def __iter__(self) -> Iterator[Line]:
        """Yield the lines that have a mention to read."""
        return map(self.at, list(self.read))

    def at(self, number: int) -> Line:
        if number not in self._lines:
            self._lines[number] = self._line(number)
        return self._lines[number]

    def line_of(self, sentence: Sentence) -> Line:
        number = self.document.sentence_number(Span(sentence.turn, (sentence.tokens[0][:2],)))
        return self.at(number or 0)

    def holding(self, mention: Qualified) -> Line:
        return self.at(self.document.sentence_number(mention.span) or 0)

    def is_rare(self, cue: Cue) -> bool:
        return cue.kind == WORD and self.document.language.forms.commonness(cue.value) < COMMON

    def reply_to(self, line: Line) -> Line | None:
        following = self.document.sentences[line.number + 1 : line.number + 2]
        return self.at(line.number + 1) if following and following[0].role != line.sentence.role else None

    def is_stated(self, line: Line) -> bool:
        """Return whether it is no question, or takes its details for granted, or is answered with yes."""
        if not line.is_question or (line.first("asking") and not line.first("or")):
            return True
        reply = self.reply_to(line)
        return bool(
            reply and reply[reply.beyond(0, 1, ("link", "comma"))].kind == "yes" and not line.first("or")
        )

    def following(self, line: Line) -> Iterator[tuple[Line, str | None]]:
        """Yield the next lines while they name nothing else, each with what the one before it asked for.

        They go on about a line's mention only if it has one term: "I have a cough. It is getting worse."
        """
        if not line.has_one_term:
            return
        end = min(line.number + 1 + MOST_FOLLOWING, len(self.document.sentences))
        for number in range(line.number + 1, end):
            sentence = self.document.sentences[number]
            if number in self.read or sentence.section is not line.sentence.section:
                return
            if not self._may_go_on(sentence):
                return
            asked = line.first("asking") if line.is_question else None
            if self.is_stated(line := self.at(number)):
                yield line, asked.value if asked else None
            elif line.first(WORD):
                return

    def _may_go_on(self, sentence: Sentence) -> bool:
        """Most sentences start with a word that is no cue, and so need not be read."""
        first = sentence.tokens[0]
        if sentence.role or first.form in self.phrases.root:
            return True
        return bool(quantities(sentence.content, self.document.language, first.start, first.end))

    def _by_sentence(self, mentions: Sequence[Qualified]) -> dict[int, list[Qualified]]:
        found = defaultdict(list)
        for mention in mentions:
            if (number := self.document.sentence_number(mention.span)) is not None:
                found[number].append(mention)
        return dict(found)

    def _line(self, number: int) -> Line:
        sentence, read = self.document.sentences[number], self.read.get(number, [])
        names = _names([one for one in read if one.kind is Kind.MEDICINE], sentence)
        line = Line(
            number,
            sentence,
            self.document.language,
            cues_in(sentence, self.document.language, self.phrases, names),
        )
        for order, mention in enumerate((*read, *self.others.get(number, ()))):
            places = [n for piece in mention.span.pieces for n in _overlapping(line.cues, *piece)]
            for place in dict.fromkeys(places):
                if line[place].kind != NAME or mention.kind is Kind.MEDICINE:
                    line[place].owners += (mention,)
            if places and order < len(read):
                line.places[mention] = min(places), max(places)
        return line


def _names(medicines: list[Qualified], sentence: Sentence) -> list[tuple[int, int]]:
    """Return the characters of each medicine. "Furosemide (Lasix)" and "salbutamol inhaler" are one each."""
    names: list[tuple[int, int]] = []
    pieces = sorted((*piece, n) for n, one in enumerate(medicines) for piece in one.span.pieces)
    content, term = sentence.content, None
    for start, end, number in pieces:
        mention, end = medicines[number], min(end, sentence.tokens[-1].end)
        gap = content[names[-1][1] : start].strip() if names else None
        generic = table(mention.document.language, "medicines", "words").get("generic", ())
        is_same = mention.proposal.term == term and bool(BETWEEN_NAMES.fullmatch(gap or ""))
        if is_same or (gap == "" and (start < names[-1][1] or content[start:end].lower() in generic)):
            end += (gap or "").endswith(("(", "（")) and content[end : end + 1] in (")", "）")
            start, end = names[-1][0], max(end, names.pop()[1])
        names += [(start, end)] * (start < end)
        term = mention.proposal.term
    return names


def _overlapping(cues: list[Cue], start: int, end: int) -> range:
    return range(
        bisect_right(cues, start, key=attrgetter("end")), bisect_left(cues, end, key=attrgetter("start"))
    )


def give(mention: Qualified, name: str, cue: Cue, value: float | str | None, unit: str | None = None) -> None:
    cue.is_taken = True
    mention.give(name, cue.start, cue.end, value, unit, cue.turn)


def give_duration(mention: Qualified, cue: Cue, days: float | None) -> None:
    if days and days <= LONGEST_DURATION and "duration" not in mention.attributes:
        give(mention, "duration", cue, tidy(days), "day")
