"""Reads what the terminology is built from: the public vocabularies, and the tables in `corpus/clinical/`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.corpora import json_lines
from dataset_scripts.terminologies import packaged
from medmatch import resources
from medmatch.terminology import load_terminology
from medmatch.terminology.readers.obo import HPO, OBO_LIBRARY

CORPUS = Path(__file__).parents[2] / "corpus"
TABLES = CORPUS / "clinical"
MESH, MONDO, DRUGBANK = "http://id.nlm.nih.gov/mesh", f"{OBO_LIBRARY}mondo.owl", "https://www.drugbank.ca"
LOOSE_SYNONYM = re.compile(r'^synonym: "(.*?)" (?:RELATED|NARROW)', re.MULTILINE)
HOMONYM = "?"  # before a name in a table


@dataclass(eq=False)
class Record:
    """An entry of a public vocabulary. `trees` are MeSH's, and `xrefs` a medicine's."""

    id: str
    term: str
    system: str
    synonyms: list[str]
    parent: list[str] = field(default_factory=list)
    trees: list[str] = field(default_factory=list)
    xrefs: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [self.term, *self.synonyms]

    def is_under(self, *trees: str) -> bool:
        return any(tree.startswith(trees) for tree in self.trees)


def records(data: Path, name: str, system: str) -> list[Record]:
    rows = json_lines(data / "knowledge" / f"{name}.jsonl.gz")
    fields = Record.__dataclass_fields__
    return [Record(system=system, **{key: row[key] for key in row if key in fields}) for row in rows]


def hpo_records() -> list[Record]:
    """Only the exact synonyms are kept."""
    loose = set(LOOSE_SYNONYM.findall(packaged("hpo").read_text(encoding="utf-8")))
    return [
        Record(term.id, term.term, HPO, [one for one in term.synonyms if one not in loose], [*term.parents])
        for term in load_terminology("hpo")
    ]


@dataclass(eq=False)
class Line:
    """A table's `name = name in a vocabulary | English names | Chinese names`, indented below its parent."""

    name: str
    coded_as: str | None
    synonyms: list[str]
    homonyms: list[str]
    parent: Line | None


def lines(*paths: Path) -> Iterator[Line]:
    for path in paths:
        above: dict[int, Line] = {}
        for text in path.read_text(encoding="utf-8").splitlines():
            if text.strip() and not text.lstrip().startswith("#"):
                depth = (len(text) - len(text.lstrip())) // 2
                above[depth] = _line(text, above[depth - 1] if depth else None)
                yield above[depth]


def _line(text: str, parent: Line | None) -> Line:
    head, *columns = text.split("|")
    name, _, coded_as = map(str.strip, head.partition(" = "))
    others = [one.strip() for column in columns for one in column.split(";") if one.strip()]
    homonyms = [one.removeprefix(HOMONYM) for one in (name, *others) if one.startswith(HOMONYM)]
    synonyms = [one for one in others if not one.startswith(HOMONYM)]
    return Line(name.removeprefix(HOMONYM), coded_as or None, synonyms, homonyms, parent)


def listed(name: str) -> set[str]:
    """Return the names in one of the lists, in lower case."""
    rows = resources.lines_of(TABLES / f"{name}.txt")
    return {one.strip().lower() for row in rows for one in row.split(";")} - {""}


def capitalised(name: str) -> str:
    """
    >>> capitalised("ear pain"), capitalised("mRNA vaccine")
    ('Ear pain', 'mRNA vaccine')
    """
    return name[0].upper() + name[1:] if not name[1:2].isupper() else name
