"""Warns of text in a language that medmatch, or most of the terminology, lacks."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from medmatch.languages import UNKNOWN, Language, installed
from medmatch.lexicon.lexicon import Lexicon
from medmatch.lexicon.names import Origin
from medmatch.terminology import clinical

logger = logging.getLogger(__name__)


class LanguageCheck:
    """Call it with each block of texts. It warns of a language the first time that it is met."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._seen = {lexicon.language}

    def __call__(self, languages: Iterable[Language]) -> None:
        for language in set(languages) - self._seen:
            self._seen.add(language)
            if language is UNKNOWN:
                logger.warning(
                    "Some text is neither %s. Only the terminology's own names are found there, and no "
                    "denial or other person is noticed. Pass --context-rules, or add the language.",
                    " nor ".join(one.name for one in installed()),
                )
            elif language.script != self._lexicon.language.script:
                self._check_names(language)

    def _check_names(self, language: Language) -> None:
        lexicon = self._lexicon
        is_written = [bool(language.script.search(text)) for text in lexicon.texts]
        is_own, is_listed = lexicon.origins <= Origin.SYNONYM, lexicon.origins < Origin.UNLISTED
        findable, named, reached = (
            len(set(lexicon.terms[names].tolist()))
            for names in (is_own, is_own & is_written, is_listed & is_written)
        )
        verbatim = {term for _, term, text, *_ in lexicon.verbatim if language.script.search(text)}
        reached += len(verbatim)
        is_translated = lexicon.terminology.system == clinical.LOCAL and bool(verbatim)
        if named * 2 < findable and reached < findable and not is_translated:
            logger.warning(
                f"Some text is {language.name}, and most of the terminology is not. Only {reached:,} of its "
                f"{len(lexicon.terminology):,} terms can be found there, by their own names or by the "
                "built-in wordings of common symptoms and conditions. For the rest, add "
                f"{language.name} names with --synonyms."
            )
