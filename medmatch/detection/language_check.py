"""Notices text in a language that the terminology lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice

from medmatch.alignment.lexicon import Lexicon
from medmatch.alignment.wordings import Origin
from medmatch.languages import HAN_CHARACTER
from medmatch.text.document import Document
from medmatch.text.words import commonness, lemma

TOKENS_READ = 40  # of each text
FEWEST_FOREIGN_WORDS = 3
LEAST_FOREIGN_SHARE = 0.002  # of the texts. Now and then a list of brand names looks foreign
LEAST_ENGLISH_COMMONNESS = 3.5
SHORTEST_TELLING_WORD, LONG_WORD = 4, 8
LEAST_COMMONNESS_IF_LONG = 1.5  # as of a drug's name


class LanguageCheck:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._texts: Counter[str | None] = Counter()
        self._seen: set[str] = set()
        self._language_of_word = lru_cache(2**16)(self._look_up)

    def warnings(self, documents: Sequence[Document]) -> list[str]:
        """Return a message for each language that the terminology lacks, the first time that it is met."""
        self._texts.update(map(self._language_of, documents))
        met = set(filter(None, self._texts)) - self._seen
        if self._texts["other"] < LEAST_FOREIGN_SHARE * self._texts.total():
            met.discard("other")
        self._seen |= met
        return list(filter(None, map(self._warning, sorted(met))))

    def _language_of(self, document: Document) -> str | None:
        tokens = islice(chain.from_iterable(sentence.tokens for sentence in document.sentences), TOKENS_READ)
        counts = Counter(self._language_of_word(token.form) for token in tokens if token.form.isalpha())
        short = counts.pop("any", 0)
        if counts["Chinese"] > (counts.total() + short) / 2:
            return "Chinese"
        if counts["other"] >= max(FEWEST_FOREIGN_WORDS, counts.total() * 0.6):
            return "other"
        return "English" if counts["English"] > counts.total() / 2 and counts.total() + short > 1 else None

    def _look_up(self, form: str) -> str:
        if HAN_CHARACTER.match(form):
            return "Chinese"
        if len(form) < SHORTEST_TELLING_WORD:
            return "any"
        least = LEAST_COMMONNESS_IF_LONG if len(form) >= LONG_WORD else LEAST_ENGLISH_COMMONNESS
        return "English" if commonness(form) >= least or lemma(form) in self._lexicon.rarity else "other"

    def _warning(self, language: str) -> str | None:
        if language == "other":
            return (
                "Some text is neither English, Chinese nor in the words of the terminology, so little "
                "will be found in it, and denials will be missed. Pass --terms with names in its language."
            )
        lexicon = self._lexicon
        named, reached = set(), set()
        for text, term, origin in zip(
            lexicon.texts, lexicon.terms.tolist(), lexicon.origins.tolist(), strict=True
        ):
            if origin < Origin.UNLISTED and bool(HAN_CHARACTER.search(text)) == (language == "Chinese"):
                reached.add(term)
                if origin <= Origin.SYNONYM:
                    named.add(term)
        findable = len(set(lexicon.terms[lexicon.origins <= Origin.SYNONYM].tolist()))
        if len(named) * 2 >= findable or len(reached) >= findable:
            return None
        return (
            f"Some text is {language}, and most of the terminology is not. Only {len(reached):,} of its "
            f"{len(lexicon.terminology):,} terms can be found there, by their own names or by the built-in "
            f"wordings of common symptoms and conditions. For the rest, add {language} names with --synonyms."
        )
