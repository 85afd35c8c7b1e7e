"""Tells which sense of a verbatim name is meant, if any, by the cues of each language's `verbatim.toml`.

"potassium 20 mEq" is a medicine, "potassium 3.1" is a test, and "digoxin level" is no medicine.
"""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from medmatch.languages import ENGLISH, Language, Role
from medmatch.languages.tokens import HAN_CHARACTER, Token, acronym_of
from medmatch.lexicon.verbatim import VerbatimName
from medmatch.terminology.clinical import EXAMINATION

SHORTEST_PLAIN_SLIP = 8  # letters
LONGEST_BY_CHANCE = 3  # Chinese characters that may spell a name across the edge of two words


class Support(IntEnum):
    """How far the words around a name bear out one of its senses."""

    REFUSED = 0
    NONE = 1
    HINT = 2  # "takes", "was low", or a list of such terms
    AMOUNT = 3  # a dose or a result
    NAMED = 4  # a medicine's own name, or any of its names in a list of medications


def cue(language: Language, slot: str | None, name: str) -> re.Pattern[str]:
    """Return one of the patterns in `verbatim.toml`. Any slot but that of examinations is of medicines."""
    return language.cues("examination" if slot == EXAMINATION else "medicine", name)


class Site(NamedTuple):
    """Tokens that spell some names, with the text on either side."""

    tokens: Sequence[Token]
    names: list[VerbatimName]
    before: str
    after: str
    language: Language
    is_misspelt: bool

    @property
    def is_plain(self) -> bool:
        """Whether it has one sense, which needs no cue."""
        return len(self.names) == 1 and self._needed(self.names[0]) is Support.NONE

    def sense(self, listed: Container[str | None], is_prescribed: bool) -> VerbatimName | None:
        """Return the name that is best borne out, if any is enough.

        Args:
            listed: The slots of the sentence's names that have one sense.
            is_prescribed: Whether the sentence stands under a heading such as "Medications".
        """
        best, most = None, (Support.REFUSED, False)
        for name in self.names:
            support = self._support(name)
            if support and is_prescribed and name.slot != EXAMINATION and not self._is_doubtful(name):
                support = Support.NAMED
            elif support is Support.NONE and (is_prescribed or name.slot in listed) and self._is_an_item():
                support = Support.HINT
            if support >= self._needed(name) and (support, not name.is_homonym) > most:
                best, most = name, (support, not name.is_homonym)
        return best

    def is_a_route(self, content: str, medicine_end: int) -> bool:
        """Return whether it says how the medicine before it is given, as in "salbutamol 100 mcg INH"."""
        if not cue(self.language, None, "routes").fullmatch(self.tokens[0].text) or len(self.tokens) > 1:
            return False
        between = cue(self.language, None, "padding").sub("", content[medicine_end : self.tokens[0].start])
        return not between.strip() and not self._has_next(None, "own_amount")

    def _has_ahead(self, slot: str | None, pattern: str) -> bool:
        return bool(cue(self.language, slot, pattern).search(self.before))

    def _has_next(self, slot: str | None, pattern: str) -> bool:
        """The pattern may look behind, at the name."""
        name = " ".join(token.text for token in self.tokens)
        return bool(cue(self.language, slot, pattern).match(name + self.after, len(name)))

    def _is_an_item(self) -> bool:
        return self._has_next(None, "item_end") and self._has_ahead(None, "item_start")

    def _is_something_else(self, slot: str | None) -> bool:
        return (
            self._has_next(slot, "refusal_after")
            or self._has_ahead(slot, "refusal_before")
            or bool(cue(self.language, slot, "other_sense").match(self.tokens[-1].text + self.after))
            or (slot != EXAMINATION and self._cuts_a_word() and not self._has_next(slot, "hint_after"))
        )

    def _cuts_a_word(self) -> bool:
        """Return whether a short Chinese name begins or ends inside a word: 可威风 has no 可威."""
        characters, name = self.language.characters, "".join(token.text for token in self.tokens)
        if characters is None or len(name) > LONGEST_BY_CHANCE or not all(map(HAN_CHARACTER.match, name)):
            return False
        before = self.before[-LONGEST_BY_CHANCE:]
        edges = [
            0,
            *accumulate(map(len, characters.words_in(before + name + self.after[:LONGEST_BY_CHANCE]))),
        ]
        start, end = len(before), len(before) + len(name)
        return any(start < edge < end for edge in edges) and not {start, end} <= set(edges)

    def _support(self, name: VerbatimName) -> Support:
        slot = name.slot
        if self._lacks_plural(name) or self._is_a_small_word(name) or self._is_something_else(slot):
            return Support.REFUSED
        if slot != EXAMINATION and not name.is_homonym and not self._is_doubtful(name):
            return Support.NAMED
        if self._has_next(slot, "amount_after") or self._has_ahead(slot, "amount_before"):
            return Support.AMOUNT
        is_hinted = self._has_next(slot, "hint_after") or self._has_ahead(slot, "hint_before")
        is_doubted = self._has_next(slot, "doubt_after") or self._has_ahead(slot, "doubt_before")
        return Support.HINT if is_hinted and not is_doubted else Support.NONE

    def _needed(self, name: VerbatimName) -> Support:
        """A homonym needs a hint, and so does a doubtful spelling. What is both needs an amount."""
        if cue(self.language, name.slot, "amount_only").fullmatch(name.words):
            return Support.AMOUNT
        return Support(Support.NONE + name.is_homonym + self._is_doubtful(name))

    def _is_doubtful(self, name: VerbatimName) -> bool:
        """A short or known word that is a letter from a brand is often a surname: Cardenas is no Cardene."""
        if self.is_misspelt and len(self.tokens) == 1:
            form = self.tokens[0].form
            return len(form) < SHORTEST_PLAIN_SLIP or self.language.forms.commonness(form) > 0
        return self._lacks_capitals(name)

    def _is_a_small_word(self, name: VerbatimName) -> bool:
        """No number makes a base excess of "to be 17"."""
        form = self.tokens[0].form
        return len(form) > 1 and self.language.role(form) is Role.STOP and self._lacks_capitals(name)

    def _lacks_plural(self, name: VerbatimName) -> bool:
        """A tum is not Tums."""
        is_plural = len(self.tokens) == 1 and name.text.endswith("s") and not name.words.endswith("s")
        return is_plural and not self.tokens[0].form.endswith("s")

    def _lacks_capitals(self, name: VerbatimName) -> bool:
        """Return whether an acronym is written as the ordinary word that it spells: "art" for ART."""
        token = self.tokens[0]
        is_lowered = len(self.tokens) == 1 and acronym_of(name.text) and not acronym_of(token.text)
        return bool(is_lowered) and ENGLISH.is_ordinary(token.form)
