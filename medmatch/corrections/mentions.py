"""A detector's corrections: which rulings hold in a text, and the scorer that has learnt from the rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from medmatch.corrections.checks import OWN_NAME, rejects_a_bare_name
from medmatch.corrections.examples import Examples
from medmatch.corrections.laying import OWN_SENTENCE, Placed, laid_over
from medmatch.corrections.precedents import Precedents
from medmatch.corrections.rescoring import Rescorer
from medmatch.corrections.rules import Corrections
from medmatch.corrections.rulings import NAME, Ruling, Scope, teaches
from medmatch.corrections.sentences import evidence_number, is_own_sentence, sentences_around
from medmatch.corrections.sheet import Correction
from medmatch.corrections.usage import Usage, logit_of_another_sense, usages
from medmatch.proposing.proposal import Proposal, Scorer
from medmatch.results import STATUSES
from medmatch.scoring.senses import LEAST_FOR_ANOTHER_SENSE
from medmatch.text.cleaning import Cleaned
from medmatch.text.document import Document, Span
from medmatch.text.surroundings import Surroundings


class MentionCorrections(Corrections):
    """No reviewed sentence is scored until a text is, so making one is quick."""

    def __init__(self, rows: Sequence[Correction], precedents: Precedents) -> None:
        self.precedents = precedents
        super().__init__(rows, precedents.default.lexicon.terminology, precedents.closeness)
        self._statuses: dict[int, list[Ruling]] = defaultdict(list)
        for ruling in self.rulings:
            if ruling.effect in STATUSES and ruling.scope is Scope.CUE:
                self._statuses[ruling.term].append(ruling)

    def _checked(self, row: Correction) -> tuple[Correction | None, str | None]:
        if rejects_a_bare_name(row, self.terminology):
            return None, OWN_NAME
        if row.verdict == "right" and row.correct_status == "present" and self._overrules(row):
            row = replace(row, verdict="")  # which would raise the score wherever the status is still misread
        return super()._checked(row)

    def _overrules(self, row: Correction) -> bool:
        return bool(row.own_sentence) and self.precedents.usage(row).context.status != row.correct_status

    @cached_property
    def scorer(self) -> Scorer | None:
        """The detector's scorer with the rows as its examples, or None if they leave it as it is."""
        scorer, default = self.precedents.scorer, self.precedents.default
        taught = [ruling for ruling in self.rulings if teaches(ruling, self.terminology)]
        if scorer is None or not taught:
            return None
        examples = [self.precedents.example(one.row, one.term, one.effect == NAME) for one in taught]
        return Rescorer(scorer, default, Examples(examples, default.vectors, bool(self.terminology.system)))

    def least_score(self, threshold: float) -> float:
        """Return the score from which proposals are needed: a ruling may raise any usual finding to 1."""
        return min(threshold, self.precedents.usual_threshold) if self.scorer else threshold

    def __call__(self, document: Document, proposals: Sequence[Proposal], threshold: float) -> list[Proposal]:
        """Return the corrected mentions, given the proposals from `least_score` up."""
        mentions = laid_over(proposals, list(self._holding(document, proposals)))
        if self.least_score(threshold) < threshold:
            mentions = [mention for mention in mentions if mention.score >= threshold]
        return self._with_statuses(document, mentions)

    def _holding(self, document: Document, proposals: Sequence[Proposal]) -> Iterator[Placed]:
        """Yield the rulings that hold where their wordings stand."""
        usual = (one for one in proposals if one.score >= self.precedents.usual_threshold)
        found = {(one.term, one.span.turn, piece) for one in usual for piece in one.span.pieces}
        doubtful = []
        for one in dict.fromkeys(self._wordings_in(document)):
            scope = one.ruling.scope
            if one.likeness == OWN_SENTENCE:
                yield one
            elif scope is Scope.EVERYWHERE:
                if not self._is_a_name_in_another_sense(document, one):
                    yield one
            elif scope is Scope.FOUND:
                places = {(one.ruling.term, one.span.turn, piece) for piece in one.span.pieces}
                if places & found or self.scorer is None:
                    yield one
            elif scope is not Scope.SENTENCE:
                doubtful.append(one)
        used = self._usages(document, [one.span for one in doubtful])
        for one in doubtful:
            if likeness := self._likeness(one.ruling, used[one.span]):
                yield one._replace(likeness=likeness)

    def _is_a_name_in_another_sense(self, document: Document, placed: Placed) -> bool:
        """A word that was added in its medical sense, as "fit" may be, is no name in "fit and well"."""
        row = placed.ruling.row
        if placed.ruling.effect != NAME or not row.own_sentence:
            return False
        here = logit_of_another_sense(document, placed.span)
        return here >= LEAST_FOR_ANOTHER_SENSE > self.precedents.usage(row).other_sense

    def _usages(self, document: Document, spans: list[Span]) -> dict[Span, Usage]:
        spans = list(dict.fromkeys(spans))
        return dict(zip(spans, usages(document, spans, self.precedents.default.vectors), strict=True))

    def _wordings_in(self, document: Document) -> Iterator[Placed]:
        """A sheet quotes the user's string, which cleaning may have changed."""
        yield from self._placed(document.contents)
        if any(isinstance(content, Cleaned) for content in document.contents):
            for one in self._placed([document.written(turn) for turn in range(len(document.contents))]):
                if document.words_at(span := document.located(one.span)).strip():
                    yield one._replace(span=span)

    def _placed(self, contents: list[str]) -> Iterator[Placed]:
        surroundings = Surroundings(contents)
        for turn, content in enumerate(contents):
            for tokens, rulings in self.within(content):
                span = Span(turn, tuple(token[:2] for token in tokens))
                here = sentences_around(surroundings, span)
                number = evidence_number(*surroundings(turn, span.start, span.end))
                for ruling in rulings:
                    is_own = is_own_sentence(ruling.row, *here)
                    if is_own and ruling.row.is_about_number(number):
                        yield Placed(ruling, span, OWN_SENTENCE)
                    elif not is_own or ruling.scope is Scope.EVERYWHERE:  # a sentence is too like itself
                        yield Placed(ruling, span, 0.0)

    def _likeness(self, ruling: Ruling, usage: Usage) -> float:
        """Return how like a ruling's sentence another one is, or 0 if the ruling does not hold there."""
        reviewed = self.precedents.usage(ruling.row)
        if ruling.scope is Scope.SENSE:
            is_medical = self.terminology.system or self.precedents.default.targets.is_concept[ruling.term]
            return usage.likeness(reviewed, self.precedents.vector_of(ruling.term), bool(is_medical))
        if reviewed.context.status == ruling.row.correct_status:  # the rules can be left to read it
            return float(ruling.effect == NAME)
        if any(reviewed.cue) or ruling.row.id:
            return float(usage.has_the_cue_of(reviewed))
        # With nothing around them to say it, the status of added words lies in the words themselves.
        return float(ruling.effect == NAME or usage.is_read_as(reviewed))

    def _with_statuses(self, document: Document, mentions: list[Proposal]) -> list[Proposal]:
        """Carry each corrected status to the term's other wordings that have its cue. No score changes."""
        used = self._usages(document, [one.span for one in mentions if one.term in self._statuses])

        def with_status(mention: Proposal) -> Proposal:
            if mention.status or mention.is_reviewed or mention.term not in self._statuses:
                return mention
            usage, rulings = used[mention.span], self._statuses[mention.term]
            statuses = {one.effect for one in rulings if usage.has_the_cue_of(self.precedents.usage(one.row))}
            if len(statuses) != 1:
                return mention
            return replace(mention, status=statuses.pop(), is_corrected=True)

        return list(map(with_status, mentions))
