"""What medmatch knows of each language, and its fitted files. Each list's first line names its source."""

from __future__ import annotations

import hashlib
import os
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@cache
def language_folders() -> dict[str, Path]:
    """Return each language's folder by its code: the built-in ones, then those in `MEDMATCH_LANGUAGES`."""
    roots = [FOLDER, *map(Path, filter(None, [os.environ.get("MEDMATCH_LANGUAGES")]))]
    return {path.parent.name: path.parent for root in roots for path in sorted(root.glob("*/context"))}


def lines_of(path: Path) -> list[str]:
    """Return a list's lines without its comments. A list that does not exist is empty."""
    stripped = map(str.strip, path.read_text(encoding="utf-8").splitlines() if path.is_file() else ())
    return [line for line in stripped if line and not line.startswith("#")]


@cache
def digest(names: tuple[str, ...] = ("*.txt", "wordings/*.toml", "language.toml")) -> str:
    """Return a hash that changes whenever such a resource does. By default, those that names are read by."""
    folders = {FOLDER, *language_folders().values()}
    content = hashlib.sha256()
    for path in sorted({path for folder in folders for name in names for path in folder.rglob(name)}):
        content.update(path.read_bytes())
    return content.hexdigest()
