"""Marks the mentions and cues in a document's sentences, on demand and each at most once."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Container, Sequence
from operator import attrgetter, itemgetter

from medmatch.context import marks as marking
from medmatch.context.forms import form_marks
from medmatch.context.model import Mark, Target, Verdicts
from medmatch.context.people import Person, with_references
from medmatch.context.reach import OpenCues
from medmatch.context.scope import Scopes
from medmatch.languages.rules import GRAMMAR
from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.text.document import Document, Sentence, Span

LOOK_BACK = 4  # sentences, for the person that a pronoun means: about a paragraph


class Marker:
    """
    Attributes:
        mentions: Those that start in each sentence, in order and the longer first.
    """

    def __init__(self, document: Document, spans: Sequence[Span], rough: Container[Span]) -> None:
        self.sentences, self.rules = document.sentences, document.rules
        self.places = {sentence: place for place, sentence in enumerate(self.sentences)}
        self.is_accompanied = any(sentence.speaker in ("parent", "companion") for sentence in self.sentences)
        self.mentions: dict[Sentence, list[Target]] = {sentence: [] for sentence in self.sentences}
        for number, span in enumerate(spans):
            if (sentence := document.sentence_at(span)) and (pieces := _pieces(span, sentence)):
                if rough and span in rough:  # It keeps its edges, and hides no word from the cues.
                    pieces = [(pieces[0][0], pieces[0][0]), (pieces[-1][1], pieces[-1][1])]
                self.mentions[sentence].append(Target(pieces[0][0], pieces[-1][1], tuple(pieces), number))
        for mentions in filter(None, self.mentions.values()):
            mentions.sort(key=lambda mention: (mention.start, -mention.end))
        self._words: dict[Sentence, list[str]] = {}
        self._marks: dict[Sentence, list[Mark]] = {}
        self._lead_ins: dict[Sentence, OpenCues] = {}

    def words(self, sentence: Sentence) -> list[str]:
        if sentence not in self._words:
            words = self.rules.words_of(sentence.tokens)
            self._words[sentence] = marking.without_stumbles(words, self.rules) if sentence.role else words
        return self._words[sentence]

    def marks(self, sentence: Sentence) -> list[Mark]:
        if sentence not in self._marks:
            self._marks[sentence] = self._marks_around(sentence, self.mentions[sentence])
        return self._marks[sentence]

    def verdicts(self, sentence: Sentence, mentions: Sequence[Target] | None = None) -> dict[int, Verdicts]:
        """Return what the cues say of a sentence's mentions, or of other words in it."""
        if mentions is not None:
            return self._scopes(sentence, self._marks_around(sentence, mentions), mentions).verdicts
        verdicts = self._scopes(sentence, self.marks(sentence), self.mentions[sentence]).verdicts
        if nested := self._nested(sentence):  # "aura" is denied in "migraine without aura".
            inner = self.verdicts(sentence, nested)
            verdicts |= {mention.number: inner[mention.number] for mention in nested}
        for mention in self.mentions[sentence]:
            if self._completes_own_negation(verdicts.get(mention.number, {}), mention, sentence):
                del verdicts[mention.number]["status"]
        return verdicts

    def _completes_own_negation(self, found: Verdicts, mention: Target, sentence: Sentence) -> bool:
        """Return whether a cue only goes with a negation in the name, as in "can't sleep anymore"."""
        if (
            "status" not in found
            or found["status"].cue.lower().replace(" ", "") not in self.rules.words["trailing"]
        ):
            return False
        return not self.rules.words["lacking"].isdisjoint(self.words(sentence)[mention.start : mention.end])

    def _scopes(self, sentence: Sentence, marks: list[Mark], mentions: Sequence[Target]) -> Scopes:
        marks, _ = with_references(
            marks, self.words(sentence), self._person_before(sentence, marks), self.rules
        )
        return Scopes(sentence, marks, mentions, self._inherited(sentence))

    def _marks_around(self, sentence: Sentence, mentions: Sequence[Target]) -> list[Mark]:
        words = self.words(sentence)
        shown = marking.masked(words, mentions)
        marks = form_marks(sentence, shown, self.rules)
        for start, end, _ in marks:
            shown[start:end] = [None] * (end - start)
        for mention in mentions:  # A label starts afresh: "No fever Cough: dry".
            if (
                mention.end < len(words)
                and words[mention.end] == ":"
                and self._is_new_label(sentence, mention)
            ):
                marks.append(Mark(mention.start, mention.start, GRAMMAR["stop"]))
        voices = [sentence.speaker, "accompanied" if self.is_accompanied else None]
        asks = words[-1] == "?"
        if self.rules.words["personal"].isdisjoint(words) and not (asks and sentence.speaker == "clinician"):
            voices += ["impersonal", "impersonal_question" if asks else None]
        if HAN_CHARACTER.search(sentence.content, sentence.tokens[0].start, sentence.tokens[-1].end):
            marks += marking.spaces_as_commas(sentence)
        marks += marking.dashes_as_colons(sentence, shown)
        marks += marking.hidden_verbs(words, mentions, self.rules)
        marks += marking.cue_marks(sentence, shown, self.rules, voices)
        marks += marking.verbs_in_cues(shown, marks, self.rules)
        marks.sort(key=itemgetter(0, 1))
        return marks

    @staticmethod
    def _is_new_label(sentence: Sentence, mention: Target) -> bool:
        before = sentence.tokens[mention.start - 1]
        return (
            sentence.tokens[mention.start].text.istitle()
            and before.text.islower()
            and before.form not in ("or", "of", "and")
        )

    def _nested(self, sentence: Sentence) -> list[Target]:
        """Return the mentions that lie within a longer one, after a denial that is part of its name."""
        nested = []
        outer = None
        for mention in self.mentions[sentence]:
            if outer is None or mention.end > outer.end:
                outer = mention
            elif not self.rules.words["lacking"].isdisjoint(
                self.words(sentence)[outer.start : mention.start]
            ):
                nested.append(mention)
        return nested

    def _inherited(self, sentence: Sentence) -> OpenCues:
        """Return the cues that a list's first line leaves open. Its own lead-in is not consulted."""
        lead_in = sentence.lead_in
        if lead_in is None:
            return {}
        if lead_in not in self._lead_ins:
            marks = [mark for mark in self.marks(lead_in) if mark.rule.role != "colon"]
            cues = Scopes(lead_in, marks, self.mentions[lead_in], {}).left_open
            is_announced = lead_in.tokens[-1].form == ":"
            self._lead_ins[lead_in] = {
                field: cue for field, cue in cues.items() if cue.is_fresh or (is_announced and cue.reaches())
            }
        return self._lead_ins[lead_in]

    def _person_before(self, sentence: Sentence, marks: Sequence[Mark]) -> Person | None:
        speaks_of_patient = self.is_accompanied and sentence.speaker != "patient"
        if speaks_of_patient or not any(mark.rule is GRAMMAR["pronoun"] for mark in marks):
            return None
        place = self.places[sentence]
        person = None
        for earlier in self.sentences[max(0, place - LOOK_BACK) : place]:
            if earlier.section is sentence.section:
                _, person = with_references(self.marks(earlier), self.words(earlier), person, self.rules)
        return person


def _pieces(span: Span, sentence: Sentence) -> list[tuple[int, int]]:
    """Return the tokens of each of a span's pieces that lies in this sentence."""
    tokens, starts, ends = sentence.tokens, attrgetter("start"), attrgetter("end")
    found = ((bisect_right(tokens, a, key=ends), bisect_left(tokens, b, key=starts)) for a, b in span.pieces)
    return [(first, last) for first, last in found if first < last]
