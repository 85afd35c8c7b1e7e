"""Turns a click on a finding into the rows that a reviewer would have written in a sheet."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import reduce

from medmatch.corrections import Correction
from medmatch.errors import InputError
from medmatch.files.records import Record
from medmatch.jobs.shapes.mentions import Sentences
from medmatch.page.bodies import Verdict, Words
from medmatch.page.desk import Desk
from medmatch.page.ledger import Change
from medmatch.page.verdicts import meaning, with_verdict
from medmatch.terminology import Term
from medmatch.text.inputs import contents_of
from modeling_tspmn.texts_tspmn import Text


def judge(desk: Desk, verdict: Verdict) -> Change:
    """Save a row for each of the finding's mentions, as one change."""
    given = _term(desk, verdict.id, verdict.member)
    meant = _term(desk, verdict.means, verdict.means_member or verdict.member)
    if not (given or meant):
        raise InputError("Choose the term that the words mean.")
    text, is_phrase = verdict.checked, verdict.task == "link"
    sentences, rows = Sentences(text, is_phrase), []
    for words in verdict.mentions:
        mention = {"text": words.text} | _located(words, text, is_phrase)
        rows += _rows(blank_row(mention, verdict.id, verdict.member, sentences), meant, verdict)
    label = _label(rows[0].evidence, given, meant, verdict.status)
    return desk.change(label, lambda kept: reduce(with_verdict, rows, list(kept)), verdict.task)


def blank_row(mention: Record, id: str, member: str, sentences: Sentences) -> Correction:
    """Return the row that a sheet of findings has for a mention, before any verdict."""
    evidence, sentence = mention["text"].strip(), str(sentences.around(mention)).strip()
    number = sentences.number_of(mention)
    return Correction(evidence, id, sentence=sentence, terminology=member, evidence_number=number)


def _rows(finding: Correction, meant: Term | None, verdict: Verdict) -> list[Correction]:
    """A change to another terminology's term is a row for each, since the two may have the same ids."""
    if meant and verdict.means_member in ("", verdict.member):
        return [meaning(finding, meant.id, verdict.status)]
    rejected = [replace(finding, verdict="wrong")] if finding.id else []
    missed = replace(finding, id="", terminology=verdict.means_member)
    return rejected + ([meaning(missed, meant.id, verdict.status)] if meant else [])


def _term(desk: Desk, id: str, member: str) -> Term | None:
    term = desk.term(id, member)
    if id and term is None:
        raise InputError("The terminology has no such term. Search for it again.")
    return term


def _located(words: Words, text: Text, is_phrase: bool) -> Record:
    """Return where the words stand. A part of a phrase that shares words with another stands nowhere."""
    if not any(map(str.isalnum, words.text)):
        raise InputError("Choose the words that mean the term. Punctuation alone cannot be a finding.")
    contents = contents_of(text)
    if words.start is not None:
        turn = words.turn or 0
        if turn < len(contents) and contents[turn].startswith(words.text, words.start):
            return {"turn": turn, "start": words.start, "end": words.start + len(words.text)}
    else:
        typed = r"\s+".join(map(re.escape, words.text.split()))
        for pattern in (rf"(?<!\w){typed}(?!\w)", typed):  # Chinese has no spaces between words
            for turn, content in enumerate(contents):
                if found := re.search(pattern, content, re.IGNORECASE):
                    return {"turn": turn, "start": found.start(), "end": found.end()}
        if is_phrase:
            return {}
    raise InputError("Those words are not in the text. Select them there, or type them as they stand.")


def _label(words: str, given: Term | None, meant: Term | None, status: str) -> str:
    if meant is None:
        return f"“{words}” is not {given.term if given else 'a finding'}"
    return f"“{words}” is {meant.term}{f', {status}' if status else ''}"
