"""The terminologies that the page offers, each with the name of the file that keeps its corrections."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medmatch.corrections import Correction, read_corrections
from medmatch.jobs.toolbox import Toolbox
from medmatch.page.desk import Desk
from medmatch.page.ledger import short_digest, write_privately
from medmatch.terminology import Terminologies, Terminology, TerminologyFile, load_terminology

BUILT_IN = {"hpo": "HPO", "clinical": "Clinical", "icd10cm": "ICD-10-CM"}
PASTED = "pasted-list"
LONGEST_NAME = 40  # characters of a terminology's name in that of a file, or of a pasted list's first terms


@dataclass(frozen=True)
class Choice:
    """
    Args:
        terms: Anything that a detector takes as its terms.
        family: How the keys of its other versions begin, if its own key depends on its content.
    """

    key: str
    name: str
    terms: Any
    family: str = ""

    @classmethod
    def of_flags(cls, toolbox: Toolbox) -> Choice:
        """A file is known by its path, so its corrections stay when terms are added to it."""
        terms = toolbox.terms
        if terms is None and not toolbox.model:
            return cls("hpo", BUILT_IN["hpo"], None)
        if terms is None:
            return cls(_key_of_path(toolbox.model or ""), "The model's own", None)
        if isinstance(terms, Terminologies):
            keys = sorted(map(_key_of_file, terms.sources.values()))
            return cls(f"{_stem(terms.name)}-{short_digest(keys)}", terms.name, terms)
        return cls(_key_of_file(terms), BUILT_IN.get(_key_of_file(terms), Path(terms.name).name), terms)

    @classmethod
    def of_upload(cls, path: Path) -> Choice:
        file, family = TerminologyFile(path), f"uploaded-{_stem(path.name)}"
        return cls(f"{family}-{_digest_of(file.read())}", path.name, file, family)

    @classmethod
    def of_list(cls, terminology: Terminology) -> Choice:
        first = ", ".join(term.term for term in terminology.terms[:LONGEST_NAME])
        name = f"Pasted list: {first[:LONGEST_NAME]}{'…' * (len(first) > LONGEST_NAME)}"
        return cls(f"{PASTED}-{_digest_of(terminology)}", name, terminology, PASTED)


def built_in() -> list[Choice]:
    return [Choice(key, name, key) for key, name in BUILT_IN.items()]


def keep_list(choice: Choice, folder: Path) -> None:
    """A pasted list exists nowhere else, and its corrections could not be reached without it."""
    write_privately(folder / "lists" / f"{choice.key}.jsonl", [term.to_dict() for term in choice.terms])


def kept_lists(folder: Path) -> list[Choice]:
    """Return the lists of earlier runs that have corrections."""
    ledgers = [path for path in sorted(folder.glob(f"{PASTED}-*.jsonl")) if path.stat().st_size]
    lists = [folder / "lists" / path.name for path in ledgers]
    return [Choice.of_list(load_terminology(_records(path))) for path in lists if path.is_file()]


def inherited(choice: Choice, desk: Desk) -> list[Correction]:
    """Return the corrections of a list's last version that are about terms which this one has too."""
    ledgers = desk.ledger.path.parent.glob(f"{choice.family}-*.jsonl")
    versions = [path for path in ledgers if path.stem.rpartition("-")[0] == choice.family]
    if not versions:
        return []
    records = _records(max(versions, key=lambda path: path.stat().st_mtime_ns))
    pairs = [(record, row) for record in records for row in read_corrections(record)]
    return [row for record, row in pairs if desk.record_of(row) == record and _has_names(record)]


def _has_names(record: dict[str, Any]) -> bool:
    return all(record[name] for id, name in (("id", "term"), ("correct_id", "correct_term")) if record[id])


def _records(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def _digest_of(terminology: Terminology) -> str:
    return short_digest(sorted((term.id, term.term) for term in terminology))


def _key_of_file(file: Any) -> str:
    return file.name.lower() if file.built_in else _key_of_path(file.name)


def _key_of_path(name: str) -> str:
    path = Path(name).expanduser()
    return f"{_stem(path.name)}-{short_digest(str(path.resolve()) if path.exists() else name)}"


def _stem(name: str) -> str:
    return re.sub(r"\W+", "-", name.casefold())[:LONGEST_NAME].strip("-")
