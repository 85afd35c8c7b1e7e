"""What medmatch knows of English and Chinese, as data. Each file's first line names its source."""

from __future__ import annotations

import hashlib
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent
LANGUAGES = ("en", "zh")


def lines(name: str) -> list[str]:
    """Return the lines of a list such as `synonyms.txt`, in every language, without comments."""
    paths = (FOLDER / language / name for language in LANGUAGES)
    return [line for path in paths if path.is_file() for line in lines_of(path)]


def lines_of(path: Path) -> list[str]:
    stripped = map(str.strip, path.read_text(encoding="utf-8").splitlines())
    return [line for line in stripped if line and not line.startswith("#")]


@cache
def words(name: str) -> frozenset[str]:
    """Return the words of a list, in every language."""
    return frozenset(" ".join(lines(name)).split())


@cache
def digest(suffixes: tuple[str, ...] = (".txt", ".toml")) -> str:
    """Return a hash that changes whenever a resource of these kinds does. By default, the word lists."""
    content = hashlib.sha256()
    for path in sorted(path for suffix in suffixes for path in FOLDER.rglob(f"*{suffix}")):
        content.update(path.read_bytes())
    return content.hexdigest()
