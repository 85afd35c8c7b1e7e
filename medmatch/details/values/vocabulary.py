"""A language's words for results, and the names of tests, as tries over the atoms of a text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from medmatch.details.quantities import quantities
from medmatch.details.tables import files, table
from medmatch.details.values.model import Analyte
from medmatch.details.values.scales import resource, scales
from medmatch.languages import ENGLISH, Language
from medmatch.languages.forms import NEVER
from medmatch.languages.phrases import Phrases, wordings
from medmatch.languages.tokens import HAN, folded
from medmatch.terminology.examinations import Examination, examinations

# Finer than a token, since "Na121" and "T38.5" are a name and a number. Hyphens are left out.
ATOM = re.compile(
    rf"[^\W\d_{HAN}]+(?:['’][st]\b)?|\d+|(?<=[(（])[-−](?=[)）])|[-−](?=ve\b)|[^\s\-‐–—−\u200b]"
)
FILE = "values"
SPECIMENS = ("urine", "csf")
FLAG_GROUPS = ("high", "low", "normal", "increased", "decreased", "positive", "negative")
LONGEST_UNIT = 2  # letters of a name that is also a unit: K, HR, Mg

Key = tuple[str, ...]


@lru_cache(2**16)
def spelt(atom: str) -> str:
    """Return an atom of a name in the form in which its spellings count as the same."""
    form = folded(atom)
    for pattern, replacement in _spellings():
        form = pattern.sub(replacement, form)
    return form


def key_of(name: str) -> Key:
    """
    >>> key_of("Haemoglobin A1c") == key_of("hemoglobin-a1c"), key_of("ketones")
    (True, ('keton',))
    """
    return tuple(map(spelt, ATOM.findall(name)))


def as_written(name: str) -> Key:
    return tuple(map(folded, ATOM.findall(name)))


@cache
def _spellings() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(old), new) for old, new in files(ENGLISH, FILE)[0]["spellings"].items()]


class Vocabulary:
    """
    Attributes:
        words: The group of `[words]` that each phrase is in.
        homonyms: The names that have other senses, as they must be written.
        names: What each name of a built-in examination stands for.
        in_specimen: The examination that a name stands for among results of urine or of spinal fluid.
        specimens: What each of those examinations is measured in.
        flag_words: The tokens that a flag can be told by.
    """

    def __init__(self, language: Language) -> None:
        self.language = language
        self.pattern = cache(self._pattern)
        self.listed = {name: set(words) for name, words in table(language, FILE, "names").items()}
        self.need_number = {name.lower() for name in self.listed["need_number"]}
        self.cased = {name.lower() for name in self.listed["cased"]}
        self.words: Phrases[str] = Phrases()
        flags = []
        for group, phrases in table(language, FILE, "words").items():
            for wording in (one for phrase in phrases for one in wordings(_escaped(phrase), {})):
                self.words.add(_atoms(wording), group)
                flags += [wording] * (group in FLAG_GROUPS)
        self.flag_words = _telling_words(flags, language) | self.listed["centiles"]
        self.ordinals = {
            word: n for one in files(language, FILE) for word, n in one.get("ordinals", {}).items()
        }
        self.homonyms = {as_written(name) for name, analyte in self._analytes() if analyte.needs_value}
        self.names: Phrases[Analyte] = Phrases()
        self.in_specimen: dict[tuple[str, Key], Examination] = {}
        self.specimens: dict[Examination, str] = {}
        self.unit_names: set[Key] = set()
        for name, analyte in self._analytes():
            self._add(name, analyte)
        for _, key in self.in_specimen:
            self.names.add(key, Analyte(key, needs_value=True))

    def is_a_name(self, text: str) -> bool:
        key = key_of(text)
        return bool(key) and any(end == len(key) for end, _ in self.names.at(key, 0))

    def is_of_a_quantity(self, word: str) -> bool:
        """Return whether a word is a number, a mark, or a unit of measurement."""
        return not word.isalpha() or quantities(f"1 {word}", self.language)[0].dimension not in (
            None,
            "time",
            "form",
        )

    def has_a_result(self, text: str) -> bool:
        """Return whether a phrase says how a result is, as "low sodium" and "sugar dropped" do."""
        groups = (group for _, group in self.words.among(as_written(text)))
        return not {*FLAG_GROUPS, "change", "to"}.isdisjoint(groups)

    def _analytes(self) -> Iterator[tuple[str, Analyte]]:
        for one in examinations().values():
            for name in (one.name, *one.names, *one.beside_value):
                yield name, Analyte(key_of(name), one, name in one.beside_value)
        for examination, names in table(self.language, FILE, "findings").items():
            for name in names:
                yield name, Analyte(key_of(name), examinations()[examination], True, is_finding=True)

    def _add(self, name: str, analyte: Analyte) -> None:
        self.names.add(analyte.key, analyte)
        if len(name) <= LONGEST_UNIT and quantities(f"1 {name}", self.language)[0].unit:
            self.unit_names.add(analyte.key)
        if (examination := analyte.examination) and _is_measured(examination):
            specimen, end = self._specimen_before(name)
            if specimen and specimen == self._specimen_before(examination.name)[0]:  # unlike 尿酸, uric acid
                self.in_specimen[specimen, analyte.key[end:]] = examination
                self.specimens[examination] = specimen

    def _specimen_before(self, name: str) -> tuple[str | None, int]:
        """Return the specimen that a name starts with, and the number of its atoms."""
        atoms = as_written(name)
        found = ((senses[0].value, end) for end, senses in self.words.at(atoms, 0) if atoms[end:])
        return next((one for one in found if one[0] in SPECIMENS), (None, 0))

    def _pattern(self, name: str) -> re.Pattern[str]:
        found = (one["patterns"].get(name) for one in files(self.language, FILE))
        return re.compile("|".join(filter(None, found)) or NEVER, re.IGNORECASE)


def _telling_words(phrases: list[tuple[str, ...]], language: Language) -> set[str]:
    """Return a word of each phrase: one that has been chosen already, or else its rarest."""
    chosen: set[str] = set()
    for phrase in sorted(phrases, key=len):
        if chosen.isdisjoint(phrase) and (words := list(filter(str.isalpha, phrase))):
            chosen.add(min(reversed(words), key=language.forms.commonness))
    return chosen


def _is_measured(examination: Examination) -> bool:
    """Return whether it is a laboratory's test of one analyte, unlike a culture or a panel."""
    has_a_result = examination.name in scales() or examination.name in resource("findings")["findings"]
    return examination.kind == "laboratory" and has_a_result


def _atoms(wording: tuple[str, ...]) -> Key:
    """A minus is an atom only in "(-)" and "-ve"."""
    return tuple(ATOM.findall(re.sub(r"(?<=\() (?=-)|(?<=-) (?=\)|ve)", "", " ".join(wording))))


def _escaped(phrase: str) -> str:
    """The brackets of "(+)" and "(-)" are text."""
    return re.sub(r"\(([-+]+)\)", r"\\(\1\\)", phrase)


@cache
def vocabulary(language: Language) -> Vocabulary:
    """A language that has no words for results is read by the English ones, for their short forms."""
    return Vocabulary(language) if files(language, FILE) else vocabulary(ENGLISH)
