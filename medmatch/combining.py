"""What a detector and a linker of several terminologies share: each runs one of its kind for each."""

from __future__ import annotations

import copy
import inspect
from abc import abstractmethod
from typing import Any, ClassVar, Self

from medmatch.corrections import read_corrections
from medmatch.corrections.sharing import shared_out
from medmatch.errors import InputError
from medmatch.lexicon.store import open_lexicon
from medmatch.models.bundle import Bundle
from medmatch.models.reopening import Reopenable
from medmatch.terminology import Terminologies
from medmatch.terminology.model import as_tuple
from medmatch.terminology.several import lists_terminologies


class Combinable(Reopenable):
    """Given several terminologies, its constructor returns a subclass, as that of `pathlib.Path` does."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if "for_several" in vars(cls):
            terms = _terms_among(inspect.signature(cls).bind(*args, **kwargs).arguments)
            if isinstance(terms, Terminologies) or lists_terminologies(terms):
                return super().__new__(cls.for_several())
        return super().__new__(cls)

    @staticmethod
    @abstractmethod
    def for_several() -> Any:
        """Return that subclass."""


def _terms_among(arguments: dict[str, Any]) -> Any:
    """Return those that were passed, or else a bundle's."""
    terms = arguments.get("terms")
    return Bundle.of(arguments.get("model")).terminology if terms is None else terms


class Combined(Reopenable):
    """Takes the arguments of `kind`, and gives each member those that concern it.

    Attributes:
        members: By the name of its terminology, what `kind` would be for that alone.
    """

    kind: ClassVar[Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        Reopenable.__init__(self)
        given = inspect.signature(self.kind).bind(*args, **kwargs).arguments
        for name in ("synonyms", "under"):
            if given.get(name):
                raise InputError(
                    f"{name}= is for one terminology. Among several, pass TerminologyFile(name, {name}=...)."
                )
        rows, terms = read_corrections(given.pop("corrections", ())), _terms_among(given)
        several = terms if isinstance(terms, Terminologies) else Terminologies.of(terms)
        self._roll_up = as_tuple(given.get("roll_up"))
        ancestors = _ancestors(several, self._roll_up)
        self.members: dict[str, Any] = {
            name: self.kind(**given | {"terms": source, "roll_up": ancestors.get(name, ())})
            for name, source in several.sources.items()
        }
        self._terminology = Terminologies({name: one.terminology for name, one in self.members.items()})
        self.thresholds = next(iter(self.members.values())).thresholds
        self._obey(rows)

    @property
    def terminology(self) -> Terminologies:
        return self._terminology

    @property
    def arguments(self) -> dict[str, Any]:
        each = {name: member.arguments for name, member in self.members.items()}
        terms = Terminologies({name: arguments["terms"] for name, arguments in each.items()})
        return next(iter(each.values())) | {
            "terms": terms,
            "roll_up": self._roll_up,
            "corrections": self._rows,
        }

    def with_corrections(self, corrections: Any) -> Self:
        """Return one that shares this one's models and obeys these corrections in place of its own."""
        other = copy.copy(self)
        other._obey(read_corrections(corrections))
        return other

    def _obey(self, rows: list[Any]) -> None:
        shares = shared_out(rows, self.terminology.members)
        self.members = {name: member.with_corrections(shares[name]) for name, member in self.members.items()}
        self._rows = rows


def _ancestors(several: Terminologies, labels: tuple[Any, ...]) -> dict[str, list[str]]:
    """Return the terms to roll up to that each terminology has."""
    if not labels:
        return {}
    members = {name: open_lexicon(source).terminology for name, source in several.sources.items()}
    Terminologies(members).positions(labels, "--roll-up")
    return {name: [label for label in map(str, labels) if label in one] for name, one in members.items()}
