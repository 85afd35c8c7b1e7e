"""The part of a large release that a user asks for: its languages, source vocabularies and domains."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from medmatch.errors import InputError
from medmatch.terminology.hierarchy import nearest_kept
from medmatch.terminology.model import Terminology

MOST_LISTED = 40  # values in a message, which then still fits on a screen
# Each language's ISO 639-1 code, which SNOMED CT and FHIR use, its code in UMLS, and its name in Athena.
LANGUAGES = (
    ("ar", "ara", "arabic"),
    ("cs", "cze", "czech"),
    ("da", "dan", "danish"),
    ("de", "ger", "german"),
    ("en", "eng", "english"),
    ("es", "spa", "spanish"),
    ("fi", "fin", "finnish"),
    ("fr", "fre", "french"),
    ("it", "ita", "italian"),
    ("ja", "jpn", "japanese"),
    ("ko", "kor", "korean"),
    ("nl", "dut", "dutch"),
    ("no", "nor", "norwegian"),
    ("pl", "pol", "polish"),
    ("pt", "por", "portuguese"),
    ("ru", "rus", "russian"),
    ("sv", "swe", "swedish"),
    ("tr", "tur", "turkish"),
    ("zh", "chi", "chinese"),
)


class Criterion:
    """Says whether a value was asked for, in any case. It notes what it sees, to explain a wrong choice."""

    def __init__(self, flag: str, wanted: Iterable[str], spellings: Iterable[tuple[str, ...]] = ()) -> None:
        self.flag = flag
        self.wanted = tuple(wanted)
        self._usual = {spelling: group[0] for group in spellings for spelling in group}
        self._keys = set(map(self._key, self.wanted))
        self._seen: dict[str, bool] = {}

    def _key(self, value: str) -> str:
        return self._usual.get(value.casefold(), value.casefold())

    def __call__(self, *values: str) -> bool:
        """Return whether any of the values was asked for, or else nothing was."""
        is_wanted = not self.wanted
        for value in values:
            if value not in self._seen:
                self._seen[value] = self._key(value) in self._keys
            is_wanted |= self._seen[value]
        return is_wanted

    def check(self) -> None:
        """Raise an `InputError` if something was asked for and never seen."""
        found = set(map(self._key, self._seen))
        for value in self.wanted:
            if self._key(value) not in found:
                listed = ", ".join(sorted(filter(None, self._seen))[:MOST_LISTED])
                fix = f"Choose among: {listed}." if listed else "It has nothing of the kind: leave that out."
                raise InputError(f"{self.flag}: the terminology has no {value!r}. {fix}")


@dataclass(frozen=True)
class Selection:
    """Empty fields ask for all, except that the language is then English."""

    languages: tuple[str, ...] = ()
    vocabularies: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.languages or self.vocabularies or self.domains)

    def language(self, default: str = "en") -> Criterion:
        return Criterion("--terms-language", self.languages or (default,), LANGUAGES)

    def vocabulary(self) -> Criterion:
        return Criterion("--terms-vocabulary", self.vocabularies)

    def domain(self) -> Criterion:
        return Criterion("--terms-domain", self.domains)

    def of_slots(self, terminology: Terminology) -> Terminology:
        """Return the chosen domains of a terminology that has one language and one vocabulary."""
        if self.languages or self.vocabularies:
            raise InputError(
                "--terms-language and --terms-vocabulary choose within SNOMED CT, UMLS, Athena or FHIR. "
                "Leave them out; a translation is passed as --synonyms."
            )
        return self.of_domains(terminology)

    def of_domains(self, terminology: Terminology) -> Terminology:
        """Return the terms of the chosen slots, each still below its ancestors among them."""
        if not self.domains:
            return terminology
        domain = self.domain()
        kept = {term.id: term for term in terminology if domain(term.slot or "")}
        domain.check()
        parents = {term.id: term.parents for term in terminology}
        terms = (replace(term, parents=nearest_kept(id, parents, kept)) for id, term in kept.items())
        return Terminology.of_distinct(terms, terminology.system, terminology.version)
