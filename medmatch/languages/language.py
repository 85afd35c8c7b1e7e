"""A language: one folder of word lists, context rules and settings, and what they say of a word."""

from __future__ import annotations

import re
import tomllib
from collections import defaultdict
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from itertools import permutations
from pathlib import Path
from typing import Any

from medmatch import resources
from medmatch.errors import blamed_on
from medmatch.languages.characters import Characters
from medmatch.languages.forms import NEVER, WordForms
from medmatch.languages.phrases import Phrases
from medmatch.languages.tokens import is_label, tokenize

ORDINARY = 3.3  # the Zipf frequency from which some letters are a word, as "all" is and "copd" is not
NGRAM_WEIGHT = 0.3  # spelling's share of a name's similarity, chosen on English validation mentions


class Role(IntEnum):
    """What a token is to a name that has to reach over it. From `CONJUNCTION` on, it ends a clause."""

    CONTENT = 0
    STOP = 1
    CONJUNCTION = 2
    COMMA = 3
    BRACKET = 4
    BREAK = 5


MARKS = {",": Role.COMMA} | dict.fromkeys("&/+", Role.CONJUNCTION)
MARKS |= dict.fromkeys("()[]:", Role.BRACKET) | dict.fromkeys(";.!?", Role.BREAK)


class Language:
    """Every file of the folder is optional. A *unit* is what words are compared by: a lemma or a morpheme.

    A language may borrow one of another script, as Chinese notes quote English. It then has the lists
    and rules of both, which cannot clash.

    >>> ENGLISH.unit("knees") in ENGLISH.units("body_parts"), ENGLISH.role("but")
    (True, <Role.BREAK: 5>)
    >>> ENGLISH.are_opposed("hypotonic", "hypertonia"), ENGLISH.are_opposed("red", "rash")
    (True, False)
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder, self.code = folder, folder.name if folder else ""
        self.settings = settings = self._table(folder, "language") if folder else {}
        self.name: str = settings.get("name", self.code)
        self.script = re.compile(settings.get("script", "[a-z]"))
        self.is_spaced: bool = settings.get("is_spaced", True)
        self.ngram_weight: float = settings.get("ngram_weight", NGRAM_WEIGHT)
        self.encoder, self.retriever, self.cross_encoder = (
            settings.get(name, "") for name in ("encoder", "retriever", "cross_encoder")
        )
        self.paths, self.words, self.units = cache(self._paths), cache(self._words), cache(self._units)
        self.groups, self.pattern = cache(self._groups), cache(self._pattern)
        self.cues = cache(self._cues)
        self.unit, self.role = lru_cache(2**17)(self._unit), lru_cache(2**16)(self._role)

    @cached_property
    def sources(self) -> list[Language]:
        """Those whose folders it reads: its own, and that of any language which it borrows."""
        borrowed = [one for one in installed() if one.code == self.settings.get("borrows")]
        return sorted([self, *borrowed], key=lambda one: not one.is_spaced) if self.folder else []

    @cached_property
    def forms(self) -> WordForms:
        if self.sources and self.sources[0] is not self:
            return self.sources[0].forms
        return WordForms(
            self.settings.get("forms", {}), self.lines("forms"), self.settings.get("frequencies")
        )

    @cached_property
    def characters(self) -> Characters | None:
        """None unless it, or the language that it borrows, is written without spaces."""
        if self.is_spaced:
            return next((one.characters for one in self.sources if not one.is_spaced), None)
        return Characters(self.lines)

    def lines(self, name: str) -> list[str]:
        return [line for path in self.paths(f"{name}.txt") for line in resources.lines_of(path)]

    def meanings(self, name: str) -> list[tuple[str, str]]:
        """Return what stands before and after the colon in each line of a list."""
        return [line.partition(": ")[::2] for line in self.lines(name)]

    def is_ordinary(self, word: str) -> bool:
        """Return whether these letters are a word, or too few to tell, so that they are no acronym."""
        return len(word) <= 2 or self.forms.commonness(word) > ORDINARY

    def are_opposed(self, a: str, b: str) -> bool:
        """Return whether two units exclude each other, however alike they look."""
        if b in self.opposites.get(a, ()) or (a != b and is_label(a) and is_label(b)):
            return True
        prefixes = self.words("negating_prefixes")
        if (a.endswith(b) and a[: -len(b)] in prefixes) or (b.endswith(a) and b[: -len(a)] in prefixes):
            return True
        for axis in self._opposed_prefixes.get(a[:2], ()):
            if a.startswith(axis) and b.startswith(axis):
                first, second = (next(filter(unit.startswith, axis)) for unit in (a, b))
                rests = zip(
                    a[len(first) :][:3], b[len(second) :], strict=False
                )  # "ton" of "tonic" and "tonia"
                return first != second and all(one == other for one, other in rests)
        return False

    @cached_property
    def opposites(self) -> dict[str, set[str]]:
        """The listed units that exclude each unit."""
        found: dict[str, set[str]] = defaultdict(set)
        for line in self.lines("opposites"):
            for pole, other in permutations(
                [set(map(self.unit, pole.split())) for pole in line.split("|")], 2
            ):
                for unit in pole:
                    found[unit] |= other - pole
        return dict(found)

    @cached_property
    def small_words(self) -> Phrases[str]:
        """The phrases that are read as one small word, such as "as well as", by their forms."""
        table: Phrases[str] = Phrases()
        for word, phrases in self.meanings("phrases"):
            for phrase in phrases.split("; "):
                table.add(tuple(phrase.split()), word)
        return table

    @cached_property
    def idioms(self) -> Phrases[None]:
        """The phrases whose words name no finding, such as "in the fall", by their lemmas."""
        table: Phrases[None] = Phrases()
        for phrase in filter(str.strip, ";".join(self.lines("idioms")).split(";")):
            table.add(tuple(self.forms.lemma(token.form) for token in tokenize(phrase)), None)
        return table

    @cached_property
    def speakers(self) -> dict[str, str]:
        """The kind of speaker that each label of a transcript stands for."""
        tables = (self._table(one.folder, "speakers") for one in self.sources if one.folder)
        return {label: kind for table in tables for kind, labels in table.items() for label in labels.split()}

    @cached_property
    def _opposed_prefixes(self) -> dict[str, list[tuple[str, ...]]]:
        """The axes, by the first two letters of each of their prefixes."""
        axes = [tuple(line.split()) for line in self.lines("opposed_prefixes")]
        starts = {prefix[:2] for axis in axes for prefix in axis}
        return {start: [axis for axis in axes if start in {one[:2] for one in axis}] for start in starts}

    def _paths(self, pattern: str) -> tuple[Path, ...]:
        return tuple(path for one in self.sources if one.folder for path in sorted(one.folder.glob(pattern)))

    def _words(self, *names: str) -> frozenset[str]:
        """Return the words of some lists, as they are written."""
        return frozenset(word for name in names for line in self.lines(name) for word in line.split())

    def _units(self, *names: str) -> frozenset[str]:
        return frozenset(map(self.unit, self.words(*names)))

    def _groups(self, name: str) -> dict[str, set[str]]:
        """Return the lemmas that share a line of a list with each lemma."""
        found = defaultdict(set)
        for line in self.lines(name):
            for word, other in permutations(set(map(self.forms.lemma, line.split())), 2):
                found[word].add(other)
        return dict(found)

    def _pattern(self, *names: str) -> re.Pattern[str]:
        """Return what matches any of these `[patterns]`."""
        found = [one.settings.get("patterns", {}).get(name) for name in names for one in self.sources]
        return re.compile("|".join(filter(None, found)) or NEVER, re.IGNORECASE)

    def _cues(self, kind: str, name: str) -> re.Pattern[str]:
        """Return what matches one of the patterns of `verbatim.toml`."""
        tables = (self._table(one.folder, "verbatim") for one in self.sources if one.folder)
        found = (table.get(kind, {}).get(name) for table in tables)
        return re.compile("|".join(filter(None, found)) or NEVER, re.IGNORECASE)

    def _unit(self, form: str) -> str:
        if self.characters is None or form.isascii():
            return self.forms.lemma(form)
        word = self.characters.standard(form)
        return self.characters.morphemes.get(word, word)

    def _role(self, form: str) -> Role:
        if form in self.words("clause_openers"):
            return Role.BREAK
        if form in self.words("conjunctions"):
            return Role.CONJUNCTION
        if not form[0].isalnum():
            return MARKS.get(form, Role.STOP)
        return Role.STOP if self.unit(form) in self.units("stop_words") else Role.CONTENT

    @staticmethod
    def _table(folder: Path, name: str) -> dict[str, Any]:
        path = folder / f"{name}.toml"
        with blamed_on(path):
            return tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


@cache
def installed() -> list[Language]:
    return list(map(Language, resources.language_folders().values()))


ENGLISH, CHINESE = installed()[:2]
UNKNOWN = Language(None)  # any language that has no folder: it has no cues, forms or lists
