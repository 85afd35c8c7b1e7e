"""Finds a terminology's terms for a test, and for its being high or low.

Besides the findings that `resources/values/findings.toml` lists, any name such as "Elevated circulating
alanine concentration", "Hypoargininemia" or "Blood urea increased" is read for its analyte and direction.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import chain, count
from typing import Any

import numpy as np

from medmatch.details.tables import files
from medmatch.details.values.model import BLOOD, HIGH, LOW, Analyte
from medmatch.details.values.scales import resource
from medmatch.details.values.vocabulary import FILE, SPECIMENS, Key, key_of, vocabulary
from medmatch.languages import ENGLISH, installed
from medmatch.languages.phrases import Phrases
from medmatch.lexicon.classifications import is_classification
from medmatch.lexicon.lexicon import Lexicon
from medmatch.lexicon.names import Origin, name_words, shared_form
from medmatch.lexicon.verbatim import VerbatimName
from medmatch.terminology.clinical import EXAMINATION
from medmatch.terminology.examinations import Examination, examinations

SHORTEST_NAME = 3  # letters. Shorter ones, such as "PT", mean other things in a terminology
ACID = re.compile(r"ic ?acids?\b", re.IGNORECASE)  # "lactic acid" is "lactate"


@cache
def _namings() -> list[tuple[re.Pattern[str], list[re.Pattern[str]]]]:
    """Return for each language what a word of such a name has, and the patterns of the whole."""
    tables = {one["terms"]["hint"]: one["terms"] for language in installed() for one in files(language, FILE)}
    return [(re.compile(hint, re.IGNORECASE), _patterns(words)) for hint, words in tables.items()]


def _patterns(words: dict[str, Any]) -> list[re.Pattern[str]]:
    """A group's name says what it matched."""
    numbers = count()

    def groups(match: re.Match[str]) -> str:
        names = {"flag": (HIGH, LOW), "specimen": (BLOOD, *SPECIMENS), "level": ("level",)}[match[1]]
        return "(?:{})".format("|".join(f"(?P<{name}_{next(numbers)}>{words[name]})" for name in names))

    forms = (re.sub(r"\{(flag|specimen|level)\}", groups, form) for form in words["forms"])
    return [re.compile(form.replace("{analyte}", "(?P<analyte>.+?)"), re.IGNORECASE) for form in forms]


class ResultTerms:
    """Nothing is indexed until a text needs it."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.finding, self.test = lru_cache(2**12)(self._finding), cache(self._test)

    @cached_property
    def _index(self) -> tuple[dict[tuple[Key, str, str], int], Phrases[Analyte]]:
        terms: dict[tuple[Key, str, str], int] = {}
        analytes: Phrases[Analyte] = Phrases()
        for term, analyte, parts in self._named_results():
            specimen = next((one for one in SPECIMENS if one in parts), BLOOD)
            for key in dict.fromkeys([key_of(analyte), key_of(ACID.sub("ate", analyte))]):
                terms.setdefault((key, specimen, HIGH if HIGH in parts else LOW), term)
                if parts - {"analyte", HIGH, LOW} and len(analyte) > 1:  # unlike "High palate"
                    analytes.add(key, Analyte(key, needs_value=True))
        return terms, analytes

    @property
    def analytes(self) -> Phrases[Analyte]:
        """What the terminology says can be high or low in blood, urine or spinal fluid."""
        return self._index[1]

    def _named_results(self) -> Iterator[tuple[int, str, set[str]]]:
        """Yield each such name's term, its analyte and its parts, the most trusted first."""
        lexicon = self.lexicon
        for hint, patterns in _namings():
            is_hinted = np.array([bool(hint.search(string)) for string in lexicon.strings])
            hints = np.add.reduceat(is_hinted[lexicon.words[:, 1]], lexicon.starts[:-1])
            numbers = np.flatnonzero((hints > 0) & (lexicon.origins <= Origin.WORDING))
            for number in numbers[np.argsort(lexicon.origins[numbers], kind="stable")].tolist():
                text = lexicon.texts[number]
                if match := next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None):
                    parts = {
                        name.partition("_")[0]
                        for name, words in match.groupdict().items()
                        if words is not None
                    }
                    yield lexicon.terms.item(number), _analyte_of(match), parts

    def _finding(self, analyte: Analyte, specimen: str, flag: str) -> int | None:
        """Return the term for a result that is high or low."""
        table, examination = resource("findings"), analyte.examination
        name = examination.name if examination else ""
        if table["findings"].get(name) == {}:
            return None
        listed, broader = (table[part].get(name, {}).get(flag, []) for part in ("findings", "broader"))
        keys = [*map(key_of, _names_of(examination)), analyte.key] if examination else [analyte.key]
        keys += [key for (_, key), one in vocabulary(ENGLISH).in_specimen.items() if one is examination]
        terms = (
            *self._named(listed, Origin.WORDING),
            *(self._index[0].get((key, specimen, flag)) for key in keys),
            *self._named(listed + broader, Origin.NARROWER),
        )
        return next((term for term in terms if term is not None and term not in self._diagnoses), None)

    @cached_property
    def _diagnoses(self) -> set[int]:
        return set(self._named(resource("findings")["diagnoses"], Origin.CONCEPT))

    def _test(self, examination: Examination) -> int | None:
        """Return the term for an examination itself. A classification's "Pulse" is a heading of its index."""
        if is_classification(self.lexicon.terminology):
            return None
        names = [
            name for name in _names_of(examination) if name.lower() not in vocabulary(ENGLISH).need_number
        ]
        verbatim = (self.coded_tests[name] for name in names[:1] if name in self.coded_tests)
        return next(chain(verbatim, self._named(names, Origin.TERM)), None)

    @cached_property
    def coded_tests(self) -> dict[str, int]:
        """The examinations of `clinical`, by name. A lexicon keeps these apart from its other names."""
        names = (VerbatimName(*fields) for fields in self.lexicon.verbatim)
        return {name.text: name.term for name in names if name.slot == EXAMINATION}

    def _named(self, names: Iterable[str], least_trusted: Origin) -> Iterator[int]:
        """Yield the terms that have a name with just the words of one of these."""
        lexicon = self.lexicon
        for name in names:
            units = [lexicon.positions.get(word.unit) for word in name_words(name, lexicon.language)]
            if units and None not in units:
                shares = lexicon.shares[units]
                numbers = np.flatnonzero(shares.getnnz(axis=0) == len(units))
                numbers = numbers[lexicon.starts[numbers + 1] - lexicon.starts[numbers] == len(units)]
                for number in sorted(numbers.tolist(), key=lexicon.origins.item):
                    if lexicon.origins.item(number) <= least_trusted and _says_no_more(
                        lexicon.texts[number], name
                    ):
                        yield lexicon.terms.item(number)


def _analyte_of(match: re.Match[str]) -> str:
    """A last word such as "concentration" is left out, unless a test's name has it: MCHC is not MCH."""
    whole = match.string[match.start("analyte") :]
    return (
        whole
        if whole.endswith("concentration") and whole.capitalize() in examinations()
        else match["analyte"]
    )


def _says_no_more(text: str, name: str) -> bool:
    """A lexicon leaves out words such as "mildly", which one reading does not bear out."""
    return len(key_of(text)) <= len(key_of(name)) or shared_form(text) == shared_form(name)


def _names_of(examination: Examination) -> list[str]:
    words = (name for name in examination.beside_value if len(name) >= SHORTEST_NAME or not name[0].isupper())
    return [examination.name, *examination.names, *words]
