"""Finds verbatim terms, such as medicines and tests: by their names, as written or plainly misspelt.

"Takes amoxicilin and potassium; K 3.1" has two medicines and a test. Nothing here is near to anything else,
so hydroxyzine is never hydralazine. A homonym such as "potassium" needs one of its slot's cues.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from medmatch.languages import Language
from medmatch.languages.phrases import Phrases
from medmatch.languages.tokens import Token, acronym_of
from medmatch.lexicon.lexicon import Lexicon
from medmatch.lexicon.verbatim import JOINERS, NameSpeller, VerbatimName, lookalikes
from medmatch.proposing.proposal import Proposal
from medmatch.terminology.clinical import EXAMINATION
from medmatch.text.document import Document, Sentence, Span

# No verifier judges these, so the scores only say how much the words left open.
QUOTED, CUED, MISSPELT = 0.95, 0.85, 0.75
REACH = 48  # characters on either side of a name in which its cues are read
RUN_ON = re.compile(r"([^\W\d]+)(\d+(?:[^\W\d]{1,5})?)")  # "Na128", "metformin500mg"


class Support(IntEnum):
    """How far the words around a name bear out one of its senses."""

    REFUSED = 0
    NONE = 1
    HINT = 2  # "takes", "was low", or a list of such terms
    AMOUNT = 3  # a dose or a result
    NAMED = 4  # a medicine's own name, which only a refusal can undo


class Site(NamedTuple):
    """Tokens that spell some names, with the text on either side."""

    tokens: Sequence[Token]
    names: list[VerbatimName]
    before: str
    after: str
    is_misspelt: bool


def cue(language: Language, slot: str | None, name: str) -> re.Pattern[str]:
    """Return one of the patterns in `verbatim.toml`. Any slot but that of examinations is of medicines."""
    return language.cues("examination" if slot == EXAMINATION else "medicine", name)


class VerbatimFinder:
    def __init__(self, lexicon: Lexicon) -> None:
        names = [VerbatimName(*fields) for fields in lexicon.verbatim]
        self._slots = {name.term: name.slot for name in names}
        self.terms = frozenset(self._slots)
        self._words = {word for name in names for word in name.words.split()}
        self._singular = lexicon.language.forms.singular
        self._names: Phrases[VerbatimName] = Phrases()
        for name in names:
            self._names.add(tuple(name.words.split()), name)
        self._speller = NameSpeller(names, lexicon.language, lexicon.strings if names else (), lookalikes())

    def __call__(self, document: Document) -> list[Proposal]:
        """Return the mentions in the order of the text. None overlaps another."""
        sentences = document.sentences if self.terms else ()
        return [one for sentence in sentences for one in self._mentions(sentence, document.language)]

    def whole(self, phrase: Document) -> Proposal | None:
        """Return the one term that a phrase names, with at most its dose or result. It needs no cue."""
        if not phrase.sentences:
            return None
        sentence, language = phrase.sentences[0], phrase.language
        mentions = self(phrase)
        for site in () if mentions else self._sites(sentence):
            name = min(site.names, key=lambda one: (one.is_homonym, one.slot == EXAMINATION))
            mentions = mentions or [Proposal(name.term, name.text, _span(site, sentence), CUED)]
        if len({one.term for one in mentions}) != 1:
            return None
        first, last, slot = mentions[0].span, mentions[-1].span, self._slots[mentions[0].term]
        before, after = sentence.content[: first.start], sentence.content[last.end :]
        padding = cue(language, slot, "padding")
        if any(map(str.isalnum, padding.sub("", before))):
            return None
        if not any(map(str.isalnum, padding.sub("", after))):
            return mentions[0]
        return (
            replace(mentions[0], score=MISSPELT) if cue(language, slot, "amount_after").match(after) else None
        )

    def _mentions(self, sentence: Sentence, language: Language) -> Iterator[Proposal]:
        sites = list(self._sites(sentence))
        plain = {
            name.slot for site in sites for name in site.names if len(site.names) == 1 and not name.is_homonym
        }
        end = 0
        for site in sites:
            if site.tokens[0].start >= end and (name := _sense(site, plain, sentence, language)):
                salt = cue(language, name.slot, "tail").match(site.after)
                end = site.tokens[-1].end + (salt.end() if salt else 0)
                score = MISSPELT if site.is_misspelt else CUED if name.is_homonym else QUOTED
                yield Proposal(name.term, name.text, _span(site, sentence), score)

    def _sites(self, sentence: Sentence) -> Iterator[Site]:
        """Yield every name that starts at each token, the longest first."""
        tokens = [self._parted(token) for token in sentence.tokens if token.form not in JOINERS]
        written = [self._singular(token.form) for token in tokens]
        root, content = self._names.root, sentence.content
        words = [word if word in self._words else self._speller.correction(word) or word for word in written]
        for first in [place for place, word in enumerate(words) if word in root]:
            for stop, senses in self._names.at(words, first):
                start, end = tokens[first].start, tokens[stop - 1].end
                before = content[max(sentence.tokens[0].start, start - REACH) : start]
                after = content[end : min(sentence.tokens[-1].end, end + REACH)]
                is_misspelt = words[first:stop] != written[first:stop]
                yield Site(tokens[first:stop], [one.value for one in senses], before, after, is_misspelt)

    def _parted(self, token: Token) -> Token:
        """Return a name without the number that was typed onto it."""
        if token.form.isalpha() or token.form in self._words or not (parts := RUN_ON.fullmatch(token.text)):
            return token
        return Token(token.start, token.start + len(parts[1]), parts[1], parts[1].lower())


def _span(site: Site, sentence: Sentence) -> Span:
    return Span(sentence.turn, tuple(token[:2] for token in site.tokens))


def _sense(site: Site, plain: set[str | None], sentence: Sentence, language: Language) -> VerbatimName | None:
    """Return the name that is best borne out, if any is enough.

    Args:
        plain: The slots of the sentence's names that have one sense.
    """
    is_listed = cue(language, None, "item_start").search(site.before) and cue(
        language, None, "item_end"
    ).match(site.after)
    listed = plain if is_listed else set()
    is_prescribed = bool(sentence.section and sentence.section.name == "medications")
    best, most = None, (Support.REFUSED, False)
    for name in site.names:
        support = _support(site, name, language)
        if support is Support.NONE and (name.slot in listed or (is_prescribed and name.slot != EXAMINATION)):
            support = Support.HINT
        if support >= _needed(site, name, language) and (support, not name.is_homonym) > most:
            best, most = name, (support, not name.is_homonym)
    return best


def _support(site: Site, name: VerbatimName, language: Language) -> Support:
    def follows(pattern: str) -> bool:
        return bool(cue(language, name.slot, pattern).match(site.after))

    def precedes(pattern: str) -> bool:
        return bool(cue(language, name.slot, pattern).search(site.before))

    lacks_plural = (
        name.text.endswith("s") and not name.words.endswith("s") and site.tokens[-1].form[-1] != "s"
    )
    if follows("not_before") or precedes("not_after") or (lacks_plural and len(site.tokens) == 1):
        return Support.REFUSED  # "digoxin level"; and a tum is not Tums
    if name.slot != EXAMINATION and not name.is_homonym and not _has_lost_capitals(site, name, language):
        return Support.NAMED
    if follows("amount_after") or precedes("amount_before"):
        return Support.AMOUNT
    return Support.HINT if follows("hint_after") or precedes("hint_before") else Support.NONE


def _needed(site: Site, name: VerbatimName, language: Language) -> Support:
    """A homonym needs a cue, and so does an acronym written as a word. What is both needs an amount."""
    is_a_letter = len(name.words) == 1 and bool(language.script.match(name.words)) and language.is_spaced
    doubts = name.is_homonym + (
        _has_lost_capitals(site, name, language) or (site.is_misspelt and name.is_homonym)
    )
    return Support(Support.NONE + max(doubts, 2 * is_a_letter))


def _has_lost_capitals(site: Site, name: VerbatimName, language: Language) -> bool:
    """Return whether an acronym is written as the ordinary word that it spells: "art" for ART."""
    token = site.tokens[0]
    is_acronym = len(site.tokens) == 1 and acronym_of(name.text) and not acronym_of(token.text)
    return (
        bool(is_acronym) and language.sources[0].is_ordinary(token.form)
        if language.sources
        else bool(is_acronym)
    )
