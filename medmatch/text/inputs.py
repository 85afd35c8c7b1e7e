"""Checks what a Python caller passes as texts, so that the work itself can trust them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from medmatch.errors import InputError
from medmatch.text.turns import is_clinician
from modeling_tspmn.texts_tspmn import Text, is_dialogue

LONGEST_PHRASE = 2000  # characters


def is_missing(value: object) -> bool:
    """Return whether a value is None, NaN or pandas' NA, which all stand for an empty text."""
    return (
        value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType"
    )


def contents_of(text: Text) -> list[str]:
    """Return what each turn of a dialogue says. A string is one turn."""
    return [text] if isinstance(text, str) else [turn["content"] for turn in text]


def is_one_text(value: object) -> bool:
    """Return whether a value is one text or dialogue, rather than a collection of them."""
    return isinstance(value, str) or is_missing(value) or is_dialogue(value)


def checked_string(value: object, where: str) -> str:
    if is_missing(value):
        return ""
    if not isinstance(value, str):
        raise InputError(f"{where}: expected a string, got {type(value).__name__}.")
    return value


def checked_list(values: Any, name: str) -> list[Any]:
    """Return the items of a list, array or column. A whole table would give its columns' names."""
    if hasattr(values, "columns") or hasattr(values, "column_names") or isinstance(values, Mapping):
        raise InputError(
            f"Expected {name} to be a list, got a {type(values).__name__}. "
            'Pass one of its columns, such as table["text"].'
        )
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"Expected {name} to be a list, got {type(values).__name__}.")
    return list(values)


def checked_strings(values: Any, name: str) -> list[str]:
    """
    >>> checked_strings(["fever", None, float("nan")], "phrases")
    ['fever', '', '']
    """
    return [checked_string(value, f"{name}[{n}]") for n, value in enumerate(checked_list(values, name))]


def checked_texts(values: Any) -> list[Text]:
    """Return strings, and dialogues as lists of `{"role", "content"}` turns."""
    return [_checked_text(value, f"texts[{n}]") for n, value in enumerate(checked_list(values, "texts"))]


def _checked_text(value: Any, where: str) -> Text:
    if not isinstance(value, list | tuple):
        return checked_string(value, where)
    turns = []
    for number, turn in enumerate(value):
        if not (isinstance(turn, Mapping) and isinstance(turn.get("role"), str) and "content" in turn):
            raise InputError(f'{where}[{number}]: expected {{"role": who speaks, "content": text}}.')
        turns.append({"role": turn["role"], "content": checked_string(turn["content"], f"{where}[{number}]")})
    return turns or ""


def with_two_roles(text: Text) -> Text:
    """Return a dialogue as a TSPMN knows it: a doctor, and a patient for whom everyone else speaks."""
    if isinstance(text, str):
        return text
    return [{**turn, "role": "doctor" if is_clinician(turn["role"]) else "patient"} for turn in text]


def check_phrase(phrase: str, where: str) -> None:
    if len(phrase) > LONGEST_PHRASE:
        raise InputError(
            f"{where}: a phrase has {len(phrase):,} characters, and the limit is {LONGEST_PHRASE:,}. "
            "For whole texts, use `medmatch detect`."
        )
