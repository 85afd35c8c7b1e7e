"""Gives each mention of a document its context."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Sequence
from operator import attrgetter
from pathlib import Path

from medmatch.context.answers import UNANSWERED, settle_questions
from medmatch.context.model import Context
from medmatch.context.passages import Mention, Passage, passages_of
from medmatch.context.reader import Reader
from medmatch.context.rules import CUE, RuleFile, Rules, rules_with
from medmatch.context.scope import Verdict, Verdicts
from medmatch.files.source import Source
from medmatch.text.document import Document, Span
from medmatch.text.tokens import tokenize

PLAIN = Context()
DEFAULTS = (PLAIN.status, PLAIN.subject, PLAIN.time)
START, END = attrgetter("start"), attrgetter("end")


class Qualifier:
    """Says of each mention whether it is really there, whose it is, and when.

    Args:
        rules: Rule files in TOML, which are laid over the built-in rules.

    >>> document = Document.of("Her father never had gout.")
    >>> [context] = Qualifier()(document, [Span(0, ((21, 25),))])
    >>> context.status, context.subject, context.cue
    ('absent', 'family', 'never had')
    """

    def __init__(self, rules: Sequence[str | Path | RuleFile] = ()) -> None:
        paths = [rules] if isinstance(rules, str | Path) else rules
        self.files = tuple(map(_rule_file, paths))
        if self.files:
            rules_with(self.files)  # A bad file is reported now, and not with the first text.

    def __call__(
        self, document: Document, spans: Sequence[Span], rough: Container[Span] = ()
    ) -> list[Context]:
        """Return a context for each span.

        Args:
            spans: All of the document's mentions, in any order. They may overlap.
            rough: Those of the spans that are a model's evidence and need not spell a name. A cue within
                one of these counts, so that the evidence "no fever" is a denial.
        """
        contexts = [PLAIN] * len(spans)
        if not spans:
            return contexts
        rules = rules_with(self.files)
        passages = passages_of(document, rules.headings)
        _place(spans, passages, rough)
        reader = Reader(passages, rules)
        verdicts: dict[int, Verdicts] = defaultdict(dict)
        for passage in passages:
            if passage.mentions:
                verdicts |= reader.verdicts(passage)
        settle_questions(reader, verdicts)
        for passage in passages:
            for mention in passage.mentions:
                if verdicts.get(mention.number) or passage.section:
                    contexts[mention.number] = _context(verdicts[mention.number], passage, rules)
        return contexts


def is_a_cue(word: str) -> bool:
    """Return whether, by the built-in rules, this word alone denies, doubts or gives away what follows it.

    >>> [is_a_cue(word) for word in ("denies", "mother", "if", "否认", "stopped", "today")]
    [True, True, True, True, False, False]
    """
    rules = rules_with(())
    words = rules.words_of(tokenize(word))
    if not words or words[0] not in rules.cues.root:
        return False
    found = (entry for end, entries in rules.cues.at(words, 0) if end == len(words) for entry in entries)
    return any(
        rule.role == CUE
        and rule.direction == "forward"
        and not (opens or closes)
        and rule.sets[0][1] not in DEFAULTS
        for rule, opens, closes in found
    )


def _rule_file(path: str | Path | RuleFile) -> RuleFile:
    return path if isinstance(path, RuleFile) else RuleFile(str(path), "".join(Source(path).lines()))


def _place(spans: Sequence[Span], passages: Sequence[Passage], rough: Container[Span]) -> None:
    """Give each passage the mentions that start in it, in order and the longer first."""
    ends = [(passage.turn, passage.tokens[-1].end) for passage in passages]
    for number, span in enumerate(spans):
        place = bisect_right(ends, (span.turn, span.start))
        if place == len(passages) or passages[place].turn != span.turn:
            continue
        tokens = passages[place].tokens
        pieces = []
        for start, end in span.pieces:
            first = bisect_right(tokens, start, key=END)
            last = bisect_left(tokens, end, first, key=START)
            if first < last:
                pieces.append((first, last))
        if pieces and rough and span in rough:  # It keeps its edges, and hides no word from the cues.
            pieces = [(pieces[0][0], pieces[0][0]), (pieces[-1][1], pieces[-1][1])]
        if pieces:
            passages[place].mentions.append(Mention(pieces[0][0], pieces[-1][1], tuple(pieces), number))
    for passage in passages:
        if len(passage.mentions) > 1:
            passage.mentions.sort(key=lambda mention: (mention.start, -mention.end))


def _context(verdicts: Verdicts, passage: Passage, rules: Rules) -> Context:
    """Combine the cues' verdicts with what the section's heading says, which they overrule."""
    section = passage.section
    if section:
        defaults = rules.sections[section.name]
        verdicts = {field: Verdict(value, section.heading) for field, value in defaults.items()} | verdicts
    status = verdicts.get("status", Verdict("present", ""))
    subject = verdicts.get("subject", Verdict("patient", ""))
    time = verdicts.get("time", Verdict("current", ""))
    has_ended = status.value == "ended" and time.value != "hypothetical"
    if time.value == "hypothetical":
        status = Verdict("uncertain", time.cue)
    elif time.value == "past" and status.value == "ended":  # "Pneumonia in 2009, resolved" did happen.
        status = Verdict("present", "")
    elif status.value == "ended":
        status = Verdict("absent", status.cue, retracts=True)
    unusual = [
        verdict.cue for verdict in (status, subject, time) if verdict.value not in DEFAULTS and verdict.cue
    ]
    return Context(
        status=status.value,
        subject=subject.value,
        time=time.value,
        section=section.name if section else None,
        cue=unusual[0] if unusual else status.cue or None,
        retracts=status.retracts and status.value == "absent",
        passing=status is UNANSWERED,
        has_ended=has_ended,
    )
