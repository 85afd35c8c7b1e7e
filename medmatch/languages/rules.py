"""Reads rule files, the built-in ones and a user's, into the tables that the engine looks words up in."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from medmatch import resources
from medmatch.errors import InputError
from medmatch.languages.language import Language, installed
from medmatch.languages.phrases import NUMBER, YEAR, Phrases, Words, wordings
from medmatch.languages.tokens import Token, tokenize

# Each field's values, the default first. Subjects and times are in the order in which they matter.
FIELDS = {
    "status": ("present", "absent", "uncertain"),
    "subject": ("patient", "family", "other"),
    "time": ("current", "past", "hypothetical"),
}
DEFAULTS = tuple(values[0] for values in FIELDS.values())
CUE = "cue"
JOINTS = frozenset({"comma", "and", "or", "series"})
# The tables of a file that hold lists of phrases, with the keys that each may have.
TABLES = {
    "grammar": (
        *("stop", "close", "comma", "and", "or", "series", "colon", "opening", "closing", "aside"),
        *("definite", "verb", "pronoun", "modifier", "detail", "filler", "ignore"),
    ),
    "answers": ("yes", "no", "agree", "unsure", "only", "hesitation"),
    "questions": (
        "asking",
        "open",
        "ending",
        "follow_up",
        "known_before",
        "known_after",
        "asked_after",
        "ignore",
    ),
    "forms": ("separator", "yes", "no", "unsure", "ticked", "unticked"),
    "cells": ("yes", "no", "cross", "unrelated"),
    "words": (
        *("skipped", "trailing", "male", "female", "plural", "speaking", "lacking", "correcting"),
        *("personal", "titles", "eponyms", "given_names", "unfinished", "hesitating"),
    ),
}
OPTIONS = {
    **FIELDS,
    "status": (*FIELDS["status"], "ended"),
    "direction": ("forward", "backward", "both"),
    "reach": ("phrase", "list", "statement", "sentence"),
    "retracts": (True, False),
    "when": ("clinician", "parent", "companion", "accompanied", "impersonal", "impersonal_question"),
}


class RuleFile(NamedTuple):
    name: str
    content: str


@dataclass(frozen=True, eq=False, slots=True)
class Rule:
    """What a phrase does. docs/context.md describes the options.

    Args:
        role: `cue`, or the phrase's part in the grammar, such as `comma` or `verb`.
        sets: The fields that a cue sets, with their values.
    """

    role: str
    sets: tuple[tuple[str, str], ...] = ()
    direction: str = "forward"
    reach: str = "list"
    within: int | None = None
    retracts: bool = False
    when: str | None = None
    before: frozenset[str] = frozenset()


GRAMMAR = {role: Rule(role) for role in TABLES["grammar"]}


class Rules:
    """The rules of several files. A phrase in a user's file loses the meanings that it had before."""

    def __init__(self, built_in: Sequence[RuleFile], users: Sequence[RuleFile]) -> None:
        self.lists: dict[str, list[Words]] = {name: [] for name in _list_names()}
        self.spellings: dict[str, str] = {}
        self.words: dict[str, set[str]] = {name: set() for name in TABLES["words"]}
        self.cues: Phrases[Rule] = Phrases(self.words["skipped"])
        self.answers: Phrases[str] = Phrases()
        self.questions: Phrases[str] = Phrases()
        self.forms: Phrases[str] = Phrases()
        self.cells: dict[Words, str] = {}
        self.headings: dict[Words, str] = {}
        self.sections: dict[str, dict[str, str]] = {}
        self.edges: set[str] = set()  # the single words that end a clause
        self.verbs: set[str] = set()
        self.pronouns: set[str] = set()
        files = [(file.name, _parsed(file)) for file in (*built_in, *users)]
        for name, tables in files:  # First, so that a user's additions to a list reach the built-in rules.
            with _within(name):
                self._add_lists(tables)
        for number, (name, tables) in enumerate(files):
            with _within(name):
                self._add_rules(tables, replacing=number >= len(built_in))

    def words_of(self, tokens: Sequence[Token]) -> list[str]:
        """Return tokens as rules spell them: "didn't" is `not`, and "12" is `<number>`."""
        spelt = self.spellings.get
        return [_numeral(form) if form.isdecimal() else spelt(form, form) for _, _, _, form in tokens]

    def is_a_cue(self, word: str) -> bool:
        """Return whether this word alone denies, doubts or gives away what follows it.

        >>> [rules_of(installed()[0]).is_a_cue(word) for word in ("denies", "mother", "否认", "today")]
        [True, True, True, False]
        """
        words = self.words_of(tokenize(word))
        found = self.cues.at(words, 0)[:1] if words else ()
        return any(
            rule.role == CUE and rule.direction == "forward" and rule.sets[0][1] not in DEFAULTS
            for end, senses in found
            for rule, opens, closes in senses
            if end == len(words) and not (opens or closes)
        )

    def _add_lists(self, tables: Mapping[str, Any]) -> None:
        for word, others in _table(tables, "spellings").items():
            self.spellings |= {wording[0]: word for wording in self._wordings(others, word, spelt=False)}
        for name, patterns in _table(tables, "lists").items():
            self.lists[name] = self.lists.get(name, []) + self._wordings(patterns, name)

    def _add_rules(self, tables: Mapping[str, Any], replacing: bool) -> None:
        _add(self.cues, list(self._cues(tables)), replacing)
        for name, phrases in (
            ("answers", self.answers),
            ("questions", self.questions),
            ("forms", self.forms),
        ):
            _add(phrases, list(self._classes(tables, name)), replacing)
        self.cells |= dict([*self._classes(tables, "forms"), *self._classes(tables, "cells")])
        for wording, name in self._classes(tables, "words"):
            self.words[name].add("".join(wording))
        for name, section in _table(tables, "sections").items():
            _check(section, f"sections.{name}", {**FIELDS, "headings": None})
            self.sections.setdefault(name, {}).update({key: section[key] for key in FIELDS if key in section})
            headings = self._wordings(section.get("headings", []), "headings", spelt=False)
            self.headings |= dict.fromkeys(headings, name)

    def _cues(self, tables: Mapping[str, Any]) -> Iterator[tuple[Words, Rule]]:
        for wording, role in self._classes(tables, "grammar"):
            if len(wording) == 1 and (role in JOINTS or role == "stop"):
                self.edges.add(wording[0])
            elif len(wording) == 1 and role == "verb":
                self.verbs.add(wording[0])
            elif len(wording) == 1 and role == "pronoun":
                self.pronouns.add(wording[0])
            yield wording, GRAMMAR[role]
        cues = tables.get("cues", [])
        if not isinstance(cues, list):
            raise InputError("expected each cue to start with [[cues]], in double brackets.")
        for number, cue in enumerate(cues, 1):
            rule = _rule(cue, f"cue {number}")
            if later := self._wordings(cue.get("before", []), f"before in cue {number}"):
                rule = replace(rule, before=frozenset(wording[-1] for wording in later))
            for wording in self._wordings(cue.get("phrases"), f"the phrases of cue {number}"):
                yield wording, rule

    def _classes(self, tables: Mapping[str, Any], name: str) -> Iterator[tuple[Words, str]]:
        table = _table(tables, name)
        _check(table, f"[{name}]", dict.fromkeys(TABLES[name]))
        for key, patterns in table.items():
            for wording in self._wordings(patterns, key):
                yield wording, key

    def _wordings(self, patterns: Any, where: str, spelt: bool = True) -> list[Words]:
        if not (isinstance(patterns, list) and all(isinstance(pattern, str) for pattern in patterns)):
            raise InputError(f"expected {where} to be a list of strings.")
        found = []
        for pattern in patterns:
            with _within(repr(pattern)):
                found += wordings(pattern, self.lists, self._spelling if spelt else str)
        return found

    def _spelling(self, form: str) -> str:
        return _numeral(form) if form.isdecimal() else self.spellings.get(form, form)


