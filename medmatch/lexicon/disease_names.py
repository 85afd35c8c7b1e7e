"""Says whether MONDO or MeSH has two phrases as names of one concept, or of two.

The package holds only the names' checksums, which are a tenth of their size and need no parsing.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from medmatch.languages import ENGLISH
from medmatch.languages.tokens import tokenize
from medmatch.models import ready

NAMES_FILE = "names.safetensors"
JOINING_WORDS = {"of", "in"}  # "cancer of lung" is "lung cancer"

Source = Sequence[Sequence[str]]  # each concept's names


def forms_of(phrase: str) -> frozenset[str]:
    """
    >>> forms_of("Stones of the kidney") == forms_of("kidney stone, unspecified")
    True
    """
    forms = (token.form.removesuffix("'s") for token in tokenize(phrase))
    words = {ENGLISH.forms.singular(form) for form in forms if any(map(str.isalnum, form))}
    return frozenset(words - JOINING_WORDS - ENGLISH.words("fillers"))


def _checksum(words: Iterable[str]) -> int:
    return zlib.crc32(" ".join(sorted(words)).encode(errors="replace"))


@dataclass(frozen=True)
class DiseaseNames:
    """
    Args:
        names: Sorted checksums, one for each concept that has the name.
        sources, concepts: Of each of those. Sources divide diseases in their own ways, so they stay apart.
        words: The sorted checksums of all their words.
    """

    names: np.ndarray
    sources: np.ndarray
    concepts: np.ndarray
    words: np.ndarray

    @classmethod
    def of(cls, sources: Sequence[Source]) -> DiseaseNames:
        """A lone short form is left out: it seldom means the rare disease that has it."""
        rows = {
            (forms, source, concept)
            for source, concepts in enumerate(sources)
            for concept, names in enumerate(concepts)
            for name in names
            if (" " in name or not name.isupper()) and (forms := forms_of(name))
        }
        table = np.array(sorted((_checksum(forms), *place) for forms, *place in rows), np.uint32)
        words = np.unique(np.array([_checksum([word]) for forms, *_ in rows for word in forms], np.uint32))
        return cls(table[:, 0].copy(), table[:, 1].astype(np.uint8), table[:, 2].astype(np.uint16), words)

    def write(self, folder: Path) -> None:
        (folder / NAMES_FILE).write_bytes(save(vars(self)))

    def has_word(self, form: str) -> bool:
        checksum = np.uint32(_checksum([form]))
        return bool(self.words.searchsorted(checksum, "right") > self.words.searchsorted(checksum))

    def _named_by(self, ways: Sequence[str]) -> set[tuple[int, int]]:
        for way in ways:
            checksum = np.uint32(_checksum(forms_of(way)))
            rows = slice(self.names.searchsorted(checksum), self.names.searchsorted(checksum, "right"))
            if found := set(zip(self.sources[rows].tolist(), self.concepts[rows].tolist(), strict=True)):
                return found
        return set()

    def are_one(self, a: Sequence[str], b: Sequence[str]) -> bool | None:
        """Take each phrase in the first of its ways that is a name. Return None if no source has both."""
        first, second = self._named_by(a), self._named_by(b)
        if {source for source, _ in first}.isdisjoint(source for source, _ in second):
            return None
        return not first.isdisjoint(second)


@cache
def shipped_names() -> DiseaseNames:
    return DiseaseNames(**load_file(ready.FOLDER / "pairs" / NAMES_FILE))
