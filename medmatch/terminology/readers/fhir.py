"""FHIR's CodeSystem and ValueSet, in JSON."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.selection import Criterion, Selection

logger = logging.getLogger(__name__)

Json = Mapping[str, Any]
ICD = re.compile(r"\bicd", re.IGNORECASE)
DEFINITION_USES = ("definition", "900000000000550004")  # the second is SNOMED CT's code for it
EXPAND = "Pass its expansion, which a terminology server gives with $expand."


@dataclass(frozen=True)
class FhirConcept:
    """A concept as the resource has it, with what it inherits from the elements around it."""

    fields: Json
    system: str | None
    version: str | None
    parent: str | None

    @property
    def code(self) -> str:
        return str(self.fields["code"])

    def values(self, *names: str) -> list[Any]:
        """Return the values of these properties, which an expansion has as fields."""
        found = [self.fields[name] for name in names if name in self.fields]
        for entry in self.fields.get("property", ()):
            if entry.get("code") in names:
                found += [value for key, value in entry.items() if key.startswith("value")]
        return [value["code"] if isinstance(value, dict) else value for value in found]

    @property
    def is_active(self) -> bool:
        return not {True, "retired", "inactive"} & set(self.values("inactive", "status"))

    @property
    def is_abstract(self) -> bool:
        return True in self.values("abstract", "notSelectable")


def recognises(document: Json) -> bool:
    return isinstance(document.get("resourceType"), str)


def read(resource: Json, name: str, selection: Selection) -> Terminology:
    vocabulary = selection.vocabulary()
    concepts = [c for c in _concepts(resource, name) if vocabulary(c.system or "") and c.is_active]
    vocabulary.check()
    own_language = _primary(resource.get("language", "en"))
    language = selection.language(own_language)
    language(own_language)
    parents = _parents(concepts)
    system, version = _system_and_version(concepts)
    # Elsewhere a concept that may be selected is no billable code, and may have narrower ones.
    has_billable = ICD.search(system or "") and any(concept.is_abstract for concept in concepts)
    terms = []
    for concept in concepts:
        names = _names(concept, language, own_language)
        if resource["resourceType"] == "CodeSystem":
            names = names or [concept.code]
        if names:
            billable = not concept.is_abstract if has_billable or concept.is_abstract else None
            above = tuple(dict.fromkeys(parents[concept.code]))
            term = Term(concept.code, names[0], None, tuple(names[1:]), above, billable=billable)
            terms.append(term if system else replace(term, system=concept.system))
    language.check()
    if concepts and not terms:
        raise ValueError(f"this value set lists codes without their names. {EXPAND}")
    if len(terms) < len(concepts):
        logger.warning(
            "%s: codes without a display name are passed over: %d.", name, len(concepts) - len(terms)
        )
    return Terminology(terms, system, version)


def _concepts(resource: Json, name: str) -> list[FhirConcept]:
    kind = resource["resourceType"]
    if kind == "CodeSystem":
        if not resource.get("concept"):
            raise ValueError("this code system does not list its concepts. Pass the publisher's own release.")
        return list(_nested(resource["concept"], resource.get("url"), resource.get("version")))
    if kind != "ValueSet":
        raise ValueError(f"expected a FHIR CodeSystem or ValueSet, got a {kind}. Pass that resource alone.")
    expansion = resource.get("expansion", {})
    if not expansion.get("contains"):
        return _composed(resource.get("compose", {}))
    concepts = list(_nested(expansion["contains"], None, None))
    if expansion.get("total", 0) > len(concepts):
        message = "%s is one page of an expansion: it has %d of %d codes."
        logger.warning(message, name, len(concepts), expansion["total"])
    return concepts


def _composed(compose: Json) -> list[FhirConcept]:
    listed: dict[str, list[FhirConcept]] = {"include": [], "exclude": []}
    for side, concepts in listed.items():
        for part in compose.get(side, ()):
            if not part.get("concept") or part.get("valueSet"):
                raise ValueError(
                    f"this value set chooses codes by a filter, and does not list them. {EXPAND}"
                )
            concepts += _nested(part["concept"], part.get("system"), part.get("version"))
    excluded = {(concept.system, concept.code) for concept in listed["exclude"]}
    return [concept for concept in listed["include"] if (concept.system, concept.code) not in excluded]


def _nested(
    entries: Sequence[Json], system: str | None, version: str | None, parent: str | None = None
) -> Iterator[FhirConcept]:
    """An expansion's entry without a code only groups others."""
    for entry in entries:
        if "code" in entry:
            yield FhirConcept(entry, entry.get("system", system), entry.get("version", version), parent)
        below = entry.get("concept") or entry.get("contains") or ()
        yield from _nested(below, system, version, entry.get("code", parent))


def _parents(concepts: Sequence[FhirConcept]) -> dict[str, list[str]]:
    parents: dict[str, list[str]] = defaultdict(list)
    for concept in concepts:
        parents[concept.code] += filter(None, [concept.parent, *concept.values("parent", "subsumedBy")])
        for child in concept.values("child"):
            parents[child].append(concept.code)
    return parents


def _names(concept: FhirConcept, language: Criterion, own_language: str) -> list[str]:
    """Return the names in the chosen languages, or else the display name in the resource's own."""
    display = concept.fields.get("display")
    names = [display] if display and language(own_language) else []
    for designation in concept.fields.get("designation", ()):
        is_definition = designation.get("use", {}).get("code") in DEFINITION_USES
        tag = designation.get("language", own_language)
        if language(_primary(tag), tag) and not is_definition:
            names.append(designation["value"])
    return names or ([display] if display else [])


def _primary(tag: str) -> str:
    return tag.partition("-")[0]


def _system_and_version(concepts: Sequence[FhirConcept]) -> tuple[str | None, str | None]:
    """Return what all the concepts share. One code in two systems would become one term, and is refused."""
    systems: dict[str, str | None] = {}
    for concept in concepts:
        if systems.setdefault(concept.code, concept.system) != concept.system:
            raise ValueError(
                f"the code {concept.code!r} is in both {systems[concept.code]} and {concept.system}. "
                "Choose one with --terms-vocabulary."
            )
    if len(set(systems.values())) != 1:
        return None, None
    versions = {concept.version for concept in concepts}
    return concepts[0].system, versions.pop() if len(versions) == 1 else None