def rules_of(language: Language, users: tuple[RuleFile, ...] = ()) -> Rules:
    """Return a language's rules with a user's files laid over them."""
    return _rules(language.paths("context/*.toml"), users)


@lru_cache(16)
def _rules(paths: tuple[Path, ...], users: tuple[RuleFile, ...]) -> Rules:
    return Rules(list(map(_built_in, [resources.FOLDER / "marks.toml", *paths])), users)


def _built_in(path: Path) -> RuleFile:
    return RuleFile(str(path), path.read_text(encoding="utf-8"))


@cache
def _list_names() -> set[str]:
    """A user's file is read with every language. A list of another language is empty there."""
    paths = {path for language in installed() for path in language.paths("context/*.toml")}
    return {name for path in paths for name in _table(_parsed(_built_in(path)), "lists")}


def _numeral(digits: str) -> str:
    if digits == "0":
        return digits
    return YEAR if len(digits) == 4 and "1900" <= digits < "2100" else NUMBER


@contextmanager
def _within(place: str) -> Iterator[None]:
    """Say where in the rules a mistake is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@lru_cache(64)
def _parsed(file: RuleFile) -> dict[str, Any]:
    with _within(file.name):
        try:
            tables = tomllib.loads(file.content)
        except tomllib.TOMLDecodeError as error:
            where = str(error).rpartition(" (")[2].rstrip(")")
            raise InputError(f"expected rules in TOML, but it is not valid {where}.") from None
        _check(tables, "the file", dict.fromkeys(("cues", "sections", "lists", "spellings", *TABLES)))
    return tables


def _table(tables: Mapping[str, Any], name: str) -> dict[str, Any]:
    table = tables.get(name, {})
    if not isinstance(table, dict):
        raise InputError(f"expected {name} to be a table, which starts with [{name}].")
    return table


def _check(table: Any, where: str, allowed: Mapping[str, Sequence[object] | None]) -> None:
    """Refuse a key that is not allowed, or a value that is not among its key's choices."""
    if not isinstance(table, dict):
        raise InputError(f"expected {where} to be a table.")
    for key, value in table.items():
        if key not in allowed:
            raise InputError(f"{where} has the key {key!r}; expected one of {', '.join(allowed)}.")
        if (choices := allowed[key]) and value not in choices:
            expected = ", ".join(str(choice).lower() for choice in choices)
            raise InputError(f"{where}: expected {key} to be one of {expected}, got {value!r}.")


def _rule(cue: Any, where: str) -> Rule:
    _check(cue, where, {**OPTIONS, "within": None, "before": None, "phrases": None})
    sets = tuple((field, cue[field]) for field in FIELDS if field in cue)
    if not sets:
        raise InputError(f"{where} sets nothing. Give it a status, a subject or a time.")
    if type(cue.get("within", 0)) is not int or cue.get("within", 0) < 0:
        raise InputError(f"{where}: expected within to be a number of words, got {cue['within']!r}.")
    return Rule(CUE, sets, **{key: cue[key] for key in cue.keys() - {*FIELDS, "before", "phrases"}})


def _add(phrases: Phrases[Any], meanings: Sequence[tuple[Words, Any]], replacing: bool) -> None:
    if replacing:
        for wording, _ in meanings:
            phrases.senses(wording).clear()
    for wording, value in meanings:
        phrases.add(wording, value)
