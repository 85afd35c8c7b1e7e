"""Tells which language some words are in: one that has a folder, or `UNKNOWN`."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import islice

from medmatch.languages.language import CHINESE, ENGLISH, UNKNOWN, Language, installed
from medmatch.languages.rules import rules_of
from medmatch.languages.tokens import Token, acronym_of

WORDS_READ = 40
TEXTS_READ = 1000
LEAST_SHARE = 0.25  # of the letters for another script, and of the words for another language's
# Those in wordfreq that have the Latin script and the most speakers.
FOREIGN = "es fr de pt it nl pl tr id vi ro sv da fi cs hu".split()
# Zipf frequencies. They were chosen so that validation texts stay English, however clipped or misspelt.
RAREST, COMMON, MEDICAL, LISTED = 2.0, 3.2, 4.0, 6.0
LEAST_LEAD = 2.0  # of a language with no folder over English, in the sum of its words' frequencies


def identify(tokens: Iterable[Token], medical: Container[str] = ()) -> Language:
    """Return the language in which the first words are likeliest. When in doubt, that is English.

    >>> from medmatch.languages.tokens import tokenize
    >>> [identify(tokenize(text)).name for text in ("pt c/o SOB", "CT正常", "Pas de diarrhée")]
    ['English', 'Chinese', '']

    Args:
        medical: Words that are English although general English lacks them, such as a terminology's.
    """
    words = list(islice((token for token in tokens if token.form.isalpha()), WORDS_READ))
    letters = "".join([word.form for word in words])
    if not letters.isascii():
        scripts = {language.script.pattern: language.script for language in installed()}.values()
        if sum(len(script.findall(letters)) for script in scripts) < (1 - LEAST_SHARE) * len(letters):
            return UNKNOWN
        for language in installed():
            if not language.script.match("a") and len(language.script.findall(letters)) > LEAST_SHARE * len(
                words
            ):
                return language
    particles = ENGLISH.words("name_particles")
    plain = (word for word in words if ENGLISH.script.match(word.form) and word.form not in particles)
    return _by_frequency([word.text.lower() for word in plain if not acronym_of(word.text)], medical)


def _by_frequency(words: Sequence[str], medical: Container[str]) -> Language:
    """Other languages' tables are read only once some text has words that English lacks."""
    commonness, foreign = ENGLISH.forms.commonness, ENGLISH.words("foreign_words")
    strange = [
        word for word in words if word in foreign or (word not in medical and commonness(word) < COMMON)
    ]
    rivals = [(one, _frequencies(one), 0.0) for one in installed() if one is not ENGLISH and one.is_spaced]
    if strange and len(strange) >= LEAST_SHARE * len(words):
        codes = set(FOREIGN).difference(one.settings.get("frequencies") for one in installed())
        tables = (
            table for table in map(_common_words, sorted(codes)) if not table.keys().isdisjoint(strange)
        )
        rivals += [(UNKNOWN, table, LEAST_LEAD) for table in tables]

    def lead(word: str, table: dict[str, float]) -> float:
        """English's own small words speak for no other language, and an accent speaks against English."""
        least = MEDICAL if word in medical else RAREST * word.isascii()
        gain = table.get(word, RAREST) - (RAREST if word in foreign else max(commonness(word), least))
        return min(gain, 0.0) if commonness(word) >= LISTED else gain

    leads = [(sum(lead(word, table) for word in words) - least, one) for one, table, least in rivals]
    return max([(0.0, ENGLISH), *leads], key=lambda pair: pair[0])[1]


@cache
def _common_words(code: str) -> dict[str, float]:
    """wordfreq stores a list of words for each hundredth of a Zipf, from 9 down."""
    import wordfreq

    bands = wordfreq.read_cBpack(wordfreq.available_languages("small")[code])[: int(100 * (9 - COMMON))]
    return {
        word: zipf for zipf, band in ((9 - n / 100, band) for n, band in enumerate(bands)) for word in band
    }


@cache
def _frequencies(language: Language) -> dict[str, float]:
    """A language that wordfreq lacks is known by the words of its own lists and cues."""
    if code := language.settings.get("frequencies"):
        return _common_words(code)
    listed = language.words(*(path.stem for path in language.paths("*.txt")))
    return dict.fromkeys([*listed, *rules_of(language).cues.root], LISTED)


def prevailing(texts: Iterable[object]) -> Language:
    """Return the language whose encoders suit some texts: Chinese if most have its characters."""
    found = [bool(CHINESE.script.search(str(text))) for text in islice(texts, TEXTS_READ)]
    return CHINESE if sum(found) * 2 > len(found) else ENGLISH
