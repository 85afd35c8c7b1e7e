"""Reads the files in a language's `details/` folder."""

from __future__ import annotations

import tomllib
from functools import cache
from typing import Any

from medmatch.errors import blamed_on
from medmatch.languages import Language


@cache
def files(language: Language, name: str) -> list[dict[str, Any]]:
    """Return `details/<name>.toml` of a language, and that of any language which it borrows."""
    found = []
    for path in language.paths(f"details/{name}.toml"):
        with blamed_on(path):
            found.append(tomllib.loads(path.read_text(encoding="utf-8")))
    return found


@cache
def table(language: Language, name: str, *keys: str) -> dict[str, list[str]]:
    """Return a table of those files, in which each value is a list or a string of words."""
    merged: dict[str, list[str]] = {}
    for found in files(language, name):
        for key in keys:
            found = found.get(key, {})
        for key, words in found.items():
            merged.setdefault(key, []).extend(words.split() if isinstance(words, str) else words)
    return merged
