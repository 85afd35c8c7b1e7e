"""Decides whether a term is a condition, a medicine or a test."""

from __future__ import annotations

from collections import Counter
from functools import cache, cached_property

from medmatch.details.model import Kind
from medmatch.details.tables import table
from medmatch.languages import ENGLISH, installed
from medmatch.lexicon.concepts import concepts
from medmatch.terminology import Term, Terminology, clinical
from medmatch.terminology.model import normalise

SAMPLE = 200  # terms from which a list is judged to be of medicines
MOSTLY, KNOWN = 0.8, 0.25  # the medicines' least share of those whose kind is known, and of them all


class Kinds:
    """Gives the kind of the term at a position, or None if only a text can tell.

    Its code system decides, or else its slot, or else its name. In a list that is mostly of medicines,
    a name that medmatch does not know is one too.
    """

    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology
        self._found: dict[int, Kind | None] = {}

    def __call__(self, position: int) -> Kind | None:
        if position not in self._found:
            kind = self._of(self.terminology[position])
            self._found[position] = kind or (Kind.MEDICINE if self._is_of_medicines else None)
        return self._found[position]

    def _of(self, term: Term) -> Kind | None:
        system = (self.terminology.system_of(term) or "").lower()
        for kind, parts in table(ENGLISH, "kinds", "systems").items():
            if any(part in system for part in parts):
                return Kind(kind)
        return _of_slot(term.slot or "") or next(filter(None, map(_of_name, term.names)), None)

    @cached_property
    def _is_of_medicines(self) -> bool:
        positions = range(0, len(self.terminology), len(self.terminology) // SAMPLE + 1)
        counts = Counter(filter(None, (self._of(self.terminology[position]) for position in positions)))
        return counts[Kind.MEDICINE] >= max(MOSTLY * counts.total(), KNOWN * len(positions))


@cache
def _of_slot(slot: str) -> Kind | None:
    words = normalise(slot.replace("_", " ")).split()
    tables = (table(language, "kinds", "slots") for language in installed())
    return next((Kind(kind) for one in tables for kind in one if not set(one[kind]).isdisjoint(words)), None)


def _of_name(name: str) -> Kind | None:
    """A product's name ends in its form or strength: "Ramipril 5 mg capsules"."""
    if ENGLISH.pattern("allergy").search(name):
        return Kind.CONDITION
    words = normalise(name).split()
    if len(words) > 1 and ENGLISH.forms.singular(words[-1].lstrip("0123456789.")) in ENGLISH.words(
        "dose_forms"
    ):
        return Kind.MEDICINE
    return _known_names().get(" ".join(words))


@cache
def _known_names() -> dict[str, Kind | None]:
    """A name that a test shares with a medicine, as "potassium" does, tells nothing."""
    known: dict[str, Kind | None] = {}
    for term in clinical.read():
        kind = _of_slot(term.slot or "")
        for name in map(normalise, term.names):
            known[name] = kind if known.get(name, kind) is kind else None
    wordings = (name for concept in concepts().values() for name in (*concept.names, *concept.wordings))
    return dict.fromkeys(map(normalise, wordings), Kind.CONDITION) | known
