"""Reads the passages of one document on demand, each at most once."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter

from medmatch.context import marks as marking
from medmatch.context.forms import form_marks
from medmatch.context.passages import Mark, Mention, Passage
from medmatch.context.people import Person, with_references
from medmatch.context.rules import GRAMMAR, Rules
from medmatch.context.scope import OpenCues, Scopes, Verdicts, scopes_of

LOOK_BACK = 4  # passages, for the person that a pronoun means


class Reader:
    """Holds the words and marks of the passages that have been looked at."""

    def __init__(self, passages: Sequence[Passage], rules: Rules) -> None:
        self.passages = passages
        self.rules = rules
        self.places = {passage: place for place, passage in enumerate(passages)}
        speakers = {passage.speaker for passage in passages if passage.role is not None}
        self.is_accompanied = not speakers.isdisjoint(("parent", "companion"))
        self._words: dict[Passage, list[str]] = {}
        self._marks: dict[Passage, list[Mark]] = {}
        self._lead_ins: dict[Passage, OpenCues] = {}

    def words(self, passage: Passage) -> list[str]:
        if passage not in self._words:
            self._words[passage] = self.rules.words_of(passage.tokens)
        return self._words[passage]

    def marks(self, passage: Passage) -> list[Mark]:
        if passage not in self._marks:
            self._marks[passage] = self._marks_around(passage, passage.mentions)
        return self._marks[passage]

    def verdicts(self, passage: Passage, mentions: Sequence[Mention] | None = None) -> dict[int, Verdicts]:
        """Return what the cues say of a passage's mentions, or of other words in it."""
        if mentions is not None:
            return self._scopes(passage, self._marks_around(passage, mentions), mentions).verdicts
        verdicts = self._scopes(passage, self.marks(passage), passage.mentions).verdicts
        if nested := self._nested(passage):  # "aura" is denied in "migraine without aura".
            inner = self.verdicts(passage, nested)
            verdicts |= {mention.number: inner[mention.number] for mention in nested}
        for mention in passage.mentions:
            if self._completes_own_negation(verdicts.get(mention.number, {}), mention, passage):
                del verdicts[mention.number]["status"]
        return verdicts

    def _completes_own_negation(self, found: Verdicts, mention: Mention, passage: Passage) -> bool:
        """Return whether a cue only goes with a negation in the name, as in "can't sleep anymore"."""
        if (
            "status" not in found
            or found["status"].cue.lower().replace(" ", "") not in self.rules.words["trailing"]
        ):
            return False
        return not self.rules.words["lacking"].isdisjoint(self.words(passage)[mention.start : mention.end])

    def _scopes(self, passage: Passage, marks: list[Mark], mentions: Sequence[Mention]) -> Scopes:
        marks, _ = with_references(
            marks, self.words(passage), self._person_before(passage, marks), self.rules
        )
        return scopes_of(passage, marks, mentions, self._inherited(passage))

    def _marks_around(self, passage: Passage, mentions: Sequence[Mention]) -> list[Mark]:
        words = self.words(passage)
        shown = marking.masked(words, mentions)
        marks = form_marks(passage, shown, self.rules)
        for start, end, _ in marks:
            shown[start:end] = [None] * (end - start)
        for mention in mentions:  # A label starts afresh: "No fever Cough: dry".
            if (
                mention.end < len(words)
                and words[mention.end] == ":"
                and self._is_new_label(passage, mention)
            ):
                marks.append(Mark(mention.start, mention.start, GRAMMAR["stop"]))
        voices = (passage.speaker, "accompanied" if self.is_accompanied else None)
        marks += marking.spaces_as_commas(passage)
        marks += marking.dashes_as_colons(passage, shown)
        marks += marking.hidden_verbs(words, mentions, self.rules)
        marks += marking.cue_marks(passage, shown, self.rules, voices)
        marks += marking.verbs_in_cues(shown, marks, self.rules)
        marks.sort(key=itemgetter(0, 1))
        return marks

    @staticmethod
    def _is_new_label(passage: Passage, mention: Mention) -> bool:
        before = passage.tokens[mention.start - 1]
        return (
            passage.tokens[mention.start].text.istitle()
            and before.text.islower()
            and before.form not in ("or", "of", "and")
        )

    def _nested(self, passage: Passage) -> list[Mention]:
        """Return the mentions that lie within a longer one, after a denial that is part of its name."""
        nested = []
        outer = None
        for mention in passage.mentions:
            if outer is None or mention.end > outer.end:
                outer = mention
            elif not self.rules.words["lacking"].isdisjoint(self.words(passage)[outer.start : mention.start]):
                nested.append(mention)
        return nested

    def _inherited(self, passage: Passage) -> OpenCues:
        """Return the cues that a list's first line leaves open. Its own lead-in is not consulted."""
        lead_in = passage.lead_in
        if lead_in is None:
            return {}
        if lead_in not in self._lead_ins:
            marks = [mark for mark in self.marks(lead_in) if mark.rule.role != "colon"]
            cues = scopes_of(lead_in, marks, lead_in.mentions, {}).left_open
            is_announced = lead_in.tokens[-1].form == ":"
            self._lead_ins[lead_in] = {
                field: cue for field, cue in cues.items() if cue.is_fresh or (is_announced and cue.reaches())
            }
        return self._lead_ins[lead_in]

    def _person_before(self, passage: Passage, marks: Sequence[Mark]) -> Person | None:
        speaks_of_patient = self.is_accompanied and passage.speaker != "patient"
        if speaks_of_patient or not any(mark.rule is GRAMMAR["pronoun"] for mark in marks):
            return None
        place = self.places[passage]
        person = None
        for earlier in self.passages[max(0, place - LOOK_BACK) : place]:
            if earlier.section is passage.section:
                _, person = with_references(self.marks(earlier), self.words(earlier), person, self.rules)
        return person
