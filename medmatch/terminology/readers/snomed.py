"""SNOMED CT in RF2. A term is an active concept, named by its full name, whose tag is its slot."""

from __future__ import annotations

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dataset_scripts.terminologies import former_ids
from medmatch.errors import InputError
from medmatch.terminology.hierarchy import nearest_kept
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.release import Release
from medmatch.terminology.selection import Selection

SYSTEM = "http://snomed.info/sct"
CONCEPTS = r"x?sct2_Concept_.*\.txt"
DESCRIPTIONS = r"x?sct2_Description_.*\.txt"
RELATIONSHIPS = r"x?sct2_Relationship_.*\.txt"
ASSOCIATIONS = r"x?der2_cRefset_Association.*\.txt"
FILES = (CONCEPTS, DESCRIPTIONS, RELATIONSHIPS, ASSOCIATIONS)
OPENINGS = {rb'(?i)"?id\W+effectiveTime\W+active\W+moduleId': None}

# SNOMED CT's own concept ids. The International modules are the core, the model and the ICD-10 map.
CORE_MODULE = "900000000000207008"
INTERNATIONAL_MODULES = (CORE_MODULE, "900000000000012004", "449080006")
FULL_NAME = "900000000000003001"
SYNONYM = "900000000000013009"
IS_A = "116680003"
SAME_AS = "900000000000527005"
REPLACED_BY = "900000000000526001"
TAGGED = re.compile(r"(.+) \(([^()]+)\)")


def read(release: Release, selection: Selection) -> Terminology:
    selection.vocabulary().check()
    for pattern, kind in ((CONCEPTS, "sct2_Concept"), (DESCRIPTIONS, "sct2_Description")):
        if not _files(release, pattern):
            raise InputError(
                f"{release.name}: SNOMED CT needs its {kind} file, from Snapshot or Full. "
                "Pass the release's folder or zip file."
            )
    active = {id: sys.intern(module) for id, module in _active(release, CONCEPTS, ("id", "moduleId"))}
    names, tags = _descriptions(release, selection)
    domain = selection.domain()
    kept = {id: None for id in active if id in names and domain(tags.get(id, ""))}
    domain.check()
    parents = defaultdict(list)
    for child, parent, kind in _active(release, RELATIONSHIPS, ("sourceId", "destinationId", "typeId")):
        if kind == IS_A:
            parents[child].append(parent)
    former = former_ids(_successors(release), active)
    terms = (
        Term(
            id,
            names[id][0],
            tags.get(id),
            tuple(names[id][1:]),
            nearest_kept(id, parents, kept),
            tuple(former.get(id, ())),
        )
        for id in kept
    )
    return Terminology(terms, SYSTEM, _version(release, active.values()))


def _files(release: Release, pattern: str) -> list[str]:
    """Return the Snapshot files of a kind, else the Full ones, with any Delta."""
    files = release.files(pattern)
    deltas = release.files(f"(?=.*Delta){pattern}")
    whole = release.files(f"(?=.*Snapshot){pattern}") or [name for name in files if name not in deltas]
    return whole + deltas if whole else []


def _active(release: Release, pattern: str, columns: Sequence[str]) -> Iterator[list[str]]:
    """Yield these columns of each component whose latest row is active.

    The files are read twice, so that only the dates of their millions of rows are held.
    """
    files = _files(release, pattern)
    latest: dict[str, int] = {}
    for file in files:
        for id, date in release.rows(file, ("id", "effectiveTime")):
            latest[id] = max(_day(date), latest.get(id, 0))
    for file in files:
        for id, date, active, *cells in release.rows(file, ("id", "effectiveTime", "active", *columns)):
            if active == "1" and _day(date) == latest[id]:
                yield cells


def _day(date: str) -> int:
    """A row that is not published yet has no date, and is the latest."""
    return int(date or "99999999")


def _descriptions(release: Release, selection: Selection) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Return each concept's names, the full one first and without its tag; and that tag."""
    language = selection.language()
    names: dict[str, list[str]] = defaultdict(list)
    tags: dict[str, str] = {}
    columns = ("conceptId", "languageCode", "typeId", "term")
    for concept, code, kind, name in _active(release, DESCRIPTIONS, columns):
        if kind == FULL_NAME and (tagged := TAGGED.fullmatch(name)):
            name = tagged[1]
            if code == "en" or concept not in tags:
                tags[concept] = tagged[2]
        if kind in (FULL_NAME, SYNONYM) and language(code):
            names[concept].insert(0 if kind == FULL_NAME else len(names[concept]), name)
    language.check()
    return names, tags


def _successors(release: Release) -> dict[str, str]:
    rows = _active(release, ASSOCIATIONS, ("refsetId", "referencedComponentId", "targetComponentId"))
    return {retired: current for kind, retired, current in rows if kind in (SAME_AS, REPLACED_BY)}


def _version(release: Release, modules: Iterable[str]) -> str | None:
    """Return the edition's URI. Its date ends the files' names; its module is any extension's largest."""
    dates = re.findall(r"_(\d{8})\.txt", " ".join(_files(release, CONCEPTS)))
    extensions = Counter(module for module in modules if module not in INTERNATIONAL_MODULES)
    module = max(extensions, key=extensions.__getitem__, default=CORE_MODULE)
    return f"{SYSTEM}/{module}/version/{max(dates)}" if dates else None
