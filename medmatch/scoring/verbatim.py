"""Lays the mentions of verbatim terms, such as medicines, over what a scorer finds by words and meaning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from medmatch.languages import Language, Role
from medmatch.languages.tokens import tokenize
from medmatch.proposing.homonyms import cue
from medmatch.proposing.proposal import Proposal
from medmatch.proposing.verbatim import VerbatimFinder
from medmatch.scoring.phrases import Scored
from medmatch.terminology import Terminology
from medmatch.terminology.clinical import EXAMINATION, MEDICINE, is_diagnosis, medicine_names
from medmatch.text.document import Document
from medmatch.text.short_forms import defined_in

DESCRIBED = 0.7  # of a described disease's score. In notes and consultations, most that this drops were wrong
EVENTS = ("Drug overdose", "Head injury")  # emergencies that people report by telling what happened


def outside(
    named: Sequence[Proposal], scored: Sequence[Proposal], document: Document, terminology: Terminology
) -> list[Proposal]:
    """Return the scored mentions that say more than the verbatim ones among their words do.

    A flu jab is no flu, and "pulse 76" is no bradycardia. "Pulse is slow" may be. No test or medicine
    describes a disease.
    """
    slots = {(one.span.turn, at): terminology[one.term].slot for one in named for at, _ in one.span.pieces}

    def says_more(mention: Proposal) -> bool:
        turn, pieces, language = mention.span.turn, mention.span.pieces, document.language
        free = [piece for piece in pieces if (turn, piece[0]) not in slots]
        if len(free) == len(pieces) or (not free and _is_defined_as_its_name(mention, document)):
            return True
        if _is_described_disease(mention, terminology):
            return False
        tokens = [token for piece in free for token in tokenize(document.contents[turn], *piece)]
        if EXAMINATION in {slots.get((turn, start)) for start, _ in pieces}:
            words = document.words_at(mention.span)
            if any(language.role(token.form) is Role.COMMA for token in tokenize(words)):
                return False  # the "high" of "WCC high, potassium 3.1" is another test's
            if mention.is_paraphrase:
                return bool(cue(language, EXAMINATION, "beside").search(words))
        padding = cue(language, MEDICINE, "padding")  # a dose says no more than its medicine
        own = (token for token in tokens if not (mention.is_paraphrase and padding.fullmatch(token.form)))
        return any(language.role(token.form) is Role.CONTENT for token in own)

    return list(filter(says_more, scored))


def _is_defined_as_its_name(mention: Proposal, document: Document) -> bool:
    """After "cardiomyopathy (CMP)", a CMP is no metabolic panel."""
    span, content = mention.span, document.contents[mention.span.turn]
    defined = defined_in(content).at(content, tokenize(content, span.start, span.end), 0)
    return defined is not None and defined[1].lower() == mention.name.lower()


def as_diagnosed(mention: Proposal, terminology: Terminology) -> Proposal:
    """A diagnosis is seldom made by describing it, and never by one related word: a bee is no sting."""
    if not _is_described_disease(mention, terminology):
        return mention
    return replace(mention, score=round(mention.score * DESCRIBED * (len(mention.span.pieces) > 1), 4))


def _is_described_disease(mention: Proposal, terminology: Terminology) -> bool:
    return mention.is_paraphrase and is_diagnosis(terminology[mention.term]) and mention.name not in EVENTS


def is_a_prescription(mention: Proposal, document: Document) -> bool:
    """Return whether a term was only guessed from a dose, or from a medicine's name: "rizatriptan"."""
    span, language = mention.span, document.language
    content, words = document.contents[span.turn], document.words_at(span).lower()
    unit = cue(language, MEDICINE, "dose_unit")
    if any(unit.match(content, start) for start, _ in span.pieces):
        is_named = any(map(str.isdigit, mention.name)) or "mg" in mention.name.split()
        return not (is_named or cue(language, MEDICINE, "overdose").search(mention.name))
    is_guess = mention.is_paraphrase or (len(span.pieces) == 1 and words not in mention.name.lower())
    return is_guess and names_a_medicine(words, language)


def names_a_medicine(words: str, language: Language) -> bool:
    """Return whether they are a known medicine's name, with at most its form and how it is taken."""
    parts, padding = words.lower().split(), cue(language, MEDICINE, "padding")
    for start, end in combinations(range(len(parts) + 1), 2):
        name = " ".join(parts[start:end])
        is_known = not medicine_names().isdisjoint((name, name.removesuffix("s")))
        if is_known and not padding.sub("", " ".join(parts[:start] + parts[end:])).strip():
            return True
    return False


def unclaimed(
    named: Sequence[Proposal], findings: Sequence[Proposal], document: Document, terminology: Terminology
) -> list[Proposal]:
    """Return the verbatim mentions but for those that are part of a finding's name: "glucose intolerance"."""
    holders = {
        (one.span.turn, piece): one for one in findings if not one.is_paraphrase for piece in one.span.pieces
    }

    def is_claimed(mention: Proposal) -> bool:
        holder = holders.get((mention.span.turn, mention.span.pieces[0]))
        if holder is None or not set(mention.span.pieces) <= set(holder.span.pieces):
            return False
        beside = cue(document.language, terminology[mention.term].slot, "beside")
        return not beside.search(document.words_at(holder.span))

    return [mention for mention in named if not is_claimed(mention)]


def linked(finder: VerbatimFinder, phrase: Document, scored: list[Scored]) -> list[Scored]:
    """Return a phrase's terms. A verbatim one is the answer if the phrase names it, and otherwise never."""
    others = [one for one in scored if one.term not in finder.terms]
    refused = [one._replace(similarity=0.0, score=0.0) for one in scored if one.term in finder.terms]
    mention = finder.whole(phrase)
    if mention is None:
        return others + refused
    rest = (one._replace(similarity=0.0, score=0.0) for one in scored if one.term != mention.term)
    return [Scored(mention.term, mention.name, mention.score, mention.score), *rest]
