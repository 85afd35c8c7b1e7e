"""`Corrections`: reviewed rows, checked against a terminology, with their rulings filed by wording."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence

from medmatch.corrections.checks import Ineffective, checked, warn_of
from medmatch.corrections.rulings import Closeness, Ruling, rulings_of
from medmatch.corrections.sheet import Correction
from medmatch.corrections.wordings import Words, is_spelt_by, telling_tokens
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import Token
from medmatch.terminology import Terminology

logger = logging.getLogger(__name__)


class Corrections:
    """
    Args:
        closeness: The cosine of some words with a term. Without it, only a term's names are taken to mean it.

    Attributes:
        ineffective: Each row that can have no effect, with the reason as a sentence for its reviewer.
    """

    def __init__(
        self, rows: Sequence[Correction], terminology: Terminology, closeness: Closeness = lambda *_: 0.0
    ) -> None:
        self.rows, self.terminology = rows, terminology
        if len({row.terminology for row in rows} - {""}) > 1:
            logger.warning("The corrections name several terminologies, and all are applied to this one.")
        checks = [(row, *self._checked(row)) for row in rows]
        self.ineffective = [Ineffective(row, reason) for row, _, reason in checks if reason]
        warn_of(self.ineffective)
        self.rulings = rulings_of([obeyed for _, obeyed, _ in checks if obeyed], terminology, closeness)
        self._by_first_word: dict[str, dict[Words, list[Ruling]]] = defaultdict(lambda: defaultdict(list))
        for ruling in self.rulings:
            first = ENGLISH.forms.lemma(telling_tokens(ruling.row.evidence)[0].form)
            self._by_first_word[first][ruling.wording].append(ruling)

    def __bool__(self) -> bool:
        return bool(self.rows)

    def _checked(self, row: Correction) -> tuple[Correction | None, str | None]:
        return checked(row, self.terminology)

    def within(self, text: str) -> Iterator[tuple[list[Token], list[Ruling]]]:
        """Yield the tokens of each reviewed wording that a text has, with the rulings on it."""
        tokens = telling_tokens(text) if self.rulings else []
        for start, token in enumerate(tokens):
            for wording, rulings in self._starting_with(token).items():
                if is_spelt_by(wording, own := tokens[start : start + len(wording)]):
                    yield own, rulings

    def of_phrase(self, phrase: str) -> list[Ruling]:
        """Return the rulings whose wording is this whole phrase."""
        tokens = telling_tokens(phrase) if self.rulings else []
        filed = self._starting_with(tokens[0]) if tokens else {}
        return [one for wording, rulings in filed.items() if is_spelt_by(wording, tokens) for one in rulings]

    def _starting_with(self, token: Token) -> dict[Words, list[Ruling]]:
        return self._by_first_word.get(ENGLISH.forms.lemma(token.form), {})
