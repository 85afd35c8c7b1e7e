"""What a linker makes of reviewed phrases by itself. Each is read once, however often it is passed again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from medmatch.comparing.descriptions import may_describe
from medmatch.corrections.precedents import ROWS_REMEMBERED
from medmatch.languages.tokens import tokenize
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import between
from medmatch.linking.splitting import Ranking, Splitter
from medmatch.proposing.words import Aligner
from medmatch.scoring.phrases import Scored


class UncorrectedLinks:
    def __init__(self, splitter: Splitter, aligner: Aligner) -> None:
        self.splitter, self.aligner = splitter, aligner
        self._rankings = lru_cache(ROWS_REMEMBERED)(self._rank)
        self._parts = lru_cache(ROWS_REMEMBERED)(self._split)

    def terms(self, phrase: str) -> list[Scored]:
        return self._rankings(phrase).hits

    def status(self, phrase: str) -> str:
        return self._rankings(phrase).context.status

    def parts(self, phrase: str) -> list[str]:
        return [*self._parts(phrase), *(part.text for part in self._rankings(phrase).parts)]

    def may_mean(self, phrase: str, term: int) -> bool:
        tokens = tokenize(phrase)
        passage = Passage(tokens, self.aligner.dictionary, self.splitter.reader.language_of(phrase))
        return may_describe(passage, between(0, len(tokens)), term, self.aligner.lexicon)

    def _rank(self, phrase: str) -> Ranking:
        return self.splitter([phrase])[0]

    def _split(self, phrase: str) -> list[str]:
        """A splitter that finds no term tries every reading."""
        tried: list[str] = []

        def nothing(parts: Sequence[str]) -> list[list[Scored]]:
            tried.extend(parts)
            return [[] for _ in parts]

        replace(self.splitter, score=nothing)([phrase])
        return tried
