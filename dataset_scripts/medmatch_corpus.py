"""medmatch's own corpus, all of it model-written: descriptions of concepts, and teams' labelled messages.

Pass the repository's `corpus` folder as `data_dir`. Descriptions are split by concept, and the rest by team.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets

from .sources import Rows, Script, Splits, find, splits

Row = dict[str, Any]
WHERE = "It is the folder `corpus` of medmatch's repository."
NOTHING = "NONE"  # the concept of clauses that state no problem
CONCEPTS_PER_HELD_OUT, TEAMS_PER_HELD_OUT = 10, 3  # teams are few, so a larger share of them is held out
EVIDENCE = re.compile(r"\[(?P<text>[^\[\]]+)\]\((?P<label>(?:[^()]|\([^()]*\))+)\)")
CONTEXTS = {
    "absent": {"status": "absent"},
    "uncertain": {"status": "uncertain"},
    "hypothetical": {"status": "uncertain", "time": "hypothetical"},
    "past": {"time": "past"},
    "other": {"subject": "other"},
}
PLAIN = {"status": "present", "subject": "patient", "time": "current"}
MENTION = {"term": str, "listed": datasets.Value("bool"), "start": int, "end": int} | dict.fromkeys(
    PLAIN, str
)


def split_of(name: str, one_in: int) -> str:
    return "train" if zlib.crc32(name.lower().encode()) % one_in else "validation"


def descriptions(path: Path) -> Iterator[Row]:
    """Yield the rows of a file of `concept|description|…` lines."""
    for line in path.read_text(encoding="utf-8").splitlines():
        concept, *texts = map(str.strip, line.split("|"))
        for text in filter(None, texts):
            yield {"text": text, "concept": concept, "language": path.parent.name, "source": path.stem}


def message(line: str, ids: set[str]) -> Row:
    """Read a line in which each mention is written `[evidence](id)`, `(id absent)` or `(?unlisted name)`.

    `labels` are the listed terms that are present and the patient's.
    """
    text, mentions, reached = "", [], 0
    for found in EVIDENCE.finditer(line):
        text += line[reached : found.start()]
        place = {"start": len(text), "end": len(text) + len(found["text"])}
        text, reached = text + found["text"], found.end()
        terms, _, word = found["label"].rpartition(" ")
        if word not in CONTEXTS:
            terms, word = found["label"], ""
        for term in terms.split("+"):
            if term not in ids and not term.startswith("?"):
                raise ValueError(f"Expected one of the team's ids or a ?name, got {term!r}.")
            mentions.append(
                {"term": term.lstrip("?"), "listed": term in ids} | place | PLAIN | CONTEXTS.get(word, {})
            )
    labels = [
        m["term"] for m in mentions if m["listed"] and (m["status"], m["subject"]) == ("present", "patient")
    ]
    return {"text": text + line[reached:], "labels": list(dict.fromkeys(labels)), "mentions": mentions}


def team(path: Path) -> dict[str, list[Row]]:
    """Return the `terms` and the `messages` of a team's file."""
    _, categories, lines = path.read_text(encoding="utf-8").strip().split("\n\n", 2)
    whose = {"team": path.stem, "language": path.parent.name}
    terms = [
        dict(zip(("id", "term", "description"), line.split("|"), strict=True))
        for line in categories.splitlines()
    ]
    ids = {term["id"] for term in terms}
    return {
        "terms": [term | whose for term in terms],
        "messages": [message(line, ids) | whose for line in lines.splitlines() if line],
    }


class MedmatchCorpus(Script):
    HOMEPAGE = ""
    LICENSE = "Apache-2.0"
    COLUMNS = {
        "messages": {"text": str, "labels": [str], "mentions": [MENTION], "team": str, "language": str},
        "descriptions": {"text": str, "concept": str, "language": str, "source": str},
        "terms": {"id": str, "term": str, "description": str, "team": str, "language": str},
    }

    def _split_generators(self, dl_manager: Any) -> Splits:
        folder = "descriptions" if self.config.name == "descriptions" else "teams"
        paths = find(self.config.data_dir, f"{folder}/*/*.txt", WHERE)
        held = {split_of(*key) for key, _ in self._rows(paths)}
        return splits(**{split: {"paths": paths, "split": split} for split in sorted(held)})

    def _generate_examples(self, paths: list[str], split: str) -> Rows:
        yield from enumerate(row for key, row in self._rows(paths) if split_of(*key) == split)

    def _rows(self, paths: list[str]) -> Iterator[tuple[tuple[str, int], Row]]:
        """Yield each row after what decides its split."""
        for path in map(Path, paths):
            if self.config.name == "descriptions":
                yield from (((row["concept"], CONCEPTS_PER_HELD_OUT), row) for row in descriptions(path))
            else:
                yield from (((path.stem, TEAMS_PER_HELD_OUT), row) for row in team(path)[self.config.name])
