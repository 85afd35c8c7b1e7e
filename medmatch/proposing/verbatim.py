"""Finds verbatim terms, such as medicines and tests: by their names, as written or plainly misspelt.

"Takes amoxicilin and potassium; K 3.1" has two medicines and a test. Nothing here is near to anything else,
so hydroxyzine is never hydralazine. A homonym such as "potassium" needs one of its slot's cues.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress, count

from medmatch.languages import Language
from medmatch.languages.phrases import Phrases
from medmatch.languages.tokens import Token
from medmatch.lexicon.lexicon import Lexicon
from medmatch.lexicon.verbatim import JOINERS, NameSpeller, VerbatimName, lookalikes
from medmatch.proposing.homonyms import Site, cue
from medmatch.proposing.proposal import Proposal
from medmatch.terminology.clinical import EXAMINATION
from medmatch.text.document import Document, Sentence, Span

# No verifier judges these, so the scores only say how much the words left open.
QUOTED, CUED, UNSURE = 0.95, 0.85, 0.75
REACH = 96  # characters on either side of a name in which its cues are read
# "Na128", "metformin500mg", and "K3.1" or "T39", but no vertebra or "T2DM".
RUN_ON = re.compile(r"[A-Za-z]{2,}(?=\d+(?:[a-z]\w*)?\b)|[A-Za-z](?=\d+\.\d|[3-9]\d\b|\d{3}\b)")


class VerbatimFinder:
    """
    Attributes:
        terms: The positions of the verbatim terms.
    """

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
        self._word = lru_cache(2**17)(self._corrected)

    def __call__(self, document: Document) -> list[Proposal]:
        """Return the mentions in the order of the text. None overlaps another."""
        sentences = document.sentences if self.terms else ()
        return [one for sentence in sentences for one in self._mentions(sentence, document.language)]

    def whole(self, phrase: Document) -> Proposal | None:
        """Return the one term that a phrase names, with at most its dose or result. It needs no cue."""
        mentions = self(phrase) or self._uncued(phrase)
        if len({one.term for one in mentions}) != 1:
            return None
        content, slot = phrase.contents[0], self._slots[mentions[0].term]
        before, after = content[: mentions[0].span.start], content[mentions[-1].span.end :]
        padding = cue(phrase.language, slot, "padding")
        if any(map(str.isalnum, padding.sub("", before))):
            return None
        if not any(map(str.isalnum, padding.sub("", after))):
            return mentions[0]
        has_amount = cue(phrase.language, slot, "amount_after").match(after)
        return replace(mentions[0], score=UNSURE) if has_amount else None

    def _uncued(self, phrase: Document) -> list[Proposal]:
        """Return the first name in its usual sense. Of two homonyms, that is the medicine."""
        for sentence in phrase.sentences[:1]:
            for site in self._sites(sentence, phrase.language)[:1]:
                name = min(site.names, key=lambda one: (one.is_homonym, one.slot == EXAMINATION))
                return [Proposal(name.term, name.text, _span(site, sentence), CUED)]
        return []

    def _mentions(self, sentence: Sentence, language: Language) -> Iterator[Proposal]:
        sites = self._sites(sentence, language)
        listed = {site.names[0].slot for site in sites if site.is_plain}
        is_prescribed = sentence.section is not None and sentence.section.name == "medications"
        end = 0
        for site in sites:
            if site.tokens[0].start < end or (end and site.is_a_route(sentence.content, end)):
                continue
            if name := site.sense(listed, is_prescribed):
                salt = cue(language, name.slot, "salt_after").match(site.after)
                end = site.tokens[-1].end + (salt.end() if salt else 0)
                score = UNSURE if site.is_misspelt else CUED if name.is_homonym else QUOTED
                yield Proposal(name.term, name.text, _span(site, sentence), score)

    def _sites(self, sentence: Sentence, language: Language) -> list[Site]:
        """Return the names as written and with short forms spelt out, in order, the longest first."""
        sites = list(self._sites_in(sentence.tokens, sentence, language))
        if sentence.words != sentence.tokens:
            sites += self._sites_in(sentence.words, sentence, language)
            sites.sort(key=lambda site: (site.tokens[0].start, -site.tokens[-1].end))
        return sites

    def _sites_in(self, every: Sequence[Token], sentence: Sentence, language: Language) -> Iterator[Site]:
        content, edges = sentence.content, (sentence.tokens[0].start, sentence.tokens[-1].end)
        tokens = [
            one if one.form.isalpha() else self._parted(one, content)
            for one in every
            if one.form not in JOINERS
        ]
        words = [self._word(token.form) for token in tokens]
        for first in compress(count(), map(self._names.root.__contains__, words)):
            for stop, senses in self._names.at(words, first):
                if not _cuts_a_long_form(tokens, first, stop):
                    own, start, end = tokens[first:stop], tokens[first].start, tokens[stop - 1].end
                    before = content[max(edges[0], start - REACH) : start]
                    after = content[end : min(edges[1], end + REACH)]
                    is_misspelt = words[first:stop] != [self._singular(token.form) for token in own]
                    yield Site(own, [one.value for one in senses], before, after, language, is_misspelt)

    def _corrected(self, form: str) -> str:
        word = self._singular(form)
        return word if word in self._words else self._speller.correction(word) or word

    def _parted(self, token: Token, content: str) -> Token:
        """Return a name without the number that was typed onto it."""
        if not token.form[0].isalpha() or token.form in self._words:
            return token
        name = RUN_ON.match(content, token.start, token.end + 2)
        return Token(*name.span(), name[0], name[0].lower()) if name and name.end() < token.end else token


def _span(site: Site, sentence: Sentence) -> Span:
    return Span(sentence.turn, tuple(dict.fromkeys(token[:2] for token in site.tokens)))


def _cuts_a_long_form(tokens: Sequence[Token], first: int, stop: int) -> bool:
    """A long form's words all have their short form's place. IDDM is no mention of insulin."""
    edges = (edge for edge in (first, stop) if 0 < edge < len(tokens))
    return any(tokens[edge - 1].start == tokens[edge].start for edge in edges)
