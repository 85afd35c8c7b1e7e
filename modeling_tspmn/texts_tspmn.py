"""What callers may pass as a text or as a vocabulary, and the one form that each is kept in."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

ROLES = ("patient", "doctor")
SPACED_LETTERS = re.compile(r"[^\W_\u2e80-\U0003ffff]+")  # and digits, of scripts with spaces between words
LONGEST_DESCRIPTION = 40  # words, which bounds the cost of a term

Dialogue = Sequence[Mapping[str, str]]
Text = str | Dialogue
Term = dict[str, Any]
Place = tuple[int, int, int]  # turn, first character, end


def is_dialogue(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and isinstance(value[0], Mapping)


def turns_of(text: Text) -> list[tuple[str, str]]:
    """A text as (role, content) turns. A plain string is one turn of the patient's."""
    if isinstance(text, str):
        return [(ROLES[0], text)]
    if not isinstance(text, list | tuple):
        raise TypeError(f"Expected a string or a list of turns, got {type(text).__name__}.")
    for number, turn in enumerate(text, 1):
        if not (
            isinstance(turn, Mapping) and turn.get("role") in ROLES and isinstance(turn.get("content"), str)
        ):
            raise ValueError(
                f'Expected turn {number} to be {{"role": "patient" or "doctor", "content": text}}.'
            )
    return [(turn["role"], turn["content"]) for turn in text]


def described(name: str, description: str | None) -> str:
    """A term with its description, as a model that reads both is given it.

    >>> described("Mask leak", "The mask slips."), described("Snoring", None)
    ('Mask leak: The mask slips.', 'Snoring')
    """
    return f"{name}: {' '.join(description.split()[:LONGEST_DESCRIPTION])}" if description else name


def vocabulary_of(terms: Any) -> list[Term]:
    """Terms as `{"id", "term", "slot", "synonyms"}` and any `"description"`, each once.

    Accepts a list of names, a list of such dictionaries, or `{slot: [name, ...]}`.

    >>> vocabulary_of({"Symptom": ["cough"]})
    [{'id': 'cough', 'term': 'cough', 'slot': 'Symptom', 'synonyms': []}]
    """
    groups = terms.items() if isinstance(terms, Mapping) else [(None, terms)]
    found: dict[tuple[Any, Any], Term] = {}
    for slot, entries in groups:
        if isinstance(entries, str):
            raise TypeError(f"Expected a list of terms, got the string {entries!r}.")
        for entry in entries:
            fields = entry if isinstance(entry, Mapping) else {"term": entry}
            name = fields.get("term")
            if not isinstance(name, str) or not name.strip():
                raise ValueError(f"Expected each term to be a non-empty string, got {name!r}.")
            term = {"id": fields.get("id") or name, "term": name, "slot": fields.get("slot", slot)}
            synonyms = fields.get("synonyms") or ()
            term["synonyms"] = [synonyms] if isinstance(synonyms, str) else list(synonyms)
            if isinstance(description := fields.get("description"), str) and description.strip():
                term["description"] = description
            found.setdefault((term["id"], term["slot"]), term)
    return list(found.values())
