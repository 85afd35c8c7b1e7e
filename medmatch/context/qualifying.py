"""Gives each mention of a document its context."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cache
from itertools import takewhile

from medmatch.context.answers import UNANSWERED, settle_questions
from medmatch.context.marker import Marker
from medmatch.context.model import Context, Target, Verdict, Verdicts
from medmatch.context.tables import Tables
from medmatch.languages.rules import DEFAULTS, Rules
from medmatch.text.document import Document, Sentence, Span

PLAIN = Context()
PASSING = Context(passing=True)
SURNAME = Context("uncertain", "other", "hypothetical")


def qualify(document: Document, spans: Sequence[Span], rough: Container[Span] = ()) -> list[Context]:
    """Return a context for each span.

    >>> from medmatch.text.reader import Reader
    >>> [context] = qualify(Reader()("Her father never had gout."), [Span(0, ((21, 25),))])
    >>> context.status, context.subject, context.cue
    ('absent', 'family', 'never had')

    Args:
        spans: All of the document's mentions, in any order. They may overlap.
        rough: Those of the spans that are a model's evidence and need not spell a name. A cue within
            one of these counts, so that the evidence "no fever" is a denial.
    """
    contexts = [PLAIN] * len(spans)
    if not spans:
        return contexts
    marker = Marker(document, spans, rough)
    verdicts: dict[int, Verdicts] = defaultdict(dict)
    mentioning = [sentence for sentence, mentions in marker.mentions.items() if mentions]
    for sentence in mentioning:
        verdicts |= marker.verdicts(sentence)
    settle_questions(marker, verdicts)
    tables = cache(lambda content: Tables(content, document.rules))
    for sentence in mentioning:
        for mention in marker.mentions[sentence]:
            found = verdicts[mention.number]
            if status := tables(sentence.content).status_at(sentence.tokens[mention.start].start):
                found["status"] = status
            if _is_a_surname(mention, sentence, document.rules):
                contexts[mention.number] = SURNAME
            elif found or sentence.section:
                contexts[mention.number] = _context(found, sentence, document.rules)
            elif sentence.speaker == "clinician":
                contexts[mention.number] = PASSING
    return contexts


def _is_a_surname(mention: Target, sentence: Sentence, rules: Rules) -> bool:
    """Return whether one capitalised word follows a title or a given name: "Dr. Crohn", "Ann Paget"."""
    words = [one for one in sentence.tokens[max(0, mention.start - 3) : mention.end] if one.text != "."]
    name = list(takewhile(lambda word: word.text[:2].istitle(), reversed(words)))
    has_title = any(one.form in rules.words["titles"] for one in name[1:3])
    is_eponym = len(name) > 1 and name[0].form in rules.words["eponyms"]
    has_given_name = is_eponym and name[1].form in rules.words["given_names"]
    return mention.end == mention.start + 1 and (has_title or has_given_name)


def _context(verdicts: Verdicts, sentence: Sentence, rules: Rules) -> Context:
    """Combine the cues' verdicts with what the section's heading says, which they overrule."""
    section = sentence.section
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
    is_asked = sentence.speaker == "clinician" and sentence.tokens[-1].form == "?"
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
        passing=status is UNANSWERED or (is_asked and status.value == "uncertain"),
        has_ended=has_ended,
    )
